package agent

import (
	"context"
	"time"

	"cadence/api/op"
)

// reportPatience is how long the work waits for a server that is not answering.
const reportPatience = 5 * time.Second

// occasion says whether totals that the server has are sent again, which asks if the lease has ended.
type occasion bool

const ifChanged, always occasion = false, true

// meter keeps the server up to date with a run's usage.
type meter struct {
	host Host
	used func() op.TokenCounts
	stop func(error)
	// reported holds what the server has. Taking it is the turn to report.
	reported chan op.TokenCounts
}

func newMeter(host Host, used func() op.TokenCounts, stop func(error)) *meter {
	m := &meter{host: host, used: used, stop: stop, reported: make(chan op.TokenCounts, 1)}
	m.reported <- op.TokenCounts{}
	return m
}

// tryReport gives up soon. Reports are totals, so the next one makes up for it.
func (m *meter) tryReport(ctx context.Context, when occasion) {
	ctx, cancel := context.WithTimeout(ctx, reportPatience)
	defer cancel()
	m.report(ctx, when)
}

func (m *meter) report(ctx context.Context, when occasion) {
	var reported op.TokenCounts
	select {
	case reported = <-m.reported:
	case <-ctx.Done():
		return
	}
	defer func() { m.reported <- reported }()
	used := m.used()
	if used == reported && when == ifChanged {
		return
	}
	stop, err := m.host.ReportUsage(ctx, used)
	if err == nil {
		reported = used
	}
	if stop != nil {
		m.stop(stop)
	}
}
