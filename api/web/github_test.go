package web_test

import (
	"testing"

	"cadence/api/op"
	"cadence/api/web/webtest"
)

func TestGitHubConnectionsAndLinksAreShown(t *testing.T) {
	s := webtest.New(t)
	s.Workflow("dev", "work")
	s.Credential("token", "a-made-up-token")
	dev := op.RepositoryRef{WorkflowID: "dev"}
	const home = "https://github.example.com/example/app"
	s.Admin.Do(op.RepositoriesSet, op.RepositorySet{RepositoryRef: dev, URL: home})
	s.Admin.Do(op.GitHubConnectionsSet, op.GitHubConnectionSet{
		RepositoryRef: dev,
		Repository:    "example/app", URL: "https://github.example.com", Credential: "token", SecretCredential: "token",
	})
	task := s.NewTask("dev")
	s.Exec(`UPDATE github_connections SET state = 'rate_limited', problem = 'API rate limit exceeded', synced_at = now(), retry_at = now() + '20 minutes'`)
	s.Exec(`INSERT INTO github_skips SELECT workflow_id, 9, 'its label was not applied by someone with write access' FROM github_connections`)
	s.Exec(`INSERT INTO github_links (task_id, home, issue_number, issue_state, pull_number, pull_state) VALUES ($1, $2, 4, 'open', 5, 'open')`, task.ID, home)

	tab := s.SignIn(s.Admin, "/spaces/OPS/tasks/"+task.Key)
	tab.See(`#github a[href="`+home+`/issues/4"]`, "Issue #4")
	tab.See(`#github a[href="`+home+`/pull/5"]`, "Pull request #5")
	tab.Look("github-task")

	tab = s.SignIn(s.Admin, "/spaces/OPS/automation/github")
	tab.See("main", "Rate limited")
	tab.See("main", "Issue #9")
	tab.Look("github")

	s.Exec(`UPDATE github_connections SET state = 'failing', failures = 6, problem = '401 Bad credentials'`)
	tab.Go("/needs-you")
	tab.See(`a[href="/spaces/OPS/automation/github"]`, "401 Bad credentials")
	tab.Look("github-needs")
	tab.Click("#needs-OPS-connection-dev li button")
	tab.See("body", "Asked for a sync")
}
