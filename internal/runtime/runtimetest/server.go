// Package runtimetest holds the contract that every runtime.Runtime must meet, and the means to
// drive a worker from a test.
package runtimetest

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"cadence/internal/runtime"
)

// Patience bounds every wait. It is long because it only has to catch a hang.
const Patience = 90 * time.Second

// StandIn is the package of the program to put into containers in place of `cadence`.
const StandIn = "cadence/internal/runtime/runtimetest/standin"

// Build compiles a main package into dir as a static Linux program, and returns its path.
func Build(dir, pkg string) (string, error) {
	path := filepath.Join(dir, filepath.Base(pkg))
	build := exec.CommandContext(context.Background(), "go", "build", "-o", path, pkg)
	build.Env = append(os.Environ(), "GOOS=linux", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s: %w\n%s", pkg, err, output)
	}
	return path, nil
}

// Server is the http.Handler that stand-ins call.
type Server struct {
	workers   sync.Map // token to *Worker
	calls     sync.Map // URL to *call
	lastLease atomic.Int64
}

// Worker is a test's hold on one stand-in.
type Worker struct {
	// Spec starts the worker. A test may change it first.
	Spec runtime.Spec

	begun       atomic.Int32
	scripts     chan string
	outputs     chan string
	interrupted chan string
}

// Worker prepares a worker of a new lease.
func (s *Server) Worker(image string) *Worker {
	w := &Worker{
		Spec: runtime.Spec{
			Worker:    runtime.Worker{LeaseID: s.lastLease.Add(1), Attempt: 1},
			Container: Small(image),
			Token:     "token-" + rand.Text(),
		},
		scripts: make(chan string), outputs: make(chan string, 1), interrupted: make(chan string, 1),
	}
	s.workers.Store(w.Spec.Token, w)
	return w
}

// Small is an image with limits that suit a test.
func Small(image string) runtime.Container {
	return runtime.Container{Image: image, Millicpus: 1000, MemoryBytes: 128 << 20}
}

func (s *Server) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	known, ok := s.workers.Load(request.Header.Get("Authorization"))
	body, err := io.ReadAll(request.Body)
	if !ok || err != nil {
		http.Error(reply, "unknown worker", http.StatusUnauthorized)
		return
	}
	stored, _ := s.calls.LoadOrStore(request.URL.String(), &call{})
	c := stored.(*call)
	c.Lock()
	defer c.Unlock()
	if !c.answered {
		c.answer, c.answered = known.(*Worker).answer(request, string(body))
	}
	if !c.answered {
		reply.WriteHeader(http.StatusServiceUnavailable)
	}
	_, _ = io.WriteString(reply, c.answer)
}

// call remembers an answer, since a stand-in asks again if a broken link loses it.
type call struct {
	sync.Mutex
	answer   string
	answered bool
}

func (w *Worker) answer(request *http.Request, body string) (string, bool) {
	switch request.URL.Path {
	case "/begun":
		w.begun.Add(1)
	case "/interrupted":
		w.interrupted <- ""
	case "/output":
		w.outputs <- body
	case "/next":
		select {
		case script := <-w.scripts:
			return script, true
		case <-request.Context().Done():
			return "", false
		}
	}
	return "", true
}

// Begun is how many times the worker has begun its work.
func (w *Worker) Begun() int { return int(w.begun.Load()) }

// Send has the worker run a shell script, in which $SERVER is the server's URL.
func (w *Worker) Send(t testing.TB, script string) {
	t.Helper()
	select {
	case w.scripts <- script:
	case <-time.After(Patience):
		require.FailNow(t, "the worker does not ask for a script")
	}
}

// Output waits for the last script to end, and returns what it printed, trimmed.
func (w *Worker) Output(t testing.TB) string {
	t.Helper()
	return strings.TrimSpace(receive(t, w.outputs, "the script's output"))
}

// Run is Send and then Output.
func (w *Worker) Run(t testing.TB, script string) string {
	t.Helper()
	w.Send(t, script)
	return w.Output(t)
}

// Quit has the worker's main process exit.
func (w *Worker) Quit(t testing.TB, code int) {
	t.Helper()
	w.Send(t, fmt.Sprint("quit ", code))
}

// AwaitInterrupt returns once the worker's context has been cancelled. A stand-in carries on regardless.
func (w *Worker) AwaitInterrupt(t testing.TB) {
	t.Helper()
	receive(t, w.interrupted, "word of an interrupt")
}

func receive(t testing.TB, from <-chan string, what string) string {
	t.Helper()
	select {
	case text := <-from:
		return text
	case <-time.After(Patience):
		require.FailNow(t, "gave up waiting for "+what)
		return ""
	}
}
