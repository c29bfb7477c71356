//go:build linux

package chaos

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"syscall"
	"time"

	"cadence/api/op"
)

// longOutage would lose every lease, if an outage counted as its workers' silence.
const longOutage = heartbeatTimeout + 2*time.Second

// fault breaks one thing and mends it. All its chance comes from the dice.
type fault struct {
	name   string
	strike func(*rand.Rand) error
}

// span is a stretch of time.
type span struct{ From, To time.Time }

// harm is a time in which a worker, or the Docker engine, was kept from its work.
type harm struct {
	Victim string
	// PoolID is a worker's pool.
	PoolID int64
	span
}

// theEngine is the victim when Docker is restarted.
const theEngine = "the Docker engine"

func upTo(dice *rand.Rand, most time.Duration) time.Duration {
	return time.Duration(dice.Int64N(int64(most)))
}

func (r *run) faults() []fault {
	faults := []fault{
		{"kill cadenced", r.killServer}, {"crash PostgreSQL", r.crashDatabase}, {"kill Temporal", r.killTemporal},
		{"kill a worker", r.killWorker}, {"freeze a worker", r.freezeWorker},
	}
	if r.docker != nil {
		faults = append(faults, fault{"restart Docker", r.restartDocker})
	}
	return faults
}

// killServer does so twice: once for a moment, and once for longer than the heartbeat timeout.
// The ceilings are switched in between, so that one kill meets them and one does not.
func (r *run) killServer(dice *rand.Rand) error {
	for i, n := range dice.Perm(2) {
		r.server.Kill()
		r.stayDown(n == 1)
		if err := r.relaunch(i == 0); err != nil {
			return err
		}
		time.Sleep(upTo(dice, 3*time.Second))
	}
	return nil
}

// relaunch waits for the database as a service manager would, since cadenced does not start without it.
func (r *run) relaunch(switchCeilings bool) error {
	r.databaseUp.Lock()
	defer r.databaseUp.Unlock()
	if switchCeilings {
		if err := r.switchCeilings(); err != nil {
			return err
		}
	}
	if err := r.server.Launch(); err != nil {
		return err
	}
	return r.awaitAnswer("/healthz")
}

func (r *run) crashDatabase(dice *rand.Rand) error {
	r.databaseUp.Lock()
	defer r.databaseUp.Unlock()
	restore, err := r.database.crash()
	if err != nil {
		return err
	}
	r.stayDown(dice.IntN(2) == 1)
	return restore()
}

// stayDown draws out an outage of cadenced or PostgreSQL, if it is to be long, and notes it.
func (r *run) stayDown(long bool) {
	if long {
		from := time.Now()
		time.Sleep(longOutage)
		r.note(func(notes *notes) { notes.Outages = append(notes.Outages, span{from, time.Now()}) })
	}
}

func (r *run) killTemporal(*rand.Rand) error {
	r.temporal.stop(os.Kill)
	time.Sleep(longOutage)
	return r.temporal.start()
}

func (r *run) restartDocker(*rand.Rand) error {
	defer r.harm(theEngine, 0)()
	r.docker.stop(syscall.SIGTERM)
	return r.docker.start()
}

// harm notes that the victim suffers until over is called.
func (r *run) harm(victim string, poolID int64) (over func()) {
	from := time.Now()
	return func() {
		r.note(func(notes *notes) { notes.Harms = append(notes.Harms, harm{victim, poolID, span{from, time.Now()}}) })
	}
}

// victim picks the first or the second worker of some pool, so that two faults never pick the same.
func (r *run) victim(dice *rand.Rand, nth int) *worker {
	return r.workers[dice.IntN(len(stages))*workersPerPool+nth]
}

func (r *run) killWorker(dice *rand.Rand) error {
	w := r.victim(dice, 0)
	name := w.name
	defer r.harm(name, w.pool.ID)()
	w.stop(os.Kill)
	return errors.Join(r.startWorker(w), r.awaitLeasesOf(name))
}

// freezeWorker thaws it once its leases are lost, to have its late word.
func (r *run) freezeWorker(dice *rand.Rand) error {
	w := r.victim(dice, 1)
	defer r.harm(w.name, w.pool.ID)()
	return errors.Join(w.cmd.Process.Signal(syscall.SIGSTOP), r.awaitLeasesOf(w.name), w.cmd.Process.Signal(syscall.SIGCONT))
}

func (r *run) awaitLeasesOf(worker string) error {
	return eventually(func() error {
		running, err := r.call(op.LeasesList, op.LeaseFilter{InSpace: r.inSpace(), State: op.LeaseRunning})
		r.note(func(notes *notes) {
			if slices.ContainsFunc(running.Items, func(lease op.Lease) bool { return notes.Holders[lease.ID] == worker }) {
				err = fmt.Errorf("a lease of the silent worker %s is still running", worker)
			}
		})
		return err
	})
}
