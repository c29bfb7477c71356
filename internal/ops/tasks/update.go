package tasks

import (
	"context"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// Update handles tasks_update.
func Update(ctx context.Context, tx *engine.Tx, in op.TaskUpdate) (op.Task, error) {
	return change(ctx, tx, in.ID, func(task *db.Task) error {
		fields := givenFields(in)
		if len(fields) == 0 {
			return nil
		}
		tx.Note(task.ID, op.TaskUpdated, op.EntryData{Summary: "edited " + strings.Join(fields, ", "), Fields: fields})
		parentID, err := optionalTaskID(ctx, tx, op.Value(in.ParentID.Value))
		if err != nil {
			return err
		}
		if in.Title != nil || in.Description != nil {
			err := tx.DB.TaskTextUpdate(ctx, db.TaskTextUpdateParams{TaskID: task.ID, Title: in.Title, Description: in.Description})
			if err != nil {
				return err
			}
		}
		return tx.EditTask(ctx, task, func(edited *db.Task) {
			in.Type.Apply(&edited.Type)
			in.Priority.Apply(&edited.Priority)
			op.Apply(&edited.Labels, in.Labels)
			if in.ParentID.Given {
				edited.ParentID = parentID
			}
			for key, value := range in.Properties {
				if delete(edited.Properties, key); value != nil {
					edited.Properties[key] = *value
				}
			}
		})
	})
}

func givenFields(in op.TaskUpdate) []string {
	var fields []string
	for name, given := range map[string]bool{
		"title": in.Title != nil, "description": in.Description != nil, "type": in.Type.Given, "priority": in.Priority.Given,
		"labels": in.Labels != nil, "properties": len(in.Properties) > 0, "parent": in.ParentID.Given,
	} {
		if given {
			fields = append(fields, name)
		}
	}
	slices.Sort(fields)
	return fields
}

func optionalTaskID(ctx context.Context, tx *engine.Tx, ref op.Ref) (*int64, error) {
	if ref == "" {
		return nil, nil
	}
	task, err := tx.Task(ctx, ref)
	if err != nil {
		return nil, err
	}
	return &task.ID, nil
}
