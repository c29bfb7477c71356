package activities

import (
	"context"
	"errors"

	"cadence/internal/engine"
)

// Housekeeping is the activity that tidies the record.
type Housekeeping struct {
	Engine    *engine.Engine
	Retention engine.Retention
}

// Tidy takes up forgotten deliveries and connections, and prunes what is past its retention.
func (h *Housekeeping) Tidy(ctx context.Context) error {
	defer keepAlive(ctx)()
	return errors.Join(h.Engine.RemindOfDeliveries(ctx), h.Engine.RemindOfGitHub(ctx), h.Engine.Prune(ctx, h.Retention))
}
