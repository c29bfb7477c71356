// Package notify makes the attempts at webhooks' deliveries, and records how each went.
package notify

import (
	"context"
	"math/rand/v2"
	"net/http"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// pauses come between one attempt and the next. They add up to about a day.
var pauses = []time.Duration{
	2 * time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, 30 * time.Minute,
	time.Hour, 2 * time.Hour, 4 * time.Hour, 7 * time.Hour, 8 * time.Hour,
}

// Sender posts deliveries.
type Sender struct {
	Engine *engine.Engine
	// Client should come from package egress.
	Client *http.Client
}

// Progress is where a delivery stands after a look at it.
type Progress struct {
	Done bool
	// Wait is how long it is until the next attempt.
	Wait time.Duration
}

// Attempt posts a delivery if the record says that it is due. A receiver's failure is recorded, and
// is no error. A crash before the record is written repeats the post, under the same id.
func (s *Sender) Attempt(ctx context.Context, id int64) (Progress, error) {
	row, err := s.Engine.Reader().WebhookDeliveryGet(ctx, id)
	if db.IsNoRows(err) {
		return Progress{Done: true}, nil
	} else if err != nil {
		return Progress{}, err
	}
	delivery := row.WebhookDelivery
	if progress := s.progress(delivery.NextAttemptAt); progress.Done || progress.Wait > 0 {
		return progress, nil
	}
	result, err := s.post(ctx, row.Webhook, delivery)
	if err != nil {
		return Progress{}, err
	}
	record := recordOf(delivery, result, s.Engine.Now())
	return s.progress(record.NextAttemptAt), db.New(s.Engine.Store.Writes).WebhookDeliveryRecord(ctx, record)
}

func (s *Sender) progress(next *time.Time) Progress {
	if next == nil {
		return Progress{Done: true}
	}
	return Progress{Wait: max(0, next.Sub(s.Engine.Now()))}
}

func recordOf(delivery db.WebhookDelivery, result outcome, now time.Time) db.WebhookDeliveryRecordParams {
	record := db.WebhookDeliveryRecordParams{
		ID: delivery.ID, WasDueAt: delivery.NextAttemptAt, State: string(op.WebhookDelivered), Failures: delivery.Failures,
		LastStatus: op.Optional(result.status), LastError: op.Optional(result.failure), LastAttemptAt: &now,
	}
	if result.failure == "" {
		return record
	}
	record.State, record.Failures = string(op.WebhookFailed), delivery.Failures+1
	if !result.final && int(delivery.Failures) < len(pauses) {
		// Deliveries that failed together should not all come back together.
		pause := max(pauses[delivery.Failures], result.retryAfter)
		record.State, record.NextAttemptAt = string(op.WebhookPending), new(now.Add(pause+rand.N(pause/10)))
	}
	return record
}
