package web_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/api/web/webtest"
	"cadence/internal/testkit"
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
	s.Admin.Do(op.TasksSetHold, op.HoldSet{TaskRef: testkit.TaskRef(task), Kind: op.HoldBlocking, Reason: reason})
}

func TestATaskCrossesTheBoardWithoutAReload(t *testing.T) {
	s := newSite(t)
	builders, reviewers := s.Pool("builders"), s.Pool("reviewers")
	s.Assign("build", builders.ID)
	s.Assign("review", reviewers.ID)
	s.Sentinel("build", op.NoneRequired, "review")
	s.Sentinel("review", op.NoneRequired, "done")
	tab := s.SignIn(s.User(op.RoleWrite), "/")
	tab.Eval[bool]("window.neverReloaded = true")

	tab.Keys("c")
	tab.Keys("Mend the roof" + kb.Enter)
	tab.See("#stage-build .card", "Mend the roof")
	worker := s.Start(builders.ID)
	tab.See("#stage-build .card .busy", "builders")
	worker.Succeed()
	tab.See("#stage-review .card", "Mend the roof")
	s.Start(reviewers.ID).Succeed()
	tab.See("#stage-done .card", "Mend the roof")
	assert.True(t, tab.Eval[bool]("window.neverReloaded"))
	assert.Equal(t, "Mend the roof", s.Admin.Do(op.TasksGet, op.TaskRef{ID: "OPS-1"}).Title)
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
	refusal := s.Admin.Refused(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: "done"}, op.CodeCheckRequired)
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
	assert.Equal(t, taskPath, tab.Eval[string]("location.pathname"))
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
		assert.Zero(t, tab.Eval[int](`document.querySelectorAll(
			"[data-op], [data-move], [draggable=true], [data-select], [data-opens]:not([data-opens=shortcuts]), [href='/people'], [href^='/temporal']").length`), path)
	}
	for _, call := range []string{"tasks_clear_hold?space_key=OPS&id=OPS-1", "pools_update?space_key=OPS&id=builders&paused=true", "spaces_create?key=NEW&name=New"} {
		assert.Equal(t, 403, tab.Eval[int](`fetch("/do/`+call+`", {method: "POST", headers: {"Content-Type": "application/json"}}).then((r) => r.status)`), call)
	}
	assert.NotNil(t, s.Task(task).Hold)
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
	assert.Equal(t, "A long story", *s.Admin.Do(op.TasksGet, op.TaskRef{ID: "OPS-2"}).Description)
}
