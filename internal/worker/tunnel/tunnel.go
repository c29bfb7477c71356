package tunnel

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"cadence/internal/worker"
	"cadence/internal/worker/tunnel/wire"
)

// linkPatience is how long a connection waits for a link. A request made while the server restarts
// thus goes through as soon as it is back, not at the caller's next try.
const linkPatience = 15 * time.Second

// supervise is a worker container's main process. The tunnel outlasts the context, since the work
// reports after it has been told to stop.
func supervise(ctx context.Context, leaseID int64, serverURL string, work Work) error {
	links, err := net.ListenUnix("unix", &net.UnixAddr{Name: linkSocket})
	if err != nil {
		return err
	}
	defer links.Close()
	local, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer local.Close()

	t := &tunnel{token: make(chan string, 1), changed: make(chan struct{})}
	go acceptAll(links.AcceptUnix, t.join)
	go acceptAll(local.AcceptTCP, t.forward)

	select {
	case token := <-t.token:
		return work(ctx, worker.Lease{URL: cmp.Or(serverURL, "http://"+local.Addr().String()), Token: token, ID: leaseID})
	case <-ctx.Done():
		return nil
	}
}

// acceptAll outlasts errors that pass, such as running out of file descriptors.
func acceptAll[Conn any](accept func() (Conn, error), serve func(Conn)) {
	for {
		switch conn, err := accept(); {
		case err == nil:
			go serve(conn)
		case errors.Is(err, net.ErrClosed):
			return
		default:
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// tunnel is the container's end of all links. There are several when several servers share the
// engine, or while one that has died unnoticed times out, so the newest is used.
type tunnel struct {
	token chan string

	mu       sync.Mutex
	working  bool
	sessions []*yamux.Session
	changed  chan struct{} // closed and replaced when a session is added
}

// join uses a link, and answers the greetings on it, for as long as it lasts.
func (t *tunnel) join(conn *net.UnixConn) {
	defer conn.Close()
	if !startedByEngine(conn) {
		slog.Warn("refused a link from a process inside the container")
		return
	}
	session, err := wire.ContainerSession(conn)
	if err != nil {
		return
	}
	defer session.Close()

	t.mu.Lock()
	t.sessions = append(t.sessions, session)
	close(t.changed)
	t.changed = make(chan struct{})
	t.mu.Unlock()

	for {
		stream, err := session.Accept()
		if err != nil {
			return
		}
		t.reply(stream)
	}
}

func (t *tunnel) reply(stream net.Conn) {
	defer stream.Close()
	var taken string
	// The server greets again if it hears no answer.
	_ = wire.Reply(stream, func(greeting wire.Greeting) wire.Answer {
		if _, err := os.Stat("/bin/sh"); err != nil {
			return wire.Answer{NoShell: true}
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		if !t.working && greeting.Token != "" {
			t.working, taken = true, greeting.Token
		}
		return wire.Answer{Working: t.working}
	})
	if taken != "" {
		t.token <- taken // After the answer, so that quick work does not end the container before it.
	}
}

// forward carries one of the worker's connections to the server.
func (t *tunnel) forward(conn *net.TCPConn) {
	defer conn.Close()
	stream, ok := t.openStream()
	if !ok {
		return
	}
	go func() {
		_, _ = io.Copy(stream, conn)
		_ = stream.Close() // It closes only this direction.
	}()
	if _, err := io.Copy(conn, stream); err != nil {
		// The caller has gone. The server must not be left blocked in a write.
		_ = conn.Close()
		_, _ = io.Copy(io.Discard, stream)
	}
}

func (t *tunnel) openStream() (net.Conn, bool) {
	giveUp := time.After(linkPatience)
	for {
		t.mu.Lock()
		t.sessions = slices.DeleteFunc(t.sessions, (*yamux.Session).IsClosed)
		sessions, changed := slices.Clone(t.sessions), t.changed
		t.mu.Unlock()

		for _, session := range slices.Backward(sessions) {
			if stream, err := session.Open(); err == nil {
				return stream, true
			}
		}
		select {
		case <-changed:
		case <-giveUp:
			return nil, false
		}
	}
}
