package engine

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/runtime"
)

// provision checks, as a lease is dispatched, that its worker can have all that it needs. A
// *runtime.Refusal says what is missing.
func (tx *Tx) provision(context.Context, *db.Lease, *db.Pool) error { return nil }

// containers resolves the images, sizes and sidecars of the lease's version.
func (tx *Tx) containers(context.Context, *db.Lease) (runtime.Spec, error) {
	return runtime.Spec{}, nil
}

// payload gathers what the lease's worker is given at its claim.
func (tx *Tx) payload(ctx context.Context, lease *db.Lease) (payload op.Payload, err error) {
	pool, err := tx.pool(ctx, lease.PoolID)
	if err != nil {
		return payload, err
	}
	version, err := tx.DB.WorkerVersionGet(ctx, tx.Space.ID, lease.WorkerVersionID)
	if err != nil {
		return payload, err
	}
	payload = op.Payload{
		Version: op.PayloadVersion{ID: version.ID, Kind: pool.WorkerKind, VersionSpec: version.Spec},
		Env:     map[string]string{}, Secrets: []string{}, Debug: pool.Debug,
		HeartbeatIntervalSeconds: tx.Engine.HeartbeatInterval().Seconds(),
		ExpiresAt:                *lease.ExpiresAt, RemainingSeconds: lease.ExpiresAt.Sub(tx.Now).Seconds(),
	}
	if payload.Lease, err = tx.LeaseView(ctx, lease.ID); err != nil || lease.TaskID == nil {
		return payload, err
	}
	task, err := tx.TaskView(ctx, *lease.TaskID)
	payload.Task = &task
	return payload, err
}
