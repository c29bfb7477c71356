package workflows

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/rules/cron"
)

const (
	schedulePrefix    = "scheduled-rule-"
	reconcileInterval = 5 * time.Minute
)

// ScheduleID is the id of a scheduled rule's Temporal Schedule.
func ScheduleID(ruleID int64) string { return fmt.Sprint(schedulePrefix, ruleID) }

// plan is what a rule's Temporal Schedule should be. The zero plan is that there be none.
type plan struct {
	spec client.ScheduleSpec
	// note tells people what the calendars mean, and changes whenever they do.
	note   string
	paused bool
}

func (p plan) isMetBy(note string, paused bool) bool { return p.note == note && p.paused == paused }

// syncSchedule makes a rule's Temporal Schedule agree with its row, or with there being none. It
// reads the row again after each write, so whoever writes last leaves it right.
func (s *Service) syncSchedule(ctx context.Context, ruleID int64) error {
	var written *plan
	for {
		var wanted plan
		rule, err := s.Engine.Reader().ScheduledRuleGet(ctx, ruleID)
		if err == nil {
			wanted, err = planOf(rule, s.Engine.Now())
		}
		if err != nil && !db.IsNoRows(err) {
			return err
		}
		if written != nil && wanted.isMetBy(written.note, written.paused) {
			return nil
		}
		if err := s.writeSchedule(ctx, ruleID, wanted); err != nil {
			return fmt.Errorf("schedule %s: %w", ScheduleID(ruleID), err)
		}
		written = &wanted
	}
}

func (s *Service) writeSchedule(ctx context.Context, ruleID int64, wanted plan) error {
	id, schedules := ScheduleID(ruleID), s.Client.ScheduleClient()
	if wanted.note == "" {
		if err := schedules.GetHandle(ctx, id).Delete(ctx); !is[*serviceerror.NotFound](err) {
			return err
		}
		return nil
	}
	_, err := schedules.Create(ctx, client.ScheduleOptions{
		ID: id, Spec: wanted.spec, Note: wanted.note, Paused: wanted.paused,
		Action: &client.ScheduleWorkflowAction{ID: id, Workflow: ScheduledTick, Args: []any{ruleID}, TaskQueue: taskQueue},
		// A time that comes while a tick is finishing is not lost, and an outage leaves no backlog.
		Overlap: enums.SCHEDULE_OVERLAP_POLICY_BUFFER_ONE,
	})
	if !errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return err
	}
	return schedules.GetHandle(ctx, id).Update(ctx, client.ScheduleUpdateOptions{
		DoUpdate: func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
			schedule := in.Description.Schedule
			schedule.Spec, schedule.State = &wanted.spec, &client.ScheduleState{Note: wanted.note, Paused: wanted.paused}
			return &client.ScheduleUpdate{Schedule: &schedule}, nil
		},
	})
}

// keepSchedules reconciles now, and then at intervals until ctx is done. The outbox carries every
// edit, so this is for what happens behind its back: a restored backup, a new namespace, new zone
// rules, or someone at the Temporal UI.
func (s *Service) keepSchedules(ctx context.Context) {
	for {
		wait := reconcileInterval
		if err := s.reconcileSchedules(ctx); err != nil && ctx.Err() == nil {
			s.Engine.Log.WarnContext(ctx, "reconciling the Temporal Schedules failed", "error", err)
			wait = relayTimeout
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// reconcileSchedules syncs each schedule that is missing, differs from its rule or has none.
// Temporal's list lags, which costs at most a needless sync.
func (s *Service) reconcileSchedules(ctx context.Context) error {
	listed, err := s.listSchedules(ctx)
	if err != nil {
		return err
	}
	rules, err := s.Engine.Reader().ScheduledRulesAll(ctx)
	if err != nil {
		return err
	}
	for _, rule := range rules {
		wanted, failure := planOf(rule, s.Engine.Now())
		if entry := listed[rule.ID]; failure == nil && (entry == nil || !wanted.isMetBy(entry.Note, entry.Paused)) {
			failure = s.syncSchedule(ctx, rule.ID)
		}
		err = errors.Join(err, failure)
		delete(listed, rule.ID)
	}
	for orphan := range listed {
		err = errors.Join(err, s.syncSchedule(ctx, orphan))
	}
	return err
}

func (s *Service) listSchedules(ctx context.Context) (map[int64]*client.ScheduleListEntry, error) {
	entries, err := s.Client.ScheduleClient().List(ctx, client.ScheduleListOptions{})
	if err != nil {
		return nil, err
	}
	byRule := map[int64]*client.ScheduleListEntry{}
	for entries.HasNext() {
		entry, err := entries.Next()
		if err != nil {
			return nil, err
		}
		if id := op.Ref(strings.TrimPrefix(entry.ID, schedulePrefix)).ID(); entry.ID == ScheduleID(id) {
			byRule[id] = entry
		}
	}
	return byRule, nil
}

func planOf(rule db.ScheduledRule, now time.Time) (plan, error) {
	timetable, err := engine.Timetable(rule)
	if err != nil {
		return plan{}, fmt.Errorf("scheduled rule %d: %w", rule.ID, err)
	}
	p := plan{paused: !rule.Enabled}
	switch timetable := timetable.(type) {
	case cron.Interval:
		every := time.Duration(timetable) * time.Second
		p.spec.Intervals, p.note = []client.ScheduleIntervalSpec{{Every: every}}, fmt.Sprint("every ", every)
	case *cron.Schedule:
		calendars := timetable.Calendars(now)
		p.spec.TimeZoneName = cron.CalendarZone
		for _, c := range calendars {
			p.spec.Calendars = append(p.spec.Calendars, client.ScheduleCalendarSpec{
				Minute: ranges(c.Minutes), Hour: ranges(c.Hours), DayOfMonth: ranges(c.Days), Month: ranges(c.Months), DayOfWeek: ranges(c.Weekdays),
			})
		}
		p.note = fmt.Sprintf("%.200s in %s (calendars %.4x)", *rule.Cron, *rule.TimeZone, sha256.Sum256(fmt.Append(nil, calendars)))
	}
	return p, nil
}

// ranges joins sorted values into runs.
func ranges(values []int) (runs []client.ScheduleRange) {
	for _, value := range values {
		if last := len(runs) - 1; last >= 0 && runs[last].End == value-1 {
			runs[last].End = value
		} else {
			runs = append(runs, client.ScheduleRange{Start: value, End: value})
		}
	}
	return runs
}
