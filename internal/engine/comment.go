package engine

import (
	"context"

	"cadence/api/op"
	"cadence/db"
)

// AddComment comments on a task.
func (tx *Tx) AddComment(ctx context.Context, task *db.Task, body string) (db.Comment, error) {
	tx.Note(task.ID, op.CommentAdded, op.EntryData{Summary: "commented"})
	return tx.DB.CommentCreate(ctx, db.CommentCreateParams{TaskID: task.ID, Body: body, Actor: tx.actor, CreatedAt: tx.Now})
}
