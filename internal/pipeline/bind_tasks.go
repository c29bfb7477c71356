package pipeline

import (
	"cadence/api/op"
	"cadence/internal/ops/tasks"
)

func init() {
	bind(op.TasksCreate, tasks.Create)
	bind(op.TasksGet, tasks.Get)
	bind(op.TasksList, tasks.List)
	bind(op.TasksUpdate, tasks.Update)
	bind(op.TasksTransition, tasks.Transition)
	bind(op.TasksTransfer, tasks.Transfer)
	bind(op.TasksAssign, tasks.Assign)
	bind(op.TasksResolve, tasks.Resolve)
	bind(op.TasksUnresolve, tasks.Unresolve)
	bind(op.TasksArchive, tasks.Archive)
	bind(op.TasksUnarchive, tasks.Unarchive)
	bind(op.TasksTimeline, tasks.Timeline)
	bind(op.TasksExplain, tasks.Explain)

	bind(op.TasksSetHold, tasks.SetHold)
	bind(op.TasksClearHold, tasks.ClearHold)
	bind(op.TasksClearHolds, tasks.ClearHolds)
	bind(op.TasksNudge, tasks.Nudge)
	bind(op.TasksDispatchPool, tasks.DispatchPool)
	bind(op.TasksDispatchUnblock, tasks.DispatchUnblock)

	bind(op.CheckResultsSet, tasks.SetCheck)
	bind(op.CheckResultsList, tasks.ListChecks)
	bind(op.CommentsCreate, tasks.CreateComment)
	bind(op.CommentsList, tasks.ListComments)
	bind(op.CommentsDelete, tasks.DeleteComment)
	bind(op.DependenciesCreate, tasks.CreateDependency)
	bind(op.DependenciesList, tasks.ListDependencies)
	bind(op.DependenciesDelete, tasks.DeleteDependency)
}
