package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"cadence/api/client"
	"cadence/api/op"
	"cadence/internal/runtime"
)

const (
	askTimeout   = 5 * time.Second
	pullTimeout  = 5 * time.Minute
	probeTimeout = 30 * time.Second
	// exitDenied is how the cadence binary exits when the server refuses its token.
	exitDenied = 3
)

// Doctor checks a running server from outside, and prints what it finds.
func Doctor(ctx context.Context, settings Settings, out io.Writer) error {
	address, err := net.ResolveTCPAddr("tcp", settings.Listen)
	if err != nil {
		return fmt.Errorf("CADENCE_LISTEN: %w", err)
	}
	local := LocalURL(address)
	public := cmp.Or(settings.PublicURL, local)
	healthy := true
	for _, check := range []struct {
		claim string
		err   error
	}{
		{"the server answers at " + local, get(ctx, local+"/healthz")},
		{"its database and Temporal answer", get(ctx, local+"/readyz")},
		{"it answers at its public URL, " + public, get(ctx, public+"/healthz")},
		{"the token in " + AdminTokenFile + " works", tryAdminToken(ctx, local, settings.DataDir)},
		{"a container of " + settings.DefaultImage + " reaches it", probeFromContainer(ctx, settings, local)},
	} {
		if check.err == nil {
			fmt.Fprintln(out, "ok    ", check.claim)
			continue
		}
		healthy = false
		fmt.Fprintf(out, "FAILED %s\n       %v\n", check.claim, check.err)
	}
	if !healthy {
		return errors.New("some checks failed")
	}
	return nil
}

func get(ctx context.Context, target string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: askTimeout}).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s; the server's log says why", target, response.Status)
	}
	return nil
}

func tryAdminToken(ctx context.Context, serverURL, dataDir string) error {
	token, err := os.ReadFile(filepath.Join(dataDir, AdminTokenFile))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	_, err = client.New(serverURL, strings.TrimSpace(string(token))).Raw(ctx, op.UsersMe.Name, nil)
	if op.HasCode(err, op.CodeUnauthorized) {
		return errors.New("it has been revoked; delete the file and restart the server to get another")
	}
	return err
}

// probeFromContainer starts a real worker with a token that is no lease's. Being refused by the
// server proves the whole path, and leaves nothing in the record.
func probeFromContainer(ctx context.Context, settings Settings, serverURL string) error {
	target, err := url.Parse(serverURL)
	if err != nil {
		return err
	}
	containers, err := settings.openRuntime("doctor", httputil.NewSingleHostReverseProxy(target), settings.Logger())
	if err != nil {
		return err
	}
	defer func() { _ = containers.Close() }()
	probe := runtime.Spec{
		LeaseID: time.Now().Unix(), Attempt: 1, Token: rand.Text(),
		Image: settings.DefaultImage, Millicpus: 500, MemoryBytes: 128 << 20,
	}
	defer func() { _ = containers.Stop(context.WithoutCancel(ctx), probe.Worker, runtime.Stop{}) }()

	starting, cancel := context.WithTimeout(ctx, pullTimeout)
	defer cancel()
	if err := containers.Start(starting, probe); err != nil {
		return fmt.Errorf("%w (only container pools need this)", err)
	}
	waiting, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	exit, err := containers.Wait(waiting, probe.Worker)
	switch {
	case err != nil:
		return fmt.Errorf("the container started but got no answer; check CADENCE_WORKER_URL if it is set: %w", err)
	case exit.Code != exitDenied:
		return fmt.Errorf("the cadence binary exited with status %d in the container; check CADENCE_WORKER_BINARY", exit.Code)
	default:
		return nil
	}
}
