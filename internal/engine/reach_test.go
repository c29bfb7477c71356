package engine_test

import (
	"maps"
	"slices"
	"testing"

	"cadence/api/op"
	"cadence/internal/testkit"
)

// reaches checks that the worker gets, lists, writes to and finds exactly those of the tasks.
func (r *rig) reaches(worker *testkit.Worker, tasks map[string]op.Task, want ...string) {
	r.T.Helper()
	listed := worker.Do(op.TasksList, op.TaskFilter{Q: "task"}).Items
	r.Len(listed, len(want), want)
	for name, task := range tasks {
		reached := slices.Contains(want, name)
		r.Equal(reached, slices.ContainsFunc(listed, func(item op.Task) bool { return item.ID == task.ID }), name)
		_, getErr := worker.Try(op.TasksGet, op.TaskRef{ID: op.Ref(task.Key)})
		_, writeErr := worker.Try(op.CommentsCreate, op.CommentCreate{OfTask: testkit.OfTask(task), Body: "hello"})
		_, readErr := worker.Try(op.CommentsList, op.TaskPage{OfTask: testkit.OfTask(task)})
		for _, err := range []error{getErr, writeErr, readErr} {
			r.Equal(!reached, op.HasCode(err, op.CodeForbidden), "%s: %v", name, err)
		}
	}
}

func TestEachLeaseScopeReachesExactlyItsTasks(t *testing.T) {
	r := newRig(t)
	r.Workflow("ops", "inbox")
	tasks := map[string]op.Task{"parent": r.at("todo"), "far blocker": r.at("todo"), "elsewhere": r.NewTask("ops")}
	tasks["blocker"] = r.at("todo", waitingFor(tasks["far blocker"]))
	tasks["own"] = r.at("todo", childOf(tasks["parent"]), waitingFor(tasks["blocker"]))
	tasks["sibling"] = r.at("todo", childOf(tasks["parent"]))
	tasks["dependent"] = r.at("todo", waitingFor(tasks["own"]))
	tasks["child"] = r.at("todo", childOf(tasks["own"]))
	tasks["grandchild"] = r.at("todo", childOf(tasks["child"]))
	inDev := []string{"parent", "far blocker", "blocker", "own", "sibling", "dependent", "child", "grandchild"}
	everything := append([]string{"elsewhere"}, inDev...)

	for scope, c := range map[op.LeaseScope]struct{ atTask, atWorkflow, atSpace []string }{
		op.ScopeTask:         {atTask: []string{"own", "child"}},
		op.ScopeParent:       {atTask: []string{"parent", "own", "sibling"}},
		op.ScopeDependencies: {atTask: []string{"blocker", "dependent"}},
		op.ScopeWorkflow:     {atTask: inDev, atWorkflow: inDev},
		op.ScopeSpace:        {everything, everything, everything},
	} {
		worker := r.workerOn(tasks["own"], string(scope), testkit.Scoped(scope), testkit.Sized(3))
		r.reaches(worker, tasks, c.atTask...)
		r.schedule(worker.Lease.PoolID, op.SubjectWorkflow, "dev")
		r.reaches(r.Start(worker.Lease.PoolID), tasks, c.atWorkflow...)
		r.schedule(worker.Lease.PoolID, op.SubjectSpace, "")
		r.reaches(r.Start(worker.Lease.PoolID), tasks, c.atSpace...)
	}
}

func TestWhatAWorkerCreatesMustLandInItsReach(t *testing.T) {
	r := newRig(t)
	r.Workflow("ops", "inbox")
	parent := r.at("todo")
	own := r.at("todo", childOf(parent))
	places := map[string]op.TaskCreate{
		"child":     {WorkflowID: "ops", ParentID: op.ID(own.ID)},
		"sibling":   {WorkflowID: "ops", ParentID: op.ID(parent.ID)},
		"dependent": {WorkflowID: "ops", DependsOn: []op.Ref{op.ID(own.ID)}},
		"in dev":    {WorkflowID: "dev"},
		"in ops":    {WorkflowID: "ops"},
	}
	for scope, allowed := range map[op.LeaseScope][]string{
		op.ScopeTask: {"child"}, op.ScopeParent: {"child", "sibling"}, op.ScopeDependencies: {"child", "dependent"},
		op.ScopeWorkflow: {"child", "in dev"}, op.ScopeSpace: slices.Collect(maps.Keys(places)),
	} {
		worker := r.workerOn(own, string(scope), testkit.Scoped(slices.Compact([]op.LeaseScope{op.ScopeTask, scope})...))
		for name, in := range places {
			in.Title = name
			_, err := worker.Try(op.TasksCreate, in)
			r.Equal(!slices.Contains(allowed, name), op.HasCode(err, op.CodeForbidden), "%s, %s: %v", scope, name, err)
		}
	}
}

func TestAWorkerCannotWidenItsReach(t *testing.T) {
	r := newRig(t)
	r.Workflow("ops", "inbox")
	own, stranger := r.at("todo"), r.NewTask("ops")
	r.anotherSpace("WEB").at("todo")
	worker := r.workerOn(own, "wide", testkit.Scoped(op.ScopeWorkflow, op.ScopeParent, op.ScopeDependencies))
	worker.Refused(op.DependenciesCreate, op.DependencyCreate{BlockerID: op.ID(stranger.ID)}, op.CodeForbidden)
	worker.Refused(op.TasksUpdate, op.TaskUpdate{ParentID: op.Set(op.ID(stranger.ID))}, op.CodeForbidden)
	worker.In("WEB").Refused(op.TasksList, op.TaskFilter{}, op.CodeNotFound)
	worker.Refused(op.TasksGet, op.TaskRef{ID: "WEB-1"}, op.CodeNotFound)

	worker.Do(op.TasksTransfer, op.TaskTransfer{WorkflowID: "ops"})
	r.reaches(worker, map[string]op.Task{"own": own, "stranger": stranger}, "own")
}
