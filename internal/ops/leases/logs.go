package leases

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/rules"
)

const (
	// keptBytes is how much of a long log's start, and of its end, is kept.
	keptBytes = 32 << 20
	pageBytes = 1 << 20
	logPoll   = 2 * time.Second
)

// lastChunk gives the zero chunk for an empty log.
func lastChunk(ctx context.Context, tx *engine.Tx, leaseID int64) (db.LeaseLogLastRow, error) {
	last, err := tx.DB.LeaseLogLast(ctx, leaseID)
	if db.IsNoRows(err) {
		return last, nil
	}
	return last, err
}

// AppendLog handles lease_log.
func AppendLog(ctx context.Context, tx *engine.Tx, in op.LogChunk) (op.LogReceipt, error) {
	receipt := op.LogReceipt{Seq: in.Seq}
	lease, err := recentLease(tx, in.ID)
	if err != nil {
		return receipt, err
	}
	last, err := lastChunk(ctx, tx, lease.ID)
	if err != nil || (last.Attempt == lease.Attempt && last.Seq >= in.Seq) {
		return receipt, err
	}
	text, err := maskChunk(ctx, tx, lease, in.Text, last.EndOffset)
	if err != nil {
		return receipt, err
	}
	end := last.EndOffset + int64(len(text))
	err = tx.DB.LeaseLogAppend(ctx, db.LeaseLogAppendParams{
		LeaseID: lease.ID, Attempt: lease.Attempt, Seq: in.Seq, StartOffset: last.EndOffset, EndOffset: end, Body: text, Final: in.Final,
	})
	tx.Engine.Bus.Publish(engine.LeaseTopic(lease.ID))
	if err != nil || end <= 2*keptBytes {
		return receipt, err
	}
	return receipt, tx.DB.LeaseLogDropMiddle(ctx, db.LeaseLogDropMiddleParams{LeaseID: lease.ID, HeadEnd: keptBytes, TailStart: end - keptBytes})
}

// ReadLog handles leases_logs. Its cursor is a byte offset in the whole log.
func ReadLog(ctx context.Context, tx *engine.Tx, in op.LogQuery) (op.LogPage, error) {
	offset, err := strconv.ParseInt("0"+in.Cursor, 10, 64)
	if err != nil {
		return op.LogPage{}, op.Invalid("cursor", "cursor must come from an earlier reply")
	}
	patience, cancel := tx.Engine.Patience(ctx, time.Duration(in.WaitSeconds)*time.Second)
	defer cancel()
	waiter := tx.Engine.Bus.Subscribe(engine.LeaseTopic(in.ID))
	defer waiter.Close()
	for {
		page, err := readPage(ctx, tx, in.ID, offset)
		if err != nil || page.Text != "" || page.Complete || !waiter.Wait(patience, logPoll) {
			return page, err
		}
	}
}

func readPage(ctx context.Context, tx *engine.Tx, leaseID, offset int64) (op.LogPage, error) {
	// The lease and the log's end are read before the text, so that "complete" is never said too soon.
	lease, err := tx.Lease(ctx, leaseID)
	if err != nil {
		return op.LogPage{}, err
	}
	last, err := lastChunk(ctx, tx, leaseID)
	if err != nil {
		return op.LogPage{}, err
	}
	chunks, err := tx.DB.LeaseLogRead(ctx, db.LeaseLogReadParams{LeaseID: leaseID, AfterOffset: offset, MaxBytes: pageBytes})
	var text strings.Builder
	for _, chunk := range chunks {
		if chunk.StartOffset > offset {
			fmt.Fprintf(&text, "\n[%d bytes dropped: a lease keeps the first and the last 32 MiB of its log]\n", chunk.StartOffset-offset)
		}
		text.WriteString(chunk.Body)
		offset = chunk.EndOffset
	}
	page := op.LogPage{Text: text.String(), Position: strconv.FormatInt(offset, 10)}
	if !lease.State.Ended() || offset < last.EndOffset {
		page.NextCursor = &page.Position
		return page, err
	}
	closed := last.Final && last.Attempt == lease.Attempt
	page.Complete = closed || lease.ClaimedAt == nil || tx.Engine.Now().Sub(op.Value(lease.StoppedAt)) > rules.TokenGrace
	return page, err
}
