package github

import (
	"context"
	"fmt"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/tasks"
)

// sendBack does not leave this to a sentinel rule, which would wait for the other check's verdict too.
func (r *run) sendBack(ctx context.Context, s *subject, _ *gh.PullRequest) error {
	if r.ReworkStage == "" || len(s.awaited) == 0 {
		return nil
	}
	task, err := r.read().Task(ctx, op.ID(s.task.ID))
	if err != nil {
		return err
	}
	if failures, err := r.failuresToRework(ctx, r.read(), task, s.link); err != nil || len(failures) == 0 {
		return err
	}
	return r.change(ctx, s.link, func(tx *engine.Tx, task *db.Task) error {
		failures, err := r.failuresToRework(ctx, tx, task, s.link)
		if err != nil || len(failures) == 0 {
			return err
		}
		for _, failure := range failures {
			s.link.Heard[reworkKey(failure)] = db.GitHubRemark{Digest: r.grounds(failure, op.Value(failure.CommitID))}
		}
		return do(ctx, tx, tasks.Transition, op.TaskTransition{TaskRef: taskRef(s.link), ToStageID: op.Ref(r.ReworkStage)})
	})
}

// failuresToRework gives the results for which the task has to go back now.
func (r *run) failuresToRework(ctx context.Context, tx *engine.Tx, task *db.Task, link *db.GitHubLink) (failures []db.CheckResult, _ error) {
	awaited, err := r.awaited(ctx, tx, task)
	if err != nil || task.Hold.Blocks() {
		return nil, err
	}
	for _, code := range awaited {
		had, err := result(ctx, tx.DB, task.ID, code)
		if err != nil {
			return nil, err
		}
		if had.State == op.CheckFailed && !r.isUnanswered(link, had, op.Value(had.CommitID)) {
			failures = append(failures, had)
		}
	}
	return failures, nil
}

// reworkKey names, among what the task has heard, the failure of that check for which it last went back.
func reworkKey(had db.CheckResult) string { return "rework/" + had.Code }

// grounds identifies a failure. CI can fail one commit in several ways, and says how each time.
func (r *run) grounds(had db.CheckResult, commit string) string {
	if had.Code == r.CICheck {
		return digest(commit, had.Summary)
	}
	return digest(commit)
}

// isUnanswered reports whether the task went back for the check at this very commit, with nothing new since:
// CI fails as it did, or the reviewer has said no more.
func (r *run) isUnanswered(link *db.GitHubLink, had db.CheckResult, commit string) bool {
	nothingNew := had.State == op.CheckPending
	if had.Code == r.CICheck {
		nothingNew = had.State == op.CheckFailed && had.Actor == Actor
	}
	return nothingNew && link.Heard[reworkKey(had)].Digest == r.grounds(had, commit)
}

// stallOf says why no verdict is coming that would move the task, or is empty.
func (r *run) stallOf(ctx context.Context, s *subject) (string, error) {
	if s.link.PullState != stateOpen {
		return "", nil
	}
	for _, code := range s.awaited {
		had, err := result(ctx, r.Engine.Reader(), s.task.ID, code)
		switch {
		case err != nil:
			return "", err
		case had.State == op.CheckPending && had.Actor == Actor && had.Summary != nil:
			return *had.Summary, nil
		case r.isUnanswered(s.link, had, s.head):
			if changing, err := r.mayChange(ctx, s); err != nil || changing {
				return "", err
			}
			return fmt.Sprintf("it went back because %s failed, and returned with no new commit", code), nil
		}
	}
	return "", nil
}

// mayChange reports whether a worker may yet save to the task's branch, or has since the task was loaded.
func (r *run) mayChange(ctx context.Context, s *subject) (bool, error) {
	// In this order, a save that ends meanwhile shows in one or the other.
	saving, err := r.Engine.Reader().CheckoutsOpenOn(ctx, s.task.ID)
	if err != nil || len(saving) > 0 || len(s.task.ActiveLeases) > 0 {
		return true, err
	}
	branch, err := r.read().Branch(ctx, &db.Task{ID: s.task.ID}, r.repository)
	return branch.Head != s.head, err
}
