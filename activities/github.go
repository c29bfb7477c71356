package activities

import (
	"context"

	"cadence/internal/github"
)

// GitHub is the activity that waits on GitHub. It shares the webhooks' Temporal task queue.
type GitHub struct{ Syncer *github.Syncer }

// SyncGitHub makes a workflow's tasks and its GitHub repository agree, and says when to do so again.
func (g *GitHub) SyncGitHub(ctx context.Context, workflowID int64) (github.Progress, error) {
	defer keepAlive(ctx)()
	return g.Syncer.Sync(ctx, workflowID)
}
