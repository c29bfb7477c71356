package tasks

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// CreateComment handles comments_create.
func CreateComment(ctx context.Context, tx *engine.Tx, in op.CommentCreate) (op.Comment, error) {
	task, err := tx.ActOn(ctx, in.TaskID)
	if err != nil {
		return op.Comment{}, err
	}
	comment, err := tx.AddComment(ctx, task, in.Body)
	return commentView(comment), err
}

// ListComments handles comments_list.
func ListComments(ctx context.Context, tx *engine.Tx, in op.TaskPage) (op.List[op.Comment], error) {
	task, err := tx.Task(ctx, in.TaskID)
	if err != nil {
		return op.List[op.Comment]{}, err
	}
	return paging.Heavy(in.Page, func(w paging.Window) ([]db.CommentSizesRow, error) {
		return tx.DB.CommentSizes(ctx, db.CommentSizesParams{
			TaskID: task.ID, AfterID: w.After, BeforeID: w.Before(), NewestFirst: in.NewestFirst, MaxRows: w.Rows(),
		})
	}, func(ids []int64) ([]db.Comment, error) { return tx.DB.CommentsGet(ctx, ids, in.NewestFirst) }, commentView)
}

// DeleteComment handles comments_delete.
func DeleteComment(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	comment, err := tx.DB.CommentGet(ctx, tx.Space.ID, in.ID.ID())
	if err != nil {
		return op.Deleted{}, engine.OrNotFound(err, "comment", in.ID)
	}
	if comment.Actor != tx.Actor() && tx.Role != op.RoleAdmin {
		return op.Deleted{}, op.Forbidden("only its author or an admin can delete a comment")
	}
	return op.Deleted{ID: comment.ID, Deleted: true}, tx.DB.CommentDelete(ctx, comment.ID)
}

func commentView(c db.Comment) op.Comment {
	return op.Comment{ID: c.ID, TaskID: c.TaskID, By: c.Actor, CreatedAt: c.CreatedAt, Body: c.Body}
}
