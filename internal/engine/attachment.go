package engine

import (
	"context"
	"slices"

	"cadence/api/op"
	"cadence/db"
)

// namedAttachments returns the newest version of each attachment that a classifier's input names
// and its task has, in the input's order.
func (tx *Tx) namedAttachments(ctx context.Context, lease *db.Lease, input op.ClassifierInput) ([]op.PayloadAttachment, error) {
	handed := []op.PayloadAttachment{}
	if lease.TaskID == nil || len(input.Attachments) == 0 {
		return handed, nil
	}
	names := make([]string, len(input.Attachments))
	for i, named := range input.Attachments {
		names[i] = named.Name
	}
	rows, err := tx.DB.AttachmentsNewest(ctx, *lease.TaskID, names)
	slices.SortFunc(rows, func(a, b db.Attachment) int { return slices.Index(names, a.Name) - slices.Index(names, b.Name) })
	for _, row := range rows {
		handed = append(handed, op.PayloadAttachment{ID: row.ID, Name: row.Name, ContentType: row.ContentType, Size: row.Size})
	}
	return handed, err
}

// Attachment returns the attachment that a caller names. A worker must have its task in reach, or
// have been handed it by its version's input.
func (tx *Tx) Attachment(ctx context.Context, ref op.Ref) (db.Attachment, error) {
	attachment, err := tx.DB.AttachmentGet(ctx, tx.Space.ID, ref.ID())
	if err != nil {
		return attachment, OrNotFound(err, "attachment", ref)
	}
	if lease := tx.Caller.Lease; lease != nil && op.Value(lease.TaskID) == attachment.TaskID {
		spec, err := tx.specOf(ctx, lease)
		if err != nil || slices.Contains(op.Value(spec.Input).Attachments, op.AttachmentName{Name: attachment.Name}) {
			return attachment, err
		}
	}
	_, err = tx.Task(ctx, op.ID(attachment.TaskID))
	return attachment, err
}
