// Package classifiers handles the trying out of a classifier's output.
package classifiers

import (
	"context"

	"cadence/api/op"
	"cadence/internal/engine"
)

// RenderOutput handles worker_versions_render_output.
func RenderOutput(ctx context.Context, tx *engine.Tx, in op.OutputTrial) (op.RenderedOutput, error) {
	version, err := tx.DB.WorkerVersionGet(ctx, tx.Space.ID, in.ID.ID())
	if err != nil {
		return op.RenderedOutput{}, engine.OrNotFound(err, string(op.NounWorkerVersion), in.ID)
	}
	if version.Spec.Output == nil {
		return op.RenderedOutput{}, op.Invalid("id", "worker version %d has no output: only a Classifier's has", version.ID)
	}
	return engine.RenderOutput(version.Spec, in.Result)
}
