package github

import (
	"context"

	gh "github.com/google/go-github/v93/github"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/tasks"
)

// briefedBytes is as much of a comment or a check's summary as a briefing carries.
const briefedBytes = 16 << 10

// result gives the task's result for a check, which is empty if it has none.
func result(ctx context.Context, q *db.Queries, taskID int64, code string) (db.CheckResult, error) {
	found, err := q.CheckResultGet(ctx, taskID, code)
	if db.IsNoRows(err) {
		return db.CheckResult{}, nil
	}
	return found, err
}

// setCheckAtHead drops a verdict for any commit but the task's current one.
func (r *run) setCheckAtHead(ctx context.Context, link *db.GitHubLink, verdict op.CheckResultSet) error {
	verdict.OfTask, verdict.Summary = ofTask(link), clip(verdict.Summary, briefedBytes)
	return r.change(ctx, link, func(tx *engine.Tx, task *db.Task) error {
		if branch, err := tx.Branch(ctx, task, r.repository); err != nil || branch.Head != verdict.Commit {
			return err
		}
		return do(ctx, tx, tasks.SetCheck, verdict)
	})
}

// retractStalePasses takes back what passed for an earlier commit. It asks GitHub nothing, so that no
// refusal or lag there leaves one standing.
func (r *run) retractStalePasses(ctx context.Context, s *subject, _ *gh.PullRequest) error {
	for _, code := range []string{r.CICheck, r.ReviewCheck} {
		had, err := result(ctx, r.Engine.Reader(), s.task.ID, code)
		if isOurPass(had) && op.Value(had.CommitID) != s.head {
			err = r.setCheckAtHead(ctx, s.link, op.CheckResultSet{Code: code, State: op.CheckPending, Commit: s.head})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func isOurPass(had db.CheckResult) bool { return had.State == op.CheckPassed && had.Actor == Actor }
