// Package schedules handles the operations on scheduled rules.
package schedules

import (
	"context"
	"errors"
	"reflect"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

const runsShown = 5

// Create handles scheduled_rules_create.
func Create(ctx context.Context, tx *engine.Tx, in op.ScheduledRuleCreate) (op.ScheduledRule, error) {
	if in.Template == nil && in.PoolID == "" {
		return op.ScheduledRule{}, op.Invalid("pool_id", "pool_id is required, unless the rule creates tasks from a template")
	}
	draft := db.ScheduledRule{Enabled: true}
	if err := apply(ctx, tx, &draft, in.ScheduledRuleSettings); err != nil {
		return op.ScheduledRule{}, err
	}
	rule, err := tx.DB.ScheduledRuleCreate(ctx, db.ScheduledRuleCreateParams{
		SpaceID: tx.Space.ID, Name: draft.Name, PoolID: draft.PoolID, SubjectKind: draft.SubjectKind, SubjectID: draft.SubjectID,
		Template: draft.Template, Cron: draft.Cron, TimeZone: draft.TimeZone, EverySeconds: draft.EverySeconds,
		Enabled: draft.Enabled, Now: tx.Now,
	})
	if err != nil {
		return op.ScheduledRule{}, orNameTaken(err, draft)
	}
	tx.ScheduleChanged(rule.ID)
	return view(rule, tx.Now)
}

// Get handles scheduled_rules_get.
func Get(ctx context.Context, tx *engine.Tx, in op.ByID) (op.ScheduledRule, error) {
	rule, err := find(ctx, tx, in.ID)
	if err != nil {
		return op.ScheduledRule{}, err
	}
	return view(rule, tx.Now)
}

// List handles scheduled_rules_list.
func List(ctx context.Context, tx *engine.Tx, in op.SpacePage) (op.List[op.ScheduledRule], error) {
	return paging.List(in.Page, func(w paging.Window) ([]op.ScheduledRule, error) {
		rules, err := tx.DB.ScheduledRulesList(ctx, db.ScheduledRulesListParams{SpaceID: tx.Space.ID, AfterID: w.After, MaxRows: w.Rows()})
		views := make([]op.ScheduledRule, len(rules))
		for i := 0; i < len(rules) && err == nil; i++ {
			views[i], err = view(rules[i], tx.Now)
		}
		return views, err
	}, func(rule op.ScheduledRule) (int64, op.ScheduledRule) { return rule.ID, rule })
}

// Update handles scheduled_rules_update.
func Update(ctx context.Context, tx *engine.Tx, in op.ScheduledRuleUpdate) (op.ScheduledRule, error) {
	before, err := find(ctx, tx, in.ID)
	if err != nil {
		return op.ScheduledRule{}, err
	}
	rule := before
	if err := apply(ctx, tx, &rule, in.ScheduledRuleSettings); err != nil {
		return op.ScheduledRule{}, err
	}
	// Saying again what a rule already says must not cost it a tick that is on its way.
	if !sameSettings(before, rule, tx.Now) && tx.Now.After(rule.SpentUntil) {
		rule.SpentUntil = tx.Now
	}
	if err := tx.DB.ScheduledRuleSave(ctx, db.ScheduledRuleSaveParams(rule)); err != nil {
		return op.ScheduledRule{}, orNameTaken(err, rule)
	}
	tx.ScheduleChanged(rule.ID)
	return view(rule, tx.Now)
}

// sameSettings compares views, because Postgres respells a stored template.
func sameSettings(a, b db.ScheduledRule, now time.Time) bool {
	viewA, errA := view(a, now)
	viewB, errB := view(b, now)
	return errA == nil && errB == nil && reflect.DeepEqual(viewA, viewB)
}

// Delete handles scheduled_rules_delete.
func Delete(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	rule, err := find(ctx, tx, in.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	tx.ScheduleChanged(rule.ID)
	return op.Deleted{ID: rule.ID, Deleted: true}, tx.DB.ScheduledRuleDelete(ctx, rule.ID)
}

func find(ctx context.Context, tx *engine.Tx, ref op.Ref) (db.ScheduledRule, error) {
	rule, err := tx.DB.ScheduledRuleFind(ctx, db.ScheduledRuleFindParams{SpaceID: tx.Space.ID, ID: ref.ID(), Name: string(ref)})
	return rule, engine.OrNotFound(err, "scheduled rule", ref)
}

func orNameTaken(err error, rule db.ScheduledRule) error {
	if db.Violates(err, "scheduled_rules_name_unique") {
		return op.Conflict("already_exists", "the space already has a scheduled rule with the name %s", *rule.Name)
	}
	return err
}

func view(rule db.ScheduledRule, now time.Time) (op.ScheduledRule, error) {
	timetable, err := engine.Timetable(rule)
	if err != nil {
		return op.ScheduledRule{}, err
	}
	template, templateErr := engine.Stored[op.TaskTemplate](rule.Template)
	tick, tickErr := engine.Stored[op.Tick](rule.LastTick)
	shown := op.ScheduledRule{
		ID: rule.ID, Name: rule.Name, PoolID: rule.PoolID, SubjectKind: (*op.SubjectKind)(rule.SubjectKind), SubjectID: rule.SubjectID,
		Template: template, Cron: rule.Cron, TimeZone: rule.TimeZone, EverySeconds: rule.EverySeconds, Enabled: rule.Enabled,
		LastTick: tick, CreatedAt: rule.CreatedAt,
	}
	for next := timetable.Next(now); !next.IsZero() && len(shown.NextRuns) < runsShown; next = timetable.Next(next) {
		shown.NextRuns = append(shown.NextRuns, next.UTC())
	}
	return shown, errors.Join(templateErr, tickErr)
}
