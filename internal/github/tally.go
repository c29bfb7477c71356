package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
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

// stall says why a pending verdict will stay so. It is empty while something runs.
func (t tally) stall(commit string) string {
	switch {
	case t.running > 0:
		return ""
	case t.inconclusive > 0:
		return fmt.Sprintf("CI for commit %.7s was cancelled or needs approval", commit)
	default:
		return fmt.Sprintf("no CI has started for commit %.7s, as when the repository has none or the branch has conflicts", commit)
	}
}

// count adds a check run or a workflow run, and reports whether it failed.
func (t *tally) count(name, conclusion string) (failed bool) {
	switch conclusion {
	case "":
		t.running++
	case "success", "neutral", "skipped":
		t.passed++
	case "failure", "timed_out", "startup_failure":
		t.failures, failed = append(t.failures, name+": "+conclusion), true
	default:
		// It was cancelled, or waits for a person. No change to the code would mend that.
		t.inconclusive++
	}
	return failed
}

func (r *run) tally(ctx context.Context, pull *gh.PullRequest) (t tally, _ error) {
	commit := pull.GetHead().GetSHA()
	runs, err := all(r.api.Checks.ListCheckRunsForRefIter(ctx, r.owner, r.name, commit, &gh.ListCheckRunsOptions{ListOptions: fullPages}))
	if err != nil {
		return t, err
	}
	// Read second, these account for every job. A server that has no Actions refuses to list them.
	workflows, ignored, err := r.workflowRuns(ctx, pull)
	if err != nil && (!isRefusal(err) || slices.ContainsFunc(runs, isJob)) {
		return t, err
	}
	for _, run := range runs {
		if !slices.Contains(ignored, run.GetCheckSuite().GetID()) && t.count(run.GetName(), run.GetConclusion()) {
			t.failedRuns = append(t.failedRuns, run)
		}
	}
	// A workflow may have no job to speak for it: its next has not been made yet, or its file is broken.
	for _, workflow := range workflows {
		told := slices.ContainsFunc(t.failedRuns, func(run *gh.CheckRun) bool { return run.GetCheckSuite().GetID() == workflow.GetCheckSuiteID() })
		if !told || workflow.GetConclusion() == "" {
			t.count("workflow "+workflow.GetName(), workflow.GetConclusion())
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

// workflowRuns gives the commit's runs of GitHub Actions that count, and the check suites of the rest.
// A commit keeps every run that it has had, so that one which was cancelled or failed stays beside the next.
func (r *run) workflowRuns(ctx context.Context, pull *gh.PullRequest) (counted []*gh.WorkflowRun, ignored []int64, _ error) {
	runs, err := all(r.api.Actions.ListRepositoryWorkflowRunsIter(ctx, r.owner, r.name, &gh.ListWorkflowRunsOptions{
		HeadSHA: pull.GetHead().GetSHA(), ListOptions: fullPages,
	}))
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(runs, func(a, b *gh.WorkflowRun) int { return cmp.Compare(b.GetID(), a.GetID()) })
	for _, run := range runs {
		foreign, err := r.isForeign(ctx, run)
		if err != nil {
			return nil, nil, err
		}
		superseded := slices.ContainsFunc(counted, func(newer *gh.WorkflowRun) bool {
			return newer.GetWorkflowID() == run.GetWorkflowID() && newer.GetEvent() == run.GetEvent()
		})
		if foreign || superseded {
			ignored = append(ignored, run.GetCheckSuiteID())
		} else {
			counted = append(counted, run)
		}
	}
	return counted, ignored, nil
}

// isForeign reports whether an outsider caused the run. Anyone can open a pull request that has the
// same commit, and have CI print its title. A bot is no outsider here, since an admin has installed it.
func (r *run) isForeign(ctx context.Context, run *gh.WorkflowRun) (bool, error) {
	if !strings.EqualFold(run.GetHeadRepository().GetFullName(), r.Repository) {
		return true, nil
	}
	if run.GetActor().GetType() == "Bot" {
		return false, nil
	}
	trusted, err := r.trusts(ctx, run.GetActor().GetLogin())
	return !trusted, err
}

func isJob(run *gh.CheckRun) bool { return run.GetApp().GetSlug() == "github-actions" }
