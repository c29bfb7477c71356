package github_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/github"
	"cadence/internal/testkit"
)

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// interrupt starts a new server, which runs act before its first request of the method whose path ends so.
func (b *board) interrupt(method, suffix string, act func()) {
	b.restart()
	next := b.syncer.Client.Transport
	var acted atomic.Bool
	b.syncer.Client.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
		if r.Method == method && strings.HasSuffix(r.URL.Path, suffix) && !acted.Swap(true) {
			act()
		}
		return next.RoundTrip(r)
	})
}

// Temporal starts a sync again when it has not heard from it, as after a laptop's sleep, though the first may still run.
func TestASyncThatAnotherServerOvertakesMakesNoSecondTask(t *testing.T) {
	b := newBoard(t)
	b.hub.Open(maintainer, "An issue", "", "agent")
	other := b.syncer
	b.interrupt(http.MethodGet, "/1/events", func() { b.syncOn(other) })
	b.syncOn(b.syncer)
	assert.Equal(t, 1, b.tasks())
	assert.Empty(t, b.sync().Skipped)
}

func TestSyncsThatOverlapOnOneServerMakeNoSecondComment(t *testing.T) {
	b := newBoard(t)
	b.Admin.Do(op.TasksSetHold, op.HoldSet{TaskRef: testkit.TaskRef(b.begin()), Kind: op.HoldBlocking, Reason: "Wait."})
	ended := make(chan struct{})
	b.interrupt(http.MethodPost, "/comments", func() {
		go func() { defer close(ended); b.syncOn(b.syncer) }()
		// The second has to wait for the first, so this is only its chance to go wrong.
		select {
		case <-ended:
		case <-time.After(300 * time.Millisecond):
		}
	})
	b.syncOn(b.syncer)
	<-ended
	assert.Len(t, b.hub.Issue(1).Comments, 1)
}

func (b *board) syncOn(server *github.Syncer) {
	_, err := server.Sync(b.T.Context(), b.workflowID)
	assert.NoError(b.T, err)
}

func TestAskingForASyncDoesNotStopTheOneThatIsRunning(t *testing.T) {
	b := newBoard(t)
	for range 2 {
		b.hub.Open(maintainer, "An issue", "", "agent")
	}
	b.interrupt(http.MethodGet, "/1/events", func() { b.Admin.Do(op.GitHubConnectionsSync, dev) })
	b.syncOn(b.syncer)
	assert.Equal(t, 2, b.tasks())
}

func TestPausingOrDeletingTheConnectionStopsAnImport(t *testing.T) {
	b := newBoard(t)
	for range 4 {
		b.hub.Open(maintainer, "An issue", "", "agent")
	}
	b.interrupt(http.MethodGet, "/2/events", func() { b.settings.Paused = true; b.connect() })
	b.syncOn(b.syncer)
	assert.Equal(t, 1, b.tasks())

	b.settings.Paused = false
	b.connect()
	b.interrupt(http.MethodGet, "/3/events", func() { b.Admin.Do(op.GitHubConnectionsDelete, dev) })
	b.syncOn(b.syncer)
	assert.Equal(t, 2, b.tasks())
}
