package pipeline

import (
	"cadence/api/op"
	"cadence/internal/ops/overview"
)

func init() {
	bind(op.SpacesOverview, overview.Get)
}
