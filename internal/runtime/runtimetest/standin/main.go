// Command standin takes the place of `cadence` in a runtime's tests. It has the real tunnel, but
// instead of supervising a lease it runs the scripts that a runtimetest.Server gives it.
package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"cadence/internal/worker"
	"cadence/internal/worker/tunnel"
)

func main() {
	root := &cobra.Command{Use: "standin", SilenceUsage: true}
	root.AddCommand(tunnel.CommandFor(work), &cobra.Command{Use: "worker run", RunE: workFromEnvironment})
	if root.Execute() != nil {
		os.Exit(1)
	}
}

// workFromEnvironment is `cadence worker run` as a Pod runs it.
func workFromEnvironment(cmd *cobra.Command, _ []string) error {
	leaseID, err := strconv.ParseInt(os.Getenv("CADENCE_LEASE_ID"), 10, 64)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM)
	defer stop()
	return work(ctx, worker.Lease{URL: os.Getenv("CADENCE_URL"), Token: os.Getenv("CADENCE_TOKEN"), ID: leaseID})
}

func work(ctx context.Context, lease worker.Lease) error {
	fmt.Fprintln(os.Stderr, "standing in for lease", lease.ID)
	post := func(path string, body []byte) []byte {
		url := lease.URL + path + "?" + rand.Text() // The server tells a repeat by its URL.
		for {
			if reply, err := tryPost(url, lease.Token, body); err == nil {
				return reply
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
	context.AfterFunc(ctx, func() { post("/interrupted", nil) })
	post("/begun", nil)
	for {
		script := post("/next", nil)
		if code, ok := bytes.CutPrefix(script, []byte("quit ")); ok {
			status, _ := strconv.Atoi(string(code))
			os.Exit(status)
		}
		shell := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh")
		shell.Stdin = bytes.NewReader(script)
		shell.Env = append(os.Environ(), "SERVER="+lease.URL)
		output, _ := shell.CombinedOutput() // Scripts print what they want known.
		post("/output", output)
	}
}

func tryPost(url, token string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(context.Background(), http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("status %d", response.StatusCode)
	}
	return io.ReadAll(response.Body)
}
