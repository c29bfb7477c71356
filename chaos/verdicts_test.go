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

func TestTheCheckerAddsUpSpacesForTheInstancesCeiling(t *testing.T) {
	broken := func(vcpusBySpace map[string]float64) []promise {
		c := checker{violations: violations{}}
		var turns []turn
		for space, vcpus := range vcpusBySpace {
			id := int64(len(turns))
			turns = append(turns, turn{op.Lease{ID: id, SpaceKey: space, PoolID: id, TaskID: &id, TaskKey: &space, VCPUs: vcpus}, +1})
		}
		c.checkOverlaps("the test", turns)
		return slices.Collect(maps.Keys(c.violations))
	}
	assert.Empty(t, broken(map[string]float64{"A": spaceVCPUs, "B": instanceVCPUs - spaceVCPUs}))
	assert.Equal(t, []promise{instanceCeilingKept}, broken(map[string]float64{"A": spaceVCPUs, "B": instanceVCPUs - spaceVCPUs + 1}))
	assert.Equal(t, []promise{ceilingsKept}, broken(map[string]float64{"A": spaceVCPUs + 1}))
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
