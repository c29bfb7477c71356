package rules

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

func TestALeasesNextAlarm(t *testing.T) {
	minute := func(n int) time.Time { return noon.Add(time.Duration(n) * time.Minute) }
	for name, c := range map[string]struct {
		clock Clock
		alarm Alarm
		at    time.Time
	}{
		"pending":                 {Clock{State: op.LeasePending}, NoAlarm, time.Time{}},
		"ended":                   {Clock{State: op.LeaseFailed}, NoAlarm, time.Time{}},
		"pulling an image":        {Clock{State: op.LeaseDispatched}, CapReached, minute(30)},
		"started, not claimed":    {Clock{State: op.LeaseDispatched, WorkerStartedAt: minute(5)}, NeverClaimed, minute(15)},
		"claimed":                 {Clock{State: op.LeaseRunning, ClaimedAt: minute(1)}, WentSilent, minute(3)},
		"a beat from an old turn": {Clock{State: op.LeaseRunning, ClaimedAt: minute(4), BeatAt: minute(1)}, WentSilent, minute(6)},
		"after an outage":         {Clock{State: op.LeasePaused, BeatAt: minute(1), UpSince: minute(9)}, WentSilent, minute(11)},
		"beating near the cap":    {Clock{State: op.LeaseRunning, BeatAt: minute(29)}, CapReached, minute(30)},
		"cancelling":              {Clock{State: op.LeaseCancelling, CancelDeadline: minute(8)}, CancelOverdue, minute(8)},
		"cancelling at the cap":   {Clock{State: op.LeaseCancelling, CancelDeadline: minute(31)}, CapReached, minute(30)},
		"deferred past its cap":   {Clock{State: op.LeaseDeferred, DeferredUntil: minute(90)}, DeferralOver, minute(90)},
	} {
		c.clock.ExpiresAt, c.clock.HeartbeatTimeout, c.clock.ClaimTimeout = minute(30), 2*time.Minute, 10*time.Minute
		alarm, at := c.clock.Next()
		assert.Equal(t, c.alarm, alarm, name)
		assert.Equal(t, c.at, at, name)
		assert.Equal(t, c.alarm, c.clock.Due(c.at), name)
		assert.Equal(t, NoAlarm, c.clock.Due(c.at.Add(-time.Millisecond)), name)
	}
}

func TestAHeartbeatAnswersTheFirstWordThatApplies(t *testing.T) {
	near, far := noon.Add(ExpireWarning), noon.Add(ExpireWarning+time.Second)
	assert.Equal(t, op.ControlCancel, Control(op.LeaseCancelling, near, noon))
	assert.Equal(t, op.ControlExpire, Control(op.LeasePaused, near, noon))
	assert.Equal(t, op.ControlPause, Control(op.LeasePaused, far, noon))
	assert.Equal(t, op.ControlContinue, Control(op.LeaseRunning, far, noon))
}
