//go:build linux

package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cadence/api/op"
)

// promise is something that must hold after any run.
type promise string

const (
	writesKept          promise = "every acknowledged write is there, once"
	ranOnce             promise = "work runs once"
	doneOrHeld          promise = "every task is done, or held for a true reason"
	oneLease            promise = "a pool has one live lease on a subject"
	ceilingsKept        promise = "no pool or space exceeds its ceiling"
	instanceCeilingKept promise = "the spaces together keep to the instance's ceiling"
	healthyNotBlamed    promise = "a lease ends badly only for a cause"
	outageNotSilence    promise = "an outage does not count as a worker's silence"
	nothingLeft         promise = "nothing is left behind"
	noServerErrors      promise = "an outage is never answered 500"
)

// violations lists what broke each promise.
type violations map[promise][]string

type checker struct {
	*evidence
	violations
	marked map[mark]int
	// ofTask holds each task's leases, oldest first.
	ofTask map[int64][]op.Lease
}

func (c checker) demand(holds bool, p promise, format string, args ...any) {
	if !holds {
		c.violations[p] = append(c.violations[p], fmt.Sprintf(format, args...))
	}
}

func (e *evidence) check() violations {
	c := checker{evidence: e, violations: violations{}, marked: map[mark]int{}, ofTask: map[int64][]op.Lease{}}
	for _, mark := range e.Marks {
		c.marked[mark]++
	}
	for _, id := range slices.Sorted(maps.Keys(e.Leases)) {
		lease := e.Leases[id]
		c.ofTask[*lease.TaskID] = append(c.ofTask[*lease.TaskID], lease)
		c.checkLease(lease)
	}
	missing := maps.Clone(e.Created)
	for _, task := range e.Tasks {
		c.demand(e.Created[task.ID] == task.Title, writesKept, "%s (%s) was never acknowledged", task.Key, task.Title)
		comments := c.countComments(task.ID, e.Commented[task.ID])
		c.demand(comments == 1, writesKept, "%s has its comment %d times", task.Key, comments)
		delete(missing, task.ID)
		c.checkTask(task)
	}
	c.demand(len(missing) == 0, writesKept, "tasks are missing: %v", missing)
	c.checkOverlaps("the timeline", c.turnsByTimeline())
	c.checkOverlaps("the work's marks", c.turnsByMarks())
	c.demand(len(e.Leftovers) == 0, nothingLeft, "%v", e.Leftovers)
	c.demand(len(e.ServerErrors) == 0, noServerErrors, "%v", e.ServerErrors)
	return c.violations
}

func (c checker) countComments(taskID int64, body string) int {
	return len(slices.DeleteFunc(slices.Clone(c.Comments[taskID]), func(other string) bool { return other != body }))
}

func (c checker) checkLease(lease op.Lease) {
	times := func(word string) int { return c.marked[mark{word, lease.ID}] }
	comments := c.countComments(*lease.TaskID, fmt.Sprint("lease ", lease.ID))
	c.demand(times("start") <= 1 && comments <= 1, ranOnce, "lease %d started %d times and commented %d times", lease.ID, times("start"), comments)
	c.demand(comments >= times("wrote"), writesKept, "the comment of lease %d is missing", lease.ID)
	c.demand(!c.Reported[lease.ID] || lease.State != op.LeaseLost, writesKept, "lease %d is lost, and yet its report was acknowledged", lease.ID)

	inContainer := lease.Runtime == op.RuntimeContainer
	dockerRestarted := inContainer && c.harmed(lease, theEngine)
	var caused bool
	switch lease.State {
	case op.LeaseSucceeded:
		// A container's marks are in its log, whose end an outage can cost. Its last act is the comment.
		c.demand(times("end") == 1 || (inContainer && comments == 1), doneOrHeld, "lease %d succeeded, but its work never ended", lease.ID)
		return
	case op.LeaseFailed:
		caused = times("fail") == 1 || dockerRestarted
	case op.LeaseLost:
		caused = dockerRestarted || (!inContainer && c.harmed(lease, c.Holders[lease.ID])) || c.askerHarmed(lease)
		// A healthy worker may well beat before its lease is looked at. One that is truly silent
		// shows every time whether the timeout began again. A container can be lost by vanishing.
		c.demand(inContainer || !slices.ContainsFunc(c.Outages, func(o span) bool {
			return lease.EndedAt.After(o.From) && lease.EndedAt.Before(o.To.Add(heartbeatTimeout))
		}), outageNotSilence, "lease %d was lost at %s", lease.ID, lease.EndedAt)
	}
	c.demand(caused, healthyNotBlamed, "lease %d of pool %s is %s: %s", lease.ID, lease.PoolName, lease.State, op.Value(lease.Reason))
}

// harmed reports whether the victim suffered while the lease had a worker.
func (c checker) harmed(lease op.Lease, victim string) bool {
	return slices.ContainsFunc(c.Harms, func(h harm) bool {
		return h.Victim == victim && h.From.Before(op.Value(lease.EndedAt)) && h.To.After(op.Value(lease.DispatchedAt))
	})
}

// askerHarmed reports whether a lease whose token no client used may have gone to a worker that could
// not use it. The ask may have been granted just after its worker died.
func (c checker) askerHarmed(lease op.Lease) bool {
	return c.Holders[lease.ID] == "" && lease.Runtime == op.RuntimeExternal && slices.ContainsFunc(c.Harms, func(h harm) bool {
		return h.PoolID == lease.PoolID && h.From.Before(*lease.EndedAt) && h.To.Add(heartbeatTimeout).After(op.Value(lease.DispatchedAt))
	})
}

// checkTask follows a task's leases: at each stage any that were lost, and then one that was not.
func (c checker) checkTask(task op.Task) {
	passed, losses, last := 0, 0, op.Lease{}
	for _, lease := range c.ofTask[task.ID] {
		stage := strings.Replace(lease.PoolName, containerPool, stages[1], 1)
		wanted := passed < len(stages) && stage == stages[passed] && (last.ID == 0 || last.State == op.LeaseSucceeded || last.State == op.LeaseLost)
		c.demand(wanted, ranOnce, "%s had no need of lease %d of pool %s", task.Key, lease.ID, lease.PoolName)
		switch last = lease; lease.State {
		case op.LeaseSucceeded:
			passed, losses = passed+1, 0
		case op.LeaseLost:
			losses++
		}
	}
	hold := op.Value(task.Hold)
	truth := map[op.HoldCause]bool{
		"":                   passed == len(stages),
		op.CauseLeaseFailed:  last.State == op.LeaseFailed && strings.Contains(hold.Reason, op.Value(last.Reason)),
		op.CauseSpinUpFailed: last.State == op.LeaseFailed && last.ClaimedAt == nil,
		op.CauseAttempts:     losses == 3,
	}
	stage := lastStage
	if passed < len(stages) {
		stage = stages[passed]
	}
	c.demand(truth[hold.Cause] && task.Stage.Key == stage, doneOrHeld,
		"%s has passed %d stages, is at %s and has the hold %q", task.Key, passed, task.Stage.Key, hold.Reason)
}

// turn is the beginning (+1) or the end (-1) of a lease's work.
type turn struct {
	lease        op.Lease
	change       int
	dispatchedAt time.Time
}

func (e *evidence) turnsByTimeline() (turns []turn) {
	for _, entry := range e.Timeline {
		lease := e.Leases[entry.Data.LeaseID]
		if entry.Kind == op.LeaseDispatched.Entry() {
			turns = append(turns, turn{lease, +1, entry.At})
		} else if lease.State.Ended() && entry.Kind == lease.State.Entry() && lease.DispatchedAt != nil {
			turns = append(turns, turn{lease, -1, *lease.DispatchedAt})
		}
	}
	return turns
}

// turnsByMarks leaves out work that the server gave up on, which nothing can stop while its supervisor is frozen.
func (c checker) turnsByMarks() (turns []turn) {
	changes := map[string]int{"start": +1, "end": -1, "fail": -1}
	for _, mark := range c.Marks {
		lease := c.Leases[mark.Lease]
		if lease.Runtime == op.RuntimeExternal && (lease.State == op.LeaseSucceeded || lease.State == op.LeaseFailed) {
			turns = append(turns, turn{lease, changes[mark.Word], op.Value(lease.DispatchedAt)})
		}
	}
	return turns
}

func (c checker) checkOverlaps(source string, turns []turn) {
	type place struct{ pool, task int64 }
	inPlace, inPool := map[place]int{}, map[int64]int{}
	for _, turn := range turns {
		lease, size := turn.lease, poolSize
		if lease.PoolName == containerPool {
			size = containerPoolSize
		}
		at := place{lease.PoolID, *lease.TaskID}
		inPlace[at] += turn.change
		inPool[lease.PoolID] += turn.change
		c.demand(inPlace[at] <= 1, oneLease, "by %s, lease %d worked %s beside another", source, lease.ID, *lease.TaskKey)
		c.demand(inPool[lease.PoolID] <= size, ceilingsKept, "by %s, lease %d made %d in its pool", source, lease.ID, inPool[lease.PoolID])
	}
	for _, load := range c.loadsUnderCeilings(turns) {
		c.demand(load.inSpace <= spaceVCPUs, ceilingsKept, "by %s, lease %d made %v vCPU in its space", source, load.lease, load.inSpace)
		c.demand(load.inInstance <= instanceVCPUs, instanceCeilingKept, "by %s, lease %d made %v vCPU", source, load.lease, load.inInstance)
	}
}
