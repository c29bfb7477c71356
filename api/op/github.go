package op

import (
	"strings"
	"time"
)

// What a GitHub connection's settings are when they are left out.
const (
	DefaultGitHubURL         = "https://github.com"
	DefaultGitHubLabel       = "agent"
	DefaultGitHubPollSeconds = 60
)

// GitHubWebhookPath takes GitHub's webhooks. A workflow's id follows it.
const GitHubWebhookPath = "/github"

// GitHubSettings are all that a workflow says about its connection to GitHub.
type GitHubSettings struct {
	Repository       string           `json:"repository" rule:"required,format=line,max=200" doc:"OWNER/REPO." col:"REPOSITORY"`
	URL              string           `json:"url,omitempty" rule:"format=url,max=2000" doc:"The address of a GitHub Enterprise Server. Default https://github.com."`
	Label            string           `json:"label,omitempty" rule:"format=line,max=100" doc:"Issues with this label become tasks. Default agent." col:"LABEL"`
	Credential       string           `json:"credential" rule:"required,format=line,max=200" doc:"The name of the credential that holds a token or, with app_id, the App's private key."`
	AppID            int64            `json:"app_id,omitempty" rule:"min=0" doc:"The id of a GitHub App that is installed on the repository."`
	SecretCredential string           `json:"secret_credential,omitempty" rule:"format=line,max=200" doc:"The name of the credential that holds the secret of GitHub's webhook. Without one it only polls."`
	PollSeconds      int32            `json:"poll_seconds,omitempty" rule:"min=10,max=600" doc:"How often to ask GitHub what has changed. Default 60."`
	AlsoTrust        []string         `json:"also_trust,omitempty" rule:"max=100,each=100" doc:"Logins that can start and steer work without write access to the repository. * is everyone."`
	TrustCI          []string         `json:"trust_ci,omitempty" rule:"max=100,each=100" doc:"CI besides GitHub Actions whose failures go to the agent: an App's slug, or the start of a status's context. * is all."`
	Priorities       map[string]int32 `json:"priorities,omitempty" rule:"max=100" doc:"Label to priority. A task gets the highest of its issue's."`
	CICheck          string           `json:"ci_check,omitempty" rule:"format=line,max=200" doc:"The code of the check that CI's results set."`
	ReviewCheck      string           `json:"review_check,omitempty" rule:"format=line,max=200" doc:"The code of the check that reviews set."`
	ReworkStage      string           `json:"rework_stage,omitempty" rule:"format=line,max=200" doc:"The key of the stage to which a task goes back when either check fails."`
	MergedStage      string           `json:"merged_stage,omitempty" rule:"format=line,max=200" doc:"The key of the stage to which a merge takes a task. Default: it is completed where it stands."`
	Paused           bool             `json:"paused,omitempty" doc:"Only check that the repository can be reached. Tasks and issues do not follow each other."`
}

// Home is the address of the repository's page. GitHub ignores case, so it is in lower case.
func (s GitHubSettings) Home() string { return strings.ToLower(s.URL + "/" + s.Repository) }

// GitHubState says how a connection's last sync went.
type GitHubState string

// The states.
const (
	GitHubStarting    GitHubState = "starting"
	GitHubConnected   GitHubState = "connected"
	GitHubPaused      GitHubState = "paused"
	GitHubRateLimited GitHubState = "rate_limited"
	GitHubFailing     GitHubState = "failing"
	GitHubMoved       GitHubState = "moved"
)

// Values lists the states.
func (GitHubState) Values() []GitHubState {
	return []GitHubState{GitHubStarting, GitHubConnected, GitHubPaused, GitHubRateLimited, GitHubFailing, GitHubMoved}
}

// GitHubConnection ties a workflow's tasks to a repository's issues and pull requests.
type GitHubConnection struct {
	WorkflowID int64 `json:"workflow_id" col:"WORKFLOW"`
	GitHubSettings
	State         GitHubState  `json:"state" col:"STATE"`
	Problem       *string      `json:"problem" col:"PROBLEM" doc:"Why the last sync stopped short."`
	SyncedAt      *time.Time   `json:"synced_at" col:"SYNCED" doc:"When a sync last ran to its end."`
	RetryAt       *time.Time   `json:"retry_at" doc:"When it tries again, after a rate limit or a failure."`
	DefaultBranch *string      `json:"default_branch" doc:"The repository's, once a sync has reached it."`
	WebhookURL    string       `json:"webhook_url" doc:"Where GitHub can send its webhooks, if there is a secret_credential."`
	Skipped       []GitHubSkip `json:"skipped" doc:"The newest 20 labelled issues that it will not take as they stand."`
}

// GitHubSkip says why a labelled issue has no task, or why its task does not follow it.
type GitHubSkip struct {
	Issue  int32  `json:"issue" col:"ISSUE"`
	Reason string `json:"reason" col:"REASON"`
}

// GitHubConnectionSet connects a workflow, in place of any connection that it has.
type GitHubConnectionSet struct {
	RepositoryRef
	GitHubSettings
}

// GitHubItem is an issue or a pull request.
type GitHubItem struct {
	Number int32  `json:"number"`
	URL    string `json:"url"`
	State  string `json:"state" doc:"For an issue, open, closed, unlabelled or gone. For a pull request, open, closed or merged."`
}

func (i GitHubItem) String() string { return i.URL + " (" + i.State + ")" }

// GitHubLink is what a task has on GitHub.
type GitHubLink struct {
	Issue       *GitHubItem `json:"issue"`
	PullRequest *GitHubItem `json:"pull_request"`
	Problem     *string     `json:"problem" doc:"What was refused when the task was last synced."`
}

const githubPath = spacePath + "/github_connections/:workflow_id"

// The operations on connections to GitHub.
var (
	GitHubConnectionsSet = declare[GitHubConnectionSet, GitHubConnection](Decl{
		Name: "github_connections_set", Summary: "Connect a workflow to a GitHub repository's issues and pull requests.",
		Access: admins, Routes: post(githubPath),
	})
	GitHubConnectionsGet = declare[RepositoryRef, GitHubConnection](Decl{
		Name: "github_connections_get", Summary: "Show a workflow's connection to GitHub, and how it is doing.",
		Effect: Reads, Access: readers, Routes: get(githubPath),
	})
	GitHubConnectionsList = declare[SpacePage, List[GitHubConnection]](Decl{
		Name: "github_connections_list", Summary: "List a space's connections to GitHub.",
		Effect: Reads, Access: readers, Routes: get(spacePath + "/github_connections"),
	})
	GitHubConnectionsSync = declare[RepositoryRef, GitHubConnection](Decl{
		Name: "github_connections_sync", Summary: "Have a connection look at every labelled issue now, unless it is rate limited.",
		Access: writers, Routes: post(githubPath + "/sync"),
	})
	GitHubConnectionsDelete = declare[RepositoryRef, Deleted](Decl{
		Name: "github_connections_delete", Summary: "Disconnect a workflow from GitHub. Its tasks and pull requests stay as they are.",
		Access: admins, Routes: remove(githubPath),
	})
	TasksGitHub = declare[TaskRef, GitHubLink](Decl{
		Name: "tasks_github", Summary: "Show a task's issue and pull request.",
		Effect: Reads, Access: readersAndWorkers, Routes: get(taskPath + "/github"),
	})
)
