//go:build linux

package chaos

import (
	"fmt"
	"slices"
	"time"
)

// era counts the times that the vCPU ceilings have been switched. A run needs both kinds of era, since
// only without ceilings is a lease handed to a waiting worker in another call's transaction.
type era int

func (e era) hasCeilings() bool { return e%2 == 1 }

func (n notes) eraAt(at time.Time) era {
	switches, _ := slices.BinarySearchFunc(n.CeilingSwitches, at, time.Time.Compare)
	return era(switches)
}

// switchCeilings sets them all, or lifts them all. The server must be down, so that each dispatch
// falls on a known side of the switch.
func (r *run) switchCeilings() error {
	var next era
	r.note(func(notes *notes) {
		notes.CeilingSwitches = append(notes.CeilingSwitches, time.Now())
		next = era(len(notes.CeilingSwitches))
	})
	r.log.Info("switch the ceilings", "on", next.hasCeilings())
	var spaceMillicpus *int
	instanceCeiling := fmt.Sprint("CADENCE_MAX_VCPUS=", instanceVCPUs)
	r.server.Env = slices.DeleteFunc(r.server.Env, func(setting string) bool { return setting == instanceCeiling })
	if next.hasCeilings() {
		r.server.Env, spaceMillicpus = append(r.server.Env, instanceCeiling), new(1000*spaceVCPUs)
	}
	// A connection in the pool may have died in a crash.
	return eventually(func() error {
		_, err := r.database.Exec(r.t.Context(), "UPDATE spaces SET max_millicpus = $1", spaceMillicpus)
		return err
	})
}

// load is the vCPU in use as a lease that was admitted under the ceilings began its work.
type load struct {
	lease               int64
	inSpace, inInstance float64
}

// loadsUnderCeilings counts work from earlier eras too. It leaves out only that of later ones, which
// can overtake a lease that is slow to start.
func (n notes) loadsUnderCeilings(turns []turn) (loads []load) {
	type share struct {
		space string
		era   era
	}
	inUse := map[share]float64{}
	for _, turn := range turns {
		own := share{turn.lease.SpaceKey, n.eraAt(turn.dispatchedAt)}
		inUse[own] += float64(turn.change) * turn.lease.VCPUs
		if turn.change <= 0 || !own.era.hasCeilings() {
			continue
		}
		met := load{lease: turn.lease.ID}
		for other, vcpus := range inUse {
			if other.era > own.era {
				continue
			}
			if met.inInstance += vcpus; other.space == own.space {
				met.inSpace += vcpus
			}
		}
		loads = append(loads, met)
	}
	return loads
}
