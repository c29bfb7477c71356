package config

import (
	"context"
	"slices"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/ops/board"
)

func (s *survey) readChecks(ctx context.Context) error {
	checks, err := board.ListChecks(ctx, s.tx, everything)
	for _, view := range checks.Items {
		check := carried(spacefile.Check{}, view)
		for _, id := range view.PoolIDs {
			check.Pools = append(check.Pools, s.ref(nounPool, &id))
		}
		slices.Sort(check.Pools)
		s.remember(nounCheck, view.Code, view.ID)
		s.file.Checks.Add(view.Code, check)
	}
	return err
}

// defineChecks comes before the workers and pools, which name checks, and applyChecks after them.
func (a *applier) defineChecks(ctx context.Context) error {
	for _, entry := range a.file.Checks {
		if a.before.id(nounCheck, entry.Key) != 0 {
			continue
		}
		if err := a.do(ctx, a.top.In("checks", entry.Key), board.CreateCheck, carried(op.CheckDefine{Code: entry.Key}, entry.Value)); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) applyChecks(ctx context.Context) error {
	for _, entry := range a.file.Checks {
		update := carried(op.CheckUpdate{ByID: named(entry.Key), PoolIDs: &entry.Value.Pools}, entry.Value)
		if err := a.do(ctx, a.top.In("checks", entry.Key), board.UpdateCheck, update); err != nil {
			return err
		}
	}
	return nil
}
