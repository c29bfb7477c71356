package web_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/api/web/webtest"
	"cadence/internal/ops/inbound"
	"cadence/internal/testkit"
)

const openDialog = "dialog[open] "

func TestTheDiagramAndItsFindingsFollowEdits(t *testing.T) {
	s := newSite(t)
	s.Check("tests")
	tab := s.SignIn(s.User(op.RoleAdmin), "/")
	tab.Click(`.bar [aria-label="Stages and rules"]`)
	tab.See("#lint-clear", "")

	tab.Press(".bar", "New stage")
	tab.Choose(openDialog+"[name=position]", "Before review")
	tab.Type(openDialog+"[name=name]", "Verify"+kb.Enter)
	tab.See("#node-build + #node-verify", "Verify")

	tab.Click("#rules-verify .add-rule summary")
	tab.Press("#rules-verify", "Move or hold")
	tab.Press(openDialog, "Add rule")
	tab.See(openDialog+"[data-field=to_stage_id] .refusal", "")
	tab.Choose(openDialog+"[name=to_stage_id]", "done")
	tab.Click(openDialog + ".fold summary")
	tab.Type(openDialog+`[name="scope.label"]`, "small"+kb.Enter)
	tab.See("#edge-verify--done.scoped", "all passed")
	tab.See("#node-verify .flag", "")
	tab.See("#rules-verify [data-code=all_passed_without_checks]", "")

	tab.Click("#rules-verify .add-rule summary")
	tab.Press("#rules-verify", "Ask for or require")
	tab.Press(openDialog, "Add rule")
	tab.See("#node-verify .does-pending", "")
	tab.Gone("[data-code=all_passed_without_checks]")

	// The rule becomes a hold for every task, so neither its stage nor its scope may be sent again.
	tab.Press("#rules-verify .does-flow", "Edit")
	tab.Choose(openDialog+"[name=action]", "Hold the task")
	tab.Type(openDialog+"[name=hold_reason]", "Look first")
	tab.Type(openDialog+`[name="scope.label"]`, kb.Backspace+kb.Enter)
	tab.See("#node-verify", "Hold if all passed")
	tab.Gone("#diagram .edge")
	assert.Zero(t, s.Admin.Do(op.StageRulesList, op.StageRuleFilter{Kind: op.RuleSentinel}).Items[0].Scope)
}

func TestAScheduleIsRefusedBesideItsFieldAndThenShowsItsRuns(t *testing.T) {
	s := newSite(t)
	tab := s.SignIn(s.User(op.RoleAdmin), "/spaces/OPS/automation")
	tab.See(".empty", "No schedules yet")
	tab.Press(".bar", "New schedule")
	tab.Type(openDialog+"[name=cron]", "30 9 * * 1\tMars")
	tab.Type(openDialog+`[name="template.title"]`, "Audit"+kb.Enter)
	tab.See("[data-field=time_zone] .refusal", "Time zone: ")
	assert.Equal(t, "30 9 * * 1", tab.Eval[string](`document.querySelector("[name=cron]").value`))
	tab.Look("schedule-refused")

	tab.Type(openDialog+"[name=time_zone]", "Asia/Tokyo"+kb.Enter)
	tab.See(".next-runs", "")
	runs := tab.Eval[[]string](`[...document.querySelectorAll(".next-runs time")].map((run) => run.textContent)`)
	require.Len(t, runs, 5)
	for _, run := range runs {
		assert.Regexp(t, `^Mon \d+ \w+, 09:30$`, run)
	}
}

// furnish gives the space one of everything, and lists the pages that show it by name.
func furnish(t *testing.T, s *webtest.Site, event string) (paths map[string]string) {
	builders, reviewers := s.Pool("builders"), s.Pool("reviewers")
	s.Workflow("ship", "backlog", "coding", "checking", "merge", "shipped")
	s.Check("tests")
	s.Check("approval", func(in *op.CheckDefine) { in.PeopleOnly = true })
	s.Assign("coding", builders.ID)
	s.Assign("checking", reviewers.ID)
	s.CreateCheck("checking", "tests")
	s.RequireCheck("merge", "approval")
	s.Sentinel("coding", op.NoneRequired, "checking")
	s.Sentinel("checking", op.AllPassed, "merge")
	s.Sentinel("checking", op.AnyFailed, "coding")
	s.Sentinel("merge", op.AllPassed, "shipped")
	s.Rule(op.StageRuleCreate{
		StageID: "coding", Kind: op.RuleSentinel, Predicate: op.NoneRequired, Action: op.ActionTransition, ToStageID: "merge", Scope: op.RuleScope{Label: "docs"},
	})
	s.Rule(op.StageRuleCreate{StageID: "shipped", Kind: op.RuleResolution, Action: op.ActionResolve})
	s.WIP("ship", 5, "coding", "checking")
	schedule := s.Admin.Do(op.ScheduledRulesCreate, op.ScheduledRuleCreate{
		Name: op.Set("triage"), PoolID: op.ID(builders.ID), SubjectKind: op.SubjectTask, SubjectID: op.Ref(s.NewTask("dev").Key), EverySeconds: new(int32(7200))})
	s.Advance(2 * time.Hour)
	require.NoError(t, s.Engine.Tick(t.Context(), schedule.ID, s.Engine.Now()))
	s.Admin.Do(op.InboundSourcesCreate, op.InboundSourceCreate{Key: "tracker", Scheme: op.SchemeToken, Secret: "a made-up secret"})
	s.Admin.Do(op.InboundRulesCreate, op.InboundRuleCreate{
		SourceID: "tracker", Action: op.InboundCreateTask,
		Name: op.Set("new-issue"), When: op.Set("{{ event.action == 'opened' }}"), Template: &op.TaskTemplate{WorkflowID: "dev", Title: "{{ event.title }}"},
	})
	// The schedule's lease keeps this rule's match in the queue.
	s.Admin.Do(op.InboundRulesCreate, op.InboundRuleCreate{
		SourceID: "tracker", Action: op.InboundDispatch,
		Task: "OPS-1", PoolID: op.ID(builders.ID),
	})
	receipt, err := inbound.Receive(t.Context(), s.Engine, inbound.Request{
		SpaceKey: s.Space, SourceKey: "tracker", Token: "a made-up secret", Body: []byte(event), Header: http.Header{"X-Note": {event}},
	})
	require.NoError(t, err)
	hook := s.Admin.Do(op.WebhooksCreate, op.WebhookCreate{
		Name: "team-chat", Events: []op.EventType{op.EventHoldPlaced, op.EventQuestionAsked}, URLCredential: "chat-url",
	})
	sent := s.Admin.Do(op.WebhooksTest, op.ByID{ID: op.ID(hook.ID)})
	return map[string]string{
		"stages": "/boards/ship/stages", "workflow": "/boards/ship/settings", "schedules": "/automation",
		"inbound": "/automation/inbound", "source": "/automation/inbound/tracker", "delivery": fmt.Sprint("/automation/inbound/tracker/", receipt.ID),
		"webhooks": "/automation/webhooks", "webhook": "/automation/webhooks/team-chat", "webhook-delivery": fmt.Sprint("/automation/webhooks/team-chat/", sent.ID),
		"space": "/settings", "members": "/settings/members", "workflows": "/settings/workflows", "checks": "/settings/checks",
	}
}

// follow goes to one of the space's tabbed pages as a link does, which is quicker than loading it afresh.
func follow(tab *webtest.Tab, path string) {
	tab.Eval[bool](`import(document.querySelector("script[src$='/page.js']").src).then((page) => page.visit("/spaces/OPS` + path + `")).then(() => true)`)
	tab.Until(`document.querySelector(".page-tabs [aria-current]")`)
}

func TestEverySettingsPageFitsAndOffersAReaderNothing(t *testing.T) {
	s := newSite(t)
	paths := furnish(t, s, `{"action": "opened", "title": "Mend the roof"}`)
	admin, reader := s.SignIn(s.User(op.RoleAdmin), "/"), s.SignIn(s.User(op.RoleRead), "/")
	for name, path := range paths {
		follow(admin, path)
		admin.Look(name)
		follow(reader, path)
		assert.Empty(t, reader.Eval[[]string](`[...document.querySelectorAll("main :is(form, [data-opens])")].map((e) => e.outerHTML)`), name)
	}
}

func TestADeliveryStaysTextAndCanBeReplayed(t *testing.T) {
	s := newSite(t)
	const markup = "</pre><script>window.ran = true</script><img src=x>"
	paths := furnish(t, s, `{"action": "opened", "title": "`+markup+`"}`)
	tab := s.SignIn(s.User(op.RoleWrite), "/spaces/OPS"+paths["source"])
	tab.Press("#deliveries", "new-issue done")
	tab.See("#event pre", markup)
	tab.See("#headers", markup)
	assert.True(t, tab.Eval[bool](`!window.ran && !document.querySelector("main :is(script, img)")`))

	tab.Press("#delivery", "Replay")
	tab.Press("#confirm", "Replay")
	tab.See("#delivery li", "OPS-3")

	follow(tab, paths["inbound"])
	tab.Click("#queue li button")
	tab.Press("#confirm", "Remove")
	tab.Until(`document.querySelectorAll("#queue li").length === 1`)
	follow(tab, paths["schedules"])
	tab.See(".entry-facts .badge", "Started")
}

func TestFormsOfSettingsSave(t *testing.T) {
	s := newSite(t)
	paths := furnish(t, s, `{}`)
	tab := s.SignIn(s.Admin, "/spaces/OPS/settings")
	tab.Type("[name=max_vcpus]", "2.5"+kb.Enter)
	tab.See(".toast", "Settings saved")
	assert.Equal(t, new(2.5), s.Admin.Do(op.SpacesGet, op.InSpace{}).MaxVCPUs)

	// Each form that edits something must be accepted just as it was drawn.
	for _, name := range []string{"stages", "workflow", "schedules", "source", "webhook", "checks"} {
		follow(tab, paths[name])
		refusals := tab.Eval[[]string](`(async () => {
			const script = (name) => import(document.querySelector("script[src$='/" + name + ".js']").src);
			const [{ call }, { inputOf }] = await Promise.all([script("call"), script("fields")]);
			const refusals = [];
			for (const form of document.querySelectorAll("main form[data-op$=_update]:not(.lone, #new-secret *)")) {
				await call(form.getAttribute("action"), await inputOf(form)).catch((refusal) => refusals.push(form.dataset.op + ": " + refusal.message));
			}
			return refusals;
		})()`)
		assert.Empty(t, refusals, name)
	}
}

func TestTheOverviewChartsWhatHappened(t *testing.T) {
	s := newSite(t)
	tab := s.SignIn(s.User(op.RoleRead), "/spaces/OPS/overview")
	tab.See(".empty", "Nothing happened")

	pool := s.Pool("builders", testkit.Sized(4))
	s.Assign("build", pool.ID)
	s.Sentinel("build", op.NoneRequired, "done")
	s.Rule(op.StageRuleCreate{StageID: "done", Kind: op.RuleResolution, Action: op.ActionResolve})
	s.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{MaxVCPUs: op.Set(4.0)})
	for _, tasks := range []int{2, 3, 1} {
		s.Advance(24 * time.Hour)
		var workers []*testkit.Worker
		for range tasks {
			s.NewTask("dev")
			s.Advance(2 * time.Minute)
			workers = append(workers, s.Start(pool.ID))
		}
		for i, worker := range workers {
			worker.Do(op.LeaseReportUsage, op.UsageReport{CostUSD: new(0.75)})
			if i == 2 {
				worker.Fail("no disk")
			} else {
				worker.Succeed()
			}
		}
	}
	tab.See("#throughput", "5 completed, 6 created")
	tab.See("#failures", "1 failed, 5 succeeded")
	tab.See("#pool-outcomes", "1 of 6")
	tab.See("#queue-wait", "2m median")
	tab.See("#vcpu", "3 at the peak, 0 now")
	tab.See("#vcpu", "Ceiling of 4")
	tab.See("#cost", "$4.50")
	tab.See("#stage-times li", "4m median")
	tab.Look("overview")
	tab.Press(".bar", "7 days")
	tab.Until(`document.querySelectorAll("#throughput .group").length === 7`)
}
