package github_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

const (
	queue = "github-merge-queue[bot]"
	bot   = "other[bot]"
)

func TestOnlyAPersonsMergeStandsForAnApproval(t *testing.T) {
	for name, c := range map[string]struct {
		before   func(*board)
		merger   string
		byPerson bool
	}{
		"a person":             {func(*board) {}, maintainer, true},
		"a person's queue":     {func(b *board) { b.hub.Enqueue(pull, bot); b.hub.Enqueue(pull, maintainer) }, queue, true},
		"a person's automerge": {func(b *board) { b.hub.EnableAutoMerge(pull, maintainer) }, bot, true},
		"an approved change":   {func(b *board) { b.hub.Review(pull, maintainer, "APPROVED", "") }, bot, false},
		"a trusted bot":        {func(b *board) { b.settings.AlsoTrust = []string{bot}; b.connect() }, bot, false},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBoard(t)
			b.CreateCheck("review", b.Check("approval", func(c *op.CheckDefine) { c.PeopleOnly = true }).Code)
			b.RequireCheck("done", "approval")
			task, _ := b.propose()
			b.Admin.Do(op.TasksSetHold, op.HoldSet{TaskRef: testkit.TaskRef(task), Kind: op.HoldBlocking, Reason: "Wait.", Locked: true})
			c.before(b)
			b.hub.Merge(pull, c.merger)
			b.sync()
			task = b.Task(task)
			assert.Equal(t, op.ResolutionCompleted, op.Value(task.Resolution))
			assert.Equal(t, c.byPerson, task.Checks["approval"] == op.CheckPassed)
			assert.Equal(t, c.byPerson, task.Hold == nil)
		})
	}
}

func TestAnyOtherMergeHoldsTheTaskUntilItIsResolved(t *testing.T) {
	for reason, merge := range map[string]func(*board, op.Task){
		"merged by other[bot]": func(b *board, task op.Task) {
			b.hub.Review(pull, maintainer, "APPROVED", "")
			b.hub.Git.Push(task.Branch.Name, "echo unapproved > footer")
			b.hub.Review(pull, stranger, "APPROVED", "")
			b.hub.Merge(pull, bot)
		},
		"merged by " + queue: func(b *board, _ op.Task) {
			b.hub.Enqueue(pull, maintainer)
			b.hub.Enqueue(pull, bot)
			b.hub.Merge(pull, queue)
		},
		"merged into release, not main": func(b *board, _ op.Task) {
			b.hub.Git.Git("branch release main")
			b.hub.Retarget(pull, maintainer, "release")
			b.hub.Merge(pull, maintainer)
		},
		"a task gets only one": func(b *board, task op.Task) {
			b.hub.Merge(pull, maintainer)
			b.sync()
			b.Admin.Do(op.TasksUnresolve, testkit.TaskRef(task))
			b.Admin.Do(op.TasksTransition, op.TaskTransition{TaskRef: testkit.TaskRef(task), ToStageID: "review"})
		},
	} {
		t.Run(reason, func(t *testing.T) {
			b := newBoard(t)
			task, _ := b.propose()
			merge(b, task)
			for range 2 {
				b.sync()
				require.Nil(t, b.Task(task).Resolution)
				require.Contains(t, op.Value(b.Task(task).Hold).Reason, reason)
				assert.Contains(t, b.hub.Issue(pull).Comments[0].Body, reason)
				b.Admin.Do(op.TasksClearHold, testkit.TaskRef(task))
				assert.Equal(t, op.TasksResolve.Name, b.Admin.Do(op.TasksExplain, testkit.TaskRef(task)).Reasons[0].Action.Operation)
			}
			b.Admin.Do(op.TasksResolve, op.TaskResolve{TaskRef: testkit.TaskRef(task)})
			b.sync()
			assert.Nil(t, b.Task(task).Hold)
			assert.Equal(t, "merged", b.link(task).PullRequest.State)
			assert.Zero(t, b.Scalar[int](`SELECT count(*) FROM github_links WHERE due > 0`))
		})
	}
}
