package github

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/forges"
	"cadence/internal/ops/tasks"
)

// fields gives what a task takes from its issue.
func (r *run) fields(v vetted) op.TaskFields {
	return op.TaskFields{
		Title: cmp.Or(clip(oneLine(v.title), maxTitleBytes), "Untitled"), Description: clip(v.body, maxBodyBytes), Priority: r.priority(v.labels),
		Labels: slices.DeleteFunc(slices.Clone(v.labels), func(label string) bool { return len(label) > maxLabelBytes }),
	}
}

func (r *run) priority(labels []string) (highest *int32) {
	for label, priority := range r.Priorities {
		applied := slices.ContainsFunc(labels, func(other string) bool { return strings.EqualFold(label, other) })
		if applied && (highest == nil || priority > *highest) {
			highest = &priority
		}
	}
	return highest
}

func (r *run) createTask(ctx context.Context, tx *engine.Tx, link *db.GitHubLink, v vetted) error {
	// Another server or another workflow may have taken the issue meanwhile. Under the space's lock, none can.
	if _, err := r.linkedTask(ctx, tx.DB, link.IssueNumber); !db.IsNoRows(err) {
		return cmp.Or(err, errOvertaken)
	}
	fields := r.fields(v)
	created, err := call(ctx, tx, tasks.Create, op.TaskCreate{WorkflowID: op.ID(r.connection.WorkflowID), TaskFields: fields})
	if err != nil {
		return err
	}
	link.TaskID, link.TextDigest, link.Labels = created.ID, digest(fields.Title, fields.Description), fields.Labels
	return do(ctx, tx, forges.SetOrigin, forges.Origin{TaskRef: taskRef(link), ExternalID: r.externalID(link.IssueNumber)})
}

// updateTask carries over only what has changed on the issue, so that edits made in Cadence last.
func (r *run) updateTask(ctx context.Context, tx *engine.Tx, task *db.Task, link *db.GitHubLink, v vetted) error {
	fields, update := r.fields(v), op.TaskUpdate{TaskRef: taskRef(link)}
	if text := digest(fields.Title, fields.Description); v.unvouched == "" && text != link.TextDigest {
		link.TextDigest, update.Title, update.Description = text, &fields.Title, &fields.Description
	}
	if !slices.Equal(link.Labels, fields.Labels) {
		own := slices.DeleteFunc(slices.Clone(task.Labels), func(label string) bool { return slices.Contains(link.Labels, label) })
		update.Labels = new(append(own, fields.Labels...))
	}
	if op.Value(fields.Priority) != op.Value(r.priority(link.Labels)) {
		update.Priority = op.Nullable[int32]{Given: true, Value: fields.Priority}
	}
	link.Labels = fields.Labels
	if err := do(ctx, tx, tasks.Update, update); err != nil {
		return err
	}
	// It undoes only its own cancellation.
	if op.Value(task.Resolution) == op.ResolutionCancelled && op.Value(task.ResolvedBy) == Actor && task.ArchivedAt == nil {
		return do(ctx, tx, tasks.Unresolve, taskRef(link))
	}
	return nil
}
