package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/api/web/assets"
	"cadence/internal/testkit"
)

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

func TestMarkupStaysText(t *testing.T) {
	const markup = `<script>window.ran = true</script><img src=x onerror="window.ran = true">`
	s := newSite(t)
	pool := s.Pool("builders")
	s.Assign("build", pool.ID)
	task := s.NewTask("dev", func(in *op.TaskCreate) { in.Title, in.Description = markup, markup })
	s.Admin.Do(op.CommentsCreate, op.CommentCreate{OfTask: testkit.OfTask(task), Body: markup})
	worker := s.Start(pool.ID)
	tab := s.SignIn(s.Admin, taskPath)
	worker.Do(op.LeaseLog, op.LogChunk{Seq: 1, Text: markup})
	worker.Fail(markup)

	for _, place := range []string{".card h3", ".drawer-title", ".drawer-body > .prose", ".comment", ".log", "#why", ".event"} {
		tab.See(place, markup)
	}
	assert.False(t, tab.Eval[bool](`"ran" in window || document.querySelector("main script, main img") !== null`))
}

func TestALinkedAttachmentIsNeverDrawnAsAPage(t *testing.T) {
	s := newSite(t)
	task := s.NewTask("dev")
	lookalike := `<body data-version="` + assets.Version() + `"><h1>From a file</h1>`
	file := s.Admin.Do(op.AttachmentsCreate, op.AttachmentCreate{OfTask: testkit.OfTask(task), Name: "report.html", Content: []byte(lookalike)})
	path := fmt.Sprint("/spaces/OPS/attachments/", file.ID)
	s.Admin.Do(op.CommentsCreate, op.CommentCreate{OfTask: testkit.OfTask(task), Body: "[The report](" + path + ")"})
	tab := s.SignIn(s.Admin, taskPath)
	assert.Empty(t, tab.Eval[string](`import(document.querySelector("script[src$='/page.js']").src)
		.then((page) => page.fetchPage("`+path+`")).then(({ fresh }) => fresh.body.textContent)`))

	tab.Eval[bool](`addEventListener("click", (event) => event.preventDefault()), true`)
	tab.Press(".comment", "The report")
	tab.See(".comment a[target=_blank]", "The report")
	assert.Equal(t, taskPath, tab.Eval[string]("location.pathname"))
}

func TestListsAndMapsAreSavedAsTyped(t *testing.T) {
	s := newSite(t)
	labels := []string{"red, green", `"quoted"`, `6" nails`}
	task := s.NewTask("dev", func(in *op.TaskCreate) { in.Labels = labels })
	tab := s.SignIn(s.Admin, taskPath)
	tab.Click(".drawer [name=labels]")
	tab.Keys(kb.End + ", blue" + kb.Enter)
	tab.Until(`document.querySelector(".drawer [name=labels]").getAttribute("value").includes("blue") && !document.querySelector("[aria-busy]")`)
	assert.ElementsMatch(t, append(labels, "blue"), s.Admin.Do(op.TasksGet, testkit.TaskRef(task)).Labels)

	tab.Press(".additions", "Property")
	tab.Type("#add-property textarea", "size=1"+kb.Enter+"size=2")
	tab.Press("#add-property", "Save")
	tab.See("#add-property .refusal", "“size” is there twice")
}

func TestTypingSurvivesALiveUpdate(t *testing.T) {
	s := newSite(t)
	pool := s.Pool("builders")
	s.Assign("review", pool.ID)
	task := s.NewTask("dev")
	for range 12 {
		s.Admin.Do(op.CommentsCreate, op.CommentCreate{OfTask: testkit.OfTask(task), Body: "Enough to scroll"})
	}
	tab := s.SignIn(s.Admin, taskPath)
	tab.Type(".composer textarea", "Half a thght"+kb.ArrowLeft+kb.ArrowLeft+kb.ArrowLeft)

	s.Admin.Do(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: "review"})
	tab.See("#leases", "builders")
	assert.Positive(t, tab.Eval[float64](`document.querySelector(".drawer-body").scrollTop`))
	assert.Equal(t, "review", tab.Eval[string](`document.querySelector("[name=to_stage_id]").selectedOptions[0].label`))
	tab.Keys("ou")

	tab.Keys(kb.Escape + kb.Escape)
	tab.Gone(".drawer")
	tab.Click(".card")
	tab.Press(".composer", "Comment")
	tab.See(".comment", "Half a thought")
	assert.Empty(t, tab.Eval[string](`document.querySelector(".composer textarea").value`))
}

func TestAPageShowsOneMoment(t *testing.T) {
	s := newSite(t)
	s.Assign("build", s.Pool("builders").ID)
	s.Shuttle(s.NewTask("dev"), "review", "build")
	c, why := signedIn(s, s.Admin), regexp.MustCompile(`(?s)id="why".*?</section>`)
	for range 20 {
		page := c.send("GET", taskPath, "").Body.String()
		isBuilding := strings.Contains(page, " selected>build<")
		require.Equal(t, isBuilding, strings.Contains(why.FindString(page), "builders"), why.FindString(page))
	}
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
	assert.Equal(t, "hello", tab.Eval[string](`fetch(document.querySelector("#attachments a").href).then((r) => r.text())`))

	task = s.Task(task)
	assert.Nil(t, task.Type)
	assert.Equal(t, "\nKeep me", *task.Description)
	assert.Equal(t, []string{"api", "billing"}, task.Labels)

	tab.Eval[bool](`document.querySelector("[name=to_stage_id]").focus(), true`)
	tab.Keys(kb.ArrowDown)
	assert.Equal(t, "build", tab.Eval[string](`document.activeElement.selectedOptions[0].label`), "an arrow alone must not move the task")
	tab.Go(taskPath)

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

func TestADraftOutlivesTheSignIn(t *testing.T) {
	s := newSite(t)
	s.NewTask("dev")
	idle, typing := s.SignIn(s.Admin, boardPath), s.SignIn(s.Admin, taskPath)
	typing.Type(".composer textarea", "Half a thought")

	s.Admin.Do(op.PasswordsSet, op.PasswordSet{Password: password})
	s.NewTask("dev")
	idle.See("h1", "Sign in")
	typing.See(".connection", "Copy what you have typed")
	assert.Equal(t, "Half a thought", typing.Eval[string]("document.activeElement.value"))
}
