package inbound_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestWhen(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	rule := b.rule(op.InboundComment, op.InboundRuleSettings{Task: b.NewTask("dev").Key, Body: "seen"})
	const none = op.MatchState("")
	for when, want := range map[string]op.MatchState{
		"{{ event.action == 'opened' }}":                                      op.MatchDone,
		"{% if event.issue.number > 40 %}\n true\n{% endif %}":                op.MatchDone,
		"{{ (event.issue.labels | map: 'name') contains 'bug' }}":             op.MatchDone,
		"{{ headers['x-github-event'] == 'issues' }}":                         op.MatchDone,
		`{{ headers["X-GitHub-Event"] == 'issues' }}`:                         op.MatchDone,
		"{{ headers contains 'X-GITHUB-EVENT' }}":                             op.MatchDone,
		"{{ (event.issue.body | default: '') contains 'x' or event.action }}": op.MatchDone,
		"{{ event.action == 'closed' }}":                                      none,
		"{{ event.action }}":                                                  none,
		"{{ event.pull_request.number == 1 }}":                                none,
		"{{ event.issue.assignee.login == 'ada' }}":                           none,
		"{{ event.issue.body contains '/fix' }}":                              none,
		"{{ headers['x-absent'] != 'a' }}":                                    none,
		"{{ event.issue.title > 3 }}":                                         op.MatchFailed,
		"{{ event.issue.number contains 'x' }}":                               op.MatchFailed,
	} {
		b.Admin.Do(op.InboundRulesUpdate, op.InboundRuleUpdate{ByID: byID(rule.ID), When: op.Set(when)})
		got := none
		for _, match := range b.deliver(fixture(t, "issues"), "X-GitHub-Event", "issues").Matches {
			got = match.State
		}
		assert.Equal(t, want, got, when)
	}
}

func TestARuleIsCheckedWhenSaved(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	type settings = op.InboundRuleSettings
	for _, c := range []struct {
		action op.InboundAction
		given  settings
		field  string
	}{
		{op.InboundDispatch, settings{Task: "OPS-1"}, "pool_id"},
		{op.InboundDispatch, settings{PoolID: "fixer"}, "task"},
		{op.InboundDispatch, settings{PoolID: "fixer", Task: "OPS-1", Body: "x"}, "body"},
		{op.InboundDispatch, settings{PoolID: "fixer", Task: "{{ event.key"}, "task"},
		{op.InboundComment, settings{Task: "OPS-1"}, "body"},
		{op.InboundComment, settings{Task: "OPS-1", Body: "x", When: op.Set("event.action == 'opened'")}, "when"},
		{op.InboundComment, settings{Task: "OPS-1", Body: "x", When: op.Set("{{ payload.ok }}")}, "when"},
		{op.InboundCreateTask, settings{}, "template"},
		{op.InboundCreateTask, settings{Template: &op.TaskTemplate{WorkflowID: "dev", Title: "{{ event | nope }}"}}, "template.title"},
	} {
		in := op.InboundRuleCreate{SourceID: "hub", Action: c.action, InboundRuleSettings: c.given}
		assert.Equal(t, []string{c.field}, b.Admin.Refused(op.InboundRulesCreate, in, op.CodeInvalid).Fields)
	}
	assert.Empty(t, b.Admin.Do(op.InboundRulesList, op.InboundRuleFilter{}).Items)
}

func TestOnlyEnabledRulesAreTried(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	rule := b.rule(op.InboundComment, op.InboundRuleSettings{Name: op.Set("note"), Task: b.NewTask("dev").Key, Body: "seen", Enabled: new(false)})
	assert.Equal(t, []op.InboundRule{rule}, b.Admin.Do(op.InboundRulesList, op.InboundRuleFilter{SourceID: "hub"}).Items)
	assert.Empty(t, b.deliver(`{}`).Matches)

	note := op.ByID{ID: "note"}
	b.Admin.Do(op.InboundRulesUpdate, op.InboundRuleUpdate{ByID: note, Enabled: new(true)})
	match := b.match(`{}`)
	assert.Equal(t, op.MatchDone, match.State)

	b.Admin.Do(op.InboundRulesDelete, note)
	b.Admin.Refused(op.InboundRulesGet, note, op.CodeNotFound)
	assert.Empty(t, b.deliver(`{}`).Matches)
	assert.Equal(t, []op.Match{match}, b.delivery(match.DeliveryID).Matches)
}

func (b *inbox) issuesBecomeTasks() op.InboundRule {
	return b.rule(op.InboundCreateTask, op.InboundRuleSettings{
		When: op.Set("{{ event.issue.state == 'open' }}"), ExternalID: op.Set("github:{{ event.issue.id }}"),
		Template: &op.TaskTemplate{
			WorkflowID: "dev", StageID: new(op.Ref("doing")), Title: "#{{ event.issue.number }}\n{{ event.issue.title }}",
			Description: new("{{ event.issue.body }}"), Type: new(`{{ headers["X-GitHub-Event"] }}`), Priority: new(int32(5)),
			Labels:     []string{"{{ event.issue.labels.first.name }}", "{{ event.issue.assignee }}"},
			Properties: map[string]string{"issue": "{{ event.issue.html_url }}"},
		},
	})
}

func TestCreateTaskMakesOneTaskPerExternalID(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	b.Assign("doing", b.pool.ID)
	b.issuesBecomeTasks()
	b.rule(op.InboundComment, op.InboundRuleSettings{When: op.Set("{{ event contains 'issue' }}"), Task: "external_id=github:{{ event.issue.id }}", Body: "{{ event.action }}"})
	assert.Empty(t, b.deliver(fixture(t, "ping"), "X-GitHub-Event", "ping").Matches)

	first := b.deliver(fixture(t, "issues"), "X-GitHub-Event", "issues").Matches[0]
	require.Equal(t, op.MatchDone, first.State, first.String())
	task := b.Task(op.Task{ID: *first.TaskID})
	assert.Equal(t, "#41 Café menu: 50% off & more + tax", task.Title)
	assert.Equal(t, []any{"doing", "issues", int32(5), "github:9007199254740993", "system"}, []any{task.Stage.Key, *task.Type, *task.Priority, *task.ExternalID, task.CreatedBy})
	assert.Equal(t, []string{"bug"}, task.Labels)
	assert.Equal(t, map[string]string{"issue": "https://example.com/acme/shop/issues/41"}, task.Properties)
	assert.Len(t, task.ActiveLeases, 1, "the stage's rules apply to it")

	second := b.deliver(fixture(t, "issues"), "X-GitHub-Event", "issues").Matches[0]
	assert.Equal(t, []any{op.MatchDone, task.ID}, []any{second.State, *second.TaskID})
	assert.Len(t, b.Admin.Do(op.TasksList, op.TaskFilter{}).Items, 1)
	assert.Equal(t, []string{"opened", "opened"}, b.comments(task))
}

func TestTaskIsAKeyOrAProperty(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	onBranch := func(in *op.TaskCreate) { in.Properties = map[string]string{"branch": "fix/menu"} }
	rule := b.rule(op.InboundComment, op.InboundRuleSettings{Task: "branch={{ event.pull_request.head.ref }}", Body: "{{ event.review.body }}"})
	review := fixture(t, "pull_request_review")

	elsewhere := b.NewSpace("WEB")
	elsewhere.Do(op.WorkflowsCreate, op.WorkflowCreate{Key: "dev", Name: "dev", Stages: []op.NewStage{{Key: "todo"}}})
	b.NewTask("dev", onBranch, func(in *op.TaskCreate) { in.SpaceKey = "WEB" })
	assertFailed(t, b.match(review), "no task has branch=fix/menu")

	one := b.NewTask("dev", onBranch)
	assert.Equal(t, one.Key, *b.match(review).TaskKey)
	two := b.NewTask("dev", onBranch)
	assertFailed(t, b.match(review), "more than one task has branch=fix/menu")
	b.Admin.Do(op.TasksArchive, testkit.TaskRef(one))
	assert.Equal(t, two.Key, *b.match(review).TaskKey)
	assert.Equal(t, []string{"Please add a test."}, b.comments(two))

	b.Admin.Do(op.InboundRulesUpdate, op.InboundRuleUpdate{ByID: byID(rule.ID), Task: "{{ event.key }}", Body: "x"})
	assert.Equal(t, two.Key, *b.match(`{"key": "ops-2"}`).TaskKey)
	assertFailed(t, b.match(`{"key": "WEB-1"}`), "task WEB-1 was not found")
	assertFailed(t, b.match(`{"key": 2}`), "must render a key")
	assertFailed(t, b.match(`{"key": null}`), "task must not be blank")
	assertFailed(t, b.match(`{"key": "branch="}`), "no value")
	assertFailed(t, b.match(`{}`), "task: event.key is missing")
}

func TestOneMatchsFailureSpoilsNoOther(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	task := b.NewTask("dev")
	b.WIP("dev", 0, "doing")
	b.rule(op.InboundComment, op.InboundRuleSettings{Task: task.Key, Body: "before"})
	b.issuesBecomeTasks()
	b.rule(op.InboundCreateTask, op.InboundRuleSettings{Template: &op.TaskTemplate{WorkflowID: "dev", Title: "{{ event.issue.body }}"}})
	b.rule(op.InboundCreateTask, op.InboundRuleSettings{Template: &op.TaskTemplate{WorkflowID: "dev", Title: "Breaks the database"}})
	b.rule(op.InboundComment, op.InboundRuleSettings{Task: task.Key, Body: "after"})
	b.Exec(`ALTER TABLE task_texts ADD CHECK (title <> 'Breaks the database')`)

	matches := b.deliver(fixture(t, "issues"), "X-GitHub-Event", "issues").Matches
	assertFailed(t, matches[1], "limit")
	assertFailed(t, matches[2], "title")
	assertFailed(t, matches[3], "something went wrong")
	assert.Equal(t, []string{"before", "after"}, b.comments(task))
	assert.Equal(t, "OPS-2", b.NewTask("dev").Key, "the failed matches left nothing behind")
}

func TestARuleOutlivesItsPoolAndItsWorkflow(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	b.Workflow("spare", "only")
	dispatch := b.rule(op.InboundDispatch, op.InboundRuleSettings{Task: b.NewTask("dev").Key, PoolID: "fixer"})
	b.rule(op.InboundCreateTask, op.InboundRuleSettings{Template: &op.TaskTemplate{WorkflowID: "spare", Title: "x"}})
	b.Admin.Do(op.PoolsDelete, byID(b.pool.ID))
	b.Admin.Do(op.WorkflowsDelete, op.ByID{ID: "spare"})

	matches := b.deliver(`{}`).Matches
	assertFailed(t, matches[0], "pool was deleted")
	assertFailed(t, matches[1], "was not found")
	b.Admin.Do(op.InboundRulesUpdate, op.InboundRuleUpdate{ByID: byID(dispatch.ID), Enabled: new(false)})
}

func TestReplayTriesTheRulesAsTheyAreNow(t *testing.T) {
	b := newInbox(t, op.SchemeGitHub)
	task := b.NewTask("dev")
	delivery := b.deliver(`{"n": 1}`, "X-GitHub-Event", "push")
	one := b.rule(op.InboundComment, op.InboundRuleSettings{Task: task.Key, Body: "{{ headers['X-GitHub-Event'] }} {{ event.n }}"})
	b.rule(op.InboundComment, op.InboundRuleSettings{Task: task.Key, Body: "two"})

	b.User(op.RoleRead).Refused(op.InboundDeliveriesReplay, op.DeliveryReplay{ByID: byID(delivery.ID)}, op.CodeForbidden)
	assert.Len(t, b.Admin.Do(op.InboundDeliveriesReplay, op.DeliveryReplay{ByID: byID(delivery.ID)}).Matches, 2)
	assert.Len(t, b.Admin.Do(op.InboundDeliveriesReplay, op.DeliveryReplay{ByID: byID(delivery.ID), RuleID: op.ID(one.ID)}).Matches, 3)
	assert.Equal(t, []string{"push 1", "two", "push 1"}, b.comments(task))
	assert.Equal(t, "system", b.Entries(task, op.CommentAdded)[0].By, "a sender's words are not put in the mouth of whoever replays them")
}
