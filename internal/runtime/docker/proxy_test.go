package docker_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// proxy stands between a runtime and the engine. Cutting it is, to the engine, a killed server, and
// to the runtime, an engine that has gone away.
type proxy struct {
	host string
	// changesLeft counts down the requests that change something. The one that reaches zero is passed
	// on, and then the proxy is cut.
	changesLeft atomic.Int32
	// bytesLeft does the same for bytes from the engine, cutting in the middle of a write.
	bytesLeft atomic.Int64

	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

func newProxy(t *testing.T, install *install) *proxy {
	dir, err := os.MkdirTemp("", "proxy") // A test's own directory is too long for a socket's path.
	require.NoError(t, err)
	listener, err := net.Listen("unix", filepath.Join(dir, "engine.sock"))
	require.NoError(t, err)
	p := &proxy{host: "unix://" + listener.Addr().String()}
	t.Cleanup(func() {
		p.cut()
		require.NoError(t, errors.Join(listener.Close(), os.Remove(dir)))
	})
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(conn, install.engine.Dialer())
		}
	}()
	return p
}

func (p *proxy) relay(caller net.Conn, dial func(context.Context) (net.Conn, error)) {
	defer caller.Close()
	engine, err := dial(context.Background())
	if err != nil {
		return
	}
	defer engine.Close()
	p.mu.Lock()
	down := p.down
	p.conns = append(p.conns, caller, engine)
	p.mu.Unlock()
	if down {
		return
	}

	go func() {
		defer engine.Close()
		_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
			method, _, _ := bytes.Cut(data, []byte(" /"))
			if slices.Contains([]string{"POST", "PUT", "DELETE"}, string(method)) && p.changesLeft.Add(-1) == 0 {
				defer p.cut()
			}
			return engine.Write(data)
		}), caller)
	}()
	_, _ = io.Copy(writerFunc(func(data []byte) (int, error) {
		if left := p.bytesLeft.Add(-int64(len(data))); left <= 0 && left+int64(len(data)) > 0 {
			defer p.cut()
			data = data[:len(data)/2]
		}
		return caller.Write(data)
	}), engine)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func (p *proxy) cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down = true
	for _, conn := range p.conns {
		_ = conn.Close()
	}
}

func (p *proxy) isDown() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.down
}

func (p *proxy) mend() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.down = false
}
