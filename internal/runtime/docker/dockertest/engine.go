// Package dockertest supports tests that need a Docker engine. It pulls nothing.
package dockertest

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/require"

	"cadence/internal/runtime"
	"cadence/internal/testkit/needs"
)

// Engine is the Docker engine that DOCKER_HOST names. Its methods that take an install's id see
// only what carries that id.
type Engine struct{ *client.Client }

// Connect skips the test if there is no engine. With CI=true it fails it instead.
func Connect(t testing.TB) Engine {
	t.Helper()
	engine, err := client.New(client.FromEnv)
	require.NoError(t, err)
	t.Cleanup(func() { _ = engine.Close() })
	if _, err := engine.Ping(t.Context(), client.PingOptions{}); err != nil {
		needs.Have(t, "a Docker engine (start one, or set DOCKER_HOST)", err)
	}
	return Engine{engine}
}

// The calls below outlive the test's context, so that they work in t.Cleanup.

func of(install string) client.Filters {
	return client.Filters{}.Add("label", runtime.LabelInstall+"="+install)
}

// Containers lists an install's containers, stopped ones too.
func (e Engine) Containers(t testing.TB, install string) []container.Summary {
	t.Helper()
	list, err := e.ContainerList(context.Background(), client.ContainerListOptions{All: true, Filters: of(install)})
	require.NoError(t, err)
	return list.Items
}

func (e Engine) networks(t testing.TB, install string) []string {
	t.Helper()
	list, err := e.NetworkList(context.Background(), client.NetworkListOptions{Filters: of(install)})
	require.NoError(t, err)
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names
}

// Volumes names an install's volumes: the cadence binary's, and those that its workers' images declare.
func (e Engine) Volumes(t testing.TB, install string) []string {
	t.Helper()
	list, err := e.VolumeList(context.Background(), client.VolumeListOptions{Filters: of(install)})
	require.NoError(t, err)
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names
}

// Leftovers names the containers and networks of an install's workers.
func (e Engine) Leftovers(t testing.TB, install string) []string {
	t.Helper()
	var left []string
	for _, item := range e.Containers(t, install) {
		left = append(left, "container "+strings.TrimPrefix(strings.Join(item.Names, ","), "/"))
	}
	for _, name := range e.networks(t, install) {
		left = append(left, "network "+name)
	}
	return left
}

// Visible is what `docker inspect` and `docker logs` show of an install's containers.
func (e Engine) Visible(t testing.TB, install string) string {
	t.Helper()
	return e.Show(t, e.Containers(t, install))
}

// Show is Visible for some containers, which must not be removed meanwhile.
func (e Engine) Show(t testing.TB, containers []container.Summary) string {
	t.Helper()
	var visible strings.Builder
	for _, item := range containers {
		inspected, err := e.ContainerInspect(context.Background(), item.ID, client.ContainerInspectOptions{})
		require.NoError(t, err)
		visible.Write(inspected.Raw)
		logs, err := e.ContainerLogs(context.Background(), item.ID, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true})
		require.NoError(t, err)
		_, err = stdcopy.StdCopy(&visible, &visible, logs)
		require.NoError(t, errors.Join(err, logs.Close()))
	}
	return visible.String()
}

// Purge removes all that an install has on the engine.
func (e Engine) Purge(t testing.TB, install string) {
	t.Helper()
	require.NoError(t, RemoveInstall(install))
}

// RemoveInstall is Purge for when no test is running any more.
func RemoveInstall(install string) error {
	ctx := context.Background()
	engine, err := client.New(client.FromEnv)
	if err != nil {
		return err
	}
	defer engine.Close()
	containers, err := engine.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: of(install)})
	for _, item := range containers.Items {
		_, failure := engine.ContainerRemove(ctx, item.ID, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
		err = errors.Join(err, failure)
	}
	networks, networksErr := engine.NetworkList(ctx, client.NetworkListOptions{Filters: of(install)})
	for _, item := range networks.Items {
		_, failure := engine.NetworkRemove(ctx, item.ID, client.NetworkRemoveOptions{})
		err = errors.Join(err, failure)
	}
	volumes, volumesErr := engine.VolumeList(ctx, client.VolumeListOptions{Filters: of(install)})
	for _, item := range volumes.Items {
		_, failure := engine.VolumeRemove(ctx, item.Name, client.VolumeRemoveOptions{})
		err = errors.Join(err, failure)
	}
	return errors.Join(err, networksErr, volumesErr)
}
