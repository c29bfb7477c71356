package web_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/api/web/webtest"
)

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
	assert.Equal(t, "/spaces/PLA/boards/bug-fixes", tab.Eval[string]("location.pathname"))
}

func TestInvitationPasswordTokenAndSignOut(t *testing.T) {
	s := newSite(t)
	admin := s.SignIn(s.Admin, "/people")
	admin.Press(".bar", "Invite someone")
	admin.Keys("Ada Lovelace\tada@example.com" + kb.Enter)
	admin.See("#reveal", "")
	admin.Look("reveal")

	tab := s.NewTab()
	tab.Run(chromedp.Navigate(admin.Eval[string](`document.querySelector("#reveal input").value`)))
	tab.Look("link")
	tab.Press("main", "Continue")
	tab.Press("main", "Choose a password")
	tab.Type("[name=password]", "a long enough phrase"+kb.Enter)
	tab.See("[name=current_password]", "")
	tab.Type("#tokens input", "laptop"+kb.Enter)
	tab.See("#reveal", "")
	token := tab.Eval[string](`document.querySelector("#reveal input").value`)
	assert.Equal(t, "Ada Lovelace", s.As(token).Do(op.UsersMe, struct{}{}).Name)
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
