package engine

import (
	"context"
	"encoding/json"

	"cadence/api/op"
	"cadence/db"
)

// effects are gathered during a transaction and written together at its end. The slices are only
// appended to, so that a copy made at a savepoint restores them.
type effects struct {
	entries  []entry
	messages []Message
	topics   []db.Topic
	// entriesWritten counts those that had to be written sooner.
	entriesWritten int
}

type entry struct {
	TaskID int64        `json:"task_id"`
	Kind   op.EntryKind `json:"kind"`
	Actor  string       `json:"actor"`
	Data   op.EntryData `json:"data"`
}

// MessageKind is what an outbox message is about.
type MessageKind string

// LeaseMessage is about a lease's Temporal workflow.
const LeaseMessage MessageKind = "lease"

// HeartbeatSignal is the Signal of a forwarded heartbeat. Any other names the lease's new state.
const HeartbeatSignal = "heartbeat"

// Message tells Temporal to look at a row again. It carries no state, so repeating it is harmless.
type Message struct {
	Kind       MessageKind `json:"kind"`
	SubjectID  int64       `json:"subject_id"`
	NeedsStart bool        `json:"needs_start"`
	// Signal says what happened, for people who read the Temporal history.
	Signal string `json:"signal"`
	// Urgent messages go before the backlog.
	Urgent bool `json:"urgent"`
	// Lingers lets a signal that starts nothing wait a moment for the next, since each costs
	// Temporal more than the transaction that sent it.
	Lingers bool `json:"lingers"`
}

// Note adds an entry to a task's timeline.
func (tx *Tx) Note(taskID int64, kind op.EntryKind, data op.EntryData) {
	tx.entries = append(tx.entries, entry{TaskID: taskID, Kind: kind, Actor: tx.actor, Data: data})
}

// Send puts a message in the outbox, for the relay to deliver after the commit.
func (tx *Tx) Send(message Message) {
	tx.messages = append(tx.messages, message)
	if message.Lingers {
		return
	}
	if tx.Wake(TopicOutbox); message.Urgent {
		tx.Wake(TopicUrgentOutbox)
	}
}

// Wake publishes a topic after the commit.
func (tx *Tx) Wake(topic db.Topic) { tx.topics = append(tx.topics, topic) }

// writeTimeline writes the entries so far, for whatever reads the timeline before the transaction ends.
func (tx *Tx) writeTimeline(ctx context.Context) error {
	unwritten := tx.entries[tx.entriesWritten:]
	if len(unwritten) == 0 {
		return nil
	}
	entries, err := json.Marshal(unwritten)
	if err != nil {
		return err
	}
	tx.entriesWritten = len(tx.entries)
	return tx.later.TimelineAppend(ctx, db.TimelineAppendParams{SpaceID: tx.Space.ID, Now: tx.Now, Entries: entries})
}

func (tx *Tx) writeEffects(ctx context.Context) error {
	if err := tx.writeTimeline(ctx); err != nil {
		return err
	}
	if err := tx.queueEvents(ctx); err != nil {
		return err
	}
	if err := tx.queueGitHub(ctx); err != nil {
		return err
	}
	return putMessages(ctx, tx.later, tx.messages...)
}

// putMessages merges the messages about each subject, since one statement can write a row only once.
func putMessages(ctx context.Context, q *db.Queries, messages ...Message) error {
	if len(messages) == 0 {
		return nil
	}
	merged := make([]Message, 0, len(messages))
	index := map[Message]int{}
	for _, m := range messages {
		subject := Message{Kind: m.Kind, SubjectID: m.SubjectID}
		i, seen := index[subject]
		if !seen {
			index[subject], merged = len(merged), append(merged, m)
			continue
		}
		m.NeedsStart, m.Urgent = m.NeedsStart || merged[i].NeedsStart, m.Urgent || merged[i].Urgent
		merged[i] = m
	}
	encoded, err := json.Marshal(merged)
	if err != nil {
		return err
	}
	return q.OutboxPut(ctx, encoded)
}
