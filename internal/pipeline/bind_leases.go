package pipeline

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/ops/leases"
)

func init() {
	owners[op.NounLease] = func(ctx context.Context, q *db.Queries, id int64) (*int64, error) {
		lease, err := q.LeaseGet(ctx, id)
		return &lease.SpaceID, err
	}

	bind(op.LeasesList, leases.List)
	bind(op.LeasesGet, leases.Get)
	bind(op.LeasesLogs, leases.ReadLog)
	bind(op.LeasesPause, leases.Pause)
	bind(op.LeasesResume, leases.Resume)
	bind(op.LeasesCancel, leases.Cancel)
	bind(op.SpacesStop, leases.StopSpace)
	bind(op.SpacesResume, leases.ResumeSpace)

	bind(op.PoolsAcquire, leases.Acquire)
	bind(op.LeaseClaim, leases.Claim)
	bind(op.LeaseHeartbeat, leases.Heartbeat)
	bind(op.LeaseDefer, leases.Defer)
	bind(op.LeaseComplete, leases.Complete)
	bind(op.LeaseLog, leases.AppendLog)
}
