package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// GitHubMessage is about the Temporal workflow of a workflow's connection to GitHub.
const GitHubMessage MessageKind = "github_connection"

// SealedGitHubToken is what an App's installation token is sealed as.
const SealedGitHubToken = "github installation token"

// shownOnGitHub are the changes to a task that may call for one to its pull request.
var shownOnGitHub = []op.EntryKind{
	op.WorkSaved, op.HoldPlaced, op.HoldCleared, op.TaskUpdated, op.TaskTransitioned, op.TaskTransferred,
	op.TaskResolved, op.TaskUnresolved, op.TaskArchived, op.TaskUnarchived,
}

// queueGitHub has the next sync look at the tasks that the transaction changed.
func (tx *Tx) queueGitHub(ctx context.Context) error {
	var taskIDs []int64
	for _, e := range tx.entries {
		if slices.Contains(shownOnGitHub, e.Kind) {
			taskIDs = append(taskIDs, e.TaskID)
		}
	}
	return tx.ShowOnGitHub(ctx, taskIDs)
}

// ShowOnGitHub has the tasks synced, if their workflows are connected.
func (tx *Tx) ShowOnGitHub(ctx context.Context, taskIDs []int64) error {
	if len(taskIDs) == 0 {
		return nil
	}
	type connectedToGitHub int64
	connected, err := tx.ofSetup(connectedToGitHub(tx.Space.ID), func() (bool, error) { return tx.DB.GitHubConnectionExistsIn(ctx, tx.Space.ID) })
	if err != nil || !connected {
		return err
	}
	workflowIDs, err := tx.DB.GitHubLinksMarkDue(ctx, tx.Space.ID, taskIDs)
	for _, id := range workflowIDs {
		tx.WakeGitHub(id, "a task changed")
	}
	return err
}

// WakeGitHub has a workflow's connection sync soon.
func (tx *Tx) WakeGitHub(workflowID int64, why string) {
	tx.Send(Message{Kind: GitHubMessage, SubjectID: workflowID, Signal: why})
}

// RemindOfGitHub takes up connections whose Temporal workflow has gone, as when someone terminated it.
func (e *Engine) RemindOfGitHub(ctx context.Context) error {
	ids, err := e.Reader().GitHubConnectionIDs(ctx)
	if err != nil {
		return err
	}
	messages := make([]Message, len(ids))
	for i, id := range ids {
		messages[i] = Message{Kind: GitHubMessage, SubjectID: id, Signal: "reminder"}
	}
	return putMessages(ctx, db.New(e.Store.Writes), messages...)
}

// appToken gives the token of the App through which the workflow is connected, but only for that
// connection's own repository. It is empty if there is none.
func (tx *Tx) appToken(ctx context.Context, repository db.Repository) (string, error) {
	connection, err := tx.DB.GitHubConnectionGet(ctx, repository.WorkflowID)
	if db.IsNoRows(err) {
		return "", nil
	}
	if err != nil || connection.Token == nil || strings.TrimSuffix(strings.ToLower(repository.URL), ".git") != connection.Home {
		return "", err
	}
	token, err := tx.Engine.Keys.Open(SealedGitHubToken, connection.Token)
	if err != nil {
		return "", op.Conflict(op.CodeRepositoryFailed, "the GitHub App's token cannot be decrypted; the connection's next sync replaces it")
	}
	return string(token), nil
}

// refuseGitHubsCheck keeps a worker from speaking for CI or for a reviewer.
func (tx *Tx) refuseGitHubsCheck(ctx context.Context, task *db.Task, code string) error {
	if tx.Caller.Lease == nil {
		return nil
	}
	connection, err := tx.DB.GitHubConnectionGet(ctx, task.WorkflowID)
	if db.IsNoRows(err) {
		return nil
	}
	if err == nil && (code == connection.Settings.CICheck || code == connection.Settings.ReviewCheck) {
		return op.Forbidden("only GitHub or a person can set check %s", code)
	}
	return err
}

// proposal gives the task's pull request, or the lack of one, if a connection is following the task.
func (tx *Tx) proposal(ctx context.Context, task *db.Task) (*rules.Proposal, error) {
	var link db.GitHubLink
	connection, err := tx.DB.GitHubConnectionGet(ctx, task.WorkflowID)
	if err == nil {
		link, err = tx.DB.GitHubLinkGet(ctx, task.ID)
	}
	if err != nil && !db.IsNoRows(err) {
		return nil, err
	}
	if link.TaskID == 0 || link.Home != connection.Home || link.RepositoryKey != "" && link.RepositoryKey != connection.RepositoryKey {
		return nil, nil
	}
	settings := connection.Settings
	ci, err := tx.DB.CheckResultGet(ctx, task.ID, settings.CICheck)
	if err != nil && !db.IsNoRows(err) {
		return nil, err
	}
	return &rules.Proposal{
		URL: fmt.Sprint(link.Home, "/pull/", link.PullNumber), State: link.PullState, CICheck: settings.CICheck, ReviewCheck: settings.ReviewCheck,
		Obstacle: cmp.Or(outOfTouch(connection), op.Value(link.Problem), op.Value(ci.Summary)),
	}, nil
}

// outOfTouch says why a connection will bring no news until a person acts. A short outage is no such reason.
func outOfTouch(connection db.GitHubConnection) string {
	const lastingFailures = 5 // The view needs has the same number.
	switch {
	case connection.Settings.Paused:
		return "the connection to GitHub is paused"
	case connection.State == op.GitHubMoved || connection.State == op.GitHubFailing && connection.Failures > lastingFailures:
		return "the connection to GitHub keeps failing"
	default:
		return ""
	}
}
