package demo

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"
	"time"

	"cadence/api/op"
)

const (
	tokenName   = "demo worker"
	stopTimeout = 10 * time.Second
)

// staff starts a pool's worker with a new token.
func (d demo) staff(ctx context.Context, crew *crew, pool op.Pool) error {
	owner := op.TokenOwner{SpaceKey: spaceKey, PoolID: op.ID(pool.ID)}
	tokens, err := d.admin.Call(ctx, op.APITokensList, op.APITokenFilter{TokenOwner: owner})
	for _, old := range tokens.Items {
		if old.Name == tokenName && err == nil {
			_, err = d.admin.Call(ctx, op.APITokensDelete, op.APITokenRef{ID: old.ID})
		}
	}
	if err != nil {
		return err
	}
	token, err := d.admin.Call(ctx, op.APITokensCreate, op.APITokenCreate{Name: tokenName, TokenOwner: owner})
	if err != nil {
		return err
	}
	env := []string{"CADENCE_URL=" + d.url, "CADENCE_SPACE=" + spaceKey, "CADENCE_TOKEN=" + token.Token, "CADENCE_TOKEN_FILE="}
	if err := crew.start(ctx, env, d.cli, "worker", "run", "--pool", pool.Name); err != nil {
		return err
	}
	return d.resume(ctx, pool)
}

// crew is the worker processes. Each has a process group of its own, out of Ctrl-C's reach.
type crew struct {
	log *os.File
	// Nothing is written to this pipe. It closes when this process ends, however that comes about.
	lifeline, held *os.File
	workers        []*exec.Cmd
}

// tethered runs its arguments, and kills them once the lifeline closes. Their leases are then lost
// rather than failed, and so start again by themselves.
const tethered = `{ read -r _; kill -s KILL 0; } <&3 & exec "$@" 3<&-`

func newCrew(logPath string) (c *crew, err error) {
	c = &crew{}
	if c.log, err = os.Create(logPath); err == nil {
		c.lifeline, c.held, err = os.Pipe()
	}
	return c, err
}

func (c *crew) start(ctx context.Context, env []string, args ...string) error {
	worker := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", tethered, "sh"}, args...)...)
	worker.Env, worker.ExtraFiles = append(os.Environ(), env...), []*os.File{c.lifeline}
	worker.Stdout, worker.Stderr = c.log, c.log
	worker.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := worker.Start(); err != nil {
		return err
	}
	c.workers = append(c.workers, worker)
	return nil
}

// stop asks the workers to exit, and waits until they have.
func (c *crew) stop() {
	defer time.AfterFunc(stopTimeout, c.close).Stop()
	for _, worker := range c.workers {
		_ = worker.Process.Signal(syscall.SIGTERM) // It may have exited already.
	}
	for _, worker := range c.workers {
		_ = worker.Wait() // Its log says how it ended.
	}
}

func (c *crew) close() { _ = errors.Join(c.held.Close(), c.lifeline.Close(), c.log.Close()) }
