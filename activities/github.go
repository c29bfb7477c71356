package activities

import (
	"context"

	"cadence/internal/engine"
)

// Syncer keeps workflows in step with a forge. It calls the operations, which lie above this package.
type Syncer interface {
	Sync(ctx context.Context, workflowID int64) (engine.SyncProgress, error)
}

// GitHub is the activity that waits on GitHub. It shares the webhooks' Temporal task queue.
type GitHub struct{ Syncer Syncer }

// SyncGitHub makes a workflow's tasks and its GitHub repository agree, and says when to do so again.
func (g *GitHub) SyncGitHub(ctx context.Context, workflowID int64) (engine.SyncProgress, error) {
	defer keepAlive(ctx)()
	return g.Syncer.Sync(ctx, workflowID)
}
