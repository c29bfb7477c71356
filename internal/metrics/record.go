package metrics

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/rules"
)

// endedWindow bounds the ended leases that a scrape counts.
const endedWindow = 5 * time.Minute

// record leaves out what it cannot read, rather than give a zero that is not true.
func record(ctx context.Context, s samples, e *engine.Engine) {
	up := 1.0
	for _, read := range []func(context.Context, samples, *engine.Engine) error{leases, room, holds, backlog} {
		if err := read(ctx, s, e); err != nil {
			e.Log.WarnContext(ctx, "reading the metrics failed", "error", err)
			up = 0
			break
		}
	}
	s.gauge("cadence_database_up", "Whether this scrape could read the database.", up, nil)
}

func leases(ctx context.Context, s samples, e *engine.Engine) error {
	now := e.Now()
	active, activeErr := e.Reader().MetricsActiveLeases(ctx)
	ended, endedErr := e.Reader().MetricsEndedLeases(ctx, now.Add(-endedWindow))
	if err := errors.Join(activeErr, endedErr); err != nil {
		return err
	}
	counts := map[op.LeaseState]float64{}
	var oldestWait time.Duration
	for _, row := range active {
		if counts[row.State] = float64(row.Leases); row.State == op.LeasePending {
			oldestWait = max(0, now.Sub(row.Oldest))
		}
	}
	for _, row := range ended {
		counts[row.State] = float64(row.Leases)
	}
	for _, state := range op.LeaseState("").Values() {
		if labels := (prometheus.Labels{"state": string(state)}); state.Ended() {
			s.gauge("cadence_leases_recently_ended", "Leases that ended in the last five minutes, by state.", counts[state], labels)
		} else {
			s.gauge("cadence_leases", "Active leases, by state.", counts[state], labels)
		}
	}
	s.gauge("cadence_queue_depth", "Leases that wait to be dispatched.", counts[op.LeasePending], nil)
	s.gauge("cadence_queue_oldest_wait_seconds", "How long the oldest of them has waited.", oldestWait.Seconds(), nil)
	return nil
}

func room(ctx context.Context, s samples, e *engine.Engine) error {
	inUse, err := e.Reader().LeaseRoomInUse(ctx, 0)
	if err != nil {
		return err
	}
	s.gauge("cadence_vcpus_in_use", "vCPU that leases hold.", rules.VCPUs(inUse.InstanceMillicpus), nil)
	if e.MaxMillicpus != nil {
		s.gauge("cadence_vcpus_ceiling", "The instance's ceiling on vCPU.", rules.VCPUs(*e.MaxMillicpus), nil)
	}
	return nil
}

func holds(ctx context.Context, s samples, e *engine.Engine) error {
	rows, err := e.Reader().MetricsHeldTasks(ctx)
	if err != nil {
		return err
	}
	counts := map[op.HoldCause]float64{}
	for _, row := range rows {
		counts[op.HoldCause(row.Cause)] = float64(row.Tasks)
	}
	for _, cause := range op.HoldCause("").Values() {
		s.gauge("cadence_held_tasks", "Open tasks that have a hold, by its cause.", counts[cause], prometheus.Labels{"cause": string(cause)})
	}
	return nil
}

func backlog(ctx context.Context, s samples, e *engine.Engine) error {
	row, err := e.Reader().MetricsBacklog(ctx)
	if err != nil {
		return err
	}
	s.gauge("cadence_outbox_depth", "Messages that Temporal has yet to be told.", float64(row.OutboxDepth), nil)
	s.gauge("cadence_outbox_oldest_age_seconds", "How long the oldest of them has waited.", row.OutboxSeconds, nil)
	s.gauge("cadence_webhook_deliveries_pending", "Outbound deliveries that have an attempt to come.", float64(row.PendingDeliveries), nil)
	return nil
}

func connections(s samples, store *db.Store) {
	for name, pool := range map[string]*pgxpool.Pool{"writes": store.Writes, "reads": store.Reads, "pulses": store.Pulses} {
		stat, labels := pool.Stat(), prometheus.Labels{"pool": name}
		s.gauge("cadence_db_connections_in_use", "Connections that are lent out.", float64(stat.AcquiredConns()), labels)
		s.gauge("cadence_db_connections_idle", "Connections that are open and unused.", float64(stat.IdleConns()), labels)
		s.gauge("cadence_db_connections_max", "The most connections that the pool opens.", float64(stat.MaxConns()), labels)
		s.counter("cadence_db_acquires_total", "Times that a connection was lent.", float64(stat.AcquireCount()), labels)
		s.counter("cadence_db_acquire_seconds_total", "Time spent getting connections.", stat.AcquireDuration().Seconds(), labels)
	}
}
