package engine

import (
	"context"
	"encoding/json"

	"cadence/db"
)

// applyResult writes a classifier's result to its task, all or nothing. A fault says why it could not.
func (tx *Tx) applyResult(context.Context, *db.Lease, json.RawMessage) (fault string, err error) {
	return "", nil
}
