package pipeline

import (
	"cadence/api/op"
	"cadence/internal/ops/board"
)

func init() {
	bind(op.WorkflowsCreate, board.CreateWorkflow)
	bind(op.WorkflowsGet, board.GetWorkflow)
	bind(op.WorkflowsList, board.ListWorkflows)
	bind(op.WorkflowsUpdate, board.UpdateWorkflow)
	bind(op.WorkflowsDelete, board.DeleteWorkflow)
	bind(op.WorkflowsLint, board.Lint)

	bind(op.StagesCreate, board.CreateStage)
	bind(op.StagesGet, board.GetStage)
	bind(op.StagesList, board.ListStages)
	bind(op.StagesUpdate, board.UpdateStage)
	bind(op.StagesArchive, board.ArchiveStage)
	bind(op.StagesUnarchive, board.UnarchiveStage)
	bind(op.StagesDelete, board.DeleteStage)

	bind(op.ChecksCreate, board.CreateCheck)
	bind(op.ChecksGet, board.GetCheck)
	bind(op.ChecksList, board.ListChecks)
	bind(op.ChecksUpdate, board.UpdateCheck)
	bind(op.ChecksDelete, board.DeleteCheck)

	bind(op.StageRulesCreate, board.EnsureRule)
	bind(op.StageRulesGet, board.GetRule)
	bind(op.StageRulesList, board.ListRules)
	bind(op.StageRulesUpdate, board.UpdateRule)
	bind(op.StageRulesDelete, board.DeleteRule)

	bind(op.WIPConstraintsCreate, board.CreateWIP)
	bind(op.WIPConstraintsGet, board.GetWIP)
	bind(op.WIPConstraintsList, board.ListWIPs)
	bind(op.WIPConstraintsUpdate, board.UpdateWIP)
	bind(op.WIPConstraintsDelete, board.DeleteWIP)
}
