package server

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

// rawClient writes a request a piece at a time.
type rawClient struct {
	net.Conn
	t *testing.T
}

// startFront returns a way to connect and send a request's beginning. Each request that reaches the
// handler is announced on entered. /refuse does not read its body, and /poll is slow to answer.
func startFront(t *testing.T, limits frontLimits) (send func(string) rawClient, entered <-chan struct{}) {
	t.Parallel()
	entries := make(chan struct{}, 100)
	server := httptest.NewUnstartedServer(nil)
	server.Config = newFront(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		entries <- struct{}{}
		if r.URL.Path == "/refuse" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, err := io.Copy(io.Discard, r.Body)
		if r.URL.Path == "/poll" {
			_, _ = r.Body.Read(make([]byte, 1))
			time.Sleep(2 * limits.stall)
		}
		if err != nil || r.Context().Err() != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	}), limits, slog.New(slog.DiscardHandler))
	server.Start()
	t.Cleanup(server.Close)
	return func(text string) rawClient {
		conn, err := net.Dial("tcp", server.Listener.Addr().String())
		require.NoError(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		require.NoError(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		return rawClient{conn, t}.write(text)
	}, entries
}

func (c rawClient) write(text string) rawClient {
	_, _ = io.WriteString(c, text) // What the server made of it shows in the status.
	return c
}

// status is zero if the server hung up without a reply.
func (c rawClient) status() int {
	reply, err := http.ReadResponse(bufio.NewReader(c), nil)
	require.NotErrorIs(c.t, err, os.ErrDeadlineExceeded, "the server is still waiting")
	if err != nil {
		return 0
	}
	_ = reply.Body.Close()
	return reply.StatusCode
}

func post(path string, length int) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: example.com\r\nContent-Length: %d\r\n\r\n", path, length)
}

func TestARequestThatStallsIsCutOffAndASteadyOneIsNot(t *testing.T) {
	const stall = 2 * time.Second
	send, _ := startFront(t, frontLimits{connections: 100, stall: stall})
	silent, halfHeader := send(""), send("GET / HTTP/1.1\r\nHost: example.com\r\n")
	halfBody, refused, poll := send(post("/", 2)+"x"), send(post("/refuse", 2)), send(post("/poll", 1)+"x")
	const pieces = 30
	trickle, steady := send(post("/", pieces)), send(post("/", pieces*minBodyRate))
	for range pieces {
		time.Sleep(2 * stall / pieces)
		trickle.write("x")
		steady.write(strings.Repeat("x", minBodyRate))
	}

	assert.Zero(t, silent.status())
	assert.Zero(t, halfHeader.status())
	assert.Equal(t, http.StatusBadRequest, halfBody.status())
	assert.Equal(t, http.StatusUnauthorized, refused.status())
	assert.NotEqual(t, http.StatusOK, trickle.status())
	assert.Equal(t, http.StatusOK, steady.status())
	assert.Equal(t, http.StatusOK, poll.status(), "waiting for the server is no stall")
	assert.Equal(t, http.StatusRequestHeaderFieldsTooLarge, send("GET / HTTP/1.1\r\nX: "+strings.Repeat("x", 2*maxHeaderBytes)).status())
}

func TestIdleConnectionsGiveWayToNewOnes(t *testing.T) {
	send, entered := startFront(t, frontLimits{connections: 4, stall: time.Hour})
	underWay := send(post("/", 1))
	<-entered
	var idle []rawClient
	for range 20 {
		idle = append(idle, send(""))
	}

	assert.Equal(t, http.StatusOK, send(post("/", 0)).status())
	assert.Equal(t, http.StatusOK, underWay.write("x").status())
	for _, evicted := range idle[:18] {
		assert.Zero(t, evicted.status())
	}
	assert.Equal(t, http.StatusOK, idle[19].write(post("/", 0)).status())
}

func TestLargeDeliveriesShareBoundedRoom(t *testing.T) {
	const size, inbound = 4 * smallDelivery, op.InboundPath + "/OPS/github"
	send, entered := startFront(t, frontLimits{connections: 100, stall: time.Hour, deliveryBytes: size})
	body := strings.Repeat("x", size)
	holder := send(post(inbound, size))
	<-entered

	assert.Equal(t, http.StatusServiceUnavailable, send(post(inbound, size)).status())
	assert.Equal(t, http.StatusServiceUnavailable, send(post(op.GitHubWebhookPath+"/1", size)).status())
	assert.Equal(t, http.StatusOK, send(post(inbound, smallDelivery)+body[:smallDelivery]).status())
	assert.Equal(t, http.StatusOK, send(post("/rpc/attachments_create", size)+body).status())
	assert.Equal(t, http.StatusOK, holder.write(body).status())
	assert.Equal(t, http.StatusOK, send(post(inbound, size)+body).status(), "the room is free again")
}
