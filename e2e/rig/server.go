// Package rig runs the built programs, as a user would, for end-to-end tests and benchmarks.
package rig

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

const startTimeout = 90 * time.Second

// Binary returns the path of a program that `make build` has left in bin/.
func Binary(name string) string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(thisFile), "..", "..", "bin", name)
}

// Server is a cadenced with a data directory and a port of its own, which it keeps across restarts.
type Server struct {
	URL     string
	DataDir string
	// Command is serve or demo.
	Command string
	// Env holds further settings, as NAME=value.
	Env []string

	process *exec.Cmd
	exited  chan struct{}
}

// NewServer prepares a server, to be started and in the end removed.
func NewServer(env ...string) (*Server, error) {
	dir, err := os.MkdirTemp("", "cadence-rig-")
	if err != nil {
		return nil, err
	}
	address, err := FreeAddress()
	return &Server{URL: "http://" + address, DataDir: dir, Command: "serve", Env: env}, err
}

// A server's port lies unused while it is down. These are below those that the system gives out,
// and are taken in turn, so that nothing else is given it meanwhile.
const firstPort, portCount = 10_000, 20_000

var (
	portOffset = rand.N[int64](portCount)
	portsTaken atomic.Int64
)

// FreeAddress returns a loopback address on which nothing listens.
func FreeAddress() (address string, err error) {
	for range 100 {
		address = fmt.Sprint("127.0.0.1:", firstPort+(portOffset+portsTaken.Add(1))%portCount)
		var listener net.Listener
		if listener, err = new(net.ListenConfig).Listen(context.Background(), "tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", err
}

// Environ is this process's environment without any of Cadence's settings, plus those given.
func Environ(settings ...string) []string {
	var env []string
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "CADENCE_") {
			env = append(env, variable)
		}
	}
	return append(env, settings...)
}

// Cmd returns the command that starts the server.
func (s *Server) Cmd() *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), Binary("cadenced"), s.Command)
	cmd.Env = append(Environ("CADENCE_DATA_DIR="+s.DataDir, "CADENCE_LISTEN="+strings.TrimPrefix(s.URL, "http://")), s.Env...)
	return cmd
}

// Launch starts the server without waiting for it.
func (s *Server) Launch() error {
	log, err := os.OpenFile(s.logFile(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	process, exited := s.Cmd(), make(chan struct{})
	process.Stdout, process.Stderr = log, log
	// A group of its own, so that Interrupt is what Ctrl-C at a terminal would be.
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := process.Start(); err != nil {
		return fmt.Errorf("%w (run `make build` first)", err)
	}
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait()
		close(exited)
	}()
	return nil
}

// Start starts the server, and waits until it is ready and has said how to get in.
func (s *Server) Start() error {
	earlier := len(s.Log())
	welcomed := func() bool { return strings.Contains(s.Log()[earlier:], "/sign-in/") }
	if err := s.Launch(); err != nil {
		return err
	}
	for deadline := time.Now().Add(startTimeout); !s.Answers("/readyz") || !welcomed(); {
		select {
		case <-s.exited:
			return fmt.Errorf("cadenced exited:\n%s", s.Log())
		case <-time.After(50 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("cadenced did not become ready:\n%s", s.Log())
		}
	}
	return nil
}

// Answers reports whether a GET of the path succeeds.
func (s *Server) Answers(path string) bool {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+path, nil)
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// Token returns the instance admin's API token.
func (s *Server) Token() string {
	token, _ := os.ReadFile(filepath.Join(s.DataDir, "admin-token"))
	return strings.TrimSpace(string(token))
}

// PID returns the running server's process id.
func (s *Server) PID() int { return s.process.Process.Pid }

func (s *Server) logFile() string { return filepath.Join(s.DataDir, "output.log") }

// Log returns all that the server has printed, over all its starts.
func (s *Server) Log() string {
	log, _ := os.ReadFile(s.logFile())
	return string(log)
}

// Interrupt stops the server as Ctrl-C does, and fails unless it exits cleanly.
func (s *Server) Interrupt() error {
	if err := syscall.Kill(-s.PID(), syscall.SIGINT); err != nil {
		return err
	}
	select {
	case <-s.exited:
	case <-time.After(startTimeout):
		s.Kill()
	}
	if state := s.process.ProcessState; !state.Success() {
		return fmt.Errorf("cadenced ended with %s:\n%s", state, s.Log())
	}
	return nil
}

// Kill ends the server with SIGKILL.
func (s *Server) Kill() {
	_ = s.process.Process.Kill()
	<-s.exited
}

// Remove stops the server if it is running, and deletes its data.
func (s *Server) Remove() (err error) {
	if s.process != nil {
		select {
		case <-s.exited:
		default:
			err = s.Interrupt()
		}
	}
	return errors.Join(err, os.RemoveAll(s.DataDir))
}
