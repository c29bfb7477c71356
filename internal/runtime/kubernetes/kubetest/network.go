//go:build linux

package kubetest

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// Serve lets Pods call a handler until the test ends, and returns its URL.
func (c *Cluster) Serve(t testing.TB, handler http.Handler) string {
	t.Helper()
	return c.serve(t, nodeIP+":0", handler)
}

// Expose lets Pods connect to an address of this machine until the test ends, and returns the
// address that they know it by.
func (c *Cluster) Expose(t testing.TB, address string) string {
	t.Helper()
	return relay(t, c.listen(t, nodeIP+":0"), func() (net.Conn, error) { return dial(address) })
}

// reach is the reverse of Expose: it returns a loopback address that leads to one in the cluster.
func (c *Cluster) reach(t testing.TB, address string) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return relay(t, listener, func() (conn net.Conn, err error) {
		err = c.inNetwork(func() (err error) {
			conn, err = dial(address)
			return err
		})
		return conn, err
	})
}

func (c *Cluster) serve(t testing.TB, address string, handler http.Handler) string {
	server := &httptest.Server{Listener: c.listen(t, address), Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(func() { _ = server.Config.Close() }) // It does not wait for the long polls of Pods that still run.
	return server.URL
}

func (c *Cluster) listen(t testing.TB, address string) (listener net.Listener) {
	require.NoError(t, c.inNetwork(func() (err error) {
		listener, err = new(net.ListenConfig).Listen(t.Context(), "tcp", address)
		return err
	}))
	return listener
}

// inNetwork runs open on a thread in the cluster's network, where the sockets that it makes stay.
func (c *Cluster) inNetwork(open func() error) error {
	pid, err := os.ReadFile(filepath.Join(c.dir, "pid"))
	if err != nil {
		return err
	}
	network, err := os.Open("/proc/" + strings.TrimSpace(string(pid)) + "/ns/net")
	if err != nil {
		return err
	}
	defer network.Close()
	var thread errgroup.Group
	thread.Go(func() error {
		runtime.LockOSThread() // Never unlocked, so that no other goroutine gets the thread.
		if err := unix.Setns(int(network.Fd()), unix.CLONE_NEWNET); err != nil {
			return err
		}
		return open()
	})
	return thread.Wait()
}

func dial(address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(context.Background(), "tcp", address)
}

// relay joins each of a listener's connections to a new one, and returns the listener's address.
func relay(t testing.TB, listener net.Listener, connect func() (net.Conn, error)) string {
	t.Cleanup(func() { _ = listener.Close() })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			far, err := connect()
			if err != nil {
				_ = near.Close()
				continue
			}
			go pipe(far, near)
			go pipe(near, far)
		}
	}()
	return listener.Addr().String()
}
