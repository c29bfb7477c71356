//go:build linux

// Package chaos breaks a running install in every way that it claims to survive, and checks its
// promises against what its clients saw.
package chaos

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"hash/crc64"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/client"
	"cadence/api/op"
	"cadence/e2e/rig"
)

var (
	seed      = flag.Uint64("seed", 1, "chooses the faults' times, lengths and victims")
	taskCount = flag.Int("tasks", 40, "how many tasks to push through; every 400 get a round of faults")
)

const (
	tasksPerRound = 400
	// Each fault of a round begins within faultWindow, after a lead in which work gets under way.
	lead, faultWindow = 2 * time.Second, 10 * time.Second
	// feeders create a round's tasks side by side, over feedWindow or as fast as they can.
	feeders, feedWindow = 4, 8 * time.Second
	containersPerRound  = 8
)

// run is an install with a board, its workers and their records.
type run struct {
	*install
	t      *testing.T
	log    *slog.Logger
	docker *dockerEngine
	// The faults' victims and the containers are in the first space.
	space, rival rig.Space
	admin        *client.Client
	workDir      string
	workers      []*worker

	processes  atomic.Int64
	storming   atomic.Bool
	databaseUp sync.Mutex

	mu    sync.Mutex
	notes notes
}

func TestNothingIsLostOrRunTwice(t *testing.T) {
	t.Parallel()
	var result string
	t.Cleanup(func() { fmt.Fprintln(t.Output(), result) })
	r, began := startRun(t), time.Now()
	rounds := (*taskCount + tasksPerRound - 1) / tasksPerRound
	for n := range rounds {
		r.round(n, *taskCount*n/rounds, *taskCount*(n+1)/rounds)
		require.False(t, t.Failed(), "seed %d", *seed)
		if n < rounds-1 {
			assert.NoError(t, r.awaitBacklog(tasksPerRound/4))
		}
	}
	assert.NoError(t, r.awaitBacklog(0))
	r.log.Info("every lease has ended")
	r.awaitTidy()
	r.log.Info("Temporal has caught up")

	evidence := r.gather()
	found, tried := evidence.check(), evidence.coverage()
	result = evidence.resultRow(time.Since(began), found)
	r.log.Info("checked", "coverage", tried, "violations", found)
	require.Empty(t, found, "seed %d", *seed)
	require.NotZero(t, tried.PeakVCPUs, "no lease was dispatched under the ceilings")
	if rounds == 1 {
		r.plantFaults()
	} else {
		// A single round can miss either by chance.
		assert.EqualValues(t, instanceVCPUs, tried.PeakVCPUs, "the instance's ceiling was never reached")
		assert.NotZero(t, tried.Survivors, "no lease lived through an outage")
	}
}

func startRun(t *testing.T) *run {
	dir := scratchDir(t)
	r := &run{t: t, log: logTo(t, dir, "run.log", t.Output()), workDir: filepath.Join(dir, "work"), docker: startDocker(t, dir), notes: newNotes()}
	if r.docker == nil {
		t.Log("containers and Docker's restart are left out: they need root and dockerd")
	}
	require.NoError(t, os.Mkdir(r.workDir, 0o700))
	r.install = startInstall(t, dir)
	r.space, r.rival = r.server.NewSpace(t), r.server.NewSpace(t)
	r.admin = client.New(r.proxy("admin"), r.server.Token())
	r.buildBoard(r.space, workersPerPool, r.docker)
	r.buildBoard(r.rival, 1, nil)
	return r
}

// dice are the seed's for one purpose, so that no throw depends on how goroutines interleave.
func (r *run) dice(purpose ...any) *rand.Rand {
	return rand.New(rand.NewPCG(*seed, crc64.Checksum(fmt.Append(nil, purpose...), crc64.MakeTable(crc64.ISO))))
}

func (r *run) note(change func(*notes)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.notes)
}

func (r *run) inSpace() op.InSpace { return op.InSpace{SpaceKey: r.space.Space} }

// call is made as the CLI makes it: again and again under one Idempotency-Key.
func (r *run) call[In, Out any](operation op.Op[In, Out], in In) (Out, error) {
	return client.Insist(r.t.Context(), client.Persistence{For: patience}, func(ctx context.Context) (Out, error) {
		return r.admin.Call(ctx, operation, in)
	})
}

// round creates the tasks numbered from first up to end, while every fault strikes once.
func (r *run) round(n, first, end int) {
	r.setStorming(true)
	defer r.setStorming(false)
	var all sync.WaitGroup
	defer all.Wait()
	began := time.Now()
	for feeder := range feeders {
		all.Go(func() {
			for i := feeder; i < end-first; i += feeders {
				time.Sleep(time.Until(began.Add(feedWindow * time.Duration(i) / time.Duration(end-first))))
				assert.NoError(r.t, r.feed(first+i, r.docker != nil && i%max(1, (end-first)/containersPerRound) == 0))
			}
		})
	}
	if n == 0 {
		assert.NoError(r.t, r.awaitHandover())
	}
	for _, fault := range r.faults() {
		all.Go(func() {
			dice := r.dice(fault.name, n)
			time.Sleep(time.Until(began.Add(lead + upTo(dice, faultWindow))))
			struck := time.Now()
			assert.NoError(r.t, fault.strike(dice), fault.name)
			r.log.Info(fault.name, "round", n, "since", struck.Format(time.TimeOnly))
		})
	}
}

// setStorming tells the proxies whether to drop replies, and the work whether to take its time.
func (r *run) setStorming(storming bool) {
	r.storming.Store(storming)
	if flag := filepath.Join(r.workDir, "storm"); storming {
		assert.NoError(r.t, os.WriteFile(flag, nil, 0o600))
	} else {
		assert.NoError(r.t, os.Remove(flag))
	}
}

func (r *run) feed(number int, boxed bool) error {
	space, fields := r.inSpace(), op.TaskFields{Title: fmt.Sprint("Task ", number), Type: inProcess}
	if boxed {
		fields.Type = inContainer
	} else if number%rivalOneIn == rivalOneIn-1 {
		space.SpaceKey = r.rival.Space
	}
	task, err := r.call(op.TasksCreate, op.TaskCreate{InSpace: space, WorkflowID: workflowKey, TaskFields: fields})
	if err != nil {
		return err
	}
	body := "a word on " + task.Title
	_, err = r.call(op.CommentsCreate, op.CommentCreate{InSpace: space, TaskID: op.ID(task.ID), Body: body})
	r.note(func(notes *notes) { notes.Created[task.ID], notes.Commented[task.ID] = task.Title, body })
	return err
}

// awaitHandover holds the faults back, on a slow machine, until workers are being handed their leases.
func (r *run) awaitHandover() error {
	return eventually(func() error {
		leases, err := r.call(op.LeasesList, op.LeaseFilter{InSpace: r.inSpace(), Limit: pageLimit})
		if err == nil && !slices.ContainsFunc(leases.Items, handedOverAsMinted) {
			return errors.New("no waiting worker was handed a lease as it was minted")
		}
		return err
	})
}

// awaitBacklog waits until no more than that many leases are active, for as long as leases keep ending.
func (r *run) awaitBacklog(most int) error {
	for active, ended := most+1, -1; active > most; {
		before := ended
		err := eventually(func() error {
			err := r.database.QueryRow(r.t.Context(), "SELECT count(*) - count(ended_at), count(ended_at) FROM leases").Scan(&active, &ended)
			if err == nil && active > most && ended == before {
				return fmt.Errorf("%d leases are active and none ends", active)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// awaitTidy waits for as long as the leftovers keep changing. The checker names any that stay.
func (r *run) awaitTidy() {
	for left := r.leftovers(); len(left) > 0; {
		before := fmt.Sprint(left)
		if eventually(func() error {
			if left = r.leftovers(); fmt.Sprint(left) == before {
				return errors.New("nothing has gone")
			}
			return nil
		}) != nil {
			return
		}
	}
}
