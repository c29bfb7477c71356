package githubtest

import (
	"os"
	"path/filepath"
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
	Rename    *rename   `json:"rename,omitempty"`
}

type rename struct {
	To string `json:"to"`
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

	Comments  []Comment `json:"-"`
	events    []event
	edits     []event
	createdAt time.Time
	closedAt  *time.Time
	// gone is the status with which it is refused, once deleted or transferred.
	gone int
	pull pull
}

type pull struct {
	branch, base, head string
	// repository is the branch's, and so may be a fork.
	repository string
	// lagging keeps head from following the branch.
	lagging     bool
	mergedBy    *User
	autoMerge   *autoMerge
	mergeCommit *string
	reviews     []review
	lines       []lineComment
}

type autoMerge struct {
	EnabledBy User `json:"enabled_by"`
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
	Line int    `json:"original_line"`
	Body string `json:"body"`
}

type lineComment struct {
	Line
	ID       int64 `json:"id"`
	ReviewID int64 `json:"pull_request_review_id"`
	User     User  `json:"user"`
}

func (m *Mock) newID() int64 {
	m.lastID++
	return m.lastID
}

// stamp is the time as GitHub gives it, in whole seconds.
func (m *Mock) stamp() time.Time { return m.now().UTC().Truncate(time.Second) }

func (m *Mock) add(author, title, body string) *Issue {
	issue := &Issue{Number: len(m.issues) + 1, Title: title, Body: body, State: "open", User: user(author), Labels: []label{}, UpdatedAt: m.stamp(), createdAt: m.stamp()}
	m.issues = append(m.issues, issue)
	return issue
}

// act changes an issue, and adds an event if it is given a kind.
func (m *Mock) act(number int, by, kind string, about *label, change func(*Issue)) {
	defer m.lock()()
	issue := m.issues[number-1]
	change(issue)
	if issue.UpdatedAt = m.stamp(); kind != "" {
		added := event{Event: kind, Actor: user(by), CreatedAt: m.stamp(), Label: about}
		if kind == "renamed" {
			added.Rename = &rename{issue.Title}
		}
		issue.events = append(issue.events, added)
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
	m.act(number, by, "", nil, func(i *Issue) {
		if i.edits == nil {
			// The first edit also lists the first version.
			i.edits = []event{{Actor: i.User, CreatedAt: i.createdAt}}
		}
		i.Body, i.edits = body, append(i.edits, event{Actor: user(by), CreatedAt: m.stamp()})
	})
}

// Remove deletes an issue, after which it is refused with 410, or transfers it, with 301.
func (m *Mock) Remove(number, status int) {
	defer m.lock()()
	m.issues[number-1].gone = status
}

// Reword changes each comment and line comment that has the text or, given no other, deletes it.
func (m *Mock) Reword(number int, text, other string) {
	defer m.lock()()
	issue := m.issues[number-1]
	reword := func(body *string) (deleted bool) {
		if *body == text {
			*body = other
		}
		return *body == ""
	}
	for i := range slices.Backward(issue.Comments) {
		if deleted := reword(&issue.Comments[i].Body); deleted {
			issue.Comments, issue.CommentCount = slices.Delete(issue.Comments, i, i+1), issue.CommentCount-1
		}
	}
	for i := range slices.Backward(issue.pull.lines) {
		if deleted := reword(&issue.pull.lines[i].Body); deleted {
			issue.pull.lines = slices.Delete(issue.pull.lines, i, i+1)
		}
	}
}

// Close closes an issue, or a pull request without merging it.
func (m *Mock) Close(number int, by string) {
	m.act(number, by, "closed", nil, func(i *Issue) { i.State, i.closedAt = "closed", new(m.stamp()) })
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
		issue.pull.head = m.tip(issue.pull.branch)
	}
	return issue.pull.head
}

// tip reads a loose ref itself, since every sync asks and git is slow to start.
func (m *Mock) tip(branch string) string {
	if commit, err := os.ReadFile(filepath.Join(m.Git.Dir, "refs", "heads", branch)); err == nil {
		return strings.TrimSpace(string(commit))
	}
	return m.Git.Tip(branch)
}

func (m *Mock) isMergeable(issue *Issue) bool {
	commits := m.tip(issue.pull.base) + " " + m.head(issue)
	if _, known := m.mergeable[commits]; !known {
		m.mergeable[commits] = m.Git.Git("merge-tree --write-tree "+commits+" >/dev/null || echo conflict") == ""
	}
	return m.mergeable[commits]
}

// Retarget changes a pull request's base.
func (m *Mock) Retarget(number int, by, base string) {
	m.act(number, by, "base_ref_changed", nil, func(i *Issue) { i.pull.base = base })
}

// Enqueue adds a pull request to the merge queue.
func (m *Mock) Enqueue(number int, by string) {
	m.act(number, by, "added_to_merge_queue", nil, func(*Issue) {})
}

// EnableAutoMerge has a pull request be merged once it can.
func (m *Mock) EnableAutoMerge(number int, by string) {
	m.act(number, by, "auto_merge_enabled", nil, func(i *Issue) { i.pull.autoMerge = &autoMerge{user(by)} })
}

// Merge squashes a pull request into its base, deletes its branch and closes the issue that it names.
func (m *Mock) Merge(number int, by string) {
	var closes int
	m.act(number, by, "merged", nil, func(i *Issue) {
		commit := m.Git.Git("commit-tree -p " + i.pull.base + " -m Squashed $(git merge-tree --write-tree " + i.pull.base + " " + m.head(i) + ")")
		m.Git.Git("update-ref refs/heads/" + i.pull.base + " " + commit + "; git update-ref -d refs/heads/" + i.pull.branch)
		i.State, i.pull.mergedBy, i.pull.mergeCommit = "closed", new(user(by)), &commit
		_, named, _ := strings.Cut(i.Body, "Closes #")
		if i.pull.base == m.defaultBranch {
			closes = numberIn(named)
		}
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
