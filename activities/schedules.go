package activities

import (
	"context"
	"time"
)

// Tick runs a scheduled rule, if the record agrees that it is due.
func (a *Activities) Tick(ctx context.Context, ruleID int64, firedAt time.Time) error {
	return a.Engine.Tick(ctx, ruleID, firedAt)
}
