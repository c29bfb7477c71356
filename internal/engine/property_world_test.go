package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/runtime"
	"cadence/internal/testkit"
)

const worldVCPUs = 5

// world is two spaces under one instance ceiling, each with this workflow:
//
//	todo    reopens; moves on to build
//	build   builder works it, and large too if the task is labelled big; tests decides where it goes
//	review  small works it, and large its parent; moves on to done
//	done    requires approved; resolves
//
// One WIP limit covers build and review.
type world struct {
	*rig
	spaces map[int64]*rig
	// tokens holds external workers' tokens, by lease id.
	tokens sync.Map
}

func newWorld(t *testing.T) *world {
	w := &world{rig: newRig(t, instanceCeiling(worldVCPUs))}
	w.spaces = map[int64]*rig{1: w.rig, 2: w.anotherSpace("WEB")}
	w.spaceCeiling(2)
	for _, r := range []*rig{w.spaces[1], w.spaces[2]} {
		small, large := r.containers("small", 2, 1), r.containers("large", 1, 2)
		r.Admin.Do(op.PoolsUpdate, op.PoolUpdate{
			ByID: idOf(r.builder), Size: new(int32(2)), LeaseScopes: &[]op.LeaseScope{op.ScopeSpace},
		})
		r.capUnattended(4)
		r.WIP("dev", 3, "build", "review")
		r.resolutionRule("todo", op.ActionUnresolve)
		r.Sentinel("todo", op.NoneRequired, "build")
		r.Assign("build", r.builder)
		r.Rule(op.StageRuleCreate{StageID: "build", Kind: op.RuleAssignment, PoolID: "large", Scope: op.RuleScope{Label: "big"}})
		r.CreateCheck("build", "tests")
		r.Sentinel("build", op.AllPassed, "review")
		r.Sentinel("build", op.AnyFailed, "todo")
		r.Assign("review", small)
		r.parentRule("review", large)
		r.Sentinel("review", op.NoneRequired, "done")
		r.RequireCheck("done", "approved")
		r.resolutionRule("done", op.ActionResolve)
	}
	return w
}

// player makes random calls in a world, as its people, its workers and its container runtime.
type player struct {
	*world
	*rand.Rand
	racing bool
	log    []string
}

func (w *world) player(seed uint64) *player {
	return &player{world: w, Rand: rand.New(rand.NewPCG(seed, 0))}
}

func oneOf[T any](p *player, choices ...T) (choice T) {
	if len(choices) > 0 {
		choice = choices[p.IntN(len(choices))]
	}
	return choice
}

// turn is one act, in one space, with what the act entitles to change.
type turn struct {
	*player
	board board
	space *rig
	// caller is a person or a worker; task and other are tasks of the space.
	caller      testkit.Actor
	task, other op.Task
	spaceID     int64
	pool        db.Pool

	mayLiftHold, mayLiftAnyHold bool
	passes                      string
	faults                      []string
}

type act struct {
	weight int
	do     func(*turn)
}

func (p *player) play(now board, acts []act) *turn {
	u := &turn{player: p, board: now, spaceID: oneOf[int64](p, 1, 2)}
	u.space, u.caller = p.spaces[u.spaceID], p.spaces[u.spaceID].Admin
	u.pool = oneOf(p, where(now.pools, func(pool db.Pool) bool { return pool.SpaceID == u.spaceID })...)
	tasks := where(now.tasks, func(t db.Task) bool { return t.SpaceID == u.spaceID && (isOpen(t) || p.IntN(6) == 0) })
	if len(tasks) == 0 {
		u.create()
		return u
	}
	u.task.ID, u.other.ID = oneOf(p, tasks...).ID, oneOf(p, tasks...).ID
	if p.IntN(2) == 0 {
		u.becomeWorker()
	}
	for {
		if chosen := oneOf(p, acts...); p.IntN(30) < chosen.weight {
			chosen.do(u)
			return u
		}
	}
}

// send makes a call, which may be refused but must never fail.
func (u *turn) send[In, Out any](caller testkit.Actor, o op.Op[In, Out], in In) Out {
	out, err := caller.Try(o, in)
	input, _ := op.MarshalInput(in)
	u.log = append(u.log, fmt.Sprintf("%s %.6s %s %s: %v", u.space.Space, caller.Token, o.Name, input, err))
	if err != nil && op.AsError(err).Status >= http.StatusInternalServerError {
		u.check(o.Name, err)
	}
	return out
}

func (u *turn) check(what string, err error) {
	u.log = append(u.log, what)
	if err != nil {
		u.faults = append(u.faults, fmt.Sprint(what, ": ", err))
	}
}

func (u *turn) someLease(chosen func(db.Lease) bool) db.Lease {
	return oneOf(u.player, where(u.board.leases, func(l db.Lease) bool { return l.SpaceID == u.spaceID && chosen(l) })...)
}

func containerFor(l db.Lease) runtime.Worker {
	return runtime.Worker{LeaseID: l.ID, Attempt: l.Attempt}
}

// becomeWorker makes the caller one of the space's workers, mostly at its own task, if there is one.
func (u *turn) becomeWorker() bool {
	lease := u.someLease(func(l db.Lease) bool { return l.State.Working() })
	token, found := u.tokens.Load(lease.ID)
	if lease.Runtime == op.RuntimeContainer {
		spec, err := u.Engine.ContainerSpec(u.T.Context(), containerFor(lease))
		u.check(fmt.Sprint("start the container of lease ", lease.ID), errors.Join(err, u.Engine.WorkerStarted(u.T.Context(), containerFor(lease))))
		if found = spec != nil; found {
			token = spec.Token
		}
	}
	if found {
		u.caller = u.space.As(token.(string))
		if u.IntN(5) > 0 {
			u.task.ID = *lease.TaskID
		}
	}
	return found
}

func asWorker(do func(*turn)) func(*turn) {
	return func(u *turn) {
		if u.becomeWorker() {
			do(u)
		}
	}
}

func (u *turn) create() {
	in := op.TaskCreate{WorkflowID: "dev", StageID: oneOf[op.Ref](u.player, "todo", "todo", "build", "review")}
	in.Title, in.Labels, in.Priority = "A task", oneOf(u.player, nil, nil, []string{"big"}), oneOf(u.player, nil, nil, new(int32(1)))
	in.ParentID = oneOf(u.player, "", op.ID(u.task.ID))
	if len(where(u.board.tasks, func(t db.Task) bool { return t.SpaceID == u.spaceID && isOpen(t) })) < 5 {
		u.send(u.caller, op.TasksCreate, in)
	}
}

func (u *turn) acquire() {
	got := u.send(u.space.Admin, op.PoolsAcquire, op.Acquire{ByID: idOf(u.space.builder), Claim: u.IntN(2) == 0})
	if got.Lease != nil {
		u.tokens.Store(got.Lease.ID, *got.Token)
	} else if due := u.someLease(func(l db.Lease) bool { return l.PoolID == u.space.builder && u.board.admissible(l) }); due.ID != 0 && !u.racing && !u.hasEnded(due) {
		u.faults = append(u.faults, fmt.Sprintf("lease %d was not given to the worker that asked", due.ID))
	}
}

// hasEnded covers a lease whose claim was refused as it was acquired.
func (u *turn) hasEnded(lease db.Lease) bool { return u.space.Lease(lease.ID).State.Ended() }

func (u *turn) setCheck() {
	in := verdictOn(u.task, oneOf(u.player, "tests", "tests", "approved"), oneOf(u.player, op.CheckPassed, op.CheckPassed, op.CheckFailed))
	if u.send(u.caller, op.CheckResultsSet, in).State == op.CheckPassed {
		u.passes = in.Code
	}
}

func (u *turn) byPerson() bool { return u.caller.Token == u.space.Admin.Token }

func (u *turn) setHold() {
	in := holdOf(u.task, oneOf(u.player, op.HoldBlocking, op.HoldAdvisory, op.HoldAdvisory))
	in.Locked = in.Kind == op.HoldBlocking && u.IntN(3) == 0
	u.mayLiftHold = u.byPerson() || !op.Value(u.board.task(u.task.ID).Hold).Locked
	u.send(u.caller, op.TasksSetHold, in)
}

func lifting(o op.Op[op.TaskRef, op.Task]) func(*turn) {
	return func(u *turn) {
		u.mayLiftHold = u.byPerson()
		u.send(u.caller, o, testkit.TaskRef(u.task))
	}
}

func onTask(o op.Op[op.TaskRef, op.Task]) func(*turn) {
	return func(u *turn) { u.send(u.caller, o, testkit.TaskRef(u.task)) }
}

func (u *turn) stopContainers() {
	for _, l := range u.board.leases {
		if l.HoldsRoom && !l.State.Working() {
			u.check(fmt.Sprint("stop the container of lease ", l.ID), u.Engine.WorkerStopped(u.T.Context(), containerFor(l)))
		}
	}
}

func (u *turn) crashContainer() {
	if l := u.someLease(func(l db.Lease) bool { return l.State.Working() && l.Runtime == op.RuntimeContainer }); l.ID != 0 {
		u.check(fmt.Sprint("crash the container of lease ", l.ID), u.Engine.WorkerExited(u.T.Context(), containerFor(l), runtime.Exit{Code: 1}))
	}
}

func (u *turn) activeLease() op.LeaseRef {
	return op.LeaseRef{ID: u.someLease(func(l db.Lease) bool { return !l.State.Ended() }).ID}
}

func (u *turn) sweep() { u.check("sweep", u.Engine.SweepLeases(u.T.Context())) }

// everydayActs change no limit, so that the limits must hold at every instant.
var everydayActs = []act{
	{15, (*turn).create}, {25, (*turn).acquire}, {25, (*turn).setCheck}, {4, (*turn).setHold},
	{20, (*turn).stopContainers}, {6, (*turn).crashContainer},
	{14, lifting(op.TasksClearHold)}, {4, lifting(op.TasksNudge)},
	{2, onTask(op.TasksArchive)}, {4, onTask(op.TasksUnarchive)}, {4, onTask(op.TasksUnresolve)},
	{12, asWorker(func(u *turn) { u.send(u.caller, op.LeaseClaim, op.LeaseRef{}) })},
	{3, asWorker(func(u *turn) { u.send(u.caller, op.LeaseHeartbeat, op.Heartbeat{}) })},
	{3, asWorker(func(u *turn) { u.send(u.caller, op.LeaseDefer, op.Deferral{Seconds: 40}) })},
	{28, asWorker(func(u *turn) { u.send(u.caller, op.LeaseComplete, op.Report{}) })},
	{2, asWorker(func(u *turn) { u.send(u.caller, op.LeaseComplete, op.Report{Outcome: op.Failure}) })},
	{8, func(u *turn) {
		u.send(u.caller, op.TasksTransition, moveOf(u.task, oneOf[op.Ref](u.player, "todo", "build", "review", "done")))
	}},
	{6, func(u *turn) { u.send(u.caller, op.TasksAssign, assignmentOf(u.task, u.pool.ID)) }},
	{4, func(u *turn) {
		u.send(u.caller, op.TasksResolve, op.TaskResolve{TaskRef: testkit.TaskRef(u.task), Resolution: oneOf(u.player, op.Resolution("").Values()...)})
	}},
	{3, func(u *turn) {
		u.send(u.caller, op.DependenciesCreate, op.DependencyCreate{
			OfTask: testkit.OfTask(u.task), BlockerID: op.ID(u.other.ID), Until: oneOf(u.player, op.UntilResolved, op.UntilCompleted),
		})
	}},
	{3, func(u *turn) {
		u.send(u.caller, op.DependenciesDelete, idOf(oneOf(u.player, u.board.dependencies...).ID))
	}},
	{2, func(u *turn) {
		u.send(u.caller, op.TasksUpdate, op.TaskUpdate{TaskRef: testkit.TaskRef(u.task), Labels: &[]string{oneOf(u.player, "big", "small")}})
	}},
	{2, func(u *turn) { u.send(u.caller, op.TasksDispatchUnblock, poolOn(u.task, u.pool.ID)) }},
	{3, func(u *turn) {
		u.mayLiftHold = u.byPerson()
		u.send(u.caller, op.TasksDispatchPool, poolOn(u.task, u.pool.ID))
		// What a dispatch leaves of other pools' losses is for the sweep.
		u.sweep()
	}},
	{2, func(u *turn) {
		u.send(u.space.Admin, op.LeasesCancel, op.LeaseCancel{LeaseRef: u.activeLease(), Hold: new(u.IntN(2) == 0)})
	}},
	{2, func(u *turn) {
		u.send(u.space.Admin, oneOf(u.player, op.LeasesPause, op.LeasesResume), u.activeLease())
	}},
}

// disruptiveActs move the clock and change the configuration.
var disruptiveActs = []act{
	{14, func(u *turn) {
		step := oneOf(u.player, 20*time.Second, 45*time.Second, 130*time.Second, 130*time.Second, 11*time.Minute, 25*time.Hour)
		u.check(fmt.Sprint("wait ", step), nil)
		u.Advance(step)
		u.sweep()
	}},
	{4, func(u *turn) {
		u.send(u.space.Admin, op.PoolsUpdate, op.PoolUpdate{
			ByID: idOf(u.pool.ID), Size: new(oneOf[int32](u.player, 0, 1, 2, 2, 3)), Paused: new(u.IntN(5) == 0),
		})
	}},
	{2, func(u *turn) {
		u.send(u.space.Admin, op.SpacesUpdate, op.SpaceUpdate{MaxVCPUs: op.Set(oneOf(u.player, 1.5, 3, 4))})
	}},
	{2, func(u *turn) {
		u.send(u.space.Admin, op.WIPConstraintsUpdate, op.WIPConstraintUpdate{ByID: idOf(u.spaceID), Limit: new(1 + u.Int32N(4))})
	}},
	{3, func(u *turn) {
		u.send(u.space.Admin, op.WorkflowsUpdate, op.WorkflowUpdate{ID: "dev", AutoAdvanceEnabled: new(u.IntN(4) > 0)})
	}},
	{1, func(u *turn) { u.send(u.space.Admin, op.SpacesArchive, op.InSpace{}) }},
	{5, func(u *turn) { u.send(u.space.Admin, op.SpacesUnarchive, op.InSpace{}) }},
	{1, func(u *turn) { u.send(u.space.Admin, op.SpacesStop, op.InSpace{}) }},
	{7, func(u *turn) { u.send(u.space.Admin, op.SpacesResume, op.InSpace{}) }},
	{2, func(u *turn) {
		u.mayLiftAnyHold = true
		u.send(u.space.Admin, op.TasksClearHolds, op.HoldsClear{PoolID: op.ID(u.pool.ID)})
	}},
}
