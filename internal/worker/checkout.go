package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"cadence/api/client"
	"cadence/api/op"
	"cadence/internal/worker/workspace"
)

const (
	checkoutWaitSeconds = 30
	// beatsPerCheckpoint makes a checkpoint every minute, at the default heartbeat timeout.
	beatsPerCheckpoint = 4
	// saveGrace is how long saving is still tried once the work has been stopped.
	saveGrace = 3 * time.Minute
)

// wantsCheckout leaves out the built-in classifier, which has no process to give a directory to.
func wantsCheckout(payload op.Payload) bool {
	hooks := payload.Version.Hooks
	builtIn := payload.Version.Kind == op.Classifier && strings.TrimSpace(hooks.Up+hooks.Run+hooks.Down) == ""
	return payload.Task != nil && payload.Task.Branch != nil && !builtIn
}

// checkout is a job's copy of its task's branch, from when the server has opened it.
type checkout struct {
	job *job
	workspace.Workspace
	// kept is the last commit that the server was sent.
	kept string
}

// inCheckout does the work in the task's branch, if it has one, and then saves it however it ended.
func (j *job) inCheckout(ctx context.Context, work func() error) error {
	if !j.dir.checkedOut {
		return work()
	}
	c, err := j.openCheckout(ctx)
	if err == nil {
		err = c.create(ctx)
	}
	if err != nil {
		// The server may have opened it even so, and later leases would wait for it.
		closing, done := outlast(ctx, j.timing.linger)
		defer done()
		_, _ = j.closeCheckout(closing, op.Save{})
		return checkoutFailure(ctx, err)
	}

	var checkpoints sync.WaitGroup
	working, finished := context.WithCancel(ctx)
	checkpoints.Go(func() { c.checkpoint(working) })
	err = work()
	finished()
	checkpoints.Wait()

	saving, done := outlast(ctx, saveGrace)
	defer done()
	saved, unsaved := c.save(saving)
	switch {
	case unsaved == nil && err == nil && strings.HasPrefix(saved.Ref, op.RescueRefs):
		return errors.New("the lease ran out before its work was saved; the work is at " + saved.Ref)
	case unsaved == nil:
		return err
	case err == nil:
		return fmt.Errorf("the work was not saved: %w", unsaved)
	default:
		return fmt.Errorf("%w; and the work was not saved: %s", err, unsaved.Error())
	}
}

func checkoutFailure(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case isOver(err):
		return errOver
	default:
		return fmt.Errorf("the task's branch could not be checked out: %w", err)
	}
}

// openCheckout waits until earlier leases have saved their work.
func (j *job) openCheckout(ctx context.Context) (*checkout, error) {
	if err := workspace.RequireGit(); err != nil {
		return nil, err
	}
	lease, task := j.payload.Lease, j.payload.Task
	var awaited []int64
	// The first call does not wait, so that the log says at once what the lease is waiting for.
	for ask := (op.CheckoutRequest{ID: lease.ID}); ; ask.WaitSeconds = checkoutWaitSeconds {
		asked := time.Now()
		opened, err := j.server.insist(ctx, op.LeaseCheckout, ask)
		if err != nil {
			return nil, err
		}
		if len(opened.WaitingFor) == 0 {
			return &checkout{job: j, kept: opened.Commit,
				Checkout: opened, Dir: j.dir.workDir(), Author: lease.PoolName, Secrets: secretsIn(j.payload),
				Message: fmt.Sprintf("%s: %s\n\nLeft uncommitted by lease %d of pool %s.", task.Key, task.Title, lease.ID, lease.PoolName)}, nil
		}
		if !slices.Equal(awaited, opened.WaitingFor) {
			awaited = opened.WaitingFor
			j.notef("waiting for lease %d to save its work", awaited[0])
		}
		waitFor(ctx.Done(), minAskInterval-time.Since(asked))
	}
}

func (c *checkout) create(ctx context.Context) error {
	j := c.job
	j.env = append(j.env, "CADENCE_BRANCH="+c.Branch, "CADENCE_BASE_BRANCH="+c.Base, "CADENCE_WORKSPACE_NOTES="+j.dir.path(notesFile))
	c.Env = slices.Clone(j.env)
	err := c.Create(ctx, func(path string) error {
		// A long history may take more than the time that one try of a call is given.
		_, err := client.Insist(ctx, client.Persistence{}, func(context.Context) (struct{}, error) { return struct{}{}, c.download(ctx, path) })
		return err
	})
	if err != nil {
		return err
	}
	j.notef("checked out %s at %.12s", c.Branch, c.Commit)
	if len(c.Conflicts) > 0 {
		j.notef("it conflicts with %s in %s", c.Base, strings.Join(c.Conflicts, ", "))
	}
	_, err = j.dir.write(notesFile, []byte(c.Notes()))
	return err
}

func (c *checkout) download(ctx context.Context, path string) error {
	file, err := os.Create(path)
	if err == nil {
		err = errors.Join(c.job.server.client.History(ctx, file), file.Close())
	}
	if errors.As(err, new(*os.PathError)) {
		// Asking again will not mend the disk.
		return op.Conflict("disk", "%v", err)
	}
	return err
}

// checkpoint sends the work so far whenever it has changed, so that little is lost with the worker.
func (c *checkout) checkpoint(ctx context.Context) {
	interval := max(beatsPerCheckpoint*seconds(c.job.payload.HeartbeatIntervalSeconds), minAskInterval)
	for waitFor(ctx.Done(), interval); ctx.Err() == nil; waitFor(ctx.Done(), interval) {
		// Files come and go under a checkpoint, so one that fails means little.
		before := c.kept
		if _, err := c.send(ctx); err != nil && ctx.Err() == nil {
			c.job.debugf("a checkpoint failed: %v", err)
		} else if err == nil && c.kept != before {
			c.job.debugf("made a checkpoint")
		}
	}
}

// send gives the server all the work so far.
func (c *checkout) send(ctx context.Context) (op.Save, error) {
	save, err := c.Snapshot(ctx)
	if err != nil || save.Commit == c.kept {
		return save, err
	}
	pack, err := c.Pack(ctx, save.Commit)
	if err != nil {
		return save, err
	}
	// If the reply is lost, the server may have either pack.
	c.kept = ""
	_, err = client.Insist(ctx, client.Persistence{}, func(ctx context.Context) (struct{}, error) {
		return struct{}{}, c.job.server.client.Keep(ctx, save.Commit, pack)
	})
	if err == nil {
		c.kept = save.Commit
	}
	return save, err
}

func (c *checkout) save(ctx context.Context) (op.Saved, error) {
	j := c.job
	save, err := c.send(ctx)
	if err != nil {
		j.dir.unsaved = true
		_, _ = j.closeCheckout(ctx, op.Save{Fault: j.mask.String(err.Error())}) // It can only repeat the fault.
		return op.Saved{}, err
	}
	save.Fault = j.mask.String(save.Fault)
	saved, err := j.closeCheckout(ctx, save)
	if saved.Ref != "" {
		j.notef("saved the work to %s at %.12s", saved.Ref, saved.Commit)
	}
	return saved, err
}

func (j *job) closeCheckout(ctx context.Context, save op.Save) (op.Saved, error) {
	return client.Insist(ctx, client.Persistence{}, func(ctx context.Context) (op.Saved, error) { return j.server.client.Save(ctx, save) })
}
