package engine_test

import (
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/runtime"
	"cadence/internal/testkit"
)

// rig is an install with the workflow dev, the checks tests and approved, and the external pool
// builder. Its stages have no rules until a test adds them.
type rig struct {
	*testkit.Kit
	*require.Assertions
	builder int64
}

func newRig(t *testing.T, adjust ...func(*engine.Config)) *rig {
	t.Helper()
	t.Parallel()
	return furnish(testkit.New(t, adjust...))
}

func furnish(k *testkit.Kit) *rig {
	k.Workflow("dev", "todo", "build", "review", "done")
	k.Check("tests")
	k.Check("approved")
	return &rig{Kit: k, Assertions: require.New(k.T), builder: k.Pool("builder").ID}
}

// anotherSpace is a rig in a new space of the same install. Only the first rig moves the clock.
func (r *rig) anotherSpace(key string) *rig {
	k := &testkit.Kit{T: r.T, Space: key, Engine: r.Engine, Pipeline: r.Pipeline}
	k.Admin = k.As(r.NewSpace(key).Token)
	return furnish(k)
}

func instanceCeiling(vcpus int64) func(*engine.Config) {
	return func(config *engine.Config) { config.MaxMillicpus = new(vcpus * 1000) }
}

func idOf(id int64) op.ByID { return op.ByID{ID: op.ID(id)} }

func childOf(parent op.Task) func(*op.TaskCreate) {
	return func(in *op.TaskCreate) { in.ParentID = op.ID(parent.ID) }
}

func waitingFor(blocker op.Task) func(*op.TaskCreate) {
	return func(in *op.TaskCreate) { in.DependsOn = []op.Ref{op.ID(blocker.ID)} }
}

func pastGates(in *op.TaskCreate) { in.Force = true }

func moveOf(task op.Task, stage op.Ref) op.TaskTransition {
	return op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: stage}
}

func holdOf(task op.Task, kind op.HoldKind) op.HoldSet {
	return op.HoldSet{TaskRef: testkit.TaskRef(task), Kind: kind, Reason: "wait"}
}

func poolOn(task op.Task, poolID int64) op.TaskPool {
	return op.TaskPool{TaskRef: testkit.TaskRef(task), PoolID: op.ID(poolID)}
}

func assignmentOf(task op.Task, poolID int64) op.TaskAssign {
	return op.TaskAssign{TaskRef: testkit.TaskRef(task), Assignee: "pool:" + string(op.ID(poolID))}
}

func verdictOn(task op.Task, code string, state op.CheckState) op.CheckResultSet {
	return op.CheckResultSet{OfTask: testkit.OfTask(task), Code: code, State: state}
}

func (r *rig) at(stage op.Ref, adjust ...func(*op.TaskCreate)) op.Task {
	r.T.Helper()
	return r.NewTask("dev", append(adjust, func(in *op.TaskCreate) { in.StageID = stage })...)
}

// building has builder staff the stage build, and returns a task there with its running worker.
func (r *rig) building() (op.Task, *testkit.Worker) {
	r.T.Helper()
	r.Assign("build", r.builder)
	return r.at("build"), r.Start(r.builder)
}

// workerOn starts a worker of a new pool, which no rule names, on the task.
func (r *rig) workerOn(task op.Task, pool string, adjust ...func(*op.PoolCreate)) *testkit.Worker {
	r.T.Helper()
	id := r.Pool(pool, adjust...).ID
	r.assign(task, id)
	return r.Start(id)
}

func (r *rig) move(task op.Task, stage op.Ref) op.Task {
	r.T.Helper()
	return r.Admin.Do(op.TasksTransition, moveOf(task, stage))
}

func (r *rig) hold(task op.Task, kind op.HoldKind) {
	r.Admin.Do(op.TasksSetHold, holdOf(task, kind))
}
func (r *rig) clearHold(task op.Task) { r.Admin.Do(op.TasksClearHold, testkit.TaskRef(task)) }
func (r *rig) nudge(task op.Task)     { r.Admin.Do(op.TasksNudge, testkit.TaskRef(task)) }
func (r *rig) assign(task op.Task, poolID int64) {
	r.Admin.Do(op.TasksAssign, assignmentOf(task, poolID))
}

func (r *rig) resolve(task op.Task, resolution op.Resolution) {
	r.Admin.Do(op.TasksResolve, op.TaskResolve{TaskRef: testkit.TaskRef(task), Resolution: resolution})
}

func (r *rig) set(task op.Task, code string, state op.CheckState) {
	r.Admin.Do(op.CheckResultsSet, verdictOn(task, code, state))
}

func (r *rig) depend(task, blocker op.Task, until op.Until) op.Dependency {
	return r.Admin.Do(op.DependenciesCreate, op.DependencyCreate{OfTask: testkit.OfTask(task), BlockerID: op.ID(blocker.ID), Until: until})
}

func (r *rig) pause(poolID int64, paused bool) {
	r.Admin.Do(op.PoolsUpdate, op.PoolUpdate{ByID: idOf(poolID), Paused: &paused})
}

func (r *rig) autoAdvance(on bool) {
	r.Admin.Do(op.WorkflowsUpdate, op.WorkflowUpdate{ID: "dev", AutoAdvanceEnabled: &on})
}

func (r *rig) spaceCeiling(vcpus float64) {
	r.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{MaxVCPUs: op.Set(vcpus)})
}

func (r *rig) resolutionRule(stage op.Ref, action op.RuleAction) {
	r.Rule(op.StageRuleCreate{StageID: stage, Kind: op.RuleResolution, Action: action})
}

func (r *rig) parentRule(stage op.Ref, poolID int64) {
	r.Rule(op.StageRuleCreate{StageID: stage, Kind: op.RuleAssignment, PoolID: op.ID(poolID), Target: op.TargetParent})
}

// containers creates a container pool whose leases each need that many vCPU.
func (r *rig) containers(name string, size int32, vcpus float64) int64 {
	version := r.Runner(name, func(v *op.VersionFields) { v.Size = &op.Size{CPU: vcpus, Memory: "1Gi"} })
	return r.Pool(name, testkit.Pinning(version), testkit.Sized(size), testkit.InContainers).ID
}

// queue creates a task and assigns it to the pool.
func (r *rig) queue(poolID int64, adjust ...func(*op.TaskCreate)) op.Task {
	task := r.at("todo", adjust...)
	r.assign(task, poolID)
	return task
}

// inContainer stands in for the runtime, which starts the container of a dispatched lease.
func (r *rig) inContainer(lease op.Lease) *testkit.Worker {
	r.T.Helper()
	spec, err := r.Engine.ContainerSpec(r.T.Context(), containerOf(lease))
	r.NoError(err)
	r.NotNil(spec, "lease %d should be dispatched", lease.ID)
	r.NoError(r.Engine.WorkerStarted(r.T.Context(), containerOf(lease)))
	return &testkit.Worker{Actor: r.As(spec.Token).In(""), Lease: lease}
}

func containerOf(lease op.Lease) runtime.Worker {
	return runtime.Worker{LeaseID: lease.ID, Attempt: lease.Attempt}
}

func (r *rig) stopContainer(lease op.Lease) {
	r.NoError(r.Engine.WorkerStopped(r.T.Context(), containerOf(lease)))
}

// finish runs the task's last lease to success in a container, which then stops.
func (r *rig) finish(task op.Task) {
	r.T.Helper()
	r.stopContainer(r.inContainer(r.lastLease(task)).Succeed())
}

func (r *rig) lastLease(task op.Task) op.Lease {
	r.T.Helper()
	leases := r.Leases(task)
	r.NotEmpty(leases)
	return leases[len(leases)-1]
}

// after moves the clock on and sweeps.
func (r *rig) after(d time.Duration) {
	r.T.Helper()
	r.Advance(d)
	r.Sweep()
}

// silence lets every running worker's heartbeat time out.
func (r *rig) silence() { r.after(r.Engine.HeartbeatTimeout + time.Second) }

// lose starts a worker of each pool and loses them all, that many times.
func (r *rig) lose(times int, poolIDs ...int64) {
	r.T.Helper()
	for range times {
		for _, id := range poolIDs {
			r.Start(id)
		}
		r.silence()
	}
}

func (r *rig) isAt(task op.Task, stage string) {
	r.T.Helper()
	r.Equal(stage, r.Task(task).Stage.Key)
}

// hasLeases checks the states of all the task's leases, oldest first.
func (r *rig) hasLeases(task op.Task, want ...op.LeaseState) {
	r.T.Helper()
	var states []op.LeaseState
	for _, lease := range r.Leases(task) {
		states = append(states, lease.State)
	}
	r.Equal(want, states)
}

func (r *rig) isHeld(task op.Task, cause op.HoldCause) *op.Hold {
	r.T.Helper()
	hold := r.Task(task).Hold
	r.True(hold.Blocks(), "%s should have a blocking hold", task.Key)
	r.Equal(cause, hold.Cause)
	return hold
}

func (r *rig) isFree(task op.Task) {
	r.T.Helper()
	r.Nil(r.Task(task).Hold)
}

// onlyEntry returns the task's entry of that kind, of which there must be exactly one.
func (r *rig) onlyEntry(task op.Task, kind op.EntryKind) op.Entry {
	r.T.Helper()
	entries := r.Entries(task, kind)
	r.Len(entries, 1, kind)
	return entries[0]
}

func (r *rig) reasons(task op.Task) []op.Reason {
	return r.Admin.Do(op.TasksExplain, testkit.TaskRef(task)).Reasons
}

// explains checks that the task's explanation has that code, and returns the reason.
func (r *rig) explains(task op.Task, code string, needsPerson bool) op.Reason {
	r.T.Helper()
	reasons := r.reasons(task)
	i := slices.IndexFunc(reasons, func(reason op.Reason) bool { return reason.Code == code })
	r.GreaterOrEqual(i, 0, "%s should be among %+v", code, reasons)
	r.Equal(needsPerson, reasons[i].NeedsPerson, reasons[i].Message)
	return reasons[i]
}

// fix calls the action of the reason with that code, and checks that the reason has gone.
func (r *rig) fix(task op.Task, code string, needsPerson bool) {
	r.T.Helper()
	reason := r.explains(task, code, needsPerson)
	r.NotNil(reason.Action, code)
	r.Equal(reason.Action.CommandLine(r.Space), *reason.Fix)
	params := url.Values{"space_key": {r.Space}}
	for name, value := range reason.Action.Args {
		params.Set(name, value)
	}
	_, err := r.Admin.Call(op.Find(reason.Action.Operation), op.Input{Params: params})
	r.NoError(err, *reason.Fix)
	for _, left := range r.reasons(task) {
		r.NotEqual(reason.Message, left.Message, "%s should have fixed it", *reason.Fix)
	}
}

// schedule has a scheduled rule start the pool at a subject once.
func (r *rig) schedule(poolID int64, kind op.SubjectKind, subject op.Ref) {
	r.T.Helper()
	r.NoError(r.Engine.Tick(r.T.Context(), r.hourly(poolID, kind, subject), r.Engine.Now().Add(time.Hour)))
}

func (r *rig) hourly(poolID int64, kind op.SubjectKind, subject op.Ref) (ruleID int64) {
	return r.Admin.Do(op.ScheduledRulesCreate, op.ScheduledRuleCreate{
		PoolID: op.ID(poolID), SubjectKind: kind, SubjectID: subject, EverySeconds: new(int32(3600))}).ID
}
