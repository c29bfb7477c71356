package github

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
	"cadence/internal/engine"
)

const (
	// describedRuns is how many failures are given in full. They share the summary between them.
	describedRuns  = 4
	maxAnnotations = 10
	maxLogBytes    = 32 << 20
	// ciPatience is how long CI has to start before the task says that it waits in vain.
	ciPatience = 10 * time.Minute
)

func (r *run) syncCI(ctx context.Context, s *subject, pull *gh.PullRequest) error {
	if r.CICheck == "" {
		return nil
	}
	head := pull.GetHead().GetSHA()
	t, err := r.tally(ctx, pull)
	if err != nil {
		return err
	}
	had, err := result(ctx, r.Engine.Reader(), s.task.ID, r.CICheck)
	if err != nil {
		return err
	}
	verdict, current := engine.Verdict{State: t.state(), Commit: head}, op.Value(had.CommitID) == head
	switch {
	case current && had.Actor != Actor:
		// A person has overruled CI for this commit.
		return nil
	case verdict.State == op.CheckPending && had.State == op.CheckPending:
		said := op.Value(had.Summary)
		if verdict.Summary = t.stall(head); verdict.Summary == said {
			return nil
		}
		// The wait starts again for a new commit.
		if said != "" {
			verdict.Summary = ""
		} else if now := r.Engine.Now(); now.Sub(had.UpdatedAt) < ciPatience || now.Sub(pull.GetCreatedAt().Time) < ciPatience {
			return nil
		}
	case current && had.State == verdict.State:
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
