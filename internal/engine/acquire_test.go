package engine_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/testkit"
)

// ask calls pools_acquire in the background, and leaves it time to start waiting.
func (r *rig) ask(key string, in op.Acquire) (answer func() op.Acquired) {
	in.SpaceKey = r.Space
	body, err := op.MarshalInput(in)
	r.NoError(err)
	var acquired op.Acquired
	var asking sync.WaitGroup
	asking.Go(func() {
		result, err := r.Admin.Call(op.PoolsAcquire.Decl, op.Input{IdempotencyKey: key, Body: body})
		assert.NoError(r.T, err)
		reply, _ := op.Marshal(result)
		assert.NoError(r.T, json.Unmarshal(reply, &acquired))
	})
	time.Sleep(200 * time.Millisecond)
	return func() op.Acquired {
		asking.Wait()
		return acquired
	}
}

func claiming(poolID int64, waitSeconds int32) op.Acquire {
	return op.Acquire{ID: op.ID(poolID), WaitSeconds: waitSeconds, Claim: true}
}

func TestAWaitingWorkerIsGivenALeaseAsItIsMinted(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	// On a busy machine the worker may not be waiting yet, and then the lease has a spell in the queue.
	for range 20 {
		answer := r.ask("", claiming(r.builder, 30))
		task := r.at("build")
		got := answer()
		r.Equal(op.LeaseRunning, got.Lease.State)
		r.Equal(task.Key, got.Payload.Task.Key)
		r.Equal("system", r.onlyEntry(task, op.LeaseDispatched.Entry()).By)
		r.Equal(fmt.Sprint("pool:", r.builder), r.onlyEntry(task, op.LeaseRunning.Entry()).By)
		r.As(*got.Token).Do(op.LeaseComplete, op.Report{})
		if len(r.Entries(task, op.WaitingOnWorker)) == 0 {
			return
		}
	}
	r.Fail("every lease waited for a worker")
}

func TestAWaitingWorkerGetsNothingFromATransactionThatFails(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	r.Exec("ALTER TABLE outbox ADD CONSTRAINT broken CHECK (false) NOT VALID")
	answer := r.ask("", claiming(r.builder, 2))
	r.Admin.Refused(op.TasksCreate, op.TaskCreate{WorkflowID: "dev", StageID: "build", Title: "Doomed"}, op.CodeInternal)
	r.Zero(answer())
}

func TestAWaitingWorkerIsBoundByItsPoolsSize(t *testing.T) {
	r := newRig(t)
	single := r.Pool("single", testkit.Sized(1)).ID
	r.Assign("build", single)
	r.at("build")
	busy := r.Start(single)

	answer := r.ask("", claiming(single, 30))
	next := r.at("build")
	r.hasLeases(next, op.LeasePending)
	r.onlyEntry(next, op.WaitingOnCeiling)
	busy.Succeed()
	r.Equal(next.Key, answer().Payload.Task.Key)
}

func TestAWaitingAgentIsToldWhatSentItsTaskBack(t *testing.T) {
	r := newRig(t)
	r.LLMToken("a-made-up-token")
	author := r.AgentPool("author").ID
	r.Assign("build", author)
	r.CreateCheck("review", "tests")
	r.Sentinel("review", op.AnyFailed, "build")
	task := r.at("review")

	answer := r.ask("", claiming(author, 30))
	r.set(task, "tests", op.CheckFailed)
	setbacks := answer().Payload.Briefing.Setbacks
	r.Len(setbacks, 1)
	r.Equal("tests", setbacks[0].Check)
	r.onlyEntry(task, op.TaskTransitioned)
}

func TestABusyPoolDoesNotKeepTheRoomUnderACeiling(t *testing.T) {
	r := newRig(t)
	r.spaceCeiling(1)
	other := r.Pool("other").ID
	r.queue(r.builder)
	busy := r.Start(r.builder).Actor
	oldest := r.queue(other)
	served := r.ask("", claiming(other, 60))
	for range 20 {
		r.queue(r.builder)
		answer := r.ask("", claiming(r.builder, 2))
		busy.Do(op.LeaseComplete, op.Report{})
		if answer().Lease == nil {
			r.Equal(oldest.Key, served().Payload.Task.Key)
			return
		}
		busy = r.As(*answer().Token)
	}
	r.Fail("the oldest lease never had the room")
}

func TestACallThatWaitsGetsNothingOnceItsTokenIsDeleted(t *testing.T) {
	for name, wait := range map[string]func(*rig, testkit.Actor, op.Lease) error{
		"an ask": func(r *rig, caller testkit.Actor, _ op.Lease) error {
			return errorOf(caller.Try(op.PoolsAcquire, claiming(r.builder, 30)))
		},
		"a read": func(_ *rig, caller testkit.Actor, lease op.Lease) error {
			return errorOf(caller.Try(op.LeasesLogs, op.LogQuery{ID: lease.ID, WaitSeconds: 30}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			_, worker := r.building()
			caller, refusal := r.User(op.RoleAdmin), make(chan error)
			go func() { refusal <- wait(r, caller, worker.Lease) }()
			time.Sleep(2 * time.Second)
			caller.Do(op.APITokensDelete, op.APITokenRef{ID: caller.Do(op.APITokensList, op.APITokenFilter{}).Items[0].ID})

			worker.Do(op.LeaseLog, op.LogChunk{Text: "not for them"})
			task := r.at("build")
			r.Equal(http.StatusUnauthorized, op.Value(op.AsError(<-refusal)).Status)
			r.hasLeases(task, op.LeasePending)
		})
	}
}

func TestARetriedAskDoesNotWaitForASecondLease(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	first, retry := r.ask("one ask", claiming(r.builder, 60)), r.ask("one ask", claiming(r.builder, 60))
	r.at("build")
	answered := make(chan op.Acquired, 1)
	go func() { answered <- retry() }()
	select {
	case again := <-answered:
		r.Equal(first().Token, again.Token)
	case <-time.After(30 * time.Second):
		r.Fail("the retry is sitting out its wait")
	}
}

func TestARetriedAskGetsTheLeaseThatItsFirstTryWasStillTaking(t *testing.T) {
	r := newRig(t)
	r.Assign("build", r.builder)
	first, retry := r.ask("one ask", claiming(r.builder, 3)), r.ask("one ask", claiming(r.builder, 3))
	tasks := []op.Task{r.at("build")}
	time.Sleep(200 * time.Millisecond)
	tasks = append(tasks, r.at("build"))

	r.Equal(first().Lease, retry().Lease)
	r.Equal(first().Token, retry().Token)
	r.hasLeases(tasks[0], op.LeaseRunning)
	r.hasLeases(tasks[1], op.LeasePending)
}

func TestAnAskThatClaimsPassesOverALeaseWhoseClaimIsRefused(t *testing.T) {
	r := newRig(t)
	held, free := r.queue(r.builder), r.queue(r.builder)
	r.hold(held, op.HoldBlocking)

	r.Equal(free.Key, r.Admin.Do(op.PoolsAcquire, claiming(r.builder, 0)).Payload.Task.Key)
	r.hasLeases(held, op.LeaseCancelled)
	r.Zero(r.Admin.Do(op.PoolsAcquire, claiming(r.builder, 0)))
}

func TestAnAsksSecretsAreNotKeptWithItsKey(t *testing.T) {
	r := newRig(t)
	r.Credential("deploy", "a secret of the space's")
	pool := r.Pool("trusted", testkit.Pinning(r.Runner("trusted", testkit.WithEnv(testkit.SecretEnv("KEY", "deploy"))))).ID
	r.queue(pool)

	first, again := r.ask("one ask", claiming(pool, 0))(), r.ask("one ask", claiming(pool, 0))()
	r.Equal("a secret of the space's", first.Payload.Env["KEY"])
	r.Equal(op.Acquired{Lease: first.Lease, Token: first.Token}, again)
	r.Equal(first.Payload.Env, r.As(*again.Token).Do(op.LeaseClaim, op.LeaseRef{}).Env)
}
