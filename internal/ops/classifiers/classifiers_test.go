package classifiers_test

import (
	"encoding/json"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

const spamResult = `{ "verdict": "spam", "confidence": 0.98 }`

// spamOutput is the documented example, with further entries.
func spamOutput(more op.ClassifierOutput) func(*op.VersionFields) {
	output := op.ClassifierOutput{
		Properties: map[string]string{"triage_verdict": "{{ result.verdict }}"},
		Checks:     map[string]string{"not_spam": "{% if result.verdict == 'spam' %}failed{% else %}passed{% endif %}"},
	}
	maps.Copy(output.Properties, more.Properties)
	maps.Copy(output.Checks, more.Checks)
	return func(fields *op.VersionFields) { fields.Output = &output }
}

func newKit(t *testing.T) *testkit.Kit {
	t.Parallel()
	k := testkit.New(t)
	k.Check("not_spam")
	return k
}

// start gives a new classifier, with that key, a task.
func start(k *testkit.Kit, key string, adjust ...func(*op.VersionFields)) (op.Task, *testkit.Worker) {
	pool := k.ClassifierPool(key, testkit.Pinning(k.Classifier(key, adjust...)))
	task := k.NewTask(k.Staff(pool), func(in *op.TaskCreate) { in.Properties = map[string]string{"source": "mail"} })
	return task, k.Start(pool.ID)
}

func report(worker *testkit.Worker, details string) op.Lease {
	return worker.Do(op.LeaseComplete, op.Report{Details: json.RawMessage(details)})
}

func assertUntouchedAndHeld(k *testkit.Kit, task op.Task, lease op.Lease, why string) {
	k.T.Helper()
	task = k.Task(task)
	assert.Equal(k.T, op.LeaseFailed, lease.State, why)
	require.True(k.T, task.Hold.Blocks(), why)
	assert.Contains(k.T, task.Hold.Reason, why)
	assert.Equal(k.T, map[string]string{"source": "mail"}, task.Properties, why)
	assert.Empty(k.T, task.Checks, why)
	assert.Empty(k.T, k.Entries(task, op.OutcomeApplied), why)
	assert.Empty(k.T, k.Entries(task, op.CheckSet), why)
}

func TestTheSpamExample(t *testing.T) {
	k := newKit(t)
	k.Check("unsure")
	declines := "{% if result.confidence < 0.5 %}pending{% endif %}"
	task, worker := start(k, "triage", spamOutput(op.ClassifierOutput{
		Properties: map[string]string{"source": declines}, Checks: map[string]string{"unsure": declines},
	}))
	assert.Equal(t, op.LeaseSucceeded, report(worker, spamResult).State)
	report(worker, spamResult)

	task = k.Task(task)
	assert.Equal(t, map[string]string{"source": "mail", "triage_verdict": "spam"}, task.Properties)
	assert.Equal(t, map[string]op.CheckState{"not_spam": op.CheckFailed}, task.Checks)
	applied := k.Entries(task, op.OutcomeApplied)
	require.Len(t, applied, 1)
	assert.Equal(t, []string{"triage_verdict"}, applied[0].Data.Properties)
	assert.Equal(t, []string{"not_spam"}, applied[0].Data.Checks)
}

func TestAPassedCheckMovesTheTaskOn(t *testing.T) {
	k := newKit(t)
	pool := k.ClassifierPool("triage", testkit.Pinning(k.Classifier("triage", spamOutput(op.ClassifierOutput{}))), testkit.Scoped(op.ScopeParent))
	k.Workflow("mail", "triage", "read")
	k.Assign("triage", pool.ID)
	k.CreateCheck("triage", "not_spam")
	k.Sentinel("triage", "all_passed", "read")
	task := k.NewTask("mail")
	report(k.Start(pool.ID), `{"verdict": "ham"}`)
	assert.Equal(t, "read", k.Task(task).Stage.Key)
}

func TestNothingIsWrittenIfOneEntryFails(t *testing.T) {
	k := newKit(t)
	k.Check("other")
	k.Check("signed", func(in *op.CheckDefine) { in.PeopleOnly = true })
	reviewers := k.Pool("reviewers")
	k.Check("reviewed", func(in *op.CheckDefine) { in.PoolIDs = []op.Ref{op.ID(reviewers.ID)} })
	property := func(expression string) op.ClassifierOutput {
		return op.ClassifierOutput{Properties: map[string]string{"z": expression}}
	}
	check := func(code, expression string) op.ClassifierOutput {
		return op.ClassifierOutput{Checks: map[string]string{code: expression}}
	}
	for key, c := range map[string]struct {
		more         op.ClassifierOutput
		details, why string
	}{
		"missing":     {property("{{ result.language }}"), spamResult, "property z cannot be rendered"},
		"no-state":    {check("other", "{{ result.verdict }}"), spamResult, `check other rendered "spam", not pending, passed or failed`},
		"people-only": {check("signed", "passed"), spamResult, "only a person can set check signed"},
		"pool-bound":  {check("reviewed", "passed"), spamResult, "can set check reviewed"},
		"too-long":    {property("{% for i in (1..20000) %}{{ result.verdict }}{% endfor %}"), spamResult, "64 KiB"},
		"no-details":  {details: "", why: "must be a JSON object"},
		"a-list":      {details: `["spam"]`, why: "must be a JSON object"},
		"null":        {details: `null`, why: "must be a JSON object"},
	} {
		task, worker := start(k, key, spamOutput(c.more))
		assertUntouchedAndHeld(k, task, report(worker, c.details), c.why)
	}
}

func TestAFailureWritesNothing(t *testing.T) {
	k := newKit(t)
	task, worker := start(k, "triage", spamOutput(op.ClassifierOutput{}))
	lease := worker.Do(op.LeaseComplete, op.Report{Outcome: op.Failure, Reason: "no answer", Details: json.RawMessage(spamResult)})
	assertUntouchedAndHeld(k, task, lease, "no answer")
}

func TestAnOutputCannotTakeATaskOutOfARequiredChecksScope(t *testing.T) {
	k := newKit(t)
	k.Check("approved")
	pool := k.ClassifierPool("triage", testkit.Pinning(k.Classifier("triage", spamOutput(op.ClassifierOutput{Properties: map[string]string{"source": "staff"}}))))
	k.Workflow("mail", "triage", "read")
	k.Assign("triage", pool.ID)
	fromMail := map[string]string{"source": "mail"}
	k.Rule(op.StageRuleCreate{StageID: "read", Kind: op.RuleCheck, CheckCode: "approved", Mode: op.CheckRequire, Scope: op.RuleScope{Properties: fromMail}})
	task := k.NewTask("mail", func(in *op.TaskCreate) { in.Properties = fromMail })
	assertUntouchedAndHeld(k, task, report(k.Start(pool.ID), spamResult), "out of the scope")
}

func TestAnExpressionSeesOnlyTheResult(t *testing.T) {
	k := newKit(t)
	version := k.Classifier("triage")
	k.RewriteSpec(version, func(spec *op.VersionSpec) {
		spec.Output = &op.ClassifierOutput{Properties: map[string]string{"title": "{{ task.title }}"}}
	})
	refusal := k.Admin.Refused(op.WorkerVersionsRenderOutput, op.OutputTrial{ID: op.ID(version.ID), Result: []byte(`{}`)}, op.CodeInvalid)
	assert.Contains(t, refusal.Message, "task")
}

func TestAClassifiersPayload(t *testing.T) {
	k := newKit(t)
	_, bare := start(k, "bare")
	encoded, err := op.Marshal(bare.Payload())
	require.NoError(t, err)
	assert.Contains(t, string(encoded), `"questions":[],"attachments":[]}`)
	assert.Equal(t, op.LeaseSucceeded, report(bare, `{}`).State)

	question := `{"key":"spam","anything":[1,{"at":"all"}]}`
	version := k.Classifier("triage", func(f *op.VersionFields) {
		f.Input = &op.ClassifierInput{
			Questions:   []json.RawMessage{json.RawMessage(question)},
			Attachments: []op.AttachmentName{{Name: "mail.txt"}, {Name: "absent.txt"}, {Name: "headers.txt"}},
		}
	})
	pool := k.ClassifierPool("triage", testkit.Pinning(version), testkit.Scoped(op.ScopeParent))
	task := k.NewTask(k.Staff(pool))
	headers, private := k.Attach(task, "headers.txt", "From: a"), k.Attach(task, "private.txt", "no")
	k.Attach(task, "mail.txt", "old")
	mail := k.Attach(task, "mail.txt", "Buy now")

	worker := k.Start(pool.ID)
	payload := worker.Payload()
	require.Len(t, payload.Questions, 1)
	assert.JSONEq(t, question, string(payload.Questions[0]))
	assert.Equal(t, []op.PayloadAttachment{
		{ID: mail.ID, Name: "mail.txt", ContentType: mail.ContentType, Size: 7}, {ID: headers.ID, Name: "headers.txt", ContentType: mail.ContentType, Size: 7},
	}, payload.Attachments)
	assert.Empty(t, payload.Env)
	assert.Equal(t, "Buy now", string(worker.Do(op.AttachmentsGet, op.ByID{ID: op.ID(mail.ID)}).Content), "whatever the pool's scopes")
	worker.Refused(op.AttachmentsGet, op.ByID{ID: op.ID(private.ID)}, op.CodeForbidden)
}

func TestTryingADraftsOutput(t *testing.T) {
	k := newKit(t)
	trial := func(version op.WorkerVersion, result string) op.OutputTrial {
		return op.OutputTrial{ID: op.ID(version.ID), Result: json.RawMessage(result)}
	}
	draft := k.Draft(op.Classifier, "triage", spamOutput(op.ClassifierOutput{}))
	assert.Equal(t,
		op.RenderedOutput{Properties: map[string]string{"triage_verdict": "spam"}, Checks: map[string]op.CheckState{"not_spam": op.CheckFailed}},
		k.Admin.In("").Do(op.WorkerVersionsRenderOutput, trial(draft, spamResult)))
	assert.Contains(t, k.Admin.Refused(op.WorkerVersionsRenderOutput, trial(draft, `{}`), op.CodeInvalid).Message, "triage_verdict")
	k.Admin.Refused(op.WorkerVersionsRenderOutput, trial(k.Runner("runner"), `{}`), op.CodeInvalid)
}
