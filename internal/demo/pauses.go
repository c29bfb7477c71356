package demo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"cadence/api/op"
)

// drainTimeout is far longer than any of the demo's work takes.
const drainTimeout = 20 * time.Second

// pauseMark is a file that exists while a pool's pause is the demo's own, and not a person's.
func (d demo) pauseMark(pool op.Pool) string {
	return filepath.Join(d.dataDir, fmt.Sprint("demo-paused-pool-", pool.ID))
}

// pause leaves alone a pool that is paused already.
func (d demo) pause(ctx context.Context, pool op.Pool) error {
	if pool.Paused {
		return nil
	}
	if err := os.WriteFile(d.pauseMark(pool), nil, 0o600); err != nil {
		return err
	}
	return d.setPaused(ctx, pool, true)
}

// resume lifts the pause that the last stop left, and points out any other.
func (d demo) resume(ctx context.Context, pool op.Pool) error {
	if _, err := os.Stat(d.pauseMark(pool)); errors.Is(err, fs.ErrNotExist) {
		if pool.Paused {
			lift := op.Action{Operation: op.PoolsUpdate.Name, Args: map[string]string{"id": pool.Name, "paused": "false"}}
			fmt.Fprintf(d.out, "Pool %s is still paused. To resume it: %s\n\n", pool.Name, lift.CommandLine(spaceKey))
		}
		return nil
	}
	if err := d.setPaused(ctx, pool, false); err != nil {
		return err
	}
	return os.Remove(d.pauseMark(pool))
}

func (d demo) setPaused(ctx context.Context, pool op.Pool, paused bool) error {
	_, err := d.admin.Call(ctx, op.PoolsUpdate, op.PoolUpdate{InSpace: inSpace, ID: op.ID(pool.ID), Paused: &paused})
	return err
}

// drain pauses the pools and waits for their leases, which a worker that is told to stop would fail.
func (d demo) drain(ctx context.Context) error {
	for deadline := time.Now().Add(drainTimeout); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		pools, err := d.pools(ctx)
		busy := false
		for _, pool := range pools {
			busy, err = busy || !pool.Paused || pool.InUse > 0, errors.Join(err, d.pause(ctx, pool))
		}
		if err != nil || !busy {
			return err
		}
	}
	return nil
}
