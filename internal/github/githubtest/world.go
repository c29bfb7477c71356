package githubtest

import (
	"slices"
	"strings"
	"time"
)

// User is a person or a bot.
type User struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

func user(login string) User {
	if strings.HasSuffix(login, "[bot]") {
		return User{login, "Bot"}
	}
	return User{login, "User"}
}

type label struct {
	Name string `json:"name"`
}

type event struct {
	Event     string    `json:"event"`
	Actor     User      `json:"actor"`
	CreatedAt time.Time `json:"created_at"`
	Label     *label    `json:"label,omitempty"`
}

// Comment is a comment on an issue or a pull request.
type Comment struct {
	ID   int64  `json:"id"`
	User User   `json:"user"`
	Body string `json:"body"`
}

// Issue is an issue or, as on GitHub, a pull request.
type Issue struct {
	Number       int       `json:"number"`
	Title        string    `json:"title"`
	Body         string    `json:"body"`
	State        string    `json:"state"`
	User         User      `json:"user"`
	Labels       []label   `json:"labels"`
	CommentCount int       `json:"comments"`
	UpdatedAt    time.Time `json:"updated_at"`
	PullRequest  *struct{} `json:"pull_request,omitempty"`

	Comments []Comment `json:"-"`
	events   []event
	editor   *User
	editedAt *time.Time
	pull     pull
}

type pull struct {
	branch, base, head string
	// repository is the branch's, and so may be a fork.
	repository string
	// lagging keeps head from following the branch.
	lagging     bool
	mergedBy    *User
	mergeCommit *string
	reviews     []review
	lines       []lineComment
}

type review struct {
	ID       int64  `json:"id"`
	User     User   `json:"user"`
	Body     string `json:"body"`
	State    string `json:"state"`
	CommitID string `json:"commit_id"`
}

// Line is a comment on a line of a pull request.
type Line struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Body string `json:"body"`
}

type lineComment struct {
	Line
	ID       int64 `json:"id"`
	ReviewID int64 `json:"pull_request_review_id"`
	User     User  `json:"user"`
}

type checkRun struct {
	ID         int64   `json:"id"`
	Name       string  `json:"name"`
	HeadSHA    string  `json:"head_sha"`
	Status     string  `json:"status"`
	Conclusion *string `json:"conclusion"`
	App        app     `json:"app"`
	Suite      struct {
		ID int64 `json:"id"`
	} `json:"check_suite"`
	Output struct {
		AnnotationsCount int `json:"annotations_count"`
	} `json:"output"`
	log string
}

type app struct {
	Slug string `json:"slug"`
}

type status struct {
	Context     string `json:"context"`
	State       string `json:"state"`
	Description string `json:"description"`
}

func (m *Mock) newID() int64 {
	m.lastID++
	return m.lastID
}

// stamp is the time as GitHub gives it, in whole seconds.
func (m *Mock) stamp() time.Time { return m.now().UTC().Truncate(time.Second) }

func (m *Mock) add(author, title, body string) *Issue {
	issue := &Issue{Number: len(m.issues) + 1, Title: title, Body: body, State: "open", User: user(author), Labels: []label{}, UpdatedAt: m.stamp()}
	m.issues = append(m.issues, issue)
	return issue
}

// act changes an issue, and adds an event if it is given a kind.
func (m *Mock) act(number int, by, kind string, about *label, change func(*Issue)) {
	defer m.lock()()
	issue := m.issues[number-1]
	change(issue)
	if issue.UpdatedAt = m.stamp(); kind != "" {
		issue.events = append(issue.events, event{kind, user(by), m.stamp(), about})
	}
}

// Open opens an issue, which its author labels, and gives its number.
func (m *Mock) Open(author, title, body string, labels ...string) int {
	unlock := m.lock()
	number := m.add(author, title, body).Number
	unlock()
	for _, name := range labels {
		m.Label(number, author, name)
	}
	return number
}

// Label applies a label.
func (m *Mock) Label(number int, by, name string) {
	m.act(number, by, "labeled", &label{name}, func(i *Issue) { i.Labels = append(i.Labels, label{name}) })
}

// Unlabel removes a label.
func (m *Mock) Unlabel(number int, by, name string) {
	m.act(number, by, "unlabeled", &label{name}, func(i *Issue) {
		i.Labels = slices.DeleteFunc(i.Labels, func(l label) bool { return l.Name == name })
	})
}

// Rename changes a title.
func (m *Mock) Rename(number int, by, title string) {
	m.act(number, by, "renamed", nil, func(i *Issue) { i.Title = title })
}

// Edit changes a body, which leaves no event.
func (m *Mock) Edit(number int, by, body string) {
	m.act(number, by, "", nil, func(i *Issue) { i.Body, i.editor, i.editedAt = body, new(user(by)), new(m.stamp()) })
}

// Close closes an issue, or a pull request without merging it.
func (m *Mock) Close(number int, by string) {
	m.act(number, by, "closed", nil, func(i *Issue) { i.State = "closed" })
}

// Reopen opens it again.
func (m *Mock) Reopen(number int, by string) {
	m.act(number, by, "reopened", nil, func(i *Issue) { i.State = "open" })
}

// Say adds a comment.
func (m *Mock) Say(number int, by, body string) {
	m.act(number, by, "", nil, func(i *Issue) { m.comment(i, by, body) })
}

func (m *Mock) comment(issue *Issue, by, body string) Comment {
	comment := Comment{m.newID(), user(by), body}
	issue.Comments, issue.CommentCount, issue.UpdatedAt = append(issue.Comments, comment), issue.CommentCount+1, m.stamp()
	return comment
}

// Review submits a review of a pull request's head.
func (m *Mock) Review(number int, by, state, body string, lines ...Line) {
	m.act(number, by, "", nil, func(i *Issue) {
		id := m.newID()
		i.pull.reviews = append(i.pull.reviews, review{id, user(by), body, state, m.head(i)})
		for _, line := range lines {
			i.pull.lines = append(i.pull.lines, lineComment{line, m.newID(), id, user(by)})
		}
	})
}

// Lag has a pull request keep its head however its branch moves, or stop doing so.
func (m *Mock) Lag(number int, lagging bool) {
	m.act(number, "", "", nil, func(i *Issue) { m.head(i); i.pull.lagging = lagging })
}

func (m *Mock) head(issue *Issue) string {
	if issue.State == "open" && !issue.pull.lagging {
		issue.pull.head = m.Git.Tip(issue.pull.branch)
	}
	return issue.pull.head
}

// Merge squashes a pull request into main, deletes its branch and closes the issue that it names.
func (m *Mock) Merge(number int, by string) {
	var closes int
	m.act(number, by, "merged", nil, func(i *Issue) {
		commit := m.Git.Git("commit-tree -p main -m Squashed $(git merge-tree --write-tree main " + m.head(i) + ")")
		m.Git.Git("update-ref refs/heads/main " + commit + "; git update-ref -d refs/heads/" + i.pull.branch)
		i.State, i.pull.mergedBy, i.pull.mergeCommit = "closed", new(user(by)), &commit
		_, named, _ := strings.Cut(i.Body, "Closes #")
		closes = numberIn(named)
	})
	if closes != 0 {
		m.Close(closes, by)
	}
}

// Propose opens a pull request from a branch of a repository or a fork, and gives its number.
func (m *Mock) Propose(by, repository, branch, base, body string) int {
	defer m.lock()()
	issue := m.add(by, "A proposal", body)
	issue.PullRequest, issue.pull = &struct{}{}, pull{branch: branch, base: base, repository: repository}
	return issue.Number
}

// Workflow is a run of a GitHub Actions workflow. With no conclusion it is running.
type Workflow struct {
	Commit, Conclusion string
	// Actor caused it, with a branch of Repository.
	Actor, Repository string
	// Log, if set, is that of its one job, which ends as it does.
	Log string
	id  int64
}

// Run reports another run of the repository's one workflow. The earlier ones stay, with their jobs.
func (m *Mock) Run(run Workflow) {
	defer m.lock()()
	run.id = m.newID()
	if m.workflows = append(m.workflows, run); run.Log != "" {
		m.job(run.id, run.Commit, "test", run.Conclusion, run.Log)
	}
}

// Job reports a GitHub Actions job on a commit, in place of any of that name. With no conclusion it is running.
func (m *Mock) Job(commit, name, conclusion, log string) {
	defer m.lock()()
	m.job(0, commit, name, conclusion, log)
}

func (m *Mock) job(suite int64, commit, name, conclusion, log string) {
	run := checkRun{ID: m.newID(), Name: name, HeadSHA: commit, Status: "in_progress", App: app{"github-actions"}, log: log}
	if run.Suite.ID = suite; conclusion != "" {
		run.Status, run.Conclusion = "completed", &conclusion
	}
	if conclusion == "failure" {
		run.Output.AnnotationsCount = 1
	}
	m.runs = append(slices.DeleteFunc(m.runs, func(old checkRun) bool { return old.HeadSHA == commit && old.Name == name && old.Suite == run.Suite }), run)
}

// Status reports the one status of a commit.
func (m *Mock) Status(commit, state, description string) {
	defer m.lock()()
	m.statuses[commit] = []status{{"other-ci", state, description}}
}

// Issue gives a copy of an issue or a pull request.
func (m *Mock) Issue(number int) Issue {
	defer m.lock()()
	issue := *m.issues[number-1]
	issue.Comments = slices.Clone(issue.Comments)
	return issue
}

// Pulls gives the numbers of all the pull requests.
func (m *Mock) Pulls() (numbers []int) {
	defer m.lock()()
	for _, issue := range m.issues {
		if issue.PullRequest != nil {
			numbers = append(numbers, issue.Number)
		}
	}
	return numbers
}
