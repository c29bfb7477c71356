package config

import (
	"context"
	"fmt"
	"reflect"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/ops/board"
	"cadence/internal/ops/fleet"
)

// readPools leaves out an archived pool that nothing names, which is only history.
func (s *survey) readPools(context.Context) error {
	inUse := poolsNamed(s.file)
	for _, view := range s.pools {
		pool := carried(spacefile.Pool{Worker: view.Worker.Key, Archived: view.ArchivedAt != nil}, view)
		pool.Paused = op.Optional(view.Paused)
		if pool.Archived && !inUse[op.Ref(view.Name)] {
			continue
		}
		s.file.Pools.Add(view.Name, pool)
		if versions := s.workerVersions[pool.Worker]; len(versions) > 0 && versions[0].ID != view.WorkerVersionID {
			s.caveats = append(s.caveats, fmt.Sprintf("Pool %q runs version %d of %s. Applying this file repins it to version %d.",
				view.Name, view.VersionNumber, pool.Worker, versions[0].Number))
		}
	}
	return nil
}

func (a *applier) applyPools(ctx context.Context) error {
	had := map[string]op.Pool{}
	for _, view := range a.before.pools {
		had[view.Name] = view
	}
	for _, entry := range a.file.Pools {
		if err := a.applyPool(ctx, a.top.In("pools", entry.Key), entry.Key, entry.Value, had[entry.Key]); err != nil {
			return err
		}
	}
	// A changed worker takes with it even the pools that the file does not list.
	for _, view := range a.before.pools {
		worker := view.Worker.Key
		if versions := a.before.workerVersions[worker]; a.file.Pools.Has(view.Name) || view.ArchivedAt != nil || versions[0].ID == a.workerVersions[worker] {
			continue
		}
		if err := a.updatePool(ctx, a.top.In("workers", worker), view, op.PoolUpdate{WorkerVersionID: new(a.workerVersions[worker])}); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) applyPool(ctx context.Context, at *spacefile.Place, name string, pool spacefile.Pool, had op.Pool) (err error) {
	versionID := a.workerVersions[pool.Worker]
	switch {
	case versionID == 0:
		return at.In("worker").Errorf("there is no worker %s with anything to run", pool.Worker)
	case had.ID == 0:
		create := op.PoolCreate{WorkerVersionID: versionID, Name: &name}
		had, err = a.call(ctx, at, fleet.CreatePool, carried(create, pool))
	case had.Runtime != pool.Runtime:
		return at.In("runtime").Errorf("the pool's runtime is %s, and never changes; give a new pool another name", had.Runtime)
	case had.ArchivedAt != nil && !pool.Archived:
		err = a.do(ctx, at, fleet.UnarchivePool, byID(had.ID))
	}
	if err != nil {
		return err
	}
	if op.Value(pool.Paused) == had.Paused {
		// Saying it again would turn a stopped space's pause into a person's, which resuming leaves.
		pool.Paused = nil
	}
	update := carried(op.PoolUpdate{WorkerVersionID: &versionID}, pool)
	asItIs := carried(op.PoolUpdate{}, had)
	asItIs.Name, asItIs.Paused = nil, nil
	if reflect.DeepEqual(update, asItIs) {
		return nil
	}
	return a.updatePool(ctx, at, had, update)
}

func (a *applier) updatePool(ctx context.Context, at *spacefile.Place, had op.Pool, update op.PoolUpdate) error {
	update.ByID = byID(had.ID)
	view, err := a.call(ctx, at, fleet.UpdatePool, update)
	if view.WorkerVersionID != had.WorkerVersionID {
		a.notes[partName(nounPool, had.Name)] = fmt.Sprintf("repinned to version %d of %s", view.VersionNumber, view.Worker.Key)
	}
	return err
}

// retirePools comes late, because a new rule cannot name an archived pool.
func (a *applier) retirePools(ctx context.Context) error {
	for _, entry := range a.file.Pools {
		if entry.Value.Archived {
			if err := a.do(ctx, a.top.In("pools", entry.Key, "archived"), fleet.ArchivePool, named(entry.Key)); err != nil {
				return err
			}
		}
	}
	at, inUse := a.top.In("pools"), poolsNamed(a.file)
	for _, name := range a.unlisted(a.before.file.Pools, a.file.Pools) {
		if inUse[op.Ref(name)] {
			return at.Errorf("the file uses pool %s without listing it, so pruning would remove it", name)
		}
		obstacle, err := a.tryRemove(ctx, fleet.DeletePool, a.before.id(nounPool, name))
		if obstacle != nil && err == nil {
			a.notes[partName(nounPool, name)] = "archived, with its history"
			if _, err = fleet.ArchivePool(ctx, a.tx, named(name)); err != nil {
				err = at.Blame(prefixed(err, "pool "+name+" cannot be pruned"))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func prefixed(err error, prefix string) error {
	if refusal := op.AsError(err); refusal != nil {
		return op.Refuse(refusal.Status, refusal.Code, "%s: %s", prefix, refusal.Message)
	}
	return err
}

// pruneUnused removes what does nothing by itself. History may hold on to it, and then it stays.
func (a *applier) pruneUnused(ctx context.Context) error {
	had := a.before.file
	for _, section := range []struct {
		noun   string
		keys   []string
		remove handler[op.ByID, op.Deleted]
	}{
		{nounWorker, a.unlisted(had.Workers, a.file.Workers), fleet.DeleteWorker},
		{nounSkill, a.unlisted(had.Skills, a.file.Skills), fleet.DeleteSkill},
		{nounImage, a.unlistedImages(), fleet.DeleteImage},
		{nounCheck, a.unlisted(had.Checks, a.file.Checks), board.DeleteCheck},
	} {
		for _, key := range section.keys {
			obstacle, err := a.tryRemove(ctx, section.remove, a.before.id(section.noun, key))
			if err != nil {
				return err
			}
			if obstacle != nil {
				a.unremovable[partName(section.noun, key)] = obstacle.Message
			}
		}
	}
	return nil
}
