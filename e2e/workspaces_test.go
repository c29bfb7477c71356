package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/gitmirror/gittest"
	"cadence/internal/testkit"
)

const forgeToken = "made-up-forge-token"

// onForge gives the workflow dev a repository that lets in only its credential.
func onForge(s rig.Space) (gittest.Repository, *gittest.Forge) {
	repository := gittest.New(s.T)
	forge := repository.ServeHTTP(forgeToken)
	s.CLI("credentials", "create", "--name", "forge", "--value", forgeToken)
	s.CLI("repositories", "set", "--workflow-id", "dev", "--url", forge.URL, "--credential", "forge")
	return repository, forge
}

// workOnce starts a worker for one lease, with that directory for its files.
func workOnce(s rig.Space, pool op.Pool, temp string) *exec.Cmd {
	cmd := s.Cmd("worker", "run", "--pool", pool.Name, "--once")
	cmd.Env, cmd.Stderr = append(cmd.Env, "TMPDIR="+temp), s.T.Output()
	require.NoError(s.T, cmd.Start())
	giveUp := time.AfterFunc(rig.Patience, func() { _ = cmd.Process.Kill() })
	s.T.Cleanup(func() {
		giveUp.Stop()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return cmd
}

func requireEmptyOnceDone(t *testing.T, worker *exec.Cmd, temp string) {
	require.NoError(t, worker.Wait())
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	require.Empty(t, left)
}

func TestATaskGoesFromItsBranchToTheBase(t *testing.T) {
	s := space(t)
	s.Workflow("dev", "implement", "test", "approve", "merge", "done")
	repository, forge := onForge(s)
	base, others := repository.Tip("main"), repository.Push("cadence/OTHER-1", "echo theirs > theirs")
	s.Check("approved", func(in *op.CheckDefine) { in.PeopleOnly = true })

	// The work looks for the credential, tries each way to the base and to another task's branch, and moves its task before it has finished.
	implementers := s.Pool("implementers", testkit.Pinning(s.Runner("implement", runs(`set -e
		echo one > committed; git add .; git commit -qm 'Add a file'
		{ env; cat "$CADENCE_PAYLOAD_FILE" .git/config; cadence worker claim --json; cadence worker checkout --json; } > seen
		for to in origin `+forge.URL+` "$CADENCE_URL/git"; do
			if git push "$to" HEAD:main || git push -f "$to" HEAD:cadence/OTHER-1; then exit 1; fi
		done
		git branch -f main; git branch cadence/OTHER-1; git tag v1
		if cadence worker merge || cadence check-results set --code approved --state passed; then exit 1; fi
		cadence tasks transition --to-stage-id test
		sleep 1; echo two > late`))))
	testers := s.Pool("testers", testkit.Pinning(s.Runner("test", runs(`set -e; cat committed late; git diff --stat "origin/$CADENCE_BASE_BRANCH"`))))
	mergers := s.Pool("mergers", testkit.Pinning(s.Runner("merge", runs("cadence worker merge"))),
		func(in *op.PoolCreate) { in.RequiresCheck = op.Set(op.Ref("approved")) })
	for stage, pool := range map[op.Ref]op.Pool{"implement": implementers, "test": testers, "merge": mergers} {
		s.Assign(stage, pool.ID)
		s.Work(pool.ID)
	}
	s.Sentinel("test", op.NoneRequired, "approve")
	s.CreateCheck("approve", "approved")
	s.Sentinel("approve", op.AllPassed, "merge")
	s.Sentinel("merge", op.NoneRequired, "done")

	task := s.AwaitStage(s.NewTask("dev"), "approve")
	branch := "cadence/" + task.Key
	s.AwaitLease(task, 0, op.LeaseSucceeded)
	assert.ElementsMatch(t, []string{"refs/heads/main", "refs/heads/cadence/OTHER-1", "refs/heads/" + branch}, repository.Refs())
	assert.Equal(t, []string{base, others}, []string{repository.Tip("main"), repository.Tip("cadence/OTHER-1")})
	seen := repository.Git("show " + branch + ":seen")
	assert.Contains(t, seen, "CADENCE_BRANCH="+branch)
	assert.NotContains(t, seen+shared.Log(), forgeToken)
	assert.Contains(t, s.CLI("tasks", "branch", task.Key), "Add a file")
	assert.Contains(t, s.CLI("tasks", "diff", task.Key, "--path", "late"), "+two\n")

	s.CLI("check-results", "set", task.Key, "--code", "approved", "--state", "passed")
	task = s.AwaitStage(task, "done")
	assert.Equal(t, *task.Branch.Commit, repository.Tip("main"))
	assert.Equal(t, task.Branch.Commit, task.Branch.MergedCommit)
}

func TestWorkIsSavedHoweverItsLeaseEnds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		then string
		stop func(rig.Space, op.Lease, *exec.Cmd)
		ends op.LeaseState
	}{
		"it fails":            {then: "exit 1", ends: op.LeaseFailed},
		"it completes itself": {then: "cadence worker complete; sleep 600", ends: op.LeaseSucceeded},
		"it defers":           {then: "cadence worker defer --seconds 600; sleep 600", ends: op.LeaseDeferred},
		"it asks":             {then: "cadence worker ask --question 'Which?'; sleep 600"},
		"it is cancelled": {then: "sleep 600", ends: op.LeaseCancelled, stop: func(s rig.Space, lease op.Lease, _ *exec.Cmd) {
			s.CLI("leases", "cancel", fmt.Sprint(lease.ID))
		}},
		"its worker is interrupted": {then: "sleep 600", ends: op.LeaseFailed, stop: func(s rig.Space, _ op.Lease, worker *exec.Cmd) {
			require.NoError(s.T, worker.Process.Signal(os.Interrupt))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := space(t)
			pool := staffed(s, s.Runner("edit", runs("echo one > file; echo edited; "+c.then),
				func(v *op.VersionFields) { v.Hooks = &op.Hooks{Down: "rm -rf .git file"} }))
			repository, _ := onForge(s)
			task, temp := s.NewTask("dev"), t.TempDir()
			worker := workOnce(s, pool, temp)
			if lease := s.Leases(task)[0]; c.stop != nil {
				s.AwaitLog(lease.ID, "edited")
				c.stop(s, lease, worker)
			}
			requireEmptyOnceDone(t, worker, temp)
			assert.Equal(t, "one", repository.Git("show cadence/"+task.Key+":file"))
			if c.ends != "" {
				assert.Equal(t, c.ends, s.Leases(task)[0].State)
			} else {
				assert.Contains(t, s.Task(task).Hold.Reason, "Which?")
			}
		})
	}
}

func TestAKilledLeasesEditsAreRescuedAndItsDiskIsFreed(t *testing.T) {
	s := idle.space(t)
	pool := staffed(s, s.Runner("slow", runs("echo one > file; sleep 600")), capped(15))
	repository, _ := onForge(s)
	task, temp := s.NewTask("dev"), t.TempDir()
	requireEmptyOnceDone(t, workOnce(s, pool, temp), temp)

	s.AwaitLease(task, 0, op.LeaseKilled)
	rescues := s.Admin.Do(op.TasksBranch, testkit.TaskRef(task)).Rescues
	require.Len(t, rescues, 1)
	assert.Equal(t, "one", repository.Git("show "+rescues[0].Ref+":file"))
	assert.Equal(t, []string{rescues[0].Ref, "refs/heads/main"}, repository.Refs())
}

func TestAWorkerThatIsKilledLeavesItsCheckpointToTheNext(t *testing.T) {
	s := idle.space(t)
	pool := staffed(s, s.Runner("resume", runs(`set -e
		rescued=$(grep -o 'rescue/[0-9a-f-]*' "$CADENCE_WORKSPACE_NOTES") || { echo one > file; sleep 600; }
		[ ! -e file ]; git merge "$rescued"`)), func(in *op.PoolCreate) { in.Debug = new(true) })
	repository, _ := onForge(s)
	task, temp := s.NewTask("dev"), t.TempDir()
	first := workOnce(s, pool, temp)
	s.AwaitLog(s.Leases(task)[0].ID, "made a checkpoint")
	require.NoError(t, first.Process.Kill())

	s.AwaitLease(task, 0, op.LeaseLost)
	requireEmptyOnceDone(t, workOnce(s, pool, temp), temp)
	s.AwaitStage(task, "done")
	assert.Equal(t, "one", repository.Git("show cadence/"+task.Key+":file"))
}

func TestWorkThatCannotBeSavedFailsAndIsSetAside(t *testing.T) {
	s := space(t)
	pool := staffed(s, s.Runner("careless", runs("echo one > file; rm -rf .git")))
	onForge(s)
	task, temp := s.NewTask("dev"), t.TempDir()
	require.NoError(t, workOnce(s, pool, temp).Wait())

	lease := s.AwaitLease(task, 0, op.LeaseFailed)
	assert.Contains(t, *lease.Reason, "the work was not saved")
	assert.Contains(t, s.AwaitHold(task).Reason, "was not saved")
	s.AwaitLog(lease.ID, temp+"/cadence-unsaved-")
	assert.Equal(t, "one", gittest.Sh(t, temp, "cat cadence-unsaved-*/file"))
}
