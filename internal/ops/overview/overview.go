// Package overview handles the operation that sums up a space's recent days.
package overview

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/rules"
)

const (
	defaultDays = 14
	// wholeWindow stands in a row for all the days together.
	wholeWindow = -1
)

// survey is an overview that is being filled in.
type survey struct {
	op.Overview
	tx    *engine.Tx
	since time.Time
	// queries are replanned: a plan made without knowing the window would scan whole tables.
	queries *db.Queries
}

// Get handles spaces_overview.
func Get(ctx context.Context, tx *engine.Tx, in op.OverviewQuery) (op.Overview, error) {
	days := int(cmp.Or(in.Days, defaultDays))
	s := &survey{tx: tx, queries: tx.DB.Replanned(), since: rules.Day(tx.Now).AddDate(0, 0, 1-days)}
	for day := range days {
		s.Days = append(s.Days, op.DayFigures{Day: s.since.AddDate(0, 0, day).Format(time.DateOnly)})
	}
	for _, add := range []func(context.Context) error{s.addTasks, s.addOutcomes, s.addQueueWaits, s.addPeaks, s.addStays, s.addRoom} {
		if err := add(ctx); err != nil {
			return op.Overview{}, err
		}
	}
	return s.Overview, nil
}

// day gives the figures of one day. What another server's clock has put in tomorrow counts as today.
func (s *survey) day(number int32) *op.Figures {
	if number == wholeWindow {
		return &s.Total
	}
	return &s.Days[min(int(number), len(s.Days)-1)].Figures
}

func (s *survey) dayAndTotal(number int32) []*op.Figures {
	return []*op.Figures{s.day(number), &s.Total}
}

func (s *survey) addTasks(ctx context.Context) error {
	rows, err := s.queries.OverviewTasks(ctx, s.since, s.tx.Space.ID)
	for _, row := range rows {
		for _, figures := range s.dayAndTotal(row.Day) {
			figures.Created += row.Created
			figures.Completed += row.Completed
		}
	}
	return err
}

func (s *survey) addOutcomes(ctx context.Context) error {
	rows, err := s.queries.OverviewOutcomes(ctx, s.since, s.tx.Space.ID)
	pools := map[int64]op.PoolOutcomes{}
	for _, row := range rows {
		for _, figures := range s.dayAndTotal(row.Day) {
			figures.Succeeded += row.Succeeded
			figures.Failed += row.Failed
		}
		sum := pools[row.PoolID]
		pools[row.PoolID] = op.PoolOutcomes{PoolID: row.PoolID, Succeeded: sum.Succeeded + row.Succeeded, Failed: sum.Failed + row.Failed}
	}
	s.Pools = slices.SortedFunc(maps.Values(pools), func(a, b op.PoolOutcomes) int {
		return cmp.Or(cmp.Compare(b.Failed, a.Failed), cmp.Compare(a.PoolID, b.PoolID))
	})
	return err
}

func (s *survey) addQueueWaits(ctx context.Context) error {
	rows, err := s.queries.OverviewQueueWaits(ctx, s.since, s.tx.Space.ID)
	for _, row := range rows {
		s.day(row.Day).QueueWait = op.Timing{Count: row.Waits, MedianSeconds: row.MedianSeconds, P90Seconds: row.P90Seconds}
	}
	return err
}

func (s *survey) addPeaks(ctx context.Context) error {
	rows, err := s.queries.OverviewPeaks(ctx, db.OverviewPeaksParams{SpaceID: s.tx.Space.ID, Since: s.since, Now: s.tx.Now})
	for _, row := range rows {
		for _, figures := range s.dayAndTotal(row.Day) {
			figures.PeakVCPUs = max(figures.PeakVCPUs, rules.VCPUs(row.Millicpus))
		}
	}
	return err
}

func (s *survey) addStays(ctx context.Context) error {
	rows, err := s.queries.OverviewStays(ctx, db.OverviewStaysParams{SpaceID: s.tx.Space.ID, Since: s.since, MaxRows: op.OverviewSample})
	for _, row := range rows {
		timing := op.Timing{Count: row.Stays, MedianSeconds: row.MedianSeconds, P90Seconds: row.P90Seconds}
		s.Stages = append(s.Stages, op.StageTiming{StageID: row.StageID, Timing: timing})
	}
	return err
}

func (s *survey) addRoom(ctx context.Context) error {
	for _, limit := range []*int64{s.tx.Space.MaxMillicpus, s.tx.Engine.MaxMillicpus} {
		if limit != nil && (s.MaxVCPUs == nil || rules.VCPUs(*limit) < *s.MaxVCPUs) {
			s.MaxVCPUs = new(rules.VCPUs(*limit))
		}
	}
	used, err := s.tx.DB.LeaseRoomInUse(ctx, s.tx.Space.ID)
	s.VCPUsInUse = rules.VCPUs(used.SpaceMillicpus)
	return err
}
