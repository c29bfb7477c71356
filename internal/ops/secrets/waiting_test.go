package secrets_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/rules"
	"cadence/internal/runtime"
	"cadence/internal/testkit"
)

func waiting(in *op.PoolCreate) { in.WaitForLLMToken = new(true) }

func rateLimit(seconds int32) op.LLMTokenReport {
	return op.LLMTokenReport{State: op.VendorRateLimited, RetryAfterSeconds: seconds}
}

func stateOf(k *testkit.Kit, task op.Task) op.LeaseState { return k.Leases(task)[0].State }

// queueBehind has the vendor refuse a token, then queues a task for a container pool that waits.
func queueBehind(k *testkit.Kit, refusal op.LLMTokenReport) op.Task {
	staffed(k, k.AgentPool("scouts")).refusedBy(refusal)
	return k.NewTask(k.Staff(k.AgentPool("patient", waiting, testkit.InContainers)))
}

func TestFiftyQueuedTasksGetThroughATemporaryRateLimit(t *testing.T) {
	k := newKit(t)
	k.LLMToken("a-made-up-key")
	k.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{MaxUnattendedDispatches: new(int32(1))})
	pool := k.AgentPool("coders", waiting, testkit.InContainers, testkit.Sized(3))
	k.Workflow("dev", "build", "done")
	k.Assign("build", pool.ID)
	k.Sentinel("build", op.NoneRequired, "done")
	tasks := make([]op.Task, 50)
	for i := range tasks {
		tasks[i] = k.NewTask("dev")
	}
	// work plays each container that has been dispatched.
	work := func(do func(testkit.Actor)) int {
		leases := k.Admin.Do(op.LeasesList, op.LeaseFilter{State: op.LeaseDispatched}).Items
		for _, lease := range leases {
			worker := runtime.Worker{LeaseID: lease.ID, Attempt: lease.Attempt}
			spec, err := k.Engine.ContainerSpec(t.Context(), worker)
			require.NoError(t, err)
			do(k.As(spec.Token))
			require.NoError(t, k.Engine.WorkerStopped(t.Context(), worker))
		}
		return len(leases)
	}
	refused := func(worker testkit.Actor) {
		receipt := worker.Do(op.LeaseReportLLMToken, rateLimit(600))
		assert.EqualValues(t, 60, receipt.DeferSeconds)
		worker.Do(op.LeaseDefer, op.Deferral{Seconds: receipt.DeferSeconds})
	}

	for range 2 {
		assert.Equal(t, 3, work(refused))
		k.Advance(2 * time.Minute)
		k.Sweep()
		assert.Zero(t, work(refused))
		reason := k.Admin.Do(op.TasksExplain, testkit.TaskRef(tasks[49])).Reasons[0]
		assert.Equal(t, rules.LLMTokenWait, reason.Code)
		assert.False(t, reason.NeedsPerson)
		assert.InDelta(t, 8, k.Engine.UntilDue(t.Context(), time.Hour).Minutes(), 1)
		k.Advance(9 * time.Minute)
		require.NoError(t, k.Engine.SweepTasks(t.Context()))
	}
	for busy := true; busy; {
		busy = work(func(worker testkit.Actor) { worker.Do(op.LeaseComplete, op.Report{}) }) > 0
	}
	for _, task := range tasks {
		assert.Equal(t, "done", k.Task(task).Stage.Key, task.Key)
		assert.Len(t, k.Entries(task, op.WaitingOnLLMToken), 1, task.Key)
	}
}

func TestOnlyARateLimitInAPoolThatWaitsSaysToDefer(t *testing.T) {
	k := newKit(t)
	k.LLMToken("first-key")
	k.LLMToken("second-key")
	hasty, patient := staffed(k, k.AgentPool("hasty")), staffed(k, k.AgentPool("patient", waiting, testkit.Sized(3)))
	a, b, c := patient.start(), patient.start(), hasty.start()
	deferral := func(worker *testkit.Worker, report op.LLMTokenReport) int32 {
		return worker.Do(op.LeaseReportLLMToken, report).DeferSeconds
	}
	assert.EqualValues(t, 1, deferral(a, rateLimit(45)), "the other token is free")
	assert.EqualValues(t, 20, deferral(b, rateLimit(20)))
	assert.Zero(t, deferral(c, rateLimit(45)))
	assert.Zero(t, deferral(a, op.LLMTokenReport{State: op.VendorRejected}))

	c.Succeed()
	failed, _ := hasty.ask()
	assert.True(t, k.Task(failed).Hold.Is(op.CauseSpinUpFailed))
	queued, worker := patient.ask()
	assert.Nil(t, worker)
	assert.Equal(t, op.LeasePending, stateOf(k, queued))
	k.Advance(21 * time.Second)
	assert.NotNil(t, k.Acquire(patient.pool.ID))
}

func TestAWaitEndsWhenATokenChanges(t *testing.T) {
	ref := func(token op.LLMToken) op.Owned { return op.Owned{ID: op.ID(token.ID)} }
	for name, test := range map[string]struct {
		change func(*testkit.Kit, op.LLMToken)
		want   op.LeaseState
	}{
		"added":    {func(k *testkit.Kit, _ op.LLMToken) { k.LLMToken("another-key") }, op.LeaseDispatched},
		"released": {func(k *testkit.Kit, token op.LLMToken) { k.Admin.Do(op.LLMTokensRelease, ref(token)) }, op.LeaseDispatched},
		"revoked":  {func(k *testkit.Kit, token op.LLMToken) { k.Admin.Do(op.LLMTokensRevoke, ref(token)) }, op.LeaseFailed},
	} {
		t.Run(name, func(t *testing.T) {
			k := newKit(t)
			token := k.LLMToken("a-made-up-key")
			task := queueBehind(k, rateLimit(3600))
			require.Equal(t, op.LeasePending, stateOf(k, task))
			test.change(k, token)
			assert.Equal(t, test.want, stateOf(k, task))
		})
	}
}

func TestAWaitEndsWhenTheInstanceGetsAToken(t *testing.T) {
	k := newKit(t)
	instanceToken(k, "first-key")
	task := queueBehind(k, rateLimit(3600))
	require.Equal(t, op.LeasePending, stateOf(k, task))
	instanceToken(k, "second-key")
	require.NoError(t, k.Engine.SweepTasks(t.Context()))
	assert.Equal(t, op.LeaseDispatched, stateOf(k, task))
}

func TestWhatNeedsAPersonIsNotWaitedFor(t *testing.T) {
	k := newKit(t)
	k.LLMToken("a-made-up-key")
	assert.True(t, queueBehind(k, op.LLMTokenReport{State: op.VendorOutOfCredit}).Hold.Is(op.CauseSpinUpFailed))
}

func TestALimitIsWaitedOutWithoutBlockingOtherWork(t *testing.T) {
	k := newKit(t)
	k.Advance(time.Until(rules.Day(time.Now()).Add(25 * time.Hour)))
	k.LLMToken("a-made-up-key", func(in *op.LLMTokenCreate) { in.LimitUSD, in.LimitPeriod = new(1.0), op.PerDay })
	staffed(k, k.AgentPool("scouts")).spend(op.UsageReport{CostUSD: new(2.0)})
	pool := k.AgentPool("patient", waiting, testkit.InContainers, testkit.Sized(2))
	task := k.NewTask(k.Staff(pool))
	assert.Equal(t, op.LeaseDispatched, stateOf(k, k.NewTask(k.Staff(k.Pool("runners", testkit.InContainers)))))

	vendorless := k.Agent("patient")
	k.RewriteSpec(vendorless, func(spec *op.VersionSpec) { spec.LLMVendor = nil })
	k.Admin.Do(op.PoolsRepin, op.PoolRepin{ID: "patient", WorkerVersionID: vendorless.ID})
	assert.Equal(t, op.LeaseDispatched, stateOf(k, k.NewTask("patient")), "a lease of another version passes it")

	assert.Equal(t, op.LeasePending, stateOf(k, task))
	k.Advance(23 * time.Hour)
	require.NoError(t, k.Engine.SweepTasks(t.Context()))
	assert.Equal(t, op.LeaseDispatched, stateOf(k, task))
}
