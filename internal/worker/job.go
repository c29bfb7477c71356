package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"time"

	"cadence/api/op"
	"cadence/internal/redact"
	"cadence/internal/worker/leaselog"
	"cadence/internal/worker/proctree"
)

// job is a claimed lease on this machine: its files, its log and its processes.
type job struct {
	payload op.Payload
	server  server
	timing  timing
	dir     *leaseDir
	env     []string
	mask    *redact.Redactor
	log     *leaselog.Log
	expiry  sync.Once

	mu     sync.Mutex
	trees  []*proctree.Tree
	paused bool
	// ending is set for the down hook, which is never paused.
	ending bool
}

func newJob(lease Lease, payload op.Payload, server server, timing timing) (*job, error) {
	dir, err := newLeaseDir(lease, payload)
	if err != nil {
		return nil, err
	}
	log, err := leaselog.New(dir.root)
	if err != nil {
		dir.remove(server.logger)
		return nil, err
	}
	return &job{
		payload: payload, server: server, timing: timing, dir: dir, log: log,
		env: environment(os.Environ(), lease, payload, dir), mask: redact.New(append(secretsIn(payload), lease.Token)...),
	}, nil
}

// secretsIn gives the secrets that outlive the lease, as its own token does not.
func secretsIn(payload op.Payload) (secrets []string) {
	for _, name := range payload.Secrets {
		secrets = append(secrets, payload.Env[name])
	}
	return secrets
}

func (j *job) close() { j.dir.remove(j.server.logger) }

// perform runs the up hook, the work and the down hook, and leaves no process behind. If ctx
// ends first, the error is its cause.
func (j *job) perform(ctx context.Context) (details json.RawMessage, err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	up := j.script("up", "the up hook", j.payload.Version.Hooks.Up)
	// What the up hook leaves running serves the work and the down hook too.
	defer up.stop(j.timing.term)
	// The work is saved before the down hook, which may be slow or may clear it away.
	began := false
	err = j.inCheckout(ctx, func() (err error) {
		began = true
		if err = up.run(ctx); err == nil {
			details, err = harnessFor(j.payload.Version)(ctx, j)
		}
		return err
	})
	if err != nil {
		j.notef("%v", err)
	}
	if began {
		j.tearDown(context.WithoutCancel(ctx))
	}
	if j.dir.unsaved && j.dir.external {
		j.notef("%s", j.dir.setWorkAside())
	}
	return details, err
}

// tearDown runs the down hook. Its failure is logged, and does not change the outcome.
func (j *job) tearDown(ctx context.Context) {
	j.endPausing()
	ctx, cancel := context.WithTimeoutCause(ctx, j.timing.down,
		fmt.Errorf("the down hook was stopped after %s", j.timing.down))
	defer cancel()
	down := j.script("down", "the down hook", j.payload.Version.Hooks.Down)
	deadline, _ := ctx.Deadline()
	down.grace = 0
	if err := down.run(ctx); err != nil {
		j.notef("%v", err)
	}
	down.stop(min(j.timing.term, time.Until(deadline)))
}

func (j *job) outcome(details json.RawMessage, err error) op.Report {
	if err != nil {
		return failure(j.mask.String(err.Error()))
	}
	return success(details)
}

// watch puts a tree under the lease's pause state.
func (j *job) watch(tree *proctree.Tree) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.trees = append(j.trees, tree)
	if j.paused {
		tree.Pause()
	}
}

func (j *job) setPaused(paused bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.ending || paused == j.paused {
		return
	}
	j.paused = paused
	apply, word := (*proctree.Tree).Resume, "resumed"
	if paused {
		apply, word = (*proctree.Tree).Pause, "paused"
	}
	for _, tree := range j.trees {
		apply(tree)
	}
	j.notef("%s", word)
}

func (j *job) endPausing() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.ending, j.paused = true, false
	for _, tree := range j.trees {
		tree.Resume()
	}
}

func (j *job) warnOfExpiry() {
	j.expiry.Do(func() {
		if err := os.WriteFile(j.dir.path(controlFile), []byte(op.ControlExpire), 0o600); err != nil {
			j.notef("the work could not be told to wind down: %v", err)
		}
	})
}

// notef adds a line of the supervisor's own to the lease's log.
func (j *job) notef(format string, args ...any) {
	fmt.Fprintf(j.log, "[cadence] %s\n", j.mask.String(fmt.Sprintf(format, args...)))
}

// debugf is notef for pools that have debug on.
func (j *job) debugf(format string, args ...any) {
	if j.payload.Debug {
		j.notef(format, args...)
	}
}
