package schedules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

func TestNextRuns(t *testing.T) {
	c := newClockwork(t)
	rule := c.create(settings{PoolID: "night", SubjectKind: op.SubjectSpace, Cron: "0 9 13 * 1", TimeZone: "America/New_York"})
	assert.Equal(t, []time.Time{
		at("2030-03-04T09:00:00-05:00"), at("2030-03-11T09:00:00-04:00"), at("2030-03-13T09:00:00-04:00"),
		at("2030-03-18T09:00:00-04:00"), at("2030-03-25T09:00:00-04:00"),
	}, rule.NextRuns, "Mondays, and the 13th too")

	assert.Equal(t, at("2030-03-01T08:00:00-05:00"), c.update(rule, settings{Cron: "0 8 * * *"}).NextRuns[0], "the zone stays")
	rule = c.update(rule, settings{EverySeconds: new(int32(900))})
	assert.Equal(t, []time.Time{at("2030-03-01T12:15:00Z"), at("2030-03-01T12:30:00Z")}, rule.NextRuns[:2])
	assert.Nil(t, rule.Cron)
	assert.Nil(t, rule.TimeZone)
}

func TestARuleIsCheckedWhenSaved(t *testing.T) {
	c := newClockwork(t)
	template := &op.TaskTemplate{WorkflowID: "dev", Title: "Nightly"}
	for _, refused := range []struct {
		field  string
		change func(*settings)
	}{
		{"cron", func(s *settings) { s.Cron = "" }},
		{"cron", func(s *settings) { s.Cron = "0 0 * * * 2030" }},
		{"cron", func(s *settings) { s.Cron = "0 0 30 2 *" }},
		{"cron", func(s *settings) { s.EverySeconds = new(int32(60)) }},
		{"every_seconds", func(s *settings) { s.Cron, s.EverySeconds = "", new(int32(0)) }},
		{"time_zone", func(s *settings) { s.TimeZone = "Mars/Olympus" }},
		{"time_zone", func(s *settings) { s.Cron, s.EverySeconds, s.TimeZone = "", new(int32(60)), "UTC" }},
		{"pool_id", func(s *settings) { s.PoolID = "" }},
		{"subject_kind", func(s *settings) { s.SubjectKind = "" }},
		{"subject_id", func(s *settings) { s.SubjectKind = op.SubjectTask }},
		{"subject_id", func(s *settings) { s.SubjectID = "WEB" }},
		{"template", func(s *settings) { s.Template = template }},
		{"template.title", func(s *settings) {
			*s = settings{Cron: "@daily", Template: &op.TaskTemplate{WorkflowID: "dev", Title: "{{ event }}"}}
		}},
	} {
		in := op.ScheduledRuleCreate{PoolID: "night", SubjectKind: op.SubjectSpace, Cron: "@daily"}
		refused.change(&in.ScheduledRuleSettings)
		assert.Equal(t, []string{refused.field}, c.Admin.Refused(op.ScheduledRulesCreate, in, op.CodeInvalid).Fields)
	}
	in := op.ScheduledRuleCreate{PoolID: "night", SubjectKind: op.SubjectTask, SubjectID: "OPS-9", Cron: "@daily"}
	c.Admin.Refused(op.ScheduledRulesCreate, in, op.CodeNotFound)
	assert.Empty(t, c.Admin.Do(op.ScheduledRulesList, op.SpacePage{}).Items)
}

func TestARuleIsNamedListedAndDeleted(t *testing.T) {
	c := newClockwork(t)
	in := op.ScheduledRuleCreate{Name: op.Set("audit"), PoolID: "night", SubjectKind: op.SubjectSpace, Cron: "@hourly"}
	c.User(op.RoleWrite).Refused(op.ScheduledRulesCreate, in, op.CodeForbidden)
	rule := c.create(in.ScheduledRuleSettings)
	c.Admin.Refused(op.ScheduledRulesCreate, in, "already_exists")
	assert.Equal(t, []op.ScheduledRule{rule}, c.Admin.Do(op.ScheduledRulesList, op.SpacePage{}).Items)
	c.NewSpace("WEB").Refused(op.ScheduledRulesGet, byID(rule.ID), op.CodeNotFound)

	c.Admin.Do(op.ScheduledRulesDelete, op.ByID{ID: "audit"})
	c.pass(time.Hour)
	assert.NoError(t, c.Engine.Tick(t.Context(), rule.ID, c.Engine.Now()), "a tick that was on its way")
	assert.Empty(t, c.leases())
}
