package config

import (
	"cmp"
	"context"
	"fmt"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/ops/schedules"
)

// ruleName gives a name to a scheduled or inbound rule that was made without one.
func ruleName(name *string, id int64) string { return cmp.Or(op.Value(name), fmt.Sprint("rule-", id)) }

// ifDisabled is how a file shows a rule's switch.
func ifDisabled(enabled bool) *bool {
	if enabled {
		return nil
	}
	return new(false)
}

func (s *survey) template(view *op.TaskTemplate) *spacefile.Template {
	if view == nil {
		return nil
	}
	template := spacefile.Template{Workflow: s.ref(nounWorkflow, new(view.WorkflowID.ID()))}
	if stage := op.Value(view.StageID); stage != "" {
		template.Stage = new(s.ref(nounStage, new(stage.ID())))
	}
	return new(carried(template, *view))
}

func taskTemplate(template *spacefile.Template) *op.TaskTemplate {
	if template == nil {
		return nil
	}
	return new(carried(op.TaskTemplate{WorkflowID: template.Workflow, StageID: template.Stage}, *template))
}

func (s *survey) readSchedules(ctx context.Context) error {
	rules, err := schedules.List(ctx, s.tx, everything)
	if err != nil {
		return err
	}
	for _, view := range rules.Items {
		schedule := carried(spacefile.Schedule{CreateTask: s.template(view.Template), Pool: s.ref(nounPool, view.PoolID)}, view)
		schedule.Enabled = ifDisabled(view.Enabled)
		if schedule.TimeZone == defaultTimeZone {
			schedule.TimeZone = ""
		}
		switch op.Value(view.SubjectKind) {
		case op.SubjectWorkflow:
			schedule.Workflow = s.ref(nounWorkflow, view.SubjectID)
		case op.SubjectTask:
			task, err := s.tx.Task(ctx, op.ID(*view.SubjectID))
			if err != nil {
				return err
			}
			schedule.Task = op.Ref(task.Key)
		default:
		}
		name := ruleName(view.Name, view.ID)
		s.remember(nounSchedule, name, view.ID)
		s.file.Schedules.Add(name, schedule)
	}
	return nil
}

const defaultTimeZone = "UTC"

func (a *applier) applySchedules(ctx context.Context) error {
	for _, entry := range a.file.Schedules {
		if err := a.applySchedule(ctx, a.top.In("schedules", entry.Key), entry.Key, entry.Value); err != nil {
			return err
		}
	}
	return pruneAll(ctx, a, nounSchedule, a.unlisted(a.before.file.Schedules, a.file.Schedules), schedules.Delete)
}

func (a *applier) applySchedule(ctx context.Context, at *spacefile.Place, name string, schedule spacefile.Schedule) error {
	// An update leaves alone what it is not given, so these cannot be left to its handler.
	had, exists := a.before.file.Schedules.Get(name)
	switch {
	case schedule.Cron == "" && schedule.EverySeconds == nil:
		return at.Errorf("cron or every_seconds is required")
	case schedule.CreateTask == nil && schedule.Pool == "" && (!exists || had.CreateTask != nil || had.Pool != ""):
		return at.Errorf("create_task or pool is required")
	case schedule.Workflow != "" && schedule.Task != "":
		return at.In("task").Errorf("give workflow or task, not both")
	}
	settings := carried(op.ScheduledRuleSettings{
		PoolID: schedule.Pool, SubjectID: cmp.Or(schedule.Workflow, schedule.Task), Template: taskTemplate(schedule.CreateTask),
	}, schedule)
	switch {
	case schedule.Task != "":
		settings.SubjectKind = op.SubjectTask
	case schedule.Workflow != "":
		settings.SubjectKind = op.SubjectWorkflow
	case schedule.Pool != "":
		settings.SubjectKind = op.SubjectSpace
	}
	if settings.Cron != "" {
		settings.TimeZone = cmp.Or(settings.TimeZone, defaultTimeZone)
	}
	if exists {
		return a.do(ctx, at, schedules.Update, op.ScheduledRuleUpdate{ByID: byID(a.before.id(nounSchedule, name)), ScheduledRuleSettings: settings})
	}
	settings.Name = op.Set(name)
	return a.do(ctx, at, schedules.Create, op.ScheduledRuleCreate{ScheduledRuleSettings: settings})
}

// pruneAll removes things that nothing can hold on to.
func pruneAll(ctx context.Context, a *applier, noun string, keys []string, remove handler[op.ByID, op.Deleted]) error {
	for _, key := range keys {
		if err := a.do(ctx, a.top, remove, byID(a.before.id(noun, key))); err != nil {
			return err
		}
	}
	return nil
}
