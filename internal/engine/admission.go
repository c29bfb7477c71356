package engine

import (
	"context"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

func (e *Engine) hasCeiling(space db.Space) bool {
	return space.MaxMillicpus != nil || e.MaxMillicpus != nil
}

// room reads the ceilings that bind a space. A transaction that may use it takes the instance's lock.
func (tx *Tx) room(ctx context.Context, space db.Space) (rules.Room, error) {
	room := rules.Room{
		Archived: space.ArchivedAt != nil,
		Space:    rules.Ceiling{Limit: space.MaxMillicpus}, Instance: rules.Ceiling{Limit: tx.Engine.MaxMillicpus},
	}
	if !tx.Engine.hasCeiling(space) {
		return room, nil
	}
	if room.Instance.Limit != nil && tx.conn != nil {
		if err := tx.later.LeaseRoomLock(ctx); err != nil {
			return room, err
		}
	}
	used, err := tx.DB.LeaseRoomInUse(ctx, space.ID)
	room.Space.InFlight, room.Instance.InFlight = used.SpaceMillicpus, used.InstanceMillicpus
	return room, err
}

func queued(lease db.Lease, pool db.Pool, poolInUse int64, behind bool) rules.Queued {
	return rules.Queued{
		Millicpus: lease.Millicpus, Behind: behind, External: lease.Runtime == op.RuntimeExternal,
		PoolID: pool.ID, PoolName: pool.Name, PoolPaused: pool.Paused, PoolSize: pool.Size, PoolInUse: poolInUse,
	}
}

// nextInLine returns the best lease that can be admitted now from one pool or, given zero, from the
// space's container pools. Room is not reserved: a lease that does not fit is passed over.
func (tx *Tx) nextInLine(ctx context.Context, space db.Space, poolID int64) (*db.LeaseQueueHeadsRow, error) {
	room, err := tx.room(ctx, space)
	if err != nil {
		return nil, err
	}
	heads, err := tx.DB.LeaseQueueHeads(ctx, db.LeaseQueueHeadsParams{SpaceID: space.ID, PoolID: poolID, FreeMillicpus: room.Free()})
	for _, head := range heads {
		if len(queued(head.Lease, head.Pool, head.PoolInUse, false).Obstacles(room)) > 0 {
			continue
		}
		if first, err := tx.firstWithLLMToken(ctx, head, room); err != nil || first != nil {
			return first, err
		}
	}
	return nil, err
}

// admit dispatches the space's container leases while there is room, then records why the rest wait.
func (tx *Tx) admit(ctx context.Context) error {
	for {
		next, err := tx.nextInLine(ctx, tx.Space, 0)
		if err != nil {
			return err
		}
		yielded, err := tx.yieldToOlderSpace(ctx, next)
		if err != nil {
			return err
		}
		if next == nil {
			tx.review = true
			return nil
		}
		if yielded || tx.admitted >= batch {
			return tx.admitLater(ctx, tx.Space.ID)
		}
		if err := tx.dispatch(ctx, &next.Lease); err != nil {
			return err
		}
	}
}

// yieldToOlderSpace leaves room under the instance's ceiling to the space whose lease has waited longest.
func (tx *Tx) yieldToOlderSpace(ctx context.Context, ours *db.LeaseQueueHeadsRow) (yielded bool, err error) {
	if tx.Engine.MaxMillicpus == nil {
		return false, nil
	}
	spaces, err := tx.DB.LeaseQueueSpaces(ctx)
	if err != nil {
		return false, err
	}
	oldest := ours
	for _, space := range spaces {
		if space.ID == tx.Space.ID {
			continue
		}
		theirs, err := tx.nextInLine(ctx, space, 0)
		if err != nil {
			return false, err
		}
		if theirs != nil && (oldest == nil || theirs.Lease.ID < oldest.Lease.ID) {
			oldest = theirs
		}
	}
	if oldest == ours {
		return false, nil
	}
	return true, tx.admitLater(ctx, oldest.Lease.SpaceID)
}

func (tx *Tx) admitLater(ctx context.Context, spaceID int64) error {
	tx.Wake(TopicDue)
	return tx.DB.DueAdmissionAdd(ctx, spaceID)
}

// waitsOf returns the pending leases, each with why it waits.
func (tx *Tx) waitsOf(ctx context.Context, leaseIDs []int64) ([]db.LeaseQueuePlacesRow, map[int64][]rules.Wait, error) {
	if len(leaseIDs) == 0 {
		return nil, nil, nil
	}
	room, err := tx.room(ctx, tx.Space)
	if err != nil {
		return nil, nil, err
	}
	places, err := tx.DB.LeaseQueuePlaces(ctx, leaseIDs)
	waits := make(map[int64][]rules.Wait, len(places))
	for _, place := range places {
		inLine := queued(place.Lease, place.Pool, place.PoolInUse, place.Behind)
		if inLine.Outage, err = tx.tokenOutage(ctx, &place.Lease, &place.Pool); err != nil {
			return nil, nil, err
		}
		waits[place.Lease.ID] = inLine.Waits(room)
	}
	return places, waits, err
}

// reviewWaits notes on the timeline, once for each kind of wait, why a pending lease has not started.
func (tx *Tx) reviewWaits(ctx context.Context) error {
	ids, err := tx.DB.LeaseQueueUnreviewed(ctx, tx.Space.ID, batch)
	if err != nil {
		return err
	}
	places, waits, err := tx.waitsOf(ctx, ids)
	if err != nil {
		return err
	}
	for _, place := range places {
		lease := &place.Lease
		if len(waits[lease.ID]) == 0 {
			continue
		}
		wait := waits[lease.ID][0]
		lease.WaitingOn = &wait.Code
		if !slices.Contains(lease.WaitsNoted, string(wait.Entry)) {
			lease.WaitsNoted = append(lease.WaitsNoted, string(wait.Entry))
			tx.noteLease(lease, &place.Pool, wait.Entry, wait.Data)
		}
		if err := tx.storeLease(ctx, lease); err != nil {
			return err
		}
	}
	if len(ids) == batch {
		return tx.admitLater(ctx, tx.Space.ID)
	}
	return nil
}
