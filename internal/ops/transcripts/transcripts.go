// Package transcripts stores what agents say and do, and lets people follow it.
package transcripts

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/leases"
	"cadence/internal/redact"
)

const (
	// keptBytes is how much of a long transcript's start, and of its end, is kept.
	keptBytes = 8 << 20
	pageBytes = 1 << 20
	poll      = 2 * time.Second
)

// lastBatch gives the zero batch for an empty transcript.
func lastBatch(ctx context.Context, tx *engine.Tx, leaseID int64) (db.LeaseTranscriptLastRow, error) {
	last, err := tx.DB.LeaseTranscriptLast(ctx, leaseID)
	if db.IsNoRows(err) {
		return last, nil
	}
	return last, err
}

// Append handles lease_transcript.
func Append(ctx context.Context, tx *engine.Tx, in op.TranscriptBatch) (op.LogReceipt, error) {
	receipt := op.LogReceipt{Seq: in.Seq}
	lease, err := tx.OwnLease(in.ID)
	if err != nil {
		return receipt, err
	}
	if err := tx.RequireWithinGrace(lease); err != nil {
		return receipt, err
	}
	last, err := lastBatch(ctx, tx, lease.ID)
	if err != nil || len(in.Entries) == 0 || (last.Attempt == lease.Attempt && last.Seq >= in.Seq) {
		return receipt, err
	}
	entries, err := encodeMasked(ctx, tx, lease, in.Entries)
	if err != nil {
		return receipt, err
	}
	end := last.EndOffset + int64(len(entries))
	err = tx.DB.LeaseTranscriptAppend(ctx, db.LeaseTranscriptAppendParams{
		LeaseID: lease.ID, Attempt: lease.Attempt, Seq: in.Seq, StartOffset: last.EndOffset, EndOffset: end, Entries: entries,
	})
	tx.Engine.Bus.Publish(engine.LeaseTopic(lease.ID))
	if err != nil || end <= 2*keptBytes {
		return receipt, err
	}
	return receipt, tx.DB.LeaseTranscriptDropMiddle(ctx, db.LeaseTranscriptDropMiddleParams{
		LeaseID: lease.ID, HeadEnd: keptBytes, TailStart: end - keptBytes,
	})
}

// encodeMasked masks again what the built-in harness has masked, because other workers may not have.
func encodeMasked(ctx context.Context, tx *engine.Tx, lease *db.Lease, entries []op.TranscriptEntry) ([]byte, error) {
	secrets, err := tx.SecretsOf(ctx, lease)
	if err != nil {
		return nil, err
	}
	mask := redact.New(secrets...).String
	for i := range entries {
		entry := &entries[i]
		entry.Text, entry.Tool, entry.CallID = mask(entry.Text), mask(entry.Tool), mask(entry.CallID)
	}
	return op.Marshal(entries)
}

// Read handles leases_transcript. Its cursor is an offset in the whole transcript.
func Read(ctx context.Context, tx *engine.Tx, in op.LogQuery) (op.TranscriptPage, error) {
	offset, err := strconv.ParseInt("0"+in.Cursor, 10, 64)
	if err != nil {
		return op.TranscriptPage{}, op.Invalid("cursor", "cursor must come from an earlier reply")
	}
	patience, cancel := tx.Engine.Patience(ctx, time.Duration(in.WaitSeconds)*time.Second)
	defer cancel()
	waiter := tx.Engine.Bus.Subscribe(engine.LeaseTopic(in.ID))
	defer waiter.Close()
	for {
		page, err := readPage(ctx, tx, in.LeaseRef, offset)
		if err != nil || len(page.Entries) > 0 || page.Complete || !waiter.Wait(patience, poll) {
			return page, err
		}
	}
}

func readPage(ctx context.Context, tx *engine.Tx, lease op.LeaseRef, offset int64) (page op.TranscriptPage, err error) {
	// A worker closes its log last of all, so the log's end says whether more can come. It is read
	// first, so that "complete" is never said too soon.
	logEnd, err := leases.ReadLog(ctx, tx, op.LogQuery{LeaseRef: lease, Cursor: strconv.FormatInt(math.MaxInt64, 10)})
	if err != nil {
		return page, err
	}
	last, err := lastBatch(ctx, tx, lease.ID)
	if err != nil {
		return page, err
	}
	batches, err := tx.DB.LeaseTranscriptRead(ctx, db.LeaseTranscriptReadParams{LeaseID: lease.ID, AfterOffset: offset, MaxBytes: pageBytes})
	if err != nil {
		return page, err
	}
	for _, batch := range batches {
		var entries []op.TranscriptEntry
		if err := json.Unmarshal(batch.Entries, &entries); err != nil {
			return page, err
		}
		if dropped := batch.StartOffset - offset; dropped > 0 {
			page.Entries = append(page.Entries, op.TranscriptEntry{
				At: entries[0].At, Kind: op.TranscriptNotice,
				Text: fmt.Sprintf("%d bytes dropped: a lease keeps the first and the last %d MiB of its transcript", dropped, keptBytes>>20),
			})
		}
		page.Entries, offset = append(page.Entries, entries...), batch.EndOffset
	}
	page.Position = strconv.FormatInt(offset, 10)
	if logEnd.NextCursor != nil || offset < last.EndOffset {
		page.NextCursor = &page.Position
		return page, nil
	}
	page.Complete = logEnd.Complete
	return page, nil
}
