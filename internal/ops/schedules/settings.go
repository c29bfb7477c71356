package schedules

import (
	"cmp"
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/rules/cron"
)

// apply writes the settings that were given over a rule. It looks up only those, so that a rule
// whose pool or subject is gone can still be disabled or mended.
func apply(ctx context.Context, tx *engine.Tx, rule *db.ScheduledRule, in op.ScheduledRuleSettings) (err error) {
	in.Name.Apply(&rule.Name)
	op.Apply(&rule.Enabled, in.Enabled)
	if err := applyTimetable(rule, in); err != nil {
		return err
	}
	leases := in.PoolID != "" || in.SubjectKind != "" || in.SubjectID != "" || rule.SubjectKind != nil
	creates := in.Template != nil || rule.Template != nil
	switch {
	case leases && creates:
		return op.Invalid("template", "a rule either starts a pool at a subject or creates tasks from a template, and cannot do both or change over")
	case leases:
		return applyLease(ctx, tx, rule, in)
	case in.Template != nil:
		rule.Template, err = tx.PinTemplate(ctx, *in.Template, engine.DueVariable)
	}
	return err
}

func applyTimetable(rule *db.ScheduledRule, in op.ScheduledRuleSettings) error {
	switch {
	case in.Cron != "" && in.EverySeconds != nil:
		return op.Invalid("cron", "give cron or every_seconds, not both")
	case in.Cron != "":
		rule.Cron, rule.EverySeconds = &in.Cron, nil
	case in.EverySeconds != nil:
		rule.Cron, rule.TimeZone, rule.EverySeconds = nil, nil, in.EverySeconds
	case rule.Cron == nil && rule.EverySeconds == nil:
		return op.Invalid("cron", "cron or every_seconds is required")
	}
	if rule.Cron == nil {
		if in.TimeZone != "" {
			return op.Invalid("time_zone", "time_zone goes with cron, not with every_seconds")
		}
		return nil
	}
	rule.TimeZone = new(cmp.Or(in.TimeZone, op.Value(rule.TimeZone), "UTC"))
	// The zone is tried on its own first, so that the refusal names the field at fault.
	if _, err := cron.Parse("@daily", *rule.TimeZone); err != nil {
		return op.Invalid("time_zone", "time_zone: %v", err)
	}
	if _, err := engine.Timetable(*rule); err != nil {
		return op.Invalid("cron", "%v", err)
	}
	return nil
}

func applyLease(ctx context.Context, tx *engine.Tx, rule *db.ScheduledRule, in op.ScheduledRuleSettings) error {
	if in.PoolID != "" {
		pool, err := tx.Pool(ctx, in.PoolID)
		if err != nil {
			return err
		}
		rule.PoolID = &pool.ID
	}
	stored := op.SubjectKind(op.Value(rule.SubjectKind))
	kind := cmp.Or(in.SubjectKind, stored)
	switch {
	case kind == "":
		return op.Invalid("subject_kind", "subject_kind is required: task, workflow or space")
	case kind == stored && in.SubjectID == "":
		return nil
	case kind != op.SubjectSpace && in.SubjectID == "":
		return op.Invalid("subject_id", "subject_id is required for a %s subject", kind)
	}
	subject, err := tx.Subject(ctx, kind, in.SubjectID)
	rule.SubjectKind, rule.SubjectID = new(string(kind)), &subject.ID
	return err
}
