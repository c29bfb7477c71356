// Package board handles the operations that configure how tasks flow: workflows, stages, checks,
// stage rules and WIP constraints.
//
// One transaction may call several handlers in turn. So each that touches a stage ends with
// tx.StagesChanged, which drops the engine's copies; it names no stage if no task can be affected.
package board

import (
	"context"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/ops/paging"
)

const (
	codeAlreadyExists = "already_exists"
	codeInUse         = "in_use"
)

// deleted confirms a deletion, or says what still refers to the row.
func deleted(id int64, what string, err error) (op.Deleted, error) {
	if table := db.ReferringTable(err); table != "" {
		err = op.Conflict(codeInUse, "%s cannot be deleted while %s refer to it", what, strings.ReplaceAll(table, "_", " "))
	}
	return op.Deleted{ID: id, Deleted: true}, err
}

// gatesChanged has the rules look again at the tasks at the stages, and at those that a sentinel
// rule would move into them.
func gatesChanged(ctx context.Context, tx *engine.Tx, stageIDs ...int64) error {
	sources, err := tx.DB.StageIDsLeadingTo(ctx, stageIDs)
	if err != nil {
		return err
	}
	return tx.StagesChanged(ctx, append(sources, stageIDs...)...)
}

// workflowFilter returns the id of the workflow that a list is narrowed to, if it is.
func workflowFilter(ctx context.Context, tx *engine.Tx, ref op.Ref) (id *int64, err error) {
	if ref != "" {
		var workflow db.Workflow
		workflow, err = tx.Workflow(ctx, ref)
		id = &workflow.ID
	}
	return id, err
}

// stageIn finds a stage, in one workflow if that is given, and lays a refusal at the caller's own field.
func stageIn(ctx context.Context, tx *engine.Tx, workflowID *int64, field string, ref op.Ref) (db.Stage, error) {
	stage, err := tx.Stage(ctx, workflowID, ref)
	if op.HasCode(err, op.CodeInvalid) {
		return db.Stage{}, op.Invalid(field, "%s: %v", field, err)
	}
	if err != nil {
		return db.Stage{}, err
	}
	row, err := tx.DB.StageGet(ctx, tx.Space.ID, stage.ID)
	return row.Stage, engine.OrNotFound(err, "stage", ref)
}

// idSet resolves references to their ids, sorted and without repeats.
func idSet(refs []op.Ref, find func(op.Ref) (int64, error)) (ids []int64, err error) {
	ids = make([]int64, len(refs))
	for i, ref := range refs {
		if ids[i], err = find(ref); err != nil {
			return nil, err
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// listInOrder pages through rows that people order by hand, so its cursor counts rows.
func listInOrder[Row, Item any](page op.Page, fetch func(skip int64, rows int32) ([]Row, error), view func(Row) Item) (op.List[Item], error) {
	var place int64
	return paging.List(page, func(w paging.Window) ([]Row, error) {
		place = w.After
		return fetch(w.After, w.Rows())
	}, func(row Row) (int64, Item) {
		place++
		return place, view(row)
	})
}
