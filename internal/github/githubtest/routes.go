package githubtest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// object is a reply that is written in one place and never read.
type object = map[string]any

func numberIn(text string) int {
	number, _ := strconv.Atoi(text)
	return number
}

// routes run under the mock's lock.
func (m *Mock) routes() http.Handler {
	mux := http.NewServeMux()
	guarded := func(allowed func(token string) bool) func(string, http.HandlerFunc) {
		return func(pattern string, handle http.HandlerFunc) {
			pattern = strings.NewReplacer(" /", " "+api+"/", " ~", " "+api+"/repos/"+Repository, " ^", " ").Replace(pattern)
			mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
				if !allowed(bearer(r)) {
					Refuse(w, http.StatusUnauthorized, "Bad credentials")
					return
				}
				handle(w, r)
			})
		}
	}
	// In a pattern ~ is the repository, and ^ leaves the REST API.
	asApp, asPerson := guarded(m.isApp), guarded(func(token string) bool { return token == Token })
	route := guarded(func(token string) bool { return m.holder(token) != "" })
	onIssue := func(pattern string, handle func(http.ResponseWriter, *http.Request, *Issue)) {
		route(pattern, func(w http.ResponseWriter, r *http.Request) {
			if number := numberIn(r.PathValue("number")); number < 1 || number > len(m.issues) {
				Refuse(w, http.StatusNotFound, "Not Found")
			} else if gone := m.issues[number-1].gone; gone != 0 {
				Refuse(w, gone, http.StatusText(gone))
			} else {
				handle(w, r, m.issues[number-1])
			}
		})
	}
	ok := func(body any) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { send(w, http.StatusOK, body) }
	}

	asApp("GET /app", ok(app{strings.TrimSuffix(AppLogin, "[bot]")}))
	asApp("GET ~/installation", ok(object{"id": 1}))
	asApp("POST /app/installations/1/access_tokens", m.issueToken)
	asPerson("GET /user", ok(user(TokenOwner)))
	route("POST ^/api/graphql", m.history)
	route("GET ~/collaborators/{username}/permission", permission)

	route("GET ~", m.getRepository)
	route("GET ~/git/ref/{ref...}", func(w http.ResponseWriter, r *http.Request) {
		if ref := "refs/" + r.PathValue("ref"); slices.Contains(m.Git.Refs(), ref) {
			send(w, http.StatusOK, object{"ref": ref})
		} else {
			Refuse(w, http.StatusNotFound, "Not Found")
		}
	})

	route("GET ~/issues", m.listIssues)
	onIssue("GET ~/issues/{number}", func(w http.ResponseWriter, _ *http.Request, issue *Issue) { send(w, http.StatusOK, issue) })
	onIssue("GET ~/issues/{number}/timeline", listOf(func(i *Issue) []event { return i.events }))
	onIssue("GET ~/issues/{number}/events", listOf(func(i *Issue) []event { return i.events }))
	onIssue("GET ~/issues/{number}/comments", listOf(func(i *Issue) []Comment { return i.Comments }))
	onIssue("POST ~/issues/{number}/comments", func(w http.ResponseWriter, r *http.Request, issue *Issue) {
		send(w, http.StatusCreated, m.comment(issue, m.holder(bearer(r)), read(r).Body))
	})
	route("PATCH ~/issues/comments/{id}", m.editComment)

	route("GET ~/pulls", m.listPulls)
	route("POST ~/pulls", m.createPull)
	onIssue("GET ~/pulls/{number}", func(w http.ResponseWriter, _ *http.Request, issue *Issue) { send(w, http.StatusOK, m.fullPull(issue)) })
	onIssue("PATCH ~/pulls/{number}", func(w http.ResponseWriter, r *http.Request, issue *Issue) {
		issue.Title = cmp.Or(read(r).Title, issue.Title)
		send(w, http.StatusOK, m.fullPull(issue))
	})
	onIssue("GET ~/pulls/{number}/reviews", listOf(func(i *Issue) []review { return i.pull.reviews }))
	onIssue("GET ~/pulls/{number}/comments", listOf(func(i *Issue) []lineComment { return i.pull.lines }))

	route("GET ~/commits/{ref}/check-runs", func(w http.ResponseWriter, r *http.Request) {
		runs := slices.DeleteFunc(slices.Clone(m.runs), func(run checkRun) bool { return run.HeadSHA != r.PathValue("ref") })
		send(w, http.StatusOK, object{"total_count": len(runs), "check_runs": page(w, r, runs)})
	})
	route("GET ~/actions/runs", m.listWorkflowRuns)
	route("GET ~/commits/{ref}/status", func(w http.ResponseWriter, r *http.Request) {
		statuses := m.statuses[r.PathValue("ref")]
		send(w, http.StatusOK, object{"total_count": len(statuses), "statuses": page(w, r, statuses)})
	})
	route("GET ~/check-runs/{id}/annotations", ok([]object{{"path": ".github", "start_line": 1, "message": "Process completed with exit code 1."}}))
	route("GET ~/actions/jobs/{id}/logs", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, m.URL+"/logs/"+r.PathValue("id"), http.StatusFound)
	})
	return mux
}

func listOf[T any](items func(*Issue) []T) func(http.ResponseWriter, *http.Request, *Issue) {
	return func(w http.ResponseWriter, r *http.Request, issue *Issue) {
		send(w, http.StatusOK, page(w, r, items(issue)))
	}
}

// input has the fields of every request's body.
type input struct {
	Title, Body, Head, Base string
	Variables               struct{ Number int }
}

func read(r *http.Request) (in input) {
	_ = json.NewDecoder(r.Body).Decode(&in)
	return in
}

func (m *Mock) issueToken(w http.ResponseWriter, _ *http.Request) {
	token := rand.Text()
	m.appTokens[token] = m.stamp().Add(time.Hour)
	send(w, http.StatusCreated, object{"token": token, "expires_at": m.appTokens[token]})
}

func permission(w http.ResponseWriter, r *http.Request) {
	switch login := r.PathValue("username"); {
	case user(login).Type == "Bot":
		Refuse(w, http.StatusNotFound, login+" is not a user")
	case login == Maintainer || login == TokenOwner:
		send(w, http.StatusOK, object{"permission": "write"})
	default:
		send(w, http.StatusOK, object{"permission": "read"})
	}
}

func (m *Mock) getRepository(w http.ResponseWriter, _ *http.Request) {
	open := slices.DeleteFunc(slices.Clone(m.issues), func(issue *Issue) bool { return issue.State != "open" || issue.gone != 0 })
	send(w, http.StatusOK, object{"id": m.id, "default_branch": m.defaultBranch, "open_issues_count": len(open)})
}

// history answers the one GraphQL query that Cadence makes.
func (m *Mock) history(w http.ResponseWriter, r *http.Request) {
	issue, nodes := m.issues[read(r).Variables.Number-1], []object{}
	for _, edit := range slices.Backward(issue.edits) {
		editor := object{"login": strings.TrimSuffix(edit.Actor.Login, "[bot]"), "__typename": edit.Actor.Type}
		nodes = append(nodes, object{"editedAt": edit.CreatedAt, "editor": editor})
	}
	send(w, http.StatusOK, object{"data": object{"repository": object{"issue": object{
		"body": issue.Body, "userContentEdits": object{"nodes": nodes[:min(len(nodes), 100)]},
	}}}})
}

func inState(r *http.Request, issue *Issue) bool {
	state := cmp.Or(r.FormValue("state"), "open")
	return state == "all" || state == issue.State
}

func (m *Mock) listIssues(w http.ResponseWriter, r *http.Request) {
	since, _ := time.Parse(time.RFC3339, r.FormValue("since"))
	wanted := r.FormValue("labels")
	issues := slices.DeleteFunc(slices.Clone(m.issues), func(issue *Issue) bool {
		return issue.gone != 0 || !inState(r, issue) || issue.UpdatedAt.Before(since) || wanted != "" && !slices.Contains(issue.Labels, label{wanted})
	})
	if r.FormValue("sort") == "updated" {
		slices.SortStableFunc(issues, func(a, b *Issue) int { return a.UpdatedAt.Compare(b.UpdatedAt) })
	}
	if r.FormValue("direction") != "asc" {
		slices.Reverse(issues)
	}
	send(w, http.StatusOK, page(w, r, issues))
}

func (m *Mock) editComment(w http.ResponseWriter, r *http.Request) {
	for _, issue := range m.issues {
		if i := slices.IndexFunc(issue.Comments, func(c Comment) bool { return fmt.Sprint(c.ID) == r.PathValue("id") }); i >= 0 {
			issue.Comments[i].Body = read(r).Body
			send(w, http.StatusOK, issue.Comments[i])
			return
		}
	}
	Refuse(w, http.StatusNotFound, "Not Found")
}

// simplePull is a pull request as a list gives it, without saying whether it is merged.
func (m *Mock) simplePull(issue *Issue) object {
	return object{
		"number": issue.Number, "state": issue.State, "title": issue.Title, "body": issue.Body, "user": issue.User,
		"merge_commit_sha": issue.pull.mergeCommit, "base": object{"ref": issue.pull.base},
		"head":       object{"ref": issue.pull.branch, "sha": m.head(issue), "repo": object{"full_name": m.named(issue.pull.repository)}},
		"created_at": issue.createdAt, "closed_at": issue.closedAt, "auto_merge": issue.pull.autoMerge,
	}
}

func (m *Mock) fullPull(issue *Issue) object {
	full := m.simplePull(issue)
	full["merged"], full["merged_by"], full["comments"] = issue.pull.mergedBy != nil, issue.pull.mergedBy, issue.CommentCount
	full["mergeable"] = nil
	if issue.State == "open" {
		full["mergeable"] = m.isMergeable(issue)
	}
	return full
}

// named gives a repository's present name.
func (m *Mock) named(repository string) string {
	return strings.Replace(repository, Repository, m.name, 1)
}

func (m *Mock) listPulls(w http.ResponseWriter, r *http.Request) {
	var pulls []object
	for _, issue := range slices.Backward(m.issues) {
		owner, _, _ := strings.Cut(issue.pull.repository, "/")
		if issue.PullRequest != nil && inState(r, issue) && r.FormValue("head") == owner+":"+issue.pull.branch {
			pulls = append(pulls, m.simplePull(issue))
		}
	}
	send(w, http.StatusOK, page(w, r, pulls))
}

func (m *Mock) createPull(w http.ResponseWriter, r *http.Request) {
	in := read(r)
	exists := slices.ContainsFunc(m.issues, func(issue *Issue) bool {
		return issue.State == "open" && issue.pull.repository == Repository && issue.pull.branch == in.Head && issue.pull.base == in.Base
	})
	if exists || in.Title == "" || in.Base != m.defaultBranch || !slices.Contains(m.Git.Refs(), "refs/heads/"+in.Head) {
		Refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
		return
	}
	issue := m.add(m.holder(bearer(r)), in.Title, in.Body)
	issue.PullRequest, issue.pull = &struct{}{}, pull{branch: in.Head, base: in.Base, repository: Repository}
	send(w, http.StatusCreated, m.fullPull(issue))
}

func (m *Mock) listWorkflowRuns(w http.ResponseWriter, r *http.Request) {
	var runs []object
	for _, run := range slices.Backward(append(m.workflowOfJobs(r.FormValue("head_sha")), m.workflows...)) {
		if run.Commit != r.FormValue("head_sha") {
			continue
		}
		var conclusion *string
		if run.Conclusion != "" {
			conclusion = &run.Conclusion
		}
		runs = append(runs, object{
			"id": run.id, "check_suite_id": run.id, "workflow_id": min(run.id, 1), "created_at": run.createdAt, "name": "CI", "event": "pull_request", "conclusion": conclusion,
			"actor": user(run.Actor), "head_repository": object{"full_name": m.named(run.Repository)},
		})
	}
	send(w, http.StatusOK, object{"total_count": len(runs), "workflow_runs": page(w, r, runs)})
}

// serveLog is the storage to which GitHub redirects. It must not be sent a token.
func (m *Mock) serveLog(w http.ResponseWriter, r *http.Request) {
	defer m.lock()()
	i := slices.IndexFunc(m.runs, func(run checkRun) bool { return fmt.Sprint(run.ID) == r.PathValue("id") })
	if i < 0 || r.Header.Get("Authorization") != "" {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	_, _ = io.WriteString(w, m.runs[i].log)
}
