//go:build linux

package chaos

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/client"
	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/runtime/docker/dockertest"
	"cadence/internal/testkit"
)

// TestOutages takes one part of an install down at a time.
func TestOutages(t *testing.T) {
	t.Parallel()
	dir := scratchDir(t)
	docker, in := startDocker(t, dir), startInstall(t, dir)
	t.Run("WithoutTemporalWorkGoesOnAndTheRestCatchesUp", in.withoutTemporal)
	t.Run("WhilePostgresIsDownCallersAreToldAtOnce", func(t *testing.T) { in.withoutPostgres(t, in.database.crash) })
	t.Run("WhilePostgresHangsCallersAreToldSoon", func(t *testing.T) { in.withoutPostgres(t, in.database.freeze) })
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
	s.Admin.Do(op.TasksUpdate, op.TaskUpdate{TaskRef: testkit.TaskRef(task), Title: new("Edited")})
	worker := s.Start(crew.ID)
	assert.Equal(t, op.ControlContinue, worker.Do(op.LeaseHeartbeat, op.Heartbeat{}).Control)
	worker.Do(op.LeaseLog, op.LogChunk{Text: "still here"})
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

func (in *install) withoutPostgres(t *testing.T, fail func() (mend func() error, err error)) {
	s := in.server.NewSpace(t)
	pool := s.Pool("crew")
	task := s.NewTask(s.Staff(pool))
	worker := s.Start(pool.ID)

	firstFailure, retried := make(chan error, 1), make(chan error, 1)
	release := in.stallCommit(t, func() {
		admin, how := client.New(s.URL, s.Admin.Token), client.Persistence{OnFirstFailure: func(err error) { firstFailure <- err }}
		_, err := client.Insist(t.Context(), how, func(ctx context.Context) (op.Comment, error) {
			return admin.Call(ctx, op.CommentsCreate, op.CommentCreate{SpaceKey: s.Space, TaskID: op.ID(task.ID), Body: "once"})
		})
		retried <- err
	})
	defer release()
	mend, err := fail()
	require.NoError(t, err)
	mend = sync.OnceValue(mend)
	defer func() { _ = mend() }()
	outageEnds := time.Now().Add(longOutage)
	select {
	case err := <-firstFailure:
		assert.True(t, op.HasCode(err, op.CodeUnavailable), "the call under way got %v", err)
	case <-time.After(rig.Patience):
		require.FailNow(t, "the call under way was not answered")
	}
	t.Log("the call under way was refused after", longOutage-time.Until(outageEnds))

	began := time.Now()
	s.Admin.Refused(op.TasksList, op.TaskFilter{}, op.CodeUnavailable)
	s.Admin.Refused(op.TasksCreate, op.TaskCreate{WorkflowID: "crew", Title: "Refused"}, op.CodeUnavailable)
	worker.Refused(op.LeaseHeartbeat, op.Heartbeat{}, op.CodeUnavailable)
	worker.Refused(op.LeaseComplete, op.Report{}, op.CodeUnavailable)
	for _, path := range []string{op.InboundPath + "/" + s.Space + "/github", op.GitHubWebhookPath + "/1", "/mcp"} {
		status, _ := in.server.Request(t, http.MethodPost, path, s.Admin.Token, "{}")
		assert.Equal(t, http.StatusServiceUnavailable, status, path)
	}
	assert.False(t, in.server.Answers("/readyz"))
	took := time.Since(began)
	t.Log("eight more refusals took", took)
	assert.Less(t, took, heartbeatTimeout)
	assert.True(t, in.server.Answers("/healthz"))

	time.Sleep(time.Until(outageEnds))
	require.NoError(t, mend())
	release()
	// The worker says nothing until a sweep has had its chance to blame it.
	time.Sleep(sweepInterval + time.Second)
	require.NoError(t, eventually(func() error {
		_, err := worker.Try(op.LeaseComplete, op.Report{})
		if op.HasCode(err, op.CodeUnavailable) {
			return err
		}
		assert.NoError(t, err, "the outage was not the worker's silence")
		return nil
	}))
	require.NoError(t, <-retried)
	require.NoError(t, in.awaitAnswer("/readyz"))
	assert.Len(t, s.Admin.Do(op.TasksList, op.TaskFilter{}).Items, 1)
	assert.Len(t, s.Admin.Do(op.CommentsList, op.TaskPage{OfTask: testkit.OfTask(task)}).Items, 1)
}

// stallCommit starts a call that writes a comment, and returns once it is in the middle of its
// commit, which is where a call is hardest to cancel. It stays there until release.
func (in *install) stallCommit(t *testing.T, comment func()) (release func()) {
	blocker, err := pgx.Connect(t.Context(), in.database.url)
	require.NoError(t, err)
	_, err = blocker.Exec(t.Context(), `
		CREATE OR REPLACE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
		DROP TRIGGER IF EXISTS stall ON comments;
		CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON comments INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION stall();
		SELECT pg_advisory_lock(1)`)
	require.NoError(t, err)
	go comment()
	require.NoError(t, eventually(func() error {
		return blocker.QueryRow(t.Context(), "SELECT FROM pg_locks WHERE locktype = 'advisory' AND objid = 1 AND NOT granted").Scan()
	}))
	return func() { _ = blocker.Close(t.Context()) }
}

func (in *install) acrossAShutdown(t *testing.T, docker *dockerEngine) {
	s := in.server.NewSpace(t)
	waits := func(v *op.VersionFields) {
		v.Command = op.Set(`echo began; until cadence comments list --json 2>/dev/null | grep -q finish; do sleep 0.5; done; echo ended`)
	}
	pools := []op.Pool{s.Pool("processes", testkit.Sized(2), testkit.Pinning(s.Runner("process", waits)))}
	s.Work(pools[0].ID)
	if docker != nil {
		image := docker.register(s)
		pools = append(pools, s.Pool("containers", testkit.InContainers, testkit.Pinning(s.Runner("container", waits, image))))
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
		s.Admin.Do(op.CommentsCreate, op.CommentCreate{OfTask: testkit.OfTask(task), Body: "finish"})
		lease := s.AwaitLease(task, 0, op.LeaseSucceeded)
		assert.Equal(t, "began\nended\n", s.AwaitLog(lease.ID, "ended"))
	}
}

// register adds the engine's test image to the space, and returns what makes a version run in it.
func (d *dockerEngine) register(s rig.Space) func(*op.VersionFields) {
	// Each container gets a volume, so that there is one to leave behind.
	ref := d.Import(s.T, dockertest.Image{Changes: []string{"VOLUME /data"}})
	image := s.Admin.Do(op.ImagesRegister, op.ImageRegister{Ref: ref, Name: "busybox"})
	return func(v *op.VersionFields) {
		v.ImageID, v.Size = op.Set(op.ID(image.ID)), &op.Size{CPU: 1, Memory: "256Mi"}
	}
}
