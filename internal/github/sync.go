// Package github keeps a workflow's tasks in step with a GitHub repository.
//
// It acts on states, never on events. Sync reads how things stand on both sides and makes them
// agree, and it looks for a thing before it makes one. So it can be repeated or cut short anywhere,
// and a webhook is only a reason to run it sooner. No request is made inside a transaction.
package github

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

const (
	// Actor is who the timeline names for all that a connection does.
	Actor = "github"
	// WritePause is the time that GitHub asks for between two requests that change something.
	WritePause = time.Second

	// longestWait is short enough to renew an App's token, which git needs even while the API is limited.
	longestWait = 10 * time.Minute
)

// errOvertaken ends a sync whose reading of the record no longer holds. The next follows at once.
var errOvertaken = errors.New("the record changed during the sync")

// Syncer syncs connections.
type Syncer struct {
	Engine *engine.Engine
	// Client guards where requests go.
	Client     *http.Client
	WritePause time.Duration

	// memories holds each connection's *memory.
	memories sync.Map
}

// memory is what a connection keeps between syncs only to spare GitHub. Losing it does no harm.
type memory struct {
	// turn is held for a whole sync. Temporal repeats one that it has not heard from, though it may still be running.
	turn      sync.Mutex
	transport *transport
	setbacks  map[string]setback
	// openIssues is how many the repository had at the last sync.
	openIssues int
}

// run is one sync.
type run struct {
	*Syncer
	op.GitHubSettings
	connection db.GitHubConnection
	space      db.Space
	repository db.Repository
	owner      string
	name       string

	*memory
	api *gh.Client
	// trusted remembers who has been looked up.
	trusted map[string]bool
}

// Sync makes a workflow's tasks and its repository agree. What goes wrong is recorded on the
// connection, with a time to try again; an error means that not even that could be done.
func (s *Syncer) Sync(ctx context.Context, workflowID int64) (engine.SyncProgress, error) {
	stored, _ := s.memories.LoadOrStore(workflowID, &memory{transport: newTransport(s.Client.Transport, s.WritePause), setbacks: map[string]setback{}})
	kept := stored.(*memory)
	kept.turn.Lock()
	defer kept.turn.Unlock()

	connection, err := s.Engine.Reader().GitHubConnectionGet(ctx, workflowID)
	if db.IsNoRows(err) {
		s.memories.Delete(workflowID)
		return engine.SyncProgress{Gone: true}, nil
	}
	if err != nil {
		return engine.SyncProgress{}, err
	}
	r := &run{Syncer: s, GitHubSettings: connection.Settings, connection: connection, memory: kept, trusted: map[string]bool{}}
	r.owner, r.name, _ = strings.Cut(r.Repository, "/")
	if r.space, err = s.Engine.Reader().SpaceGet(ctx, connection.SpaceID); err != nil || r.space.ArchivedAt != nil {
		return engine.SyncProgress{Wait: longestWait}, err
	}

	bounded, cancel := context.WithTimeout(ctx, engine.SyncTimeout)
	defer cancel()
	switch {
	case !s.Engine.Now().Before(op.Value(connection.RetryAt)):
		failure := r.sync(bounded)
		if errors.Is(failure, errOvertaken) {
			return engine.SyncProgress{}, nil
		}
		r.conclude(ctx, failure)
	case connection.State == op.GitHubRateLimited:
		// An App renews its token under a limit of its own. If that fails too, the wait stands as it is.
		_ = r.signIn(bounded)
	}
	wait := time.Duration(r.PollSeconds) * time.Second
	if at := r.connection.RetryAt; at != nil {
		wait = at.Sub(s.Engine.Now())
	}
	return engine.SyncProgress{Wait: min(wait, longestWait)}, r.record(ctx)
}

func (r *run) sync(ctx context.Context) (err error) {
	if r.repository, err = r.read().Repository(ctx, r.connection.WorkflowID); err != nil {
		return err
	}
	if err := r.reach(ctx); err != nil || r.Paused {
		return err
	}
	if err := r.syncIssues(ctx); err != nil {
		return err
	}
	if err := r.syncTasks(ctx); err != nil {
		return err
	}
	r.transport.forgetUnused()
	r.forgetSetbacks()
	return nil
}

func (r *run) record(ctx context.Context) error {
	c := r.connection
	return r.writer().GitHubConnectionRecord(ctx, db.GitHubConnectionRecordParams{
		WorkflowID: c.WorkflowID, Revision: c.Revision, State: c.State, Problem: c.Problem, Failures: c.Failures, RetryAt: c.RetryAt,
		SyncedAt: c.SyncedAt, ScannedAt: c.ScannedAt, SeenUntil: c.SeenUntil, Token: c.Token, TokenExpiresAt: c.TokenExpiresAt,
		RepositoryKey: c.RepositoryKey, DefaultBranch: c.DefaultBranch,
	})
}

// read gives a fresh view of the space, whose setup may have changed since the sync began.
func (r *run) read() *engine.Tx {
	space := r.space
	space.SetupRevision = ""
	return r.Engine.Open(engine.Call{Space: space})
}

// writer is for the connection's own rows, on which no rule depends.
func (r *run) writer() *db.Queries { return db.New(r.Engine.Store.Writes) }

func (r *run) save(ctx context.Context, link *db.GitHubLink) error {
	return r.writer().GitHubLinkSave(ctx, db.GitHubLinkSaveParams(*link))
}

// isSetUpAs passes over the revision, which a mere request for a sync changes too.
func (r *run) isSetUpAs(now db.GitHubConnection) bool {
	return reflect.DeepEqual(now.Settings, r.connection.Settings) && now.SetByInstanceAdmin == r.connection.SetByInstanceAdmin
}

// change commits what act does to a task together with what it does to the task's link, or neither.
// The task is nil if the link has none yet. A person who changes the connection stops a long sync here.
func (r *run) change(ctx context.Context, link *db.GitHubLink, act func(*engine.Tx, *db.Task) error) error {
	before := *link
	link.Heard = maps.Clone(link.Heard)
	err := r.Engine.AsForge(ctx, r.space.ID, Actor, func(tx *engine.Tx) error {
		connection, err := tx.DB.GitHubConnectionGet(ctx, r.connection.WorkflowID)
		if db.IsNoRows(err) || err == nil && !r.isSetUpAs(connection) {
			return errOvertaken
		}
		if err != nil {
			return err
		}
		var task *db.Task
		if link.TaskID != 0 {
			if task, err = tx.Task(ctx, op.ID(link.TaskID)); err != nil {
				return err
			}
		}
		if err := act(tx, task); err != nil {
			return err
		}
		return tx.DB.GitHubLinkSave(ctx, db.GitHubLinkSaveParams(*link))
	})
	if err != nil {
		*link = before
	}
	return err
}

// call runs an operation's handler as the pipeline would, so that a connection meets the same checks and limits.
func call[In, Out any](ctx context.Context, tx *engine.Tx, handle func(context.Context, *engine.Tx, In) (Out, error), in In) (out Out, err error) {
	if err = op.Validate(in); err == nil {
		out, err = handle(ctx, tx, in)
	}
	return out, err
}

// do is call without the result.
func do[In, Out any](ctx context.Context, tx *engine.Tx, handle func(context.Context, *engine.Tx, In) (Out, error), in In) error {
	_, err := call(ctx, tx, handle, in)
	return err
}

func taskRef(link *db.GitHubLink) op.TaskRef { return op.TaskRef{ID: op.ID(link.TaskID)} }

func ofTask(link *db.GitHubLink) op.OfTask { return op.OfTask{TaskID: op.ID(link.TaskID)} }

func isOpen(task *db.Task) bool { return task.Resolution == nil && task.ArchivedAt == nil }
