package engine

import (
	"context"
	"fmt"
	"slices"

	"cadence/api/op"
	"cadence/db"
)

// occurrence is something that the transaction did and that webhooks may want to hear of.
type occurrence struct {
	entry
	// types are the events that it counts as. A webhook is sent the first that it subscribes to.
	types []op.EventType
}

func eventTypes(e entry) []op.EventType {
	switch {
	case e.Kind == op.HoldPlaced && e.Data.Cause == op.CauseQuestion:
		return []op.EventType{op.EventQuestionAsked, op.EventHoldPlaced}
	case e.Kind == op.HoldPlaced:
		return []op.EventType{op.EventHoldPlaced}
	case e.Kind == op.HoldCleared:
		return []op.EventType{op.EventHoldCleared}
	case e.Kind == op.CheckSet && e.Data.State == op.CheckPending:
		return []op.EventType{op.EventApprovalRequested}
	case e.Kind == op.CheckSet:
		return []op.EventType{op.EventApprovalDecided}
	case e.Kind == op.TaskTransitioned, e.Kind == op.TaskTransferred:
		return []op.EventType{op.EventTaskMoved}
	case slices.Contains(leaseEndings, e.Kind):
		return []op.EventType{op.EventLeaseEnded}
	default:
		return nil
	}
}

var leaseEndings = func() (kinds []op.EntryKind) {
	for _, state := range op.LeaseState("").Values() {
		if state.Ended() {
			kinds = append(kinds, state.Entry())
		}
	}
	return kinds
}()

func (tx *Tx) occurrences() (all []occurrence) {
	noted := map[int64]bool{}
	for _, e := range tx.entries {
		if types := eventTypes(e); types != nil {
			all = append(all, occurrence{e, types})
			noted[e.Data.LeaseID] = noted[e.Data.LeaseID] || types[0] == op.EventLeaseEnded
		}
	}
	// A lease on a workflow or the space has no timeline. Its end shows in what Temporal is told.
	for _, m := range tx.messages {
		if state := op.LeaseState(m.Signal); m.Kind == LeaseMessage && state.Ended() && !noted[m.SubjectID] {
			noted[m.SubjectID] = true
			data := op.EntryData{Summary: fmt.Sprintf("lease %d: %s", m.SubjectID, state), LeaseID: m.SubjectID}
			all = append(all, occurrence{entry{Kind: state.Entry(), Actor: tx.actor, Data: data}, []op.EventType{op.EventLeaseEnded}})
		}
	}
	return all
}

// eventFor gives the event as which a webhook hears of it, or "" if it does not.
func (o occurrence) eventFor(webhook db.WebhooksEnabledRow) op.EventType {
	for _, event := range o.types {
		elsewhere := event == op.EventTaskMoved && len(webhook.StageIDs) > 0 && !slices.Contains(webhook.StageIDs, o.Data.ToStageID)
		if !elsewhere && slices.Contains(webhook.Events, string(event)) {
			return event
		}
	}
	return ""
}

// queueEvents writes a delivery for each webhook that wants to hear of something that the
// transaction did. They commit together, so no event is lost and none is invented.
func (tx *Tx) queueEvents(ctx context.Context) error {
	occurrences := tx.occurrences()
	if len(occurrences) == 0 {
		return nil
	}
	webhooks, err := tx.ofSetup(tx.Space.ID, func() ([]db.WebhooksEnabledRow, error) { return tx.DB.WebhooksEnabled(ctx, tx.Space.ID) })
	if err != nil {
		return err
	}
	for _, o := range occurrences {
		if err := tx.announce(ctx, o, webhooks); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) announce(ctx context.Context, o occurrence, webhooks []db.WebhooksEnabledRow) error {
	if !slices.ContainsFunc(webhooks, func(webhook db.WebhooksEnabledRow) bool { return o.eventFor(webhook) != "" }) {
		return nil
	}
	if o.Kind == op.CheckSet {
		if check, err := tx.Check(ctx, op.Ref(o.Data.Code)); err != nil || !check.PeopleOnly {
			return err
		}
	}
	data, err := tx.eventData(ctx, o.entry)
	if err != nil {
		return err
	}
	for _, webhook := range webhooks {
		if event := o.eventFor(webhook); event != "" {
			if _, err := tx.QueueEvent(ctx, webhook.ID, event, data); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *Tx) eventData(ctx context.Context, e entry) (op.EventData, error) {
	data := op.EventData{By: e.Actor, Entry: e.Data}
	if e.TaskID != 0 {
		task, err := only(tx.TaskSummaries(ctx, []int64{e.TaskID}))
		if err != nil {
			return data, err
		}
		data.Task = &op.EventTask{Task: task, URL: fmt.Sprintf("%s/spaces/%s/tasks/%s", tx.Engine.PublicURL, tx.Space.Key, task.Key)}
	}
	if e.Data.LeaseID == 0 {
		return data, nil
	}
	lease, err := only(tx.LeaseSummaries(ctx, []int64{e.Data.LeaseID}))
	data.Lease = &lease
	return data, err
}
