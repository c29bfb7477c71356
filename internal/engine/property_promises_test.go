package engine_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/db"
)

// board is the world's rows at one instant. Its methods say what must be true of them, and share
// no code with package rules. Each returns the faults that it finds.
type board struct {
	now          time.Time
	spaces       []db.Space
	workflows    []db.Workflow
	stages       []db.Stage
	wips         []db.WIPConstraint
	pools        []db.Pool
	tasks        []db.Task
	leases       []db.Lease
	checks       []db.CheckResult
	dependencies []db.Dependency
	losses       []db.PoolLoss
}

func rowsOf[T any](batch *pgx.Batch, table string, into *[]T) {
	batch.Queue("SELECT * FROM " + table + " ORDER BY 1, 2").Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, pgx.RowToStructByPos[T])
		return err
	})
}

func (w *world) look() board {
	b, batch := board{now: w.Engine.Now()}, &pgx.Batch{}
	batch.Queue("BEGIN ISOLATION LEVEL REPEATABLE READ")
	rowsOf(batch, "spaces", &b.spaces)
	rowsOf(batch, "workflows", &b.workflows)
	rowsOf(batch, "stages", &b.stages)
	rowsOf(batch, "wip_constraints", &b.wips)
	rowsOf(batch, "pools", &b.pools)
	rowsOf(batch, "tasks", &b.tasks)
	rowsOf(batch, "leases", &b.leases)
	rowsOf(batch, "check_results", &b.checks)
	rowsOf(batch, "dependencies", &b.dependencies)
	rowsOf(batch, "pool_losses", &b.losses)
	batch.Queue("COMMIT")
	assert.NoError(w.T, w.Engine.Store.Reads.SendBatch(w.T.Context(), batch).Close())
	return b
}

func where[T any](rows []T, chosen func(T) bool) (found []T) {
	for _, row := range rows {
		if chosen(row) {
			found = append(found, row)
		}
	}
	return found
}

// lastOf returns the zero row if none is chosen.
func lastOf[T any](rows []T, chosen func(T) bool) (found T) {
	for _, row := range rows {
		if chosen(row) {
			found = row
		}
	}
	return found
}

func isOpen(t db.Task) bool    { return t.Resolution == nil && t.ArchivedAt == nil }
func inFlight(l db.Lease) bool { return l.State.Working() || l.HoldsRoom }
func hasStarted(l db.Lease) bool {
	return l.Attempt > 0 && (!l.State.Ended() || l.HoldsRoom)
}

func (b board) task(id int64) db.Task {
	return lastOf(b.tasks, func(t db.Task) bool { return t.ID == id })
}
func (b board) pool(id int64) db.Pool {
	return lastOf(b.pools, func(p db.Pool) bool { return p.ID == id })
}
func (b board) space(id int64) db.Space {
	return lastOf(b.spaces, func(s db.Space) bool { return s.ID == id })
}

func (b board) stageOf(t db.Task) string {
	return lastOf(b.stages, func(s db.Stage) bool { return s.ID == t.StageID }).Key
}

func (b board) check(taskID int64, code string) op.CheckState {
	return lastOf(b.checks, func(c db.CheckResult) bool { return c.TaskID == taskID && c.Code == code }).State
}

func (b board) underWIP(wip db.WIPConstraint) []db.Task {
	return where(b.tasks, func(t db.Task) bool { return isOpen(t) && slices.Contains(wip.StageIDs, t.StageID) })
}

// fits reports whether the lease is, or would be, within its place and all three ceilings.
func (b board) fits(l db.Lease) bool {
	inPool, inSpace, inAll := int32(1), l.Millicpus, l.Millicpus
	for _, other := range where(b.leases, func(other db.Lease) bool { return other.ID != l.ID }) {
		if hasStarted(other) && other.PoolID == l.PoolID && other.SubjectID == l.SubjectID {
			return false
		}
		if !inFlight(other) {
			continue
		}
		inAll += other.Millicpus
		if other.SpaceID == l.SpaceID {
			inSpace += other.Millicpus
		}
		if other.PoolID == l.PoolID {
			inPool++
		}
	}
	ceiling := b.space(l.SpaceID).MaxMillicpus
	return inPool <= b.pool(l.PoolID).Size && (ceiling == nil || inSpace <= *ceiling) && inAll <= worldVCPUs*1000
}

func (b board) mayRun(l db.Lease) bool {
	return b.fits(l) && !b.pool(l.PoolID).Paused && b.space(l.SpaceID).ArchivedAt == nil
}

func (b board) admissible(l db.Lease) bool {
	return l.State == op.LeasePending && !l.HoldsRoom && b.mayRun(l)
}

// overLimits looks at what has come in since before, as a lowered limit turns nothing out.
func (b board) overLimits(before board) (faults []string) {
	for _, l := range where(b.leases, inFlight) {
		isNew := !slices.ContainsFunc(before.leases, func(old db.Lease) bool { return old.ID == l.ID && old.Attempt == l.Attempt })
		if isNew && !b.mayRun(l) {
			faults = append(faults, fmt.Sprintf("lease %d was admitted with no room or no place", l.ID))
		}
	}
	for _, wip := range b.wips {
		inside := b.underWIP(wip)
		entered := slices.ContainsFunc(inside, func(t db.Task) bool {
			return !slices.ContainsFunc(before.underWIP(wip), func(old db.Task) bool { return old.ID == t.ID })
		})
		if entered && len(inside) > int(wip.MaxTasks) {
			faults = append(faults, fmt.Sprintf("%d tasks are under a WIP limit of %d", len(inside), wip.MaxTasks))
		}
	}
	return faults
}

// unearned finds a blocking hold that went, or a check that passed, without the turn doing it.
func (b board) unearned(before board, u *turn) (faults []string) {
	for _, old := range before.tasks {
		now := b.task(old.ID).Hold
		kept := now.Blocks() && now.Is(op.Value(old.Hold).Cause) && (now.Locked || !op.Value(old.Hold).Locked)
		entitled := u.mayLiftAnyHold || (u.mayLiftHold && u.task.ID == old.ID)
		if old.Hold.Blocks() && !kept && !entitled {
			faults = append(faults, fmt.Sprintf("task %d lost its hold (%s)", old.ID, old.Hold))
		}
	}
	for _, c := range b.checks {
		entitled := u.task.ID == c.TaskID && u.passes == c.Code
		if c.State == op.CheckPassed && before.check(c.TaskID, c.Code) != op.CheckPassed && !entitled {
			faults = append(faults, fmt.Sprintf("check %s passed by itself on task %d", c.Code, c.TaskID))
		}
	}
	return faults
}

func (b board) leftWaiting() (faults []string) {
	for _, l := range where(b.leases, func(l db.Lease) bool { return l.Runtime == op.RuntimeContainer && b.admissible(l) }) {
		faults = append(faults, fmt.Sprintf("lease %d could be dispatched", l.ID))
	}
	for _, t := range where(b.tasks, func(t db.Task) bool { return isOpen(t) && !t.Hold.Blocks() }) {
		if next := b.nextFor(t); next != "" {
			faults = append(faults, fmt.Sprintf("task %d at %s is due %s", t.ID, b.stageOf(t), next))
		}
	}
	return faults
}

func (b board) staffOf(t db.Task) []db.Pool {
	names := map[string][]string{"build": {"builder"}, "review": {"small"}}[b.stageOf(t)]
	if b.stageOf(t) == "build" && slices.Contains(t.Labels, "big") {
		names = append(names, "large")
	}
	return where(b.pools, func(p db.Pool) bool { return p.SpaceID == t.SpaceID && slices.Contains(names, p.Name) })
}

func (b board) isDependent(t db.Task) bool {
	return slices.ContainsFunc(b.dependencies, func(d db.Dependency) bool {
		resolution := op.Value(b.task(d.BlockerID).Resolution)
		return d.TaskID == t.ID && (resolution == "" || (d.Until == op.UntilCompleted && resolution != op.ResolutionCompleted))
	})
}

// nextFor says what should have happened by now to an open task with no blocking hold.
func (b board) nextFor(t db.Task) string {
	dependent, workDone := b.isDependent(t), true
	var lastEnded time.Time
	for _, pool := range b.staffOf(t) {
		leases := where(b.leases, func(l db.Lease) bool { return l.PoolID == pool.ID && l.SubjectID == t.ID })
		last := lastOf(leases, func(l db.Lease) bool { return l.Stay == t.Stay })
		active := lastOf(leases, func(l db.Lease) bool { return !l.State.Ended() })
		loss := lastOf(b.losses, func(l db.PoolLoss) bool { return l.TaskID == t.ID && l.PoolID == pool.ID })
		freshlyLost := last.State == op.LeaseLost && active.ID == 0 && b.now.Sub(*last.EndedAt) < 24*time.Hour
		switch {
		case active.Stay == t.Stay:
			return ""
		case !dependent && last.ID == 0 && active.ID == 0 && pool.Name != "large":
			return "a lease of " + pool.Name
		case freshlyLost && !loss.Blocked && (loss.Losses >= 3 || !dependent):
			return "a restart or a hold for " + pool.Name
		}
		workDone = workDone && last.State == op.LeaseSucceeded && !dependent
		if op.Value(last.EndedAt).After(lastEnded) {
			lastEnded = *last.EndedAt
		}
	}
	if !lastOf(b.workflows, func(w db.Workflow) bool { return w.ID == t.WorkflowID }).AutoAdvanceEnabled || b.space(t.SpaceID).ArchivedAt != nil {
		return ""
	}
	wip := lastOf(b.wips, func(w db.WIPConstraint) bool { return w.WorkflowID == t.WorkflowID })
	switch stage := b.stageOf(t); {
	case stage == "todo" && len(b.underWIP(wip)) < int(wip.MaxTasks),
		stage == "build" && b.check(t.ID, "tests") != op.CheckPending,
		stage == "review" && workDone && b.check(t.ID, "approved") == op.CheckPassed && !b.parentPoolBusy(t):
		return "a move"
	case stage == "build" && !dependent && !lastEnded.IsZero() && b.now.Sub(lastEnded) > 4*time.Minute:
		return "a hold for abandoned work"
	}
	return ""
}

// parentPoolBusy is true while large, which a rule at review names, has a lease of this stay on the task.
func (b board) parentPoolBusy(t db.Task) bool {
	return slices.ContainsFunc(b.leases, func(l db.Lease) bool {
		return l.SubjectID == t.ID && l.Stay == t.Stay && !l.State.Ended() && b.pool(l.PoolID).Name == "large"
	})
}

// unexplained finds open tasks whose explanation names nothing that will end or that a person can do.
func (w *world) unexplained(b board) (faults []string) {
	for _, t := range where(b.tasks, isOpen) {
		reasons := w.spaces[t.SpaceID].reasons(op.Task{ID: t.ID})
		due := slices.ContainsFunc(reasons, func(r op.Reason) bool { return r.Code == "due" })
		telling := slices.ContainsFunc(reasons, func(r op.Reason) bool {
			return r.NeedsPerson || (r.Code != "check_pending" && r.Code != "no_rule")
		})
		fixless := slices.ContainsFunc(reasons, func(r op.Reason) bool { return r.NeedsPerson && r.Fix == nil })
		if due || !telling || fixless {
			faults = append(faults, fmt.Sprintf("task %d at %s is explained by %+v", t.ID, b.stageOf(t), reasons))
		}
	}
	return faults
}
