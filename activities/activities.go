// Package activities holds the Temporal activities: thin steps over the engine and a container
// runtime. Each reads the record afresh and can be repeated safely.
package activities

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"

	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/runtime"
)

// Activities are one server's hands.
type Activities struct {
	Engine  *engine.Engine
	Runtime runtime.Runtime
	// RuntimeQueue is the Temporal task queue of the servers that share this Runtime's containers.
	RuntimeQueue string
}

// Checked is where a lease stands, and where its next container would run.
type Checked struct {
	engine.Standing
	RuntimeQueue string
	// Missing means that the database has no such lease, as after restoring an older backup.
	Missing bool
}

// CheckLease acts on any alarm of the lease's that is due, and says where it stands.
func (a *Activities) CheckLease(ctx context.Context, leaseID int64) (Checked, error) {
	standing, err := a.Engine.CheckLease(ctx, leaseID)
	if db.IsNoRows(err) {
		return Checked{Missing: true}, nil
	}
	return Checked{Standing: standing, RuntimeQueue: a.RuntimeQueue}, err
}

// SweepTasks runs the sentinel over the tasks that are due.
func (a *Activities) SweepTasks(ctx context.Context) error {
	defer keepAlive(ctx)()
	return a.Engine.SweepTasks(ctx)
}

// SweepLeases enforces overdue alarms and restarts lost leases.
func (a *Activities) SweepLeases(ctx context.Context) error {
	defer keepAlive(ctx)()
	return a.Engine.SweepLeases(ctx)
}

// keepAlive tells Temporal that this server is still running the activity, until stop is called.
func keepAlive(ctx context.Context) (stop func()) {
	beating, stop := context.WithCancel(ctx)
	go func() {
		ticks := time.Tick(activity.GetInfo(ctx).HeartbeatTimeout / 3)
		for {
			select {
			case <-ticks:
				activity.RecordHeartbeat(ctx)
			case <-beating.Done():
				return
			}
		}
	}()
	return stop
}
