package web_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

func TestALiveUpdateWhileThePasswordChangesLeavesTheBrowserSignedIn(t *testing.T) {
	s := newSite(t)
	s.Admin.Do(op.PasswordsSet, op.PasswordSet{Password: password})
	tab := s.SignIn(s.Admin, "/account")
	// This lets the old sign-in be deleted, and holds the new one back.
	holder, err := s.Engine.Store.Writes.Begin(t.Context())
	require.NoError(t, err)
	defer holder.Rollback(t.Context())
	_, err = holder.Exec(t.Context(), "SELECT FROM users FOR UPDATE")
	require.NoError(t, err)

	tab.Type("[name=current_password]", password)
	tab.Type("[name=password]", "another long phrase"+kb.Enter)
	tab.Until(`window.signedOut || !fetch("/account").then((reply) => (window.signedOut = reply.redirected))`)
	tab.Eval[bool](`import(document.querySelector("script[src$='/page.js']").src).then((page) => page.refresh()).then(() => true)`)
	require.NoError(t, holder.Rollback(t.Context()))
	tab.Gone("[aria-busy]")
	tab.See("#tokens", "")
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
