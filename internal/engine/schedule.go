package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules/cron"
	"cadence/internal/rules/liquid"
)

// ScheduleMessage is about a scheduled rule's Temporal Schedule.
const ScheduleMessage MessageKind = "schedule"

// DueVariable is how a scheduled rule's template reads the time that it is run for.
const DueVariable = "due"

// Timetable returns when a rule is due.
func Timetable(rule db.ScheduledRule) (cron.Timetable, error) {
	if rule.EverySeconds != nil {
		return cron.Interval(*rule.EverySeconds), nil
	}
	return cron.Parse(op.Value(rule.Cron), op.Value(rule.TimeZone))
}

// ScheduleChanged has the rule's Temporal Schedule brought into step after the commit.
func (tx *Tx) ScheduleChanged(ruleID int64) {
	tx.Send(Message{Kind: ScheduleMessage, SubjectID: ruleID})
}

// Tick runs a scheduled rule for the latest of its times that has come and is not spent, if there
// is one. So a repeated tick does nothing, and any number of missed times run as one.
//
// firedAt is Temporal's time. It counts beside ours, so that a server whose clock is a moment behind
// does not take the tick for early and lose it.
func (e *Engine) Tick(ctx context.Context, ruleID int64, firedAt time.Time) error {
	found, err := e.Reader().ScheduledRuleGet(ctx, ruleID)
	if err == nil {
		err = e.AsSystem(ctx, found.SpaceID, func(tx *Tx) error { return tx.tick(ctx, ruleID, firedAt) })
	}
	if db.IsNoRows(err) {
		return nil
	}
	return err
}

func (tx *Tx) tick(ctx context.Context, ruleID int64, now time.Time) error {
	rule, err := tx.DB.ScheduledRuleGet(ctx, ruleID)
	if err != nil || !rule.Enabled {
		return err
	}
	timetable, err := Timetable(rule)
	if err != nil {
		return err
	}
	if tx.Now.After(now) {
		now = tx.Now
	}
	due, ok := timetable.Latest(rule.SpentUntil, now)
	if !ok {
		return nil
	}

	var tick op.Tick
	failure, err := tx.Attempt(ctx, func() (err error) {
		tick, err = tx.runScheduled(ctx, rule, due)
		return err
	})
	if err != nil {
		return err
	}
	if failure != nil {
		tick = op.Tick{Outcome: op.TickFailed, Reason: tx.reasonFor(ctx, failure)}
	}
	if tick.TaskID != nil {
		rule.LastTaskID = tick.TaskID
	}
	rule.SpentUntil, tick.DueAt, tick.RanAt = due, due.UTC(), tx.Now
	if rule.LastTick, err = json.Marshal(tick); err != nil {
		return err
	}
	return tx.DB.ScheduledRuleSave(ctx, db.ScheduledRuleSaveParams(rule))
}

func skipped(format string, args ...any) op.Tick {
	return op.Tick{Outcome: op.TickSkipped, Reason: new(fmt.Sprintf(format, args...))}
}

func (tx *Tx) runScheduled(ctx context.Context, rule db.ScheduledRule, due time.Time) (op.Tick, error) {
	template, err := Stored[op.TaskTemplate](rule.Template)
	switch {
	case err != nil:
		return op.Tick{}, err
	case tx.Space.ArchivedAt != nil:
		return skipped("the space is archived"), nil
	case template != nil:
		return tx.createScheduled(ctx, *template, rule.LastTaskID, due)
	case rule.PoolID == nil:
		return op.Tick{}, errPoolDeleted
	}
	subject, err := tx.Subject(ctx, op.SubjectKind(*rule.SubjectKind), op.ID(*rule.SubjectID))
	if err != nil {
		return op.Tick{}, err
	}
	minted, err := tx.Mint(ctx, Order{PoolID: *rule.PoolID, Subject: subject, Origin: op.OriginSchedule})
	if err != nil {
		return op.Tick{}, err
	}
	if minted.Reused {
		return skipped("the pool's lease %d is still %s there", minted.Lease.ID, minted.Lease.State), nil
	}
	return op.Tick{Outcome: op.TickStarted, LeaseID: &minted.Lease.ID}, nil
}

func (tx *Tx) createScheduled(ctx context.Context, template op.TaskTemplate, lastID *int64, due time.Time) (op.Tick, error) {
	if lastID != nil {
		last, err := tx.task(ctx, *lastID)
		if err != nil {
			return op.Tick{}, err
		}
		if last.Resolution == nil && last.ArchivedAt == nil {
			return skipped("its last task, %s, is still open", last.Key), nil
		}
	}
	values, err := liquid.Decode(map[string]json.RawMessage{DueVariable: fmt.Appendf(nil, "%q", due.Format(time.RFC3339))})
	if err != nil {
		return op.Tick{}, err
	}
	renderer := Renderer{Names: []string{DueVariable}, Values: &values}
	fields := renderer.Task(template)
	if err := renderer.Err(); err != nil {
		return op.Tick{}, err
	}
	id, err := tx.createFromTemplate(ctx, template, NewTask{TaskFields: fields})
	return op.Tick{Outcome: op.TickStarted, TaskID: &id}, err
}

// Subject returns the task or workflow that ref names, or the space.
func (tx *Tx) Subject(ctx context.Context, kind op.SubjectKind, ref op.Ref) (Subject, error) {
	switch kind {
	case op.SubjectTask:
		task, err := tx.Task(ctx, ref)
		if err != nil {
			return Subject{}, err
		}
		return TaskSubject(task), nil
	case op.SubjectWorkflow:
		workflow, err := tx.Workflow(ctx, ref)
		return Subject{Kind: kind, ID: workflow.ID}, err
	default:
		if ref != "" && ref.ID() != tx.Space.ID && string(ref) != tx.Space.Key {
			return Subject{}, op.Invalid("subject_id", "a space subject is always the rule's own space: leave subject_id out")
		}
		return Subject{Kind: kind, ID: tx.Space.ID}, nil
	}
}
