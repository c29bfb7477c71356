package web_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/api/web/webtest"
	. "cadence/internal/testkit"
)

func TestMain(m *testing.M) { webtest.Main(m) }

const (
	boardPath = "/spaces/OPS/boards/dev"
	taskPath  = "/spaces/OPS/tasks/OPS-1"
)

// newSite has one workflow, dev, with no rules.
func newSite(t *testing.T) *webtest.Site {
	s := webtest.New(t)
	s.Workflow("dev", "build", "review", "done")
	return s
}

func titled(title string) func(*op.TaskCreate) { return func(in *op.TaskCreate) { in.Title = title } }

func hold(s *webtest.Site, task op.Task, reason string) {
	Do(s.Admin, op.TasksSetHold, op.HoldSet{TaskRef: TaskRef(task), Kind: op.HoldBlocking, Reason: reason})
}

func TestATaskCrossesTheBoardWithoutAReload(t *testing.T) {
	s := newSite(t)
	builders, reviewers := s.Pool("builders"), s.Pool("reviewers")
	s.Assign("build", builders.ID)
	s.Assign("review", reviewers.ID)
	s.Sentinel("build", op.NoneRequired, "review")
	s.Sentinel("review", op.NoneRequired, "done")
	tab := s.SignIn(s.User(op.RoleWrite), "/")
	webtest.Eval[bool](tab, "window.neverReloaded = true")

	tab.Keys("c")
	tab.Keys("Mend the roof" + kb.Enter)
	tab.See("#stage-build .card", "Mend the roof")
	worker := s.Start(builders.ID)
	tab.See("#stage-build .card .busy", "builders")
	worker.Succeed()
	tab.See("#stage-review .card", "Mend the roof")
	s.Start(reviewers.ID).Succeed()
	tab.See("#stage-done .card", "Mend the roof")
	assert.True(t, webtest.Eval[bool](tab, "window.neverReloaded"))
}

func TestDragging(t *testing.T) {
	s := newSite(t)
	s.Check("tests")
	s.RequireCheck("done", "tests")
	task := s.NewTask("dev")
	tab := s.SignIn(s.Admin, boardPath)

	tab.Drag("#card-OPS-1", "#stage-review")
	tab.See("#stage-review #card-OPS-1", "")

	tab.Drag("#card-OPS-1", "#stage-done")
	refusal := Refused(s.Admin, op.TasksTransition, op.TaskTransition{TaskRef: TaskRef(task), ToStageID: "done"}, op.CodeCheckRequired)
	tab.See(".toast", refusal.Message)
	tab.See("#stage-review #card-OPS-1", "")
	assert.Equal(t, "review", s.Task(task).Stage.Key)

	tab.Press(".toast", "Move anyway")
	tab.See("#stage-done #card-OPS-1", "")
}

func TestTheBoardByKeyboard(t *testing.T) {
	s := newSite(t)
	s.NewTask("dev", titled("Paint the fence"))
	s.NewTask("dev", titled("Mend the roof"))
	tab := s.SignIn(s.Admin, boardPath)

	tab.Keys("j" + kb.ArrowDown)
	tab.Keys(kb.ArrowRight, kb.ModifierShift)
	tab.See("#stage-review #card-OPS-1:focus", "")
	tab.Keys(kb.Enter)
	tab.See(".drawer:focus", "Paint the fence")
	assert.Equal(t, taskPath, webtest.Eval[string](tab, "location.pathname"))
	tab.Keys(kb.Escape)
	tab.See("#card-OPS-1:focus", "")

	tab.Keys("/roof")
	tab.Gone("#card-OPS-1")
	tab.See("#card-OPS-2", "")
	tab.Keys("gn")
	tab.See(".cards", "No task matches")
	tab.Keys(kb.Escape + "gn")
	tab.See("h1", "Needs you")
}

func TestClearingAHoldDispatchesAgain(t *testing.T) {
	s := newSite(t)
	pool := s.Pool("builders")
	s.Assign("build", pool.ID)
	task := s.NewTask("dev")
	s.Start(pool.ID).Fail("the disk is full")
	tab := s.SignIn(s.User(op.RoleWrite), boardPath)

	tab.See(".card-hold", "the disk is full")
	tab.Click(".card")
	tab.See("#why", "the disk is full")
	tab.Press("#why", "Clear hold")
	tab.Gone(".card-hold")
	assert.Nil(t, s.Task(task).Hold)
	assert.Len(t, s.Leases(task), 2)
}

func TestNeedsYouActsOnWhatIsSelected(t *testing.T) {
	s := newSite(t)
	s.Check("ship", func(in *op.CheckDefine) { in.PeopleOnly = true })
	s.CreateCheck("review", "ship")
	first, second, third := s.NewTask("dev"), s.NewTask("dev"), s.NewTask("dev")
	for _, task := range []op.Task{first, second, third} {
		hold(s, task, "ask legal")
	}
	ready := s.NewTask("dev", func(in *op.TaskCreate) { in.StageID = "review" })
	tab := s.SignIn(s.User(op.RoleWrite), "/needs-you")
	tab.See(".count", "4")

	tab.Click("#needs-OPS-approval-ship [data-select-all]")
	tab.Press("main", "Approve selected")
	tab.Gone("#needs-OPS-approval-ship")
	assert.Equal(t, op.CheckPassed, s.Task(ready).Checks["ship"])

	tab.Click("#need-manual-OPS-2 input")
	tab.Press("main", "Clear selected")
	tab.See(".count", "2")
	assert.Nil(t, s.Task(second).Hold)
	assert.NotNil(t, s.Task(first).Hold)

	tab.Press("main", "Clear all")
	tab.Press("#confirm", "Clear all")
	tab.See(".empty", "Nothing needs you")
}

func TestAReaderIsOfferedNothingAndCanPostNothing(t *testing.T) {
	s := newSite(t)
	s.Assign("build", s.Pool("builders").ID)
	task := s.NewTask("dev")
	hold(s, task, "ask legal")
	tab := s.SignIn(s.User(op.RoleRead), "/")

	for _, path := range []string{taskPath, "/needs-you"} {
		tab.Go(path)
		tab.See("main", "ask legal")
		assert.Zero(t, webtest.Eval[int](tab, `document.querySelectorAll(
			"[data-op], [data-move], [draggable=true], [data-select], [data-opens]:not([data-opens=shortcuts]), [href='/people'], [href^='/temporal']").length`), path)
	}
	for _, call := range []string{"tasks_clear_hold?space_key=OPS&id=OPS-1", "pools_update?space_key=OPS&id=builders&paused=true", "spaces_create?key=NEW&name=New"} {
		assert.Equal(t, 403, webtest.Eval[int](tab, `fetch("/do/`+call+`", {method: "POST", headers: {"Content-Type": "application/json"}}).then((r) => r.status)`), call)
	}
	assert.NotNil(t, s.Task(task).Hold)
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `<script>window.ran = true</script><img src=x onerror="window.ran = true">`
	s := newSite(t)
	pool := s.Pool("builders")
	s.Assign("build", pool.ID)
	task := s.NewTask("dev", func(in *op.TaskCreate) { in.Title, in.Description = markup, markup })
	Do(s.Admin, op.CommentsCreate, op.CommentCreate{OfTask: OfTask(task), Body: markup})
	worker := s.Start(pool.ID)
	tab := s.SignIn(s.Admin, taskPath)
	Do(worker.Actor, op.LeaseLog, op.LogChunk{Seq: 1, Text: markup})
	worker.Fail(markup)

	for _, place := range []string{".card h3", ".drawer-title", ".drawer-body > .prose", ".comment", ".log", "#why", ".event"} {
		tab.See(place, markup)
	}
	assert.False(t, webtest.Eval[bool](tab, `"ran" in window || document.querySelector("main script, main img") !== null`))
}

func TestTypingSurvivesALiveUpdate(t *testing.T) {
	s := newSite(t)
	pool := s.Pool("builders")
	s.Assign("review", pool.ID)
	task := s.NewTask("dev")
	for range 12 {
		Do(s.Admin, op.CommentsCreate, op.CommentCreate{OfTask: OfTask(task), Body: "Enough to scroll"})
	}
	tab := s.SignIn(s.Admin, taskPath)
	tab.Type(".composer textarea", "Half a thght"+kb.ArrowLeft+kb.ArrowLeft+kb.ArrowLeft)

	Do(s.Admin, op.TasksTransition, op.TaskTransition{TaskRef: TaskRef(task), ToStageID: "review"})
	tab.See("#leases", "builders")
	assert.Positive(t, webtest.Eval[float64](tab, `document.querySelector(".drawer-body").scrollTop`))
	assert.Equal(t, "review", webtest.Eval[string](tab, `document.querySelector("[name=to_stage_id]").selectedOptions[0].label`))
	tab.Keys("ou")

	tab.Keys(kb.Escape + kb.Escape)
	tab.Gone(".drawer")
	tab.Click(".card")
	tab.Press(".composer", "Comment")
	tab.See(".comment", "Half a thought")
	assert.Empty(t, webtest.Eval[string](tab, `document.querySelector(".composer textarea").value`))
}

func TestARefusalAppearsBesideItsFieldAndKeepsWhatWasTyped(t *testing.T) {
	s := newSite(t)
	tab := s.SignIn(s.Admin, boardPath)
	tab.Press(".bar", "New task")
	tab.Type("#new-task [name=description]", "A long story")
	tab.Press("#new-task", "Create task")
	tab.See("[data-field=title] .refusal", "Title is required")

	s.NewTask("dev")
	tab.See("#card-OPS-1", "")
	tab.See("[data-field=title] .refusal", "")
	tab.Keys("Tell it" + kb.Enter)
	tab.See("#card-OPS-2", "Tell it")
	assert.Equal(t, "A long story", *Do(s.Admin, op.TasksGet, op.TaskRef{ID: "OPS-2"}).Description)
}

func TestEditingInTheDrawer(t *testing.T) {
	s := newSite(t)
	pool := s.Pool("builders")
	task := s.NewTask("dev", func(in *op.TaskCreate) { in.Type, in.Description = "bug", "\nKeep me" })
	s.NewTask("dev")
	tab := s.SignIn(s.Admin, taskPath)

	tab.Type(".details [name=labels]", "api, billing"+kb.Enter)
	tab.See("#card-OPS-1 .tag", "billing")
	tab.Type(".details [name=type]", kb.Backspace+kb.Enter)
	tab.See(".event", "edited type")
	tab.Keys(kb.Escape + "e")
	tab.Type("#edit-task [name=title]", "A better title"+kb.Enter)
	tab.See(".drawer-title", "A better title")
	tab.Press(".additions", "Property")
	tab.Type("#add-property textarea", "query=a=b")
	tab.Press("#add-property", "Save")
	tab.See("#properties", "a=b")
	tab.Press(".additions", "Dependency")
	tab.Type("#add-dependency input", "OPS-2"+kb.Enter)
	tab.See("#dependencies", "waits until OPS-2")
	file := filepath.Join(t.TempDir(), "notes.txt")
	require.NoError(t, os.WriteFile(file, []byte("hello"), 0o600))
	tab.Run(chromedp.SetUploadFiles(chromedp.CSS(".attach input"), []string{file}))
	tab.See("#attachments", "notes.txt")
	assert.Equal(t, "hello", webtest.Eval[string](tab, `fetch(document.querySelector("#attachments a").href).then((r) => r.text())`))

	task = s.Task(task)
	assert.Nil(t, task.Type)
	assert.Equal(t, "\nKeep me", *task.Description)
	assert.Equal(t, []string{"api", "billing"}, task.Labels)

	tab.Choose(".details [name=assignee]", "builders")
	tab.See("#leases", "builders")
	s.Start(pool.ID)
	tab.Press("#leases", "Pause")
	tab.See("#leases .badge", "Paused")
	tab.See(`#leases [href="/temporal/namespaces/cadence/workflows/lease-1"]`, "Temporal")
	tab.Press("#leases", "Cancel lease")
	tab.Press("#confirm", "Cancel lease")
	tab.See("#leases .badge", "Cancelling")
}

func TestFromAnEmptyInstallToAFirstTask(t *testing.T) {
	s := webtest.New(t)
	s.Exec("DELETE FROM spaces")
	tab := s.SignIn(s.Admin, "/")
	tab.Look("first-space")
	tab.Type("main [name=name]", "Platform"+kb.Enter)
	tab.See("main", "Create a workflow")
	tab.Look("first-workflow")
	tab.Type("main [name=name]", "Bug fixes"+kb.Enter)
	tab.See("#stage-in-progress", "In progress")
	tab.Look("empty-board")
	tab.Click("#stage-review [data-opens]")
	tab.Keys("First" + kb.Enter)
	tab.See("#stage-review .card", "PLA-1")
	assert.Equal(t, "/spaces/PLA/boards/bug-fixes", webtest.Eval[string](tab, "location.pathname"))
}

func TestInvitationPasswordTokenAndSignOut(t *testing.T) {
	s := newSite(t)
	admin := s.SignIn(s.Admin, "/people")
	admin.Press(".bar", "Invite someone")
	admin.Keys("Ada Lovelace\tada@example.com" + kb.Enter)
	admin.See("#reveal", "")
	admin.Look("reveal")

	tab := s.NewTab()
	tab.Run(chromedp.Navigate(webtest.Eval[string](admin, `document.querySelector("#reveal input").value`)))
	tab.Look("link")
	tab.Press("main", "Continue")
	tab.Press("main", "Choose a password")
	tab.Type("[name=password]", "a long enough phrase"+kb.Enter)
	tab.See("[name=current_password]", "")
	tab.Type("#tokens input", "laptop"+kb.Enter)
	tab.See("#reveal", "")
	token := webtest.Eval[string](tab, `document.querySelector("#reveal input").value`)
	assert.Equal(t, "Ada Lovelace", Do(s.As(token), op.UsersMe, struct{}{}).Name)
	tab.Press("#reveal", "Done")

	tab.Click("#sidebar .upward summary")
	tab.Press("#sidebar", "Sign out")
	tab.See("h1", "Sign in")
	tab.Go("/account")
	tab.Type("[name=email]", "ada@example.com\twrong"+kb.Enter)
	tab.See(".refusal", "password is wrong")
	tab.Look("sign-in")
	tab.Type("[name=password]", "a long enough phrase"+kb.Enter)
	tab.See("#tokens", "laptop")
}
