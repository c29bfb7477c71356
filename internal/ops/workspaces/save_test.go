package workspaces_test

import (
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/client"
	"cadence/api/op"
	"cadence/internal/gitmirror"
	"cadence/internal/ops/workspaces"
	"cadence/internal/rules"
	"cadence/internal/runtime"
	"cadence/internal/testkit"
)

func waitingFor(worker *testkit.Worker) []int64 {
	return worker.Do(op.LeaseCheckout, op.CheckoutRequest{}).WaitingFor
}

func TestTheSentinelWaitsForASave(t *testing.T) {
	b := newBoard(t)
	task := b.NewTask("dev")
	assert.Equal(t, &op.Branch{Name: branch, Base: "main"}, task.Branch)
	h := b.work(b.crew, "echo one > file")
	h.Succeed()
	assert.Equal(t, "work", b.Task(task).Stage.Key)
	assert.Equal(t, rules.SavingWork, b.Admin.Do(op.TasksExplain, testkit.TaskRef(task)).Reasons[0].Code)
	b.Admin.Refused(op.RepositoriesDelete, dev, "in_use")

	// Another server takes the save, with nothing on its disk.
	b.Engine.Mirrors = gitmirror.NewCache(t.TempDir())
	saved := h.save()
	task = b.Task(task)
	assert.Equal(t, "review", task.Stage.Key)
	assert.Equal(t, b.repository.Tip(branch), *task.Branch.Commit)
	assert.Zero(t, b.packsKept())

	again, err := h.client.Save(t.Context(), op.Save{Commit: saved.Commit})
	require.NoError(t, err)
	assert.Equal(t, saved, again)
	assert.Len(t, b.Entries(task, op.WorkSaved), 1)
	_, err = h.client.Save(t.Context(), op.Save{Commit: h.Commit})
	assert.ErrorContains(t, err, "already been saved")
	assert.True(t, op.HasCode(h.client.History(t.Context(), io.Discard), op.CodeUnauthorized))
}

func TestWorkThatChangesNothingPushesNothing(t *testing.T) {
	b := newBoard(t)
	task := b.NewTask("dev")
	assert.Zero(t, b.work(b.crew, "true").save())
	assert.Equal(t, []string{"refs/heads/main"}, b.repository.Refs())
	assert.Nil(t, b.history(task).Commit)
	assert.Empty(t, b.Admin.Do(op.TasksDiff, op.DiffQuery{TaskRef: testkit.TaskRef(task)}).Patch)
}

func TestALeaseWaitsForThoseBeforeIt(t *testing.T) {
	for name, handOver := range map[string]func(*board, *hand, op.Pool, op.Task) *testkit.Worker{
		"the work moves the task": func(b *board, h *hand, next op.Pool, _ op.Task) *testkit.Worker {
			b.Assign("review", next.ID)
			h.Do(op.TasksTransition, op.TaskTransition{ToStageID: "review"})
			return b.Start(next.ID)
		},
		"the work assigns another pool": func(b *board, h *hand, next op.Pool, _ op.Task) *testkit.Worker {
			h.Do(op.TasksAssign, op.TaskAssign{Assignee: "pool:" + string(op.ID(next.ID))})
			return b.Start(next.ID)
		},
		"a deferral ends first": func(b *board, h *hand, _ op.Pool, _ op.Task) *testkit.Worker {
			h.Do(op.LeaseDefer, op.Deferral{Seconds: 1})
			b.Advance(time.Second)
			b.Sweep()
			return b.Start(b.crew.ID)
		},
		"a question is answered first": func(b *board, h *hand, _ op.Pool, task op.Task) *testkit.Worker {
			h.Do(op.LeaseAsk, op.Ask{Question: "Which?"})
			b.Admin.Do(op.TasksAnswer, op.TaskAnswer{TaskRef: testkit.TaskRef(task), Answer: "That one."})
			return b.Start(b.crew.ID)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			task := b.NewTask("dev")
			first := b.work(b.crew, "echo one > file")
			second := handOver(b, first, b.Pool("next"), task)
			assert.Equal(t, []int64{first.Lease.ID}, waitingFor(second))
			assert.Equal(t, "refs/heads/"+branch, first.save().Ref)
			b.checkOut(second, "grep one file")
		})
	}
}

func TestAFailedSaveUndoesTheWorksOwnClaimToBeDone(t *testing.T) {
	b := newBoard(t)
	forge := b.repository.ServeHTTP("made-up-token")
	b.Admin.Do(op.CredentialsCreate, op.CredentialCreate{Name: "git", Value: "made-up-token"})
	b.use(op.RepositorySettings{URL: forge.URL, Credential: "git"})
	task := b.NewTask("dev")
	b.NewTask("dev", func(in *op.TaskCreate) { in.DependsOn = []op.Ref{op.ID(task.ID)} })
	h := b.work(b.crew, "echo one > file")
	h.Do(op.TasksResolve, op.TaskResolve{})
	h.Succeed()
	dependent := b.Start(b.crew.ID)
	assert.Equal(t, []int64{h.Lease.ID}, waitingFor(dependent))

	forge.Down.Store(true)
	_, err := h.trySave()
	require.True(t, op.HasCode(err, op.CodeWorkNotSaved), err)
	task = b.Task(task)
	assert.Nil(t, task.Resolution)
	assert.Regexp(t, `was not saved: git failed: .*503`, task.Hold.Reason)
	assert.NotContains(t, task.Hold.Reason, "made-up-token")
	dependent.Refused(op.LeaseCheckout, op.CheckoutRequest{}, op.CodeWorkNotSaved)

	forge.Down.Store(false)
	b.Engine.Mirrors = gitmirror.NewCache(t.TempDir())
	require.NoError(t, workspaces.RescueStranded(t.Context(), b.Engine, 0))
	assert.Equal(t, "one", b.repository.Git("show "+b.history(task).Rescues[0].Ref+":file"))
	assert.Zero(t, b.packsKept())
}

func TestAWorkerThatNeverSavesHoldsTheTask(t *testing.T) {
	b := newBoard(t)
	task := b.NewTask("dev")
	h := b.work(b.crew, "echo one > file")
	h.Succeed()
	require.NoError(t, b.Engine.SweepCheckouts(t.Context()))
	assert.Nil(t, b.Task(task).Hold)

	b.Advance(rules.TokenGrace + time.Second)
	require.NoError(t, b.Engine.SweepCheckouts(t.Context()))
	task = b.Task(task)
	assert.Equal(t, "work", task.Stage.Key)
	assert.Contains(t, task.Hold.Reason, "did not save in time")

	_, err := h.trySave()
	assert.ErrorContains(t, err, "the work is at refs/cadence/rescue/OPS-1/")
	assert.NotContains(t, b.repository.Refs(), "refs/heads/"+branch)

	b.Advance(25 * time.Hour)
	_, err = h.client.Save(t.Context(), op.Save{Commit: h.Commit})
	assert.True(t, op.HasCode(err, op.CodeUnauthorized), err)
}

func TestALostWorkersLateSaveStaysOffTheBranch(t *testing.T) {
	b := newBoard(t)
	task := b.NewTask("dev")
	lost := b.work(b.crew, "echo lost > file")
	b.Advance(b.Engine.HeartbeatTimeout)
	b.Sweep()
	successor := b.work(b.crew, "echo found > file")

	assert.Contains(t, lost.save().Ref, "refs/cadence/rescue/OPS-1/")
	successor.save()
	assert.Equal(t, "found", b.repository.Git("show "+branch+":file"))
	assert.Nil(t, b.Task(task).Hold)
}

func TestSomeoneElsesCommitsAreNeverPushedOver(t *testing.T) {
	b := newBoard(t)
	beside := b.Pool("beside")
	b.Assign("work", beside.ID)
	task := b.NewTask("dev")
	first, second := b.work(b.crew, "echo one > file"), b.work(beside, "echo two > README")

	theirs := b.repository.Push(branch, "echo theirs > README")
	merged := first.save().Commit
	assert.Equal(t, theirs, b.repository.Tip(branch+"^1"))
	assert.Equal(t, "one", b.repository.Git("show "+branch+":file"))

	_, err := second.trySave()
	assert.ErrorContains(t, err, "someone else has pushed to cadence/OPS-1, and the work conflicts in README; the work is at refs/cadence/rescue/")
	assert.Equal(t, merged, b.repository.Tip(branch))
	assert.Equal(t, "two", b.repository.Git("show "+b.history(task).Rescues[0].Ref+":README"))
	assert.True(t, b.Task(task).Hold.Blocks())
}

func TestBadSavesAreRefused(t *testing.T) {
	b := newBoard(t)
	task := b.NewTask("dev")
	h := b.work(b.crew, "true")
	for _, token := range []string{"", b.Admin.Token, b.PoolToken(b.crew.ID).Token} {
		assert.True(t, op.HasCode(client.New(b.url, token).History(t.Context(), io.Discard), op.CodeUnauthorized))
	}
	for _, commit := range []string{"main", "--all", h.Commit + ":refs/heads/main"} {
		_, err := h.client.Save(t.Context(), op.Save{Commit: commit})
		assert.True(t, op.HasCode(err, op.CodeInvalid), commit)
		assert.True(t, op.HasCode(h.client.Keep(t.Context(), commit, nil), op.CodeInvalid), commit)
	}
	const unknown = "1234567890123456789012345678901234567890"
	require.NoError(t, h.client.Keep(t.Context(), unknown, []byte("not a pack")))
	_, err := h.client.Save(t.Context(), op.Save{Commit: unknown, Fault: "a NUL \x00"})
	assert.True(t, op.HasCode(err, op.CodeWorkNotSaved), err)
	assert.Equal(t, []string{"refs/heads/main"}, b.repository.Refs())

	assert.Error(t, workspaces.RescueStranded(t.Context(), b.Engine, 0))
	b.Advance(31 * 24 * time.Hour)
	require.NoError(t, workspaces.RescueStranded(t.Context(), b.Engine, 0))
	assert.Zero(t, b.packsKept())
	assert.Contains(t, b.Entries(task, op.WorkNotSaved)[1].Data.Summary, "gave up")
}

func TestAFaultIsAnyText(t *testing.T) {
	b := newBoard(t)
	task := b.NewTask("dev")
	_, err := b.work(b.crew, "true").client.Save(t.Context(), op.Save{Fault: "a NUL \x00"})
	assert.True(t, op.HasCode(err, op.CodeWorkNotSaved), err)
	assert.Contains(t, b.Task(task).Hold.Reason, "a NUL \uFFFD")
}

func TestAFaultIsMasked(t *testing.T) {
	b := newBoard(t)
	const secret = "made-up-registry-token"
	b.Credential("registry", secret)
	pool := b.Pool("publishers", testkit.Pinning(b.Runner("publish", testkit.WithEnv(testkit.SecretEnv("TOKEN", "registry")))))
	task := b.NewTask("dev")
	h := b.checkOut(b.start(pool, task), "true")

	_, err := h.client.Save(t.Context(), op.Save{Fault: "saw " + secret + " and " + h.Token})
	require.EqualError(t, err, "saw [REDACTED] and [REDACTED]")
	assert.Contains(t, b.Task(task).Hold.Reason, "saw [REDACTED] and [REDACTED]")
}

func TestAContainerWithUnsavedWorkHasLongerToStop(t *testing.T) {
	b := newBoard(t)
	b.NewTask("dev")
	h := b.work(b.crew, "echo one > file")
	lease := h.Succeed()
	b.Advance(rules.StopGrace)
	graceLeft := func() time.Duration {
		teardown, err := b.Engine.Teardown(t.Context(), runtime.Worker{LeaseID: lease.ID, Attempt: lease.Attempt})
		require.NoError(t, err)
		return teardown.Grace
	}
	assert.Positive(t, graceLeft())
	h.save()
	assert.Zero(t, graceLeft())
}
