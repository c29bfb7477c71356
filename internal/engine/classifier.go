package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// RenderOutput gives what a classifier version would write for a result, or refuses the result.
func RenderOutput(spec op.VersionSpec, result json.RawMessage) (op.RenderedOutput, error) {
	rendered, err := rules.RenderOutput(op.Value(spec.Output), result)
	if err == nil {
		err = tidy(&db.Task{Properties: rendered.Properties})
	}
	if err != nil {
		return op.RenderedOutput{}, op.Invalid("result", "%v", err)
	}
	return rendered, nil
}

// applyResult writes a classifier's result to its task, all or nothing. A fault says why it could not.
func (tx *Tx) applyResult(ctx context.Context, lease *db.Lease, result json.RawMessage) (fault string, err error) {
	pool, err := tx.pool(ctx, lease.PoolID)
	if err != nil || pool.WorkerKind != op.Classifier || lease.TaskID == nil {
		return "", err
	}
	spec, err := tx.specOf(ctx, lease)
	if err != nil {
		return "", err
	}
	failure, err := tx.Attempt(ctx, func() error {
		rendered, err := RenderOutput(spec, result)
		if err != nil {
			return err
		}
		return tx.writeOutput(ctx, lease, pool, rendered)
	})
	if refusal := op.AsError(failure); refusal != nil {
		return "the classifier's output was not applied: " + refusal.Message, err
	}
	return "", cmp.Or(err, failure)
}

// writeOutput acts as the worker, so that whatever a worker may not do is refused here too.
func (tx *Tx) writeOutput(ctx context.Context, lease *db.Lease, pool *db.Pool, output op.RenderedOutput) error {
	task, err := tx.task(ctx, *lease.TaskID)
	if err != nil {
		return err
	}
	if len(output.Properties) > 0 {
		if err := tx.EditTask(ctx, task, func(edited *db.Task) { maps.Copy(edited.Properties, output.Properties) }); err != nil {
			return err
		}
	}
	keys, codes := sortedKeys(output.Properties), sortedKeys(output.Checks)
	for _, code := range codes {
		check, err := tx.Check(ctx, op.Ref(code))
		if err != nil {
			return err
		}
		if _, err := tx.SetCheck(ctx, task, check, Verdict{State: output.Checks[code]}); err != nil {
			return err
		}
	}
	written := cmp.Or(strings.Join(slices.Concat(keys, codes), ", "), "nothing")
	tx.noteLease(lease, pool, op.OutcomeApplied, op.EntryData{Summary: clip("the classifier wrote " + written), Properties: keys, Checks: codes})
	return nil
}

// sortedKeys never gives nil, so that a reply shows an empty list.
func sortedKeys[V any](entries map[string]V) []string {
	return append([]string{}, slices.Sorted(maps.Keys(entries))...)
}
