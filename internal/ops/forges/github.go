// Package forges handles the operations on workflows' connections to forges. None of them calls a
// forge: they change the record, and wake the connection's Temporal workflow.
package forges

import (
	"context"
	"fmt"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

const shownSkips = 20

// SetGitHub handles github_connections_set.
func SetGitHub(ctx context.Context, tx *engine.Tx, in op.GitHubConnectionSet) (none op.GitHubConnection, _ error) {
	workflow, err := tx.Workflow(ctx, in.WorkflowID)
	if err != nil {
		return none, err
	}
	settings := withDefaults(in.GitHubSettings)
	if err := checkSettings(ctx, tx, workflow.ID, settings); err != nil {
		return none, err
	}
	connection, err := tx.DB.GitHubConnectionSet(ctx, db.GitHubConnectionSetParams{
		WorkflowID: workflow.ID, SpaceID: tx.Space.ID, Settings: settings, Home: settings.Home(), SetByInstanceAdmin: tx.Caller.User.InstanceAdmin,
	})
	if err != nil {
		return none, err
	}
	if err := tx.DB.GitHubSkipsKeep(ctx, workflow.ID, []int32{}); err != nil {
		return none, err
	}
	open, err := tx.DB.GitHubOpenTaskIDs(ctx, workflow.ID)
	if err != nil {
		return none, err
	}
	if err := tx.ShowOnGitHub(ctx, open); err != nil {
		return none, err
	}
	tx.WakeGitHub(workflow.ID, "set")
	return view(ctx, tx, connection)
}

// GetGitHub handles github_connections_get.
func GetGitHub(ctx context.Context, tx *engine.Tx, in op.RepositoryRef) (op.GitHubConnection, error) {
	connection, err := find(ctx, tx, in.WorkflowID)
	if err != nil {
		return op.GitHubConnection{}, err
	}
	return view(ctx, tx, connection)
}

// ListGitHub handles github_connections_list.
func ListGitHub(ctx context.Context, tx *engine.Tx, in op.SpacePage) (op.List[op.GitHubConnection], error) {
	return paging.List(in.Page, func(w paging.Window) ([]op.GitHubConnection, error) {
		rows, err := tx.DB.GitHubConnectionsList(ctx, db.GitHubConnectionsListParams{SpaceID: tx.Space.ID, AfterID: w.After, MaxRows: w.Rows()})
		views := make([]op.GitHubConnection, len(rows))
		for i := 0; i < len(rows) && err == nil; i++ {
			views[i], err = view(ctx, tx, rows[i])
		}
		return views, err
	}, func(c op.GitHubConnection) (int64, op.GitHubConnection) { return c.WorkflowID, c })
}

// SyncGitHub handles github_connections_sync.
func SyncGitHub(ctx context.Context, tx *engine.Tx, in op.RepositoryRef) (op.GitHubConnection, error) {
	connection, err := find(ctx, tx, in.WorkflowID)
	if err == nil {
		connection, err = tx.DB.GitHubConnectionHurry(ctx, connection.WorkflowID)
	}
	if err != nil {
		return op.GitHubConnection{}, err
	}
	tx.WakeGitHub(connection.WorkflowID, "asked")
	return view(ctx, tx, connection)
}

// DeleteGitHub handles github_connections_delete.
func DeleteGitHub(ctx context.Context, tx *engine.Tx, in op.RepositoryRef) (op.Deleted, error) {
	connection, err := find(ctx, tx, in.WorkflowID)
	if err != nil {
		return op.Deleted{}, err
	}
	tx.WakeGitHub(connection.WorkflowID, "deleted")
	return op.Deleted{ID: connection.WorkflowID, Deleted: true}, tx.DB.GitHubConnectionDelete(ctx, connection.WorkflowID)
}

// GitHubLink handles tasks_github.
func GitHubLink(ctx context.Context, tx *engine.Tx, in op.TaskRef) (out op.GitHubLink, _ error) {
	task, err := tx.Task(ctx, in.ID)
	if err != nil {
		return out, err
	}
	link, err := tx.DB.GitHubLinkGet(ctx, task.ID)
	if db.IsNoRows(err) {
		return out, nil
	}
	if link.IssueNumber != 0 {
		out.Issue = &op.GitHubItem{Number: link.IssueNumber, URL: fmt.Sprint(link.Home, "/issues/", link.IssueNumber), State: link.IssueState}
	}
	if link.PullNumber != 0 {
		out.PullRequest = &op.GitHubItem{Number: link.PullNumber, URL: fmt.Sprint(link.Home, "/pull/", link.PullNumber), State: link.PullState}
	}
	out.Problem = link.Problem
	return out, err
}

func find(ctx context.Context, tx *engine.Tx, workflowRef op.Ref) (db.GitHubConnection, error) {
	workflow, err := tx.Workflow(ctx, workflowRef)
	if err != nil {
		return db.GitHubConnection{}, err
	}
	connection, err := tx.DB.GitHubConnectionGet(ctx, workflow.ID)
	return connection, engine.OrNotFound(err, "the GitHub connection of workflow", workflowRef)
}

func view(ctx context.Context, tx *engine.Tx, c db.GitHubConnection) (op.GitHubConnection, error) {
	out := op.GitHubConnection{
		WorkflowID: c.WorkflowID, GitHubSettings: c.Settings, State: c.State, Problem: c.Problem, SyncedAt: c.SyncedAt, RetryAt: c.RetryAt,
		DefaultBranch: op.Optional(c.DefaultBranch), WebhookURL: fmt.Sprint(tx.Engine.PublicURL, op.GitHubWebhookPath, "/", c.WorkflowID),
	}
	skips, err := tx.DB.GitHubSkipsList(ctx, c.WorkflowID, shownSkips)
	for _, skip := range skips {
		out.Skipped = append(out.Skipped, op.GitHubSkip(skip))
	}
	return out, err
}
