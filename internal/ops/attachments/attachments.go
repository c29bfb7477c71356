// Package attachments handles the files on a task.
package attachments

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

// maxPerTask keeps a worker in a loop from filling the database.
const maxPerTask = 500

// Create handles attachments_create.
func Create(ctx context.Context, tx *engine.Tx, in op.AttachmentCreate) (op.Attachment, error) {
	if err := checkName(in.Name); err != nil {
		return op.Attachment{}, err
	}
	task, err := tx.ActOn(ctx, in.TaskID)
	if err != nil {
		return op.Attachment{}, err
	}
	count, err := tx.DB.AttachmentCount(ctx, task.ID)
	if err != nil {
		return op.Attachment{}, err
	}
	if count >= maxPerTask {
		return op.Attachment{}, op.Invalid("task_id", "a task can have at most %d attachments; delete some first", maxPerTask)
	}
	digest := sha256.Sum256(in.Content)
	row, err := tx.DB.AttachmentCreate(ctx, db.AttachmentCreateParams{
		TaskID: task.ID, Name: in.Name, ContentType: http.DetectContentType(in.Content), Size: int64(len(in.Content)),
		Sha256: hex.EncodeToString(digest[:]), Actor: tx.Actor(), CreatedAt: tx.Now,
	})
	if err != nil {
		return op.Attachment{}, err
	}
	tx.Note(task.ID, op.AttachmentAdded, op.EntryData{Summary: fmt.Sprintf("attached %s (%d bytes)", row.Name, row.Size)})
	return view(row), tx.DB.AttachmentContentCreate(ctx, row.ID, in.Content)
}

// checkName admits only a name under which a worker or a browser can safely save a file.
func checkName(name string) error {
	switch {
	case strings.ContainsAny(name, `/\`), strings.Trim(name, ". ") == "":
		return op.Invalid("name", "name must be a file's name, with no directory")
	case strings.ContainsFunc(name, func(r rune) bool { return unicode.Is(unicode.Bidi_Control, r) }):
		return op.Invalid("name", "name must not contain characters that change the direction of text")
	default:
		return nil
	}
}

// Get handles attachments_get.
func Get(ctx context.Context, tx *engine.Tx, in op.ByID) (op.AttachmentContent, error) {
	row, err := tx.Attachment(ctx, in.ID)
	if err != nil {
		return op.AttachmentContent{}, err
	}
	content, err := tx.DB.AttachmentContentGet(ctx, row.ID)
	return op.AttachmentContent{Attachment: view(row), Content: content}, engine.OrNotFound(err, "attachment", in.ID)
}

// List handles attachments_list.
func List(ctx context.Context, tx *engine.Tx, in op.TaskPage) (op.List[op.Attachment], error) {
	return paging.List(in.Page, func(w paging.Window) ([]db.Attachment, error) {
		task, err := tx.Task(ctx, in.TaskID)
		if err != nil {
			return nil, err
		}
		return tx.DB.AttachmentsList(ctx, db.AttachmentsListParams{
			TaskID: task.ID, AfterID: w.After, BeforeID: w.Before(), NewestFirst: in.NewestFirst, MaxRows: w.Rows(),
		})
	}, func(row db.Attachment) (int64, op.Attachment) { return row.ID, view(row) })
}

// Delete handles attachments_delete.
func Delete(ctx context.Context, tx *engine.Tx, in op.ByID) (op.Deleted, error) {
	row, err := tx.Attachment(ctx, in.ID)
	if err != nil {
		return op.Deleted{}, err
	}
	if row.Actor != tx.Actor() && tx.Role != op.RoleAdmin {
		return op.Deleted{}, op.Forbidden("only whoever attached it or an admin can delete an attachment")
	}
	tx.Note(row.TaskID, op.AttachmentRemoved, op.EntryData{Summary: "deleted attachment " + row.Name})
	return op.Deleted{ID: row.ID, Deleted: true}, tx.DB.AttachmentDelete(ctx, row.ID)
}

func view(row db.Attachment) op.Attachment {
	return op.Attachment{
		ID: row.ID, TaskID: row.TaskID, Name: row.Name, Version: row.Version, ContentType: row.ContentType,
		Size: row.Size, SHA256: row.Sha256, By: row.Actor, CreatedAt: row.CreatedAt,
	}
}
