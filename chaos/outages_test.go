//go:build linux

package chaos

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	. "cadence/internal/testkit"
)

// TestOutages takes one part of an install down at a time.
func TestOutages(t *testing.T) {
	t.Parallel()
	dir := scratchDir(t)
	docker, in := startDocker(t, dir), startInstall(t, dir)
	t.Run("WithoutTemporalWorkGoesOnAndTheRestCatchesUp", in.withoutTemporal)
	t.Run("WithoutPostgresCallersAreToldAtOnce", in.withoutPostgres)
	t.Run("AShutdownLeavesWorkersToBeAdopted", func(t *testing.T) { in.acrossAShutdown(t, docker) })
}

func (in *install) withoutTemporal(t *testing.T) {
	s := in.server.NewSpace(t)
	crew := s.Pool("crew")
	hasty := s.Pool("hasty", func(in *op.PoolCreate) { in.MaxLifetimeSeconds = op.Set[int32](1) })
	s.Workflow("dev", "work", "overrun")
	s.Assign("work", crew.ID)
	s.Sentinel("work", op.NoneRequired, "overrun")
	s.Assign("overrun", hasty.ID)
	in.temporal.stop(os.Kill)

	task := s.NewTask("dev")
	Do(s.Admin, op.TasksUpdate, op.TaskUpdate{TaskRef: TaskRef(task), Title: new("Edited")})
	worker := s.Start(crew.ID)
	assert.Equal(t, op.ControlContinue, Do(worker.Actor, op.LeaseHeartbeat, op.Heartbeat{}).Control)
	Do(worker.Actor, op.LeaseLog, op.LogChunk{Text: "still here"})
	s.AwaitLog(worker.Lease.ID, "still here")
	assert.Equal(t, op.LeaseSucceeded, worker.Succeed().State)
	assert.Equal(t, "Edited", s.Task(task).Title)
	overrun := s.Acquire(hasty.ID)
	require.NotNil(t, overrun, "the report moves the task on and mints the next lease")
	assert.False(t, in.server.Answers("/readyz"))

	require.NoError(t, in.temporal.start())
	require.NoError(t, in.awaitAnswer("/readyz"))
	s.AwaitLease(task, 1, op.LeaseKilled)
	assert.NoError(t, eventually(func() error {
		owed, err := in.owedToTemporal(t.Context())
		if len(owed) > 0 {
			return fmt.Errorf("still owed: %v", owed)
		}
		return err
	}))
}

func (in *install) withoutPostgres(t *testing.T) {
	s := in.server.NewSpace(t)
	pool := s.Pool("crew")
	s.NewTask(s.Staff(pool))
	worker := s.Start(pool.ID)
	restore, err := in.database.crash()
	require.NoError(t, err)

	began := time.Now()
	Refused(s.Admin, op.TasksList, op.TaskFilter{}, op.CodeUnavailable)
	Refused(s.Admin, op.TasksCreate, op.TaskCreate{WorkflowID: "crew", TaskFields: op.TaskFields{Title: "Refused"}}, op.CodeUnavailable)
	Refused(worker.Actor, op.LeaseHeartbeat, op.Heartbeat{}, op.CodeUnavailable)
	Refused(worker.Actor, op.LeaseComplete, op.Report{}, op.CodeUnavailable)
	status, _ := in.server.Request(t, http.MethodPost, op.InboundPath+"/"+s.Space+"/github", "", "{}")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.False(t, in.server.Answers("/readyz"))
	took := time.Since(began)
	t.Log("six refusals took", took)
	assert.Less(t, took, heartbeatTimeout)
	assert.True(t, in.server.Answers("/healthz"))

	time.Sleep(longOutage)
	require.NoError(t, restore())
	require.NoError(t, eventually(func() error {
		_, err := Try(worker.Actor, op.LeaseComplete, op.Report{})
		if op.HasCode(err, op.CodeUnavailable) {
			return err
		}
		assert.NoError(t, err, "the outage was not the worker's silence")
		return nil
	}))
	require.NoError(t, in.awaitAnswer("/readyz"))
	assert.Len(t, Do(s.Admin, op.TasksList, op.TaskFilter{}).Items, 1)
}

func (in *install) acrossAShutdown(t *testing.T, docker *dockerEngine) {
	s := in.server.NewSpace(t)
	waits := func(v *op.VersionFields) {
		v.Command = op.Set(`echo began; until cadence comments list --json 2>/dev/null | grep -q finish; do sleep 0.5; done; echo ended`)
	}
	pools := []op.Pool{s.Pool("processes", Sized(2), Pinning(s.Runner("process", waits)))}
	s.Work(pools[0].ID)
	if docker != nil {
		image := docker.register(s)
		pools = append(pools, s.Pool("containers", InContainers, Pinning(s.Runner("container", waits, image))))
	}
	var tasks []op.Task
	for _, pool := range pools {
		task := s.NewTask(s.Staff(pool))
		s.AwaitLog(s.Leases(task)[0].ID, "began")
		tasks = append(tasks, task)
	}

	// A stalled request draws the drain out for as long as the heartbeat timeout, with the port closed.
	stalled, err := net.Dial("tcp", strings.TrimPrefix(in.server.URL, "http://"))
	require.NoError(t, err)
	defer stalled.Close()
	fmt.Fprintf(stalled, "POST %s/a/b HTTP/1.1\r\nHost: example.com\r\nContent-Length: 1\r\nExpect: 100-continue\r\n\r\n", op.InboundPath)
	_, err = stalled.Read(make([]byte, 1))
	require.NoError(t, err)
	require.NoError(t, in.server.Interrupt())
	require.NoError(t, in.server.Start())
	for _, task := range tasks {
		Do(s.Admin, op.CommentsCreate, op.CommentCreate{OfTask: OfTask(task), Body: "finish"})
		lease := s.AwaitLease(task, 0, op.LeaseSucceeded)
		assert.Equal(t, "began\nended\n", s.AwaitLog(lease.ID, "ended"))
	}
}

// register adds the engine's test image to the space, and returns what makes a version run in it.
func (d *dockerEngine) register(s rig.Space) func(*op.VersionFields) {
	image := Do(s.Admin, op.ImagesRegister, op.ImageRegister{Ref: d.Busybox(s.T), Label: op.Label{Name: "busybox"}})
	return func(v *op.VersionFields) {
		v.ImageID, v.Size = op.Set(op.ID(image.ID)), &op.Size{CPU: 1, Memory: "256Mi"}
	}
}
