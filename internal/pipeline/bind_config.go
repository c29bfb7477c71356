package pipeline

import (
	"cadence/api/op"
	"cadence/internal/ops/config"
)

func init() {
	bind(op.SpacesApply, config.Apply)
	bind(op.SpacesExport, config.Export)
}
