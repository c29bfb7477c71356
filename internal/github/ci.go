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
	"cadence/internal/engine"
)

const (
	// describedRuns is how many failures are given in full. They share the summary between them.
	describedRuns  = 4
	maxAnnotations = 10
	maxLogBytes    = 32 << 20
)

// tally is what CI has said of a commit, through check runs and through statuses.
type tally struct {
	passed, running, inconclusive int
	// failures name each that failed, and failedRuns are those of them that have more to say.
	failures   []string
	failedRuns []*gh.CheckRun
}

// state waits for all that is running, so that the agent hears of every failure at once.
func (t tally) state() op.CheckState {
	switch {
	case t.running == 0 && len(t.failures) > 0:
		return op.CheckFailed
	case t.running == 0 && t.inconclusive == 0 && t.passed > 0:
		return op.CheckPassed
	default:
		return op.CheckPending
	}
}

func (r *run) tally(ctx context.Context, commit string) (t tally, _ error) {
	runs, err := all(r.api.Checks.ListCheckRunsForRefIter(ctx, r.owner, r.name, commit, &gh.ListCheckRunsOptions{ListOptions: fullPages}))
	if err != nil {
		return t, err
	}
	for _, run := range runs {
		switch run.GetConclusion() {
		case "":
			t.running++
		case "success", "neutral", "skipped":
			t.passed++
		case "failure", "timed_out", "startup_failure":
			t.failures, t.failedRuns = append(t.failures, run.GetName()+": "+run.GetConclusion()), append(t.failedRuns, run)
		default:
			// It was cancelled, or waits for a person. No change to the code would mend that.
			t.inconclusive++
		}
	}
	statuses, err := all(r.api.Repositories.ListCombinedStatusIter(ctx, r.owner, r.name, commit, &fullPages))
	for _, status := range statuses {
		switch status.GetState() {
		case "success":
			t.passed++
		case "pending":
			t.running++
		default:
			t.failures = append(t.failures, fmt.Sprintf("%s: %s %s", status.GetContext(), status.GetDescription(), status.GetTargetURL()))
		}
	}
	return t, err
}

func (r *run) syncCI(ctx context.Context, s *subject, pull *gh.PullRequest) error {
	if r.CICheck == "" {
		return nil
	}
	head := pull.GetHead().GetSHA()
	t, err := r.tally(ctx, head)
	if err != nil {
		return err
	}
	verdict := engine.Verdict{State: t.state(), Commit: head}
	had, err := result(ctx, r.Engine.Reader(), s.task.ID, r.CICheck)
	current := op.Value(had.CommitID) == head
	switch {
	case err != nil:
		return err
	case had.State == verdict.State && (current || had.State == op.CheckPending):
		return nil
	case current && had.Actor != Actor:
		// A person has overruled CI for this commit.
		return nil
	case verdict.State == op.CheckFailed:
		if verdict.Summary, err = r.describeFailures(ctx, head, t); err != nil {
			return err
		}
	}
	return r.setCheckAtHead(ctx, s.link, r.CICheck, verdict)
}

func (r *run) describeFailures(ctx context.Context, commit string, t tally) (string, error) {
	summary := clip(fmt.Sprintf("CI failed for commit %s:\n- %s", commit, strings.Join(t.failures, "\n- ")), maxSummaryBytes/4)
	runs := t.failedRuns[:min(len(t.failedRuns), describedRuns)]
	share := (maxSummaryBytes - len(summary)) / max(len(runs), 1)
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
	if run.GetApp().GetSlug() != "github-actions" {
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
