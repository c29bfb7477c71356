package questions_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/runtime"
	"cadence/internal/testkit"
)

// newBoard has an agent pool at a stage that a task leaves as soon as its work has ended.
func newBoard(t *testing.T, adjust ...func(*op.PoolCreate)) (*testkit.Kit, op.Pool) {
	t.Parallel()
	k := testkit.New(t)
	k.LLMToken("a-made-up-key")
	pool := k.AgentPool("coders", adjust...)
	k.Workflow("dev", "build", "done")
	k.Assign("build", pool.ID)
	k.Sentinel("build", op.NoneRequired, "done")
	return k, pool
}

func ask(worker *testkit.Worker, question string) op.Lease {
	return worker.Do(op.LeaseAsk, op.Ask{Question: question})
}

func answer(k *testkit.Kit, task op.Task, text string) op.Task {
	return k.Admin.Do(op.TasksAnswer, op.TaskAnswer{TaskRef: testkit.TaskRef(task), Answer: text})
}

func openQuestions(k *testkit.Kit) []op.Question {
	return k.Admin.Do(op.QuestionsList, op.QuestionFilter{Open: true}).Items
}

func TestAQuestionWaitsInNoRoomAndItsAnswerStartsThePoolAgain(t *testing.T) {
	k, pool := newBoard(t)
	task, other := k.NewTask("dev"), k.NewTask("dev")
	asker := k.Start(pool.ID)
	assert.Equal(t, op.LeaseCancelled, ask(asker, "Tabs or spaces?").State)
	assert.Equal(t, op.LeaseCancelled, ask(asker, "Tabs or spaces?").State)
	asker.Refused(op.LeaseAsk, op.Ask{Question: "Another?"}, op.CodeLeaseEnded)
	asker.Refused(op.LeaseComplete, op.Report{}, op.CodeLeaseEnded)
	require.Len(t, openQuestions(k), 1)

	held := k.Task(task)
	assert.Equal(t, "build", held.Stage.Key)
	assert.Equal(t, "pool coders asks: Tabs or spaces?", held.Hold.Reason)
	assert.True(t, held.Hold.Locked && held.Hold.Is(op.CauseQuestion))
	reason := k.Admin.Do(op.TasksExplain, testkit.TaskRef(task)).Reasons[0]
	assert.True(t, reason.NeedsPerson)
	assert.Equal(t, "cadence tasks answer OPS-1 --answer '' --space OPS", *reason.Fix)

	next := k.Start(pool.ID)
	assert.Equal(t, other.ID, *next.Lease.TaskID, "the pool's one slot is free")
	next.Succeed()

	answered := answer(k, task, "Tabs.")
	assert.Nil(t, answered.Hold)
	assert.Equal(t, "build", answered.Stage.Key, "the work is not taken for done")
	assert.Empty(t, openQuestions(k))
	k.Admin.Refused(op.TasksAnswer, op.TaskAnswer{TaskRef: testkit.TaskRef(task), Answer: "Spaces."}, "no_open_question")

	again := k.Start(pool.ID)
	assert.Contains(t, again.Payload().Briefing.Markdown(), "```\nTabs or spaces?\n```\n\nA person answered:\n\n```\nTabs.\n```")
	again.Succeed()
	assert.Equal(t, "done", k.Task(task).Stage.Key)
	assert.Len(t, k.Leases(task), 2)
}

func TestAnAnswerStartsAPoolThatNoRuleNames(t *testing.T) {
	k, pool := newBoard(t)
	k.Workflow("inbox", "new")
	task := k.NewTask("inbox")
	k.Admin.Do(op.TasksAssign, op.TaskAssign{TaskRef: testkit.TaskRef(task), Assignee: "pool:coders"})
	ask(k.Start(pool.ID), "Which?")
	active := answer(k, task, "That.").ActiveLeases
	require.Len(t, active, 1)
	assert.Equal(t, pool.ID, active[0].PoolID)
}

func TestAnAnswerDoesNotGetRoundADependency(t *testing.T) {
	k, pool := newBoard(t)
	k.Workflow("inbox", "new")
	task, blocker := k.NewTask("dev"), k.NewTask("inbox")
	ask(k.Start(pool.ID), "Which?")
	k.Admin.Do(op.DependenciesCreate, op.DependencyCreate{OfTask: testkit.OfTask(task), BlockerID: op.ID(blocker.ID)})
	answered := answer(k, task, "Wait for the other task.")
	assert.Empty(t, answered.ActiveLeases)
	assert.Equal(t, "build", answered.Stage.Key)
	k.Admin.Do(op.TasksResolve, op.TaskResolve{TaskRef: testkit.TaskRef(blocker)})
	assert.Len(t, k.Task(task).ActiveLeases, 1)
}

func TestAPlainClearDismissesTheQuestion(t *testing.T) {
	k, pool := newBoard(t)
	task := k.NewTask("dev")
	ask(k.Start(pool.ID), "Which?")
	assert.Nil(t, k.Admin.Do(op.TasksClearHold, testkit.TaskRef(task)).Hold)
	assert.Empty(t, openQuestions(k))
	briefing := k.Start(pool.ID).Payload().Briefing
	assert.Equal(t, op.QuestionDismissed, briefing.Questions[0].State)
	assert.Contains(t, briefing.Markdown(), "without an answer")
}

func TestAQuestionWaitsBehindAHoldThatStands(t *testing.T) {
	k, pool := newBoard(t)
	askedUnderHold := func() op.Task {
		task := k.NewTask("dev")
		worker := k.Start(pool.ID)
		k.Admin.Do(op.TasksSetHold, op.HoldSet{TaskRef: testkit.TaskRef(task), Kind: op.HoldBlocking, Reason: "legal"})
		ask(worker, "Which?")
		require.Equal(t, "legal", k.Task(task).Hold.Reason)
		return task
	}

	cleared := k.Admin.Do(op.TasksClearHold, testkit.TaskRef(askedUnderHold()))
	assert.True(t, cleared.Hold.Is(op.CauseQuestion))
	assert.Empty(t, cleared.ActiveLeases)

	softened := k.Admin.Do(op.TasksSetHold, op.HoldSet{TaskRef: testkit.TaskRef(askedUnderHold()), Kind: op.HoldAdvisory, Reason: "a note"})
	assert.True(t, softened.Hold.Is(op.CauseQuestion))

	answered := answer(k, askedUnderHold(), "That.")
	assert.Equal(t, "legal", answered.Hold.Reason, "an answer clears only its own hold")
	assert.Empty(t, answered.ActiveLeases)
	assert.Len(t, k.Admin.Do(op.TasksClearHold, testkit.TaskRef(answered)).ActiveLeases, 1)
}

func TestTwoPoolsStartAgainOnceBothAreAnswered(t *testing.T) {
	k, coders := newBoard(t)
	writers := k.Pool("writers")
	k.Assign("build", writers.ID)
	task := k.NewTask("dev")
	first, second := k.Start(coders.ID), k.Start(writers.ID)
	ask(first, "One?")
	ask(second, "Two?")

	half := answer(k, task, "Yes.")
	assert.Equal(t, "pool writers asks: Two?", half.Hold.Reason)
	assert.Empty(t, half.ActiveLeases)
	assert.Len(t, answer(k, task, "No.").ActiveLeases, 2)

	page := k.Admin.Do(op.QuestionsList, op.QuestionFilter{Limit: 1})
	assert.Equal(t, "No.", *page.Items[0].Answer)
	rest := k.Admin.Do(op.QuestionsList, op.QuestionFilter{TaskID: op.Ref(task.Key), Cursor: *page.NextCursor})
	require.Len(t, rest.Items, 1)
	assert.Equal(t, "Yes.", *rest.Items[0].Answer)
}

func TestAContainerThatAskedIsLeftToSaveItsWork(t *testing.T) {
	k, _ := newBoard(t, testkit.InContainers)
	task := k.NewTask("dev")
	worker := runtime.Worker{LeaseID: task.ActiveLeases[0].ID, Attempt: 1}
	spec, err := k.Engine.ContainerSpec(t.Context(), worker)
	require.NoError(t, err)
	k.As(spec.Token).Do(op.LeaseAsk, op.Ask{Question: "Which?"})

	teardown, err := k.Engine.Teardown(t.Context(), worker)
	require.NoError(t, err)
	assert.False(t, teardown.Interrupt)
	assert.Greater(t, teardown.Grace, time.Duration(0))

	assert.Equal(t, op.LeasePending, answer(k, task, "That.").ActiveLeases[0].State, "the next worker waits for the saved work")
	require.NoError(t, k.Engine.WorkerStopped(t.Context(), worker))
	assert.Equal(t, op.LeaseDispatched, k.Task(task).ActiveLeases[0].State)
}
