package engine

import (
	"context"
	"strings"

	"cadence/api/op"
	"cadence/db"
)

// InboundSecretPurpose is what inbound sources' secrets are sealed as.
const InboundSecretPurpose = "inbound source secret"

// Match is an inbound rule that an event has matched, with its Liquid rendered.
type Match struct {
	Rule db.InboundRule
	// Failure is set if the rule could not be rendered.
	Failure error

	Task, Body string
	Template   op.TaskTemplate
	Fields     op.TaskFields
	ExternalID *string
}

// ApplyMatch acts on a match and records on the delivery what came of it. A match that fails
// changes nothing else.
func (tx *Tx) ApplyMatch(ctx context.Context, deliveryID int64, match Match) (err error) {
	record := db.InboundMatchCreateParams{
		SpaceID: tx.Space.ID, DeliveryID: deliveryID, RuleID: match.Rule.ID, Action: match.Rule.Action,
		State: string(op.MatchDone), PoolID: match.Rule.PoolID, CreatedAt: tx.Now,
	}
	failure := match.Failure
	if failure == nil {
		if failure, err = tx.Attempt(ctx, func() error { return tx.actOnMatch(ctx, match, &record) }); err != nil {
			return err
		}
	}
	if failure != nil {
		record.State, record.Reason = string(op.MatchFailed), tx.reasonFor(ctx, failure)
	}
	return tx.DB.InboundMatchCreate(ctx, record)
}

func (tx *Tx) actOnMatch(ctx context.Context, match Match, record *db.InboundMatchCreateParams) error {
	action := op.InboundAction(match.Rule.Action)
	if action == op.InboundCreateTask {
		return tx.createMatched(ctx, match, record)
	}
	task, err := tx.selectTask(ctx, match.Task)
	if err != nil {
		return err
	}
	record.TaskID = &task.ID
	if action == op.InboundComment {
		_, err := tx.AddComment(ctx, task, match.Body)
		return err
	}
	if match.Rule.PoolID == nil {
		return errPoolDeleted
	}
	// Every dispatch joins the queue, so that none can pass another. Settling gives it its turn.
	record.State, record.Reason = string(op.MatchQueued), new("it waits for the pool's active lease on the task to end")
	tx.Follow(task.ID)
	return nil
}

func (tx *Tx) createMatched(ctx context.Context, match Match, record *db.InboundMatchCreateParams) error {
	if match.ExternalID != nil {
		id, err := tx.DB.TaskIDByExternalID(ctx, tx.Space.ID, *match.ExternalID)
		if err == nil {
			record.TaskID, record.Reason = &id, new("a task with that external_id already exists")
		}
		if !db.IsNoRows(err) {
			return err
		}
	}
	id, err := tx.createFromTemplate(ctx, match.Template, NewTask{TaskFields: match.Fields, ExternalID: match.ExternalID})
	record.TaskID = op.Optional(id)
	return err
}

// selectTask finds the one task that a key, external_id=value or property=value names. A bare
// number is never read as an id, since it is far more likely to be the sender's own.
func (tx *Tx) selectTask(ctx context.Context, selector string) (*db.Task, error) {
	name, value, byProperty := strings.Cut(selector, "=")
	if !byProperty {
		if op.Ref(selector).ID() != 0 {
			return nil, op.Invalid("task", "task must render a key such as %s-12, or property=value, not %s", tx.Space.Key, selector)
		}
		return tx.Task(ctx, op.Ref(selector))
	}
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	if value == "" {
		return nil, op.Invalid("task", "task rendered no value for property %.200s", name)
	}
	if name == "external_id" {
		if id, err := tx.DB.TaskIDByExternalID(ctx, tx.Space.ID, value); err == nil {
			return tx.task(ctx, id)
		} else if !db.IsNoRows(err) {
			return nil, err
		}
	}
	keys, err := tx.DB.TaskKeysByProperty(ctx, db.TaskKeysByPropertyParams{SpaceID: tx.Space.ID, Name: name, Value: value})
	switch {
	case err != nil:
		return nil, err
	case len(keys) == 0:
		return nil, op.Invalid("task", "no task has %.200s", selector)
	case len(keys) > 1:
		return nil, op.Invalid("task", "more than one task has %.200s, among them %s and %s", selector, keys[0], keys[1])
	}
	return tx.Task(ctx, op.Ref(keys[0]))
}
