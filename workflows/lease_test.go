package workflows

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"cadence/activities"
	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/testkit"
)

// skipping runs one lease's workflow over the real engine, on a clock that jumps to the next timer.
// While the workflow reads the record, that clock keeps real time. So whatever must come after a
// reading is set a minute or more later.
type skipping struct {
	*testkit.Kit
	env   *testsuite.TestWorkflowEnvironment
	began time.Time
	pool  op.Pool
	lease op.Lease
}

func newSkipping(t *testing.T) *skipping {
	t.Parallel()
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(silent)
	s := &skipping{env: suite.NewTestWorkflowEnvironment()}
	s.env.SetTestTimeout(time.Minute)
	s.env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
	s.began = s.env.Now()
	s.Kit = testkit.New(t, func(config *engine.Config) { config.Clock = s.env.Now })
	s.env.RegisterActivity(&activities.Activities{Engine: s.Engine})
	s.pool = s.Pool("crew")
	s.Workflow("dev", "work")
	s.Assign("work", s.pool.ID)
	s.lease = s.Leases(s.NewTask("dev"))[0]
	return s
}

// at does something that long after the start, and signals as the relay would.
func (s *skipping) at(elapsed time.Duration, do func()) {
	s.env.RegisterDelayedCallback(func() {
		do()
		s.env.SignalWorkflow(changedSignal, "")
	}, elapsed)
}

// endsAs runs the workflow to its end.
func (s *skipping) endsAs(state op.LeaseState, elapsed time.Duration) {
	s.T.Helper()
	s.env.ExecuteWorkflow(Lease, LeaseInput{LeaseID: s.lease.ID})
	var result op.LeaseState
	require.NoError(s.T, s.env.GetWorkflowResult(&result))
	assert.Equal(s.T, state, result)
	assert.WithinDuration(s.T, s.began.Add(elapsed), *s.Lease(s.lease.ID).EndedAt, time.Millisecond)
}

func TestTheCapCountsFromDispatchAndHeartbeatsNeverExtendIt(t *testing.T) {
	s := newSkipping(t)
	var worker *testkit.Worker
	var words []op.Control
	s.at(5*time.Hour, func() { worker = s.Start(s.pool.ID) })
	for minute := range time.Duration(29) {
		// Most heartbeats never reach the workflow, whose timer then finds them in the record.
		s.env.RegisterDelayedCallback(func() {
			words = append(words, worker.Do(op.LeaseHeartbeat, op.Heartbeat{}).Control)
		}, 5*time.Hour+(minute+1)*time.Minute)
	}
	s.endsAs(op.LeaseKilled, 5*time.Hour+30*time.Minute)
	assert.Equal(t, []op.Control{op.ControlContinue, op.ControlExpire, op.ControlExpire}, words[26:])
}

func TestSilenceLosesTheLease(t *testing.T) {
	s := newSkipping(t)
	s.at(time.Minute, func() { s.Start(s.pool.ID) })
	s.endsAs(op.LeaseLost, 3*time.Minute)
}

func TestAnUnclaimedLeaseIsLostAfterTenMinutes(t *testing.T) {
	s := newSkipping(t)
	s.at(time.Minute, func() { s.Acquire(s.pool.ID) })
	s.endsAs(op.LeaseLost, 11*time.Minute)
}

func TestACancelThatIsIgnoredEndsAfterThirtySeconds(t *testing.T) {
	s := newSkipping(t)
	s.at(time.Second, func() { s.Start(s.pool.ID) })
	s.at(time.Minute, func() { s.Admin.Do(op.LeasesCancel, op.LeaseCancel{ID: s.lease.ID}) })
	s.endsAs(op.LeaseCancelled, 90*time.Second)
}

func TestADeferralOutlastsTheCapAndReturnsToTheQueue(t *testing.T) {
	s := newSkipping(t)
	s.at(time.Minute, func() { s.Start(s.pool.ID).Do(op.LeaseDefer, op.Deferral{Seconds: 7200}) })
	s.at(2*time.Hour, func() { assert.Nil(t, s.Acquire(s.pool.ID)) })
	s.at(2*time.Hour+2*time.Minute, func() { s.Start(s.pool.ID).Succeed() })
	s.endsAs(op.LeaseSucceeded, 2*time.Hour+2*time.Minute)
	returned := s.Scalar[time.Time](`SELECT max(at) FROM timeline_entries WHERE kind = $1`, op.LeasePending.Entry())
	assert.WithinDuration(t, s.began.Add(2*time.Hour+time.Minute), returned, time.Millisecond)
}

func TestALongHistoryContinuesAsNew(t *testing.T) {
	s := newSkipping(t)
	s.at(time.Second, func() { s.Start(s.pool.ID) })
	s.at(time.Minute, func() { s.env.SetContinueAsNewSuggested(true) })
	s.env.ExecuteWorkflow(Lease, LeaseInput{LeaseID: s.lease.ID})
	assert.True(t, workflow.IsContinueAsNewError(s.env.GetWorkflowError()))
	assert.Equal(t, op.LeaseRunning, s.Lease(s.lease.ID).State)
}
