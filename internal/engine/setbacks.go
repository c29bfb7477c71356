package engine

import (
	"context"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
)

// setbacks says why a task has come back. Failed checks are read from the timeline, because entering
// a stage may have put them back to pending.
func (tx *Tx) setbacks(ctx context.Context, taskID int64) (setbacks []op.Setback, err error) {
	if err := tx.writeTimeline(ctx); err != nil {
		return nil, err
	}
	entries, err := tx.DB.BriefingEntries(ctx, db.BriefingEntriesParams{TaskID: taskID, Reach: briefedEntries, MaxRows: 2 * briefedSetbacks})
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		setback, err := tx.setbackOf(ctx, entry)
		if err != nil {
			return nil, err
		}
		setbacks = append(setbacks, setback)
	}
	failed, err := tx.DB.BriefingFailedLeases(ctx, taskID, briefedSetbacks)
	if err != nil {
		return nil, err
	}
	for _, lease := range failed {
		setbacks = append(setbacks, op.Setback{
			LeaseState: lease.State, LeaseID: lease.ID, By: poolActor(lease.PoolID), At: *lease.EndedAt, Reason: op.Value(lease.Reason),
		})
	}
	slices.SortStableFunc(setbacks, func(a, b op.Setback) int { return a.At.Compare(b.At) })
	return setbacks, tx.addNamesAndLogs(ctx, setbacks)
}

func (tx *Tx) setbackOf(ctx context.Context, entry db.TimelineEntry) (_ op.Setback, err error) {
	setback := op.Setback{Check: entry.Data.Code, By: entry.Actor, At: entry.At, Reason: abridge(entry.Data.Reason, briefedTextBytes)}
	if entry.Kind != op.CheckSet {
		setback.LeaseState, setback.LeaseID = op.LeaseDeferred, entry.Data.LeaseID
	} else if poolID, byWorker := strings.CutPrefix(entry.Actor, "pool:"); byWorker {
		setback.LeaseID, err = tx.DB.BriefingLeaseAt(ctx, db.BriefingLeaseAtParams{TaskID: entry.TaskID, PoolID: op.Ref(poolID).ID(), At: entry.At})
	}
	if db.IsNoRows(err) {
		// The worker reached this task from a lease on another.
		return setback, nil
	}
	return setback, err
}

// addNamesAndLogs gives each failing lease's log once, however many checks it failed.
func (tx *Tx) addNamesAndLogs(ctx context.Context, setbacks []op.Setback) (err error) {
	quoted := map[int64]bool{0: true}
	for i := range setbacks {
		setback := &setbacks[i]
		if setback.By, err = tx.actorName(ctx, setback.By); err != nil {
			return err
		}
		if quoted[setback.LeaseID] || setback.LeaseState == op.LeaseDeferred {
			continue
		}
		quoted[setback.LeaseID] = true
		if setback.LogTail, err = tx.logTail(ctx, setback.LeaseID); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) logTail(ctx context.Context, leaseID int64) (string, error) {
	last, err := tx.DB.LeaseLogLast(ctx, leaseID)
	if db.IsNoRows(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	chunks, err := tx.DB.LeaseLogTail(ctx, db.LeaseLogTailParams{LeaseID: leaseID, EndOffset: last.EndOffset, Reach: briefedLogBytes})
	text := strings.Join(chunks, "")
	return strings.ToValidUTF8(text[max(0, len(text)-briefedLogBytes):], ""), err
}
