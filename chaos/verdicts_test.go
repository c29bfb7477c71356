//go:build linux

package chaos

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

// start is the beginning of a lease's work, in a pool and on a task of its own.
type start struct {
	space string
	vcpus float64
	era   era
}

func brokenBy(starts ...start) []promise {
	c := checker{violations: violations{}, evidence: &evidence{CeilingSwitches: []time.Time{time.Unix(0, 0), time.Unix(1, 0)}}}
	var turns []turn
	for i, start := range starts {
		id := int64(i)
		lease := op.Lease{ID: id, SpaceKey: start.space, PoolID: id, TaskID: &id, TaskKey: &start.space, VCPUs: start.vcpus}
		turns = append(turns, turn{lease, +1, time.Unix(int64(start.era), -1)})
	}
	c.checkOverlaps("the test", turns)
	return slices.Collect(maps.Keys(c.violations))
}

func TestTheCheckerAddsUpSpacesForTheInstancesCeiling(t *testing.T) {
	assert.Empty(t, brokenBy(start{"A", spaceVCPUs, 1}, start{"B", instanceVCPUs - spaceVCPUs, 1}))
	assert.Equal(t, []promise{instanceCeilingKept}, brokenBy(start{"A", spaceVCPUs, 1}, start{"B", instanceVCPUs - spaceVCPUs + 1, 1}))
	assert.Equal(t, []promise{ceilingsKept}, brokenBy(start{"A", spaceVCPUs + 1, 1}))
}

func TestTheCheckerHoldsALeaseToTheCeilingsOfItsDispatch(t *testing.T) {
	assert.Empty(t, brokenBy(start{"A", instanceVCPUs + 1, 0}), "before they are set")
	assert.Empty(t, brokenBy(start{"A", spaceVCPUs, 1}, start{"A", instanceVCPUs, 2}), "after they are lifted")
	assert.Empty(t, brokenBy(start{"A", instanceVCPUs, 2}, start{"A", spaceVCPUs, 1}), "overtaken by work that had none")
	assert.Equal(t, []promise{ceilingsKept}, brokenBy(start{"A", spaceVCPUs, 0}, start{"A", 1, 1}), "earlier work takes up room")
}

func TestTheCheckerExcusesALossOnlyByItsOwnWorkersSilence(t *testing.T) {
	at := func(seconds int64) time.Time { return time.Unix(seconds, 0) }
	broken := func(holder string, lostAt time.Time) []promise {
		c := checker{violations: violations{}, evidence: &evidence{
			Holders: map[int64]string{1: holder}, Harms: []harm{{"frozen", 0, span{at(10), at(90)}}}, Outages: []span{{at(15), at(30)}}}}
		c.checkLease(op.Lease{ID: 1, TaskID: new(int64), State: op.LeaseLost, DispatchedAt: new(at(0)), ClaimedAt: new(at(1)), EndedAt: &lostAt})
		return slices.Collect(maps.Keys(c.violations))
	}
	graceEnds := at(30).Add(heartbeatTimeout)
	assert.Empty(t, broken("frozen", graceEnds))
	assert.Equal(t, []promise{healthyNotBlamed}, broken("healthy", graceEnds))
	assert.Equal(t, []promise{healthyNotBlamed}, broken("frozen", at(9)))
	assert.Equal(t, []promise{outageNotSilence}, broken("frozen", graceEnds.Add(-time.Second)))
}
