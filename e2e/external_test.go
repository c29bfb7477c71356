package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
)

func TestALeaseIsWarnedAndThenKilledAtItsCap(t *testing.T) {
	late := outliveCap(idle.space(t))
	// A machine that stalls makes any kill late, but not three in a row.
	for retries := 2; late > time.Second && retries > 0; retries-- {
		late = outliveCap(shared.NewSpace(t))
	}
	assert.LessOrEqual(t, late, time.Second)
}

// outliveCap checks how work that ignores its warning ends, and returns how long after its cap that was.
func outliveCap(s rig.Space) time.Duration {
	t := s.T
	pool := staffed(s, s.Runner("slow", runs(
		`until [ "$(cat "$CADENCE_CONTROL_FILE")" = expire ]; do sleep 0.1; done; cadence worker heartbeat --json; sleep 600`)), capped(5))
	s.Work(pool.ID)
	task := s.NewTask("dev")

	lease := s.AwaitLease(task, 0, op.LeaseKilled)
	s.AwaitLog(lease.ID, `"expire"`)
	assert.Equal(t, 5*time.Second, lease.ExpiresAt.Sub(*lease.DispatchedAt))
	late := lease.EndedAt.Sub(*lease.ExpiresAt)
	assert.GreaterOrEqual(t, late, time.Duration(0))
	task = s.Task(task)
	assert.Equal(t, "dispatch blocked — manual intervention needed: crew (lease killed: exceeded its max lifetime of 5s)", task.Hold.Reason)
	assert.Equal(t, "work", task.Stage.Key)
	assert.Len(t, s.Leases(task), 1)
	return late
}

func TestOutputCanBeFollowedLive(t *testing.T) {
	s := space(t)
	gate, openGate := newGate(t)
	pool := staffed(s, s.Runner("talker", runs("echo first; "+gate+"; echo second >&2")))
	s.Work(pool.ID)
	task := s.NewTask("dev")
	lease := s.AwaitLease(task, 0, op.LeaseRunning)

	follow := s.Cmd("leases", "logs", fmt.Sprint(lease.ID), "-f")
	output, err := follow.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, follow.Start())
	var word string
	_, err = fmt.Fscanln(output, &word)
	require.NoError(t, err)
	assert.Equal(t, "first", word)

	openGate()
	_, err = fmt.Fscanln(output, &word)
	require.NoError(t, err)
	assert.Equal(t, "second", word)
	require.NoError(t, follow.Wait(), "following ends with the lease")
	s.AwaitStage(task, "done")
}

func TestPauseResumeAndCancel(t *testing.T) {
	s := idle.space(t)
	counter := filepath.Join(t.TempDir(), "counter")
	pool := staffed(s, s.Runner("counter", runs(fmt.Sprintf(`while :; do echo >> %q; sleep 0.05; done`, counter))))
	s.Work(pool.ID)
	task := s.NewTask("dev")
	id := fmt.Sprint(s.AwaitLease(task, 0, op.LeaseRunning).ID)
	counting := func() bool {
		before, _ := os.ReadFile(counter)
		time.Sleep(time.Second)
		after, _ := os.ReadFile(counter)
		return len(after) > len(before)
	}

	s.CLI("leases", "pause", id)
	rig.Await(t, "the work to stop", counting, func(counts bool) bool { return !counts })
	s.CLI("leases", "resume", id)
	rig.Await(t, "the work to go on", counting, func(counts bool) bool { return counts })
	s.CLI("leases", "cancel", id)
	s.AwaitLease(task, 0, op.LeaseCancelled)
	assert.False(t, counting())
	assert.True(t, s.Task(task).Hold.Locked)
	assert.Equal(t, "work", s.Task(task).Stage.Key)
}

func TestADeferredLeaseIsDispatchedAgain(t *testing.T) {
	s := idle.space(t)
	once := filepath.Join(t.TempDir(), "once")
	pool := staffed(s, s.Runner("patient", runs(fmt.Sprintf(`[ -e %[1]q ] || { touch %[1]q; cadence worker defer --seconds 1; }`, once))))
	s.Work(pool.ID)
	task := s.AwaitStage(s.NewTask("dev"), "done")

	leases := s.Leases(task)
	require.Len(t, leases, 1)
	assert.EqualValues(t, 2, leases[0].Attempt)
	awaitWorkflowClosed(t, shared, leases[0])
}

func TestASilentWorkerIsLostAndItsLateWordChangesNothing(t *testing.T) {
	s := idle.space(t)
	pool := staffed(s, s.Runner("quiet"))
	task := s.NewTask("dev")
	silent := s.Start(pool.ID)

	s.AwaitLease(task, 0, op.LeaseLost)
	successor := s.Start(pool.ID)
	silent.Refused(op.LeaseHeartbeat, op.Heartbeat{}, op.CodeLeaseEnded)
	silent.Refused(op.LeaseComplete, op.Report{}, op.CodeLeaseEnded)
	assert.Equal(t, "work", s.Task(task).Stage.Key)
	successor.Succeed()
	assert.Equal(t, "done", s.Task(task).Stage.Key)
}

func TestInterruptingAWorkerEndsItsLeaseAndFreesItsSlot(t *testing.T) {
	s := space(t)
	pool := staffed(s, s.Runner("sleeper", runs("sleep 600")))
	worker := s.Work(pool.ID)
	first, second := s.NewTask("dev"), s.NewTask("dev")
	s.AwaitLease(first, 0, op.LeaseRunning)

	require.NoError(t, worker.Process.Signal(os.Interrupt))
	s.AwaitLease(first, 0, op.LeaseFailed)
	assert.Equal(t, second.ID, *s.Start(pool.ID).Lease.TaskID)
}

func TestTheSentinelSweepHoldsAbandonedWork(t *testing.T) {
	s := idle.space(t)
	pool := staffed(s, s.Runner("forgetful"))
	s.CreateCheck("work", s.Check("tests").Code)
	task := s.NewTask("dev")
	s.Start(pool.ID).Succeed()
	assert.Equal(t, op.CauseAbandoned, s.AwaitHold(task).Cause)
}

func TestAClassifierProcessSetsAPropertyAndFailsACheck(t *testing.T) {
	s := space(t)
	s.Check("not_spam")
	pool := staffed(s, s.Classifier("spam", func(v *op.VersionFields) {
		v.Hooks = &op.Hooks{Run: `if cadence tasks get | grep -q Unsure; then answer='{"confidence": 0.1}'
			else answer='{"verdict": "spam", "confidence": 0.98}'; fi; cadence worker complete --details "$answer"`}
		v.Output = &op.ClassifierOutput{
			Properties: map[string]string{"triage_verdict": "{{ result.verdict }}", "confidence": "{{ result.confidence }}"},
			Checks:     map[string]string{"not_spam": "{% if result.verdict == 'spam' %}failed{% else %}passed{% endif %}"},
		}
	}))
	s.Work(pool.ID)

	spam := s.AwaitStage(s.NewTask("dev"), "done")
	assert.Equal(t, map[string]string{"triage_verdict": "spam", "confidence": "0.98"}, spam.Properties)
	assert.Equal(t, op.CheckFailed, spam.Checks["not_spam"])

	unsure := s.NewTask("dev", func(in *op.TaskCreate) { in.Title = "Unsure" })
	assert.Contains(t, s.AwaitHold(unsure).Reason, "verdict")
	assert.Equal(t, op.LeaseFailed, s.Leases(unsure)[0].State)
	assert.Empty(t, s.Task(unsure).Properties)
	assert.Empty(t, s.Task(unsure).Checks)
}
