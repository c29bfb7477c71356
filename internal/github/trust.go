package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"
)

// trusts reports whether someone may start and steer work. An author_association would not do: it
// is the same for members and collaborators who can only read.
func (r *run) trusts(ctx context.Context, login string) (bool, error) {
	if slices.ContainsFunc(r.AlsoTrust, func(named string) bool { return named == "*" || strings.EqualFold(named, login) }) {
		return true, nil
	}
	// A bot is never a collaborator, and to be told so costs a request each time.
	if trusted, known := r.trusted[login]; known || login == "" || strings.HasSuffix(login, "[bot]") {
		return trusted, nil
	}
	level, _, err := r.api.Repositories.GetPermissionLevel(ctx, r.owner, r.name, url.PathEscape(login))
	if err != nil && statusOf(err) != http.StatusNotFound {
		return false, err
	}
	r.trusted[login] = level.GetPermission() == "admin" || level.GetPermission() == "write"
	return r.trusted[login], nil
}

// vetted is what can be taken from an open issue that has the label.
type vetted struct {
	// unwanted says why it must not start work, and unvouched why its text must not be used.
	unwanted, unvouched string
	title, body         string
	// labels are those that someone trusted applied.
	labels []string
}

// hiddenText is what a model reads and GitHub does not show: HTML comments, and Unicode's tag characters.
var hiddenText = regexp.MustCompile(`(?s)<!--.*?(-->|$)|` + tagCharacters.String())

var tagCharacters = regexp.MustCompile(`[\x{E0000}-\x{E007F}]`)

// vet works from the issue's events, which it reads after the issue, so they account for all that it shows.
func (r *run) vet(ctx context.Context, issue *gh.Issue) (v vetted, _ error) {
	events, err := all(r.api.Issues.ListIssueEventsIter(ctx, r.owner, r.name, issue.GetNumber(), &fullPages))
	if err != nil {
		return v, err
	}
	v = vetted{title: issue.GetTitle(), labels: []string{}}
	if i := lastEvent(events, "renamed", ""); i >= 0 {
		// The list may be older than the label, and so have a title that nobody vouched for.
		v.title = events[i].GetRename().GetTo()
	}
	labelled := -1
	for _, label := range issue.Labels {
		i := lastEvent(events, "labeled", label.Name)
		if i < 0 {
			continue
		}
		trusted, err := r.trusts(ctx, events[i].GetActor().GetLogin())
		if err != nil {
			return v, err
		}
		if trusted {
			v.labels = append(v.labels, label.Name)
		}
		if trusted && strings.EqualFold(label.Name, r.Label) {
			labelled = i
		}
	}
	if labelled < 0 {
		v.unwanted = "its label was not applied by someone with write access"
		return v, nil
	}
	if i := lastEvent(events, "reopened", ""); i > labelled {
		if v.unwanted, err = r.objection(ctx, events[i].GetActor().GetLogin(), "reopened"); err != nil || v.unwanted != "" {
			return v, err
		}
	}
	// A later change by someone trusted vouches for nothing: they may not have read the rest.
	for _, event := range events[labelled:] {
		if event.GetEvent() == "renamed" {
			if v.unvouched, err = r.objection(ctx, event.GetActor().GetLogin(), "renamed"); err != nil || v.unvouched != "" {
				return v, err
			}
		}
	}
	err = r.vetBody(ctx, issue, events[labelled].GetCreatedAt().Time, &v)
	return v, err
}

// lastEvent finds the last event of a kind, about that label if it is about any. It is -1 if there is none.
func lastEvent(events []*gh.IssueEvent, kind, label string) int {
	for i, event := range slices.Backward(events) {
		if event.GetEvent() == kind && (event.Label == nil || strings.EqualFold(event.Label.Name, label)) {
			return i
		}
	}
	return -1
}

func (r *run) objection(ctx context.Context, login, act string) (string, error) {
	if trusted, err := r.trusts(ctx, login); err != nil || trusted {
		return "", err
	}
	return fmt.Sprintf("%s, who has no write access, %s it after it was labelled; read it, and apply the label again", cmp.Or(login, "someone"), act), nil
}

// vetBody looks at every edit since the issue was read and labelled.
func (r *run) vetBody(ctx context.Context, issue *gh.Issue, labelledAt time.Time, v *vetted) error {
	history, err := r.history(ctx, issue.GetNumber())
	if err != nil {
		return err
	}
	v.body = history.Body
	writers, since := []string{issue.GetUser().GetLogin()}, 0
	for _, edit := range history.UserContentEdits.Nodes {
		login := edit.Editor.Login
		if edit.Editor.Type == "Bot" {
			// GraphQL leaves this off, and a person can have the rest as their login.
			login += "[bot]"
		}
		if writers = append(writers, login); edit.EditedAt.Before(labelledAt) {
			continue
		}
		if v.unvouched, err = r.objection(ctx, login, "edited"); err != nil || v.unvouched != "" {
			return err
		}
		if since++; since == listedEdits-1 {
			v.unvouched = "it has been edited too often since it was labelled to tell by whom; read it, and apply the label again"
			return nil
		}
	}
	v.title = tagCharacters.ReplaceAllString(v.title, "")
	for _, login := range writers {
		if trusted, err := r.trusts(ctx, login); err != nil || !trusted {
			v.body = hiddenText.ReplaceAllString(v.body, "")
			return err
		}
	}
	return nil
}

// history is an issue's body with the edits that led to it. One of them may be its first version.
type history struct {
	Body             string
	UserContentEdits struct {
		Nodes []struct {
			EditedAt time.Time
			Editor   struct {
				Login string
				Type  string `json:"__typename"`
			}
		}
	}
}

// listedEdits is how many the query gets, newest first.
const listedEdits = 100

const historyQuery = `query($owner: String!, $name: String!, $number: Int!) { repository(owner: $owner, name: $name) {
  issue(number: $number) { body userContentEdits(first: 100) { nodes { editedAt editor { login __typename } } } } } }`

// history uses GraphQL, since the REST API does not say who edited an issue's body, or when.
func (r *run) history(ctx context.Context, number int) (history, error) {
	type variables struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Number int    `json:"number"`
	}
	request, err := r.api.NewRequest(ctx, http.MethodPost, strings.TrimSuffix(r.api.BaseURL(), "v3/")+"graphql", struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{historyQuery, variables{r.owner, r.name, number}})
	if err != nil {
		return history{}, err
	}
	var answer struct {
		Data   struct{ Repository struct{ Issue *history } }
		Errors []struct{ Type, Message string }
	}
	response, err := r.api.Do(request, &answer)
	switch {
	case err != nil:
		return history{}, err
	case answer.Data.Repository.Issue != nil:
		return *answer.Data.Repository.Issue, nil
	case len(answer.Errors) > 0 && strings.HasPrefix(answer.Errors[0].Type, "RATE_LIMIT"):
		return history{}, &gh.RateLimitError{Rate: response.Rate, Response: response.Response, Message: answer.Errors[0].Message}
	default:
		return history{}, fmt.Errorf("ask who edited it: %w: %v", errNoAnswer, answer.Errors)
	}
}
