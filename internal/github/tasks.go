package github

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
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

func (r *run) createTask(ctx context.Context, tx *engine.Tx, link *db.GitHubLink, externalID string, v vetted) (*db.Task, error) {
	stage, err := tx.EntryStage(ctx, op.ID(r.connection.WorkflowID), "")
	if err != nil {
		return nil, err
	}
	fields := r.fields(v)
	task, err := tx.CreateTask(ctx, engine.NewTask{TaskFields: fields, Stage: stage, ExternalID: &externalID})
	if err == nil {
		link.TaskID, link.TextDigest, link.Labels = task.ID, digest(fields.Title, fields.Description), fields.Labels
	}
	return task, err
}

// updateTask carries over only what has changed on the issue, so that edits made in Cadence last.
func (r *run) updateTask(ctx context.Context, tx *engine.Tx, task *db.Task, link *db.GitHubLink, v vetted) error {
	fields := r.fields(v)
	var edited []string
	if text := digest(fields.Title, fields.Description); v.unvouched == "" && text != link.TextDigest {
		link.TextDigest, edited = text, append(edited, "title", "description")
		if err := tx.DB.TaskTextUpdate(ctx, db.TaskTextUpdateParams{TaskID: task.ID, Title: &fields.Title, Description: &fields.Description}); err != nil {
			return err
		}
	}
	labels, priority := task.Labels, task.Priority
	if !slices.Equal(link.Labels, fields.Labels) {
		own := slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return slices.Contains(link.Labels, label) })
		labels, edited = slices.Concat(own, fields.Labels), append(edited, "labels")
	}
	if (fields.Priority != nil || r.priority(link.Labels) != nil) && op.Value(fields.Priority) != op.Value(priority) {
		priority, edited = fields.Priority, append(edited, "priority")
	}
	if link.Labels = fields.Labels; edited != nil {
		tx.Note(task.ID, op.TaskUpdated, op.EntryData{Summary: "edited " + strings.Join(edited, ", "), Fields: edited})
		if err := tx.EditTask(ctx, task, func(task *db.Task) { task.Labels, task.Priority = labels, priority }); err != nil {
			return err
		}
	}
	// It undoes only its own cancellation.
	if op.Value(task.Resolution) == op.ResolutionCancelled && op.Value(task.ResolvedBy) == Actor && task.ArchivedAt == nil {
		return tx.Unresolve(ctx, task)
	}
	return nil
}
