package docker

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/moby/moby/client"

	"cadence/internal/runtime"
)

// LabelRole is on containers, beside the labels that every runtime uses.
const LabelRole = "cadence.role"

// The values of LabelRole.
const (
	roleWorker    = "worker"
	roleSidecar   = "sidecar"
	roleInstaller = "installer"
)

// name is the name of a worker's main container, and begins the names of its other parts.
func (r *Runtime) name(worker runtime.Worker) string { return worker.Name(r.config.Install) }

func (r *Runtime) labels(worker runtime.Worker) map[string]string {
	return worker.Labels(r.config.Install)
}

func (r *Runtime) containerLabels(worker runtime.Worker, role string) map[string]string {
	labels := r.labels(worker)
	labels[LabelRole] = role
	return labels
}

// labelled matches what has all of the labels.
func labelled(labels map[string]string) client.Filters {
	filters := client.Filters{}
	for key, value := range labels {
		filters.Add("label", key+"="+value)
	}
	return filters
}

// List implements runtime.Runtime. The workers come in order of lease and attempt.
func (r *Runtime) List(ctx context.Context) ([]runtime.Worker, error) {
	ours := labelled(map[string]string{runtime.LabelInstall: r.config.Install})
	containers, err := r.engine.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: ours})
	if err != nil {
		return nil, fmt.Errorf("list containers: %w", err)
	}
	networks, err := r.engine.NetworkList(ctx, client.NetworkListOptions{Filters: ours})
	if err != nil {
		return nil, fmt.Errorf("list networks: %w", err)
	}

	volumes, err := r.engine.VolumeList(ctx, client.VolumeListOptions{Filters: ours})
	if err != nil {
		return nil, fmt.Errorf("list volumes: %w", err)
	}

	var workers []runtime.Worker
	add := func(labels map[string]string) {
		if worker, ok := runtime.WorkerOf(labels); ok {
			workers = append(workers, worker)
		}
	}
	for _, item := range containers.Items {
		add(item.Labels)
	}
	for _, item := range networks.Items {
		add(item.Labels)
	}
	for _, item := range volumes.Items {
		add(item.Labels)
	}
	slices.SortFunc(workers, func(a, b runtime.Worker) int {
		return cmp.Or(cmp.Compare(a.LeaseID, b.LeaseID), cmp.Compare(a.Attempt, b.Attempt))
	})
	return slices.Compact(workers), nil
}
