package github

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
	"cadence/internal/ops/workspaces"
)

const (
	// describedRuns is how many failures are given in full. They share the summary between them.
	describedRuns  = 4
	maxAnnotations = 10
	maxLogBytes    = 32 << 20
)

func (r *run) syncCI(ctx context.Context, s *subject, pull *gh.PullRequest) error {
	if r.CICheck == "" {
		return nil
	}
	had, err := result(ctx, r.Engine.Reader(), s.task.ID, r.CICheck)
	if err != nil {
		return err
	}
	head := pull.GetHead().GetSHA()
	current := op.Value(had.CommitID) == head
	failed, mergeable := current && had.State == op.CheckFailed, pull.GetMergeable()
	// A person may have overruled CI for this commit. A failure may be a conflict, and stands until GitHub finds none.
	if current && had.Actor != Actor || failed && !mergeable {
		return nil
	}
	verdict := op.CheckResultSet{Code: r.CICheck, State: op.CheckFailed, Commit: head}
	if pull.Mergeable != nil && !mergeable {
		if verdict.Summary, err = r.describeConflicts(ctx, s, head); err != nil {
			return err
		} else if verdict.Summary != "" {
			return r.setCheckAtHead(ctx, s.link, verdict)
		}
	}
	t, err := r.tally(ctx, pull)
	if err != nil {
		return err
	}
	now := r.Engine.Now()
	waited := min(now.Sub(had.UpdatedAt), now.Sub(pull.GetCreatedAt().Time))
	switch verdict.State = t.state(failed || had.State == op.CheckPending && waited >= runPatience); {
	case verdict.State == op.CheckPending && had.State == op.CheckPending:
		said := op.Value(had.Summary)
		stall, patience := t.stall(head)
		if stall == said || said == "" && waited < patience {
			return nil
		}
		// Otherwise things have changed since the last was said, and the wait starts again.
		if said == "" {
			verdict.Summary = stall
		}
	case current && had.State == verdict.State:
		return nil
	case verdict.State == op.CheckFailed:
		if verdict.Summary, err = r.describeFailures(ctx, head, t); err != nil {
			return err
		}
	}
	return r.setCheckAtHead(ctx, s.link, verdict)
}

// describeConflicts asks git, which names the files, and is right while GitHub is catching up with a push.
func (r *run) describeConflicts(ctx context.Context, s *subject, head string) (string, error) {
	branch, err := call(ctx, r.read(), workspaces.Branch, taskRef(s.link))
	if err != nil || op.Value(branch.Commit) != head || len(branch.Conflicts) == 0 {
		return "", err
	}
	return fmt.Sprintf("The branch conflicts with %s. Run `git merge origin/%[1]s`, and resolve:\n- %s", branch.Base, strings.Join(branch.Conflicts, "\n- ")), nil
}

func (r *run) describeFailures(ctx context.Context, commit string, t tally) (string, error) {
	summary := clip(fmt.Sprintf("CI failed for commit %s:\n- %s", commit, strings.Join(t.failures, "\n- ")), briefedBytes/4)
	runs := t.failedRuns[:min(len(t.failedRuns), describedRuns)]
	share := (briefedBytes - len(summary)) / max(len(runs), 1)
	for _, run := range runs {
		report, err := r.report(ctx, run)
		if err != nil {
			return "", err
		}
		const logHeading = "\nThe end of its log:\n"
		report = clip("\n\n"+report, share/2)
		log, err := r.logTail(ctx, run, share-len(report)-len(logHeading))
		if err != nil {
			return "", err
		}
		if summary += report; log != "" {
			summary += logHeading + log
		}
	}
	return summary, nil
}

// report is what a check run says of itself.
func (r *run) report(ctx context.Context, run *gh.CheckRun) (string, error) {
	output := run.GetOutput()
	lines := []string{"## " + run.GetName(), output.GetTitle(), output.GetSummary()}
	if output.GetAnnotationsCount() > 0 {
		annotations, _, err := r.api.Checks.ListCheckRunAnnotations(ctx, r.owner, r.name, run.GetID(), &gh.ListOptions{PerPage: maxAnnotations})
		if err != nil && !isRefusal(err) {
			return "", err
		}
		for _, a := range annotations {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", a.GetPath(), a.GetStartLine(), a.GetMessage()))
		}
	}
	return strings.TrimSpace(strings.Join(append(lines, output.GetText()), "\n")), nil
}

// logNoise is the time that starts each line of a job's log, and a terminal's colours.
var logNoise = regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z |\x1b\[[\d;]*m`)

// logTail gives what led up to the last error of a GitHub Actions job, whose check run says little
// more than that it failed. A log that cannot be had is left out.
func (r *run) logTail(ctx context.Context, run *gh.CheckRun, limit int) (string, error) {
	if !isJob(run) {
		return "", nil
	}
	address, _, err := r.api.Actions.GetWorkflowJobLogs(ctx, r.owner, r.name, run.GetID(), 0)
	if isRefusal(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	log := r.download(ctx, address.String())
	if i := bytes.LastIndex(log, []byte("##[error]")); i >= 0 {
		line, _, _ := bytes.Cut(log[i:], []byte("\n"))
		log = log[:i+len(line)]
	}
	log = logNoise.ReplaceAll(log[max(0, len(log)-4*limit):], nil)
	return string(log[max(0, len(log)-limit):]), nil
}

// download sends no token, since the address is another host's. It gives what it could get.
func (r *run) download(ctx context.Context, address string) []byte {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil
	}
	response, err := r.Client.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxLogBytes))
	return body
}
