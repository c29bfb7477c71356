package github

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
)

// How long CI has to start and to end, before the task says that it waits in vain.
const (
	startPatience = 10 * time.Minute
	runPatience   = 2 * time.Hour
)

// tally is what CI has said of a commit, through check runs and through statuses.
type tally struct {
	passed, running, inconclusive int
	// failures name each that failed, and failedRuns are those of them that have more to say.
	failures   []string
	failedRuns []*gh.CheckRun
	// doubted names the source of a failure that an outsider may have caused, and so may have worded.
	doubted string
}

// state waits for all that is running, so that the agent hears of every failure at once, but not if that is overdue.
func (t tally) state(overdue bool) op.CheckState {
	switch {
	case (t.running == 0 || overdue) && len(t.failures) > 0:
		return op.CheckFailed
	case t.running == 0 && t.inconclusive == 0 && t.doubted == "" && t.passed > 0:
		return op.CheckPassed
	default:
		return op.CheckPending
	}
}

// stall says why a pending verdict will stay so, and how long to wait before believing that.
func (t tally) stall(commit string) (reason string, patience time.Duration) {
	switch {
	case t.running > 0:
		return fmt.Sprintf("CI for commit %.7s has not ended in %.0f hours", commit, runPatience.Hours()), runPatience
	case t.doubted != "":
		return fmt.Sprintf("CI failed for commit %.7s, but `%s` does not show who caused that and is not in trust_ci", commit, t.doubted), 0
	case t.inconclusive > 0:
		return fmt.Sprintf("CI for commit %.7s was cancelled or needs approval", commit), startPatience
	default:
		return fmt.Sprintf("no CI has started for commit %.7s", commit), startPatience
	}
}

// sourceName is as much of a source's name as is safe to repeat.
var sourceName = regexp.MustCompile(`^[\w.-]{1,30}(/[\w.-]{1,20})?`)

// count adds a result, and reports whether it is a failure to pass on. doubted names its source, if that is not trusted.
func (t *tally) count(conclusion, description, doubted string) (failed bool) {
	switch conclusion {
	case "", "pending":
		t.running++
	case "success", "neutral", "skipped":
		t.passed++
	case "failure", "error", "timed_out", "startup_failure":
		if failed = doubted == ""; failed {
			t.failures = append(t.failures, description)
		} else {
			t.doubted = max(t.doubted, cmp.Or(sourceName.FindString(doubted), "its CI"))
		}
	default:
		// It was cancelled, or waits for a person. No change to the code would mend that.
		t.inconclusive++
	}
	return failed
}

// doubt gives the name of a source of CI unless trust_ci has it. Anyone can open a pull request that has
// the task's commit and have CI print its title, and only Actions says who caused a run.
func (r *run) doubt(source string) string {
	if slices.ContainsFunc(r.TrustCI, func(named string) bool { return named == "*" || named != "" && strings.HasPrefix(source, named) }) {
		return ""
	}
	return cmp.Or(source, " ")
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
	// vouched holds the check suites of the workflows whose failures can be passed on.
	vouched := map[int64]bool{}
	for _, workflow := range workflows {
		if vouched[workflow.GetCheckSuiteID()], err = r.isVouchedFor(ctx, workflow, pull); err != nil {
			return t, err
		}
	}
	doubt := func(suite int64, app string) string {
		if vouched[suite] {
			return ""
		}
		return r.doubt(app)
	}
	for _, run := range runs {
		suite, conclusion := run.GetCheckSuite().GetID(), run.GetConclusion()
		if !slices.Contains(ignored, suite) && !isExcused(run, workflows) && t.count(conclusion, run.GetName()+": "+conclusion, doubt(suite, run.GetApp().GetSlug())) {
			t.failedRuns = append(t.failedRuns, run)
		}
	}
	// A workflow may have no job to speak for it: its next has not been made yet, or its file is broken.
	for _, workflow := range workflows {
		suite, conclusion := workflow.GetCheckSuiteID(), workflow.GetConclusion()
		if conclusion == "" || !slices.ContainsFunc(t.failedRuns, func(run *gh.CheckRun) bool { return run.GetCheckSuite().GetID() == suite }) {
			t.count(conclusion, "workflow "+workflow.GetName()+": "+conclusion, doubt(suite, actionsApp))
		}
	}
	statuses, err := all(r.api.Repositories.ListCombinedStatusIter(ctx, r.owner, r.name, commit, &fullPages))
	for _, status := range statuses {
		t.count(status.GetState(), fmt.Sprintf("%s: %s %s", status.GetContext(), status.GetDescription(), status.GetTargetURL()), r.doubt(status.GetContext()))
	}
	return t, err
}

// isExcused reports whether a check run is a job of a workflow that succeeded: one with continue-on-error
// fails all the same. A check run that a step made, such as a linter's, lands in any suite, and has another address.
func isExcused(run *gh.CheckRun, workflows []*gh.WorkflowRun) bool {
	return slices.ContainsFunc(workflows, func(workflow *gh.WorkflowRun) bool {
		return workflow.GetConclusion() == "success" && workflow.GetCheckSuiteID() == run.GetCheckSuite().GetID() &&
			strings.Contains(run.GetDetailsURL(), fmt.Sprint("/actions/runs/", workflow.GetID(), "/job/"))
	})
}

// isVouchedFor reports whether a run cannot have been for an outsider's pull request from the task's
// own branch. A push of ours starts such a run too, and GitHub does not say which pull request it is for.
func (r *run) isVouchedFor(ctx context.Context, run *gh.WorkflowRun, own *gh.PullRequest) (bool, error) {
	if !strings.HasPrefix(run.GetEvent(), "pull_request") || run.GetConclusion() == "success" {
		return true, nil
	}
	pulls, err := r.pullsFrom(ctx, cmp.Or(run.GetHeadBranch(), own.GetHead().GetRef()))
	for _, pull := range pulls {
		if pull.GetNumber() == own.GetNumber() || pull.GetState() != stateOpen && pull.GetClosedAt().Before(run.GetCreatedAt().Time) {
			continue
		}
		if insider, err := r.isInsider(ctx, pull.User); err != nil || !insider {
			return false, err
		}
	}
	return true, err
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

// isForeign reports whether an outsider caused the run. A bot is no outsider here, since an admin has installed it.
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

const actionsApp = "github-actions"

func isJob(run *gh.CheckRun) bool { return run.GetApp().GetSlug() == actionsApp }
