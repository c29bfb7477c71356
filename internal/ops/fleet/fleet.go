// Package fleet handles the operations on what staffs a space's stages: pools, workers and their
// versions, skills, images and the model catalogue.
package fleet

import (
	"context"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// The codes of refusals that several kinds of thing give.
const (
	codeTaken        = "already_exists"
	codeInUse        = "in_use"
	codePinned       = "pinned"
	codeActiveLeases = "active_leases"
	codeLeaseHistory = "lease_history"
)

// unlessBlank stores text that says nothing as null.
func unlessBlank(text string) *string {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return &text
}

func applyText(target **string, given op.Nullable[string]) {
	if given.Given {
		*target = unlessBlank(op.Value(given.Value))
	}
}

func relabel(name *string, description **string, in op.Relabel) {
	op.Apply(name, in.Name)
	applyText(description, in.Description)
}

// refuseIfFound reads the error of a query for one row that would stand in the way.
func refuseIfFound(err error, refusal *op.Error) error {
	switch {
	case err == nil:
		return refusal
	case db.IsNoRows(err):
		return nil
	default:
		return err
	}
}

// refuseIfAtWork refuses if one of the space's active leases matches.
func refuseIfAtWork(ctx context.Context, tx *engine.Tx, matches func(db.WorkersAtWorkRow) bool, refusal *op.Error) error {
	rows, err := tx.DB.WorkersAtWork(ctx, tx.Space.ID)
	if slices.ContainsFunc(rows, matches) {
		return refusal
	}
	return err
}

// badReference turns "not found" into a refusal of the field that named the missing thing.
func badReference(err error, field string) error {
	if op.HasCode(err, op.CodeNotFound) {
		return op.Invalid(field, "%s: %v", field, err)
	}
	return err
}

func deleted(id int64) op.Deleted { return op.Deleted{ID: id, Deleted: true} }
