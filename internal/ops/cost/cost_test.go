package cost_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/rules"
	"cadence/internal/testkit"
)

// shop is a space at the start of a day, with a pool of agents and the workflow that it works.
type shop struct {
	*testkit.Kit
	pool  op.Pool
	token op.LLMToken
}

func newShop(t *testing.T, adjust ...func(*op.PoolCreate)) shop {
	t.Parallel()
	k := testkit.New(t)
	k.Advance(time.Until(rules.Day(time.Now()).Add(25 * time.Hour)))
	s := shop{Kit: k, token: k.LLMToken("a-made-up-key"), pool: k.AgentPool("coders", append(adjust, testkit.Sized(5))...)}
	k.Staff(s.pool)
	return s
}

func (s shop) start() (op.Task, *testkit.Worker) { return s.NewTask("coders"), s.Start(s.pool.ID) }

func (s shop) clear(task op.Task) { s.Admin.Do(op.TasksClearHold, testkit.TaskRef(task)) }

func (s shop) assertHeld(task op.Task, reason string) {
	s.T.Helper()
	hold := s.Task(task).Hold
	require.True(s.T, hold.Is(op.CauseBudget) && hold.Locked, "%v", hold)
	assert.Contains(s.T, hold.Reason, reason)
}

func spend(worker *testkit.Worker, usd float64) op.UsageReceipt {
	return worker.Do(op.LeaseReportUsage, op.UsageReport{CostUSD: &usd})
}

func TestUsagePastALeasesBudgetEndsItInTheReport(t *testing.T) {
	s := newShop(t, func(in *op.PoolCreate) { in.LeaseBudgetUSD = op.Set(0.5) })
	assert.Equal(t, new(0.5), s.pool.LeaseBudgetUSD)
	task, worker := s.start()
	_, bystander := s.start()
	assert.False(t, spend(worker, 0.3).LeaseEnded)
	worker.Do(op.LeaseDefer, op.Deferral{Seconds: 1})
	s.Advance(2 * time.Second)
	s.Sweep()

	worker = s.Start(s.pool.ID)
	assert.False(t, spend(worker, 0.2).LeaseEnded, "it may spend all of its budget")
	receipt := spend(worker, 0.21)
	assert.True(t, receipt.LeaseEnded)
	s.assertHeld(task, "the lease budget of pool coders is $0.50, and $0.51 has been spent")
	assert.Equal(t, s.Task(task).Hold.Reason, receipt.Reason)
	assert.Equal(t, op.LeaseKilled, s.Lease(worker.Lease.ID).State)
	worker.Refused(op.LeaseHeartbeat, op.Heartbeat{}, op.CodeLeaseEnded)
	assert.False(t, spend(bystander, 0.1).LeaseEnded)

	assert.True(t, spend(worker, 0.25).LeaseEnded)
	assert.Equal(t, op.Spending{CostUSD: new(0.55), KnownCostUSD: 0.55, BudgetUSD: new(0.5)},
		s.Admin.Do(op.UsageGet, op.SpendingQuery{LeaseID: worker.Lease.ID}), "what is reported late still counts")

	s.clear(task)
	assert.False(t, spend(s.Start(s.pool.ID), 0.4).LeaseEnded)
}

func TestATasksBudgetCoversAllItsLeases(t *testing.T) {
	s := newShop(t)
	s.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{TaskBudgetUSD: op.Set(1.0)})
	reviewers, mergers := s.AgentPool("reviewers"), s.Pool("mergers")
	task, coder := s.start()
	_, bystander := s.start()
	s.Admin.Do(op.TasksDispatchPool, op.TaskPool{TaskRef: testkit.TaskRef(task), PoolID: "reviewers"})
	reviewer := s.Start(reviewers.ID)
	spend(coder, 0.6)
	assert.True(t, spend(reviewer, 0.6).LeaseEnded)
	assert.Equal(t, op.LeaseKilled, s.Lease(coder.Lease.ID).State)
	assert.Equal(t, op.LeaseRunning, s.Lease(bystander.Lease.ID).State)
	s.assertHeld(task, "the task budget of OPS-1 is $1.00, and $1.20 has been spent")

	s.clear(task)
	assert.Nil(t, s.Acquire(s.pool.ID))
	s.assertHeld(task, "raise the space's task_budget_usd")

	s.Admin.Do(op.TasksDispatchPool, op.TaskPool{TaskRef: testkit.TaskRef(task), PoolID: "mergers"})
	s.Start(mergers.ID).Fail("work that costs nothing still starts")

	s.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{TaskBudgetUSD: op.Set(2.0)})
	s.clear(task)
	assert.False(t, spend(s.Start(s.pool.ID), 0.5).LeaseEnded)
	assert.Equal(t, new(1.7), s.Admin.Do(op.UsageGet, op.SpendingQuery{TaskID: op.Ref(task.Key)}).CostUSD)
}

func TestADailyBudgetStopsEverySpendingLeaseUntilTomorrow(t *testing.T) {
	s := newShop(t)
	s.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{DailyBudgetUSD: op.Set(5.0)})
	runners := s.Pool("runners", testkit.Sized(2))
	s.Staff(runners)
	s.NewTask("runners")
	scripted := s.NewTask("runners")
	free, script := s.Start(runners.ID), s.Start(runners.ID)
	silent, _ := s.start()
	_, last := s.start()
	spend(script, 1)
	last.Succeed()
	spend(last, 4.5)

	const reason = "the daily budget of space OPS is $5.00, and $5.50 has been spent"
	s.assertHeld(silent, reason)
	s.assertHeld(scripted, reason)
	assert.Equal(t, op.LeaseRunning, s.Lease(free.Lease.ID).State)
	assert.Equal(t, op.LeaseSucceeded, s.Lease(last.Lease.ID).State)
	free.Succeed()

	contained := s.NewTask(s.Staff(s.AgentPool("contained", testkit.InContainers)))
	s.assertHeld(contained, reason)
	assert.Nil(t, s.Leases(contained)[0].DispatchedAt)

	s.Advance(24 * time.Hour)
	assert.Equal(t, 3, s.Admin.Do(op.TasksClearHolds, op.HoldsClear{Cause: op.CauseBudget}).Cleared)
	assert.Equal(t, op.LeaseDispatched, s.Leases(contained)[1].State)
	assert.False(t, spend(s.Start(s.pool.ID), 5).LeaseEnded)
}

func TestUsageWithNoPriceIsNeverFreeUnderABudget(t *testing.T) {
	s := newShop(t)
	price := func(prices op.ModelPrices) {
		s.Admin.Do(op.LLMModelsSet, op.ModelSet{Vendor: testkit.Vendor, Model: testkit.Model, Prices: prices})
	}
	s.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{TaskBudgetUSD: op.Set(1.0)})
	price(op.ModelPrices{})
	task := s.NewTask("coders")
	assert.Nil(t, s.Acquire(s.pool.ID))
	s.assertHeld(task, "the task budget of OPS-1 cannot count usage of anthropic model "+testkit.Model)

	price(op.ModelPrices{Input: new(1.0), Output: new(1.0)})
	s.clear(task)
	cached := op.UsageReport{CacheReadTokens: 3_000_000}
	assert.True(t, s.Start(s.pool.ID).Do(op.LeaseReportUsage, cached).LeaseEnded)
	assert.Nil(t, s.Admin.Do(op.UsageGet, op.SpendingQuery{}).CostUSD)
	s.clear(task)
	assert.Nil(t, s.Acquire(s.pool.ID))
	s.assertHeld(task, "llm_models_set")

	price(op.ModelPrices{Input: new(1.0), Output: new(1.0), CacheRead: new(0.25)})
	s.clear(task)
	worker := s.Start(s.pool.ID)
	assert.Equal(t, new(0.75), s.Admin.Do(op.UsageGet, op.SpendingQuery{}).CostUSD, "the earlier usage is priced")
	assert.True(t, spend(worker, 0.3).LeaseEnded)
}

func TestUsageIsListedByDayPoolAndToken(t *testing.T) {
	s := newShop(t)
	runners := s.Pool("runners")
	_, agent := s.start()
	spend(agent, 1)
	s.Advance(24 * time.Hour)
	spend(agent, 3)
	s.NewTask(s.Staff(runners))
	spend(s.Start(runners.ID), 4)

	list := func(filter op.UsageFilter) (rows []op.DayUsage, dollars []float64) {
		for filter.Limit = 1; ; {
			page := s.Admin.Do(op.UsageList, filter)
			rows, dollars = append(rows, page.Items[0]), append(dollars, *page.Items[0].CostUSD)
			if filter.Cursor = op.Value(page.NextCursor); filter.Cursor == "" {
				return rows, dollars
			}
		}
	}
	rows, dollars := list(op.UsageFilter{})
	assert.Equal(t, []float64{6, 1}, dollars)
	assert.Equal(t, s.Engine.Now().Format(time.DateOnly), rows[0].Day)
	rows, dollars = list(op.UsageFilter{By: op.UsageByPool})
	assert.Equal(t, []float64{4, 2, 1}, dollars)
	assert.Equal(t, new("runners"), rows[0].PoolName)
	rows, dollars = list(op.UsageFilter{By: op.UsageByLLMToken, Days: 1})
	assert.Equal(t, []float64{2, 4}, dollars)
	assert.Equal(t, []*int64{&s.token.ID, nil}, []*int64{rows[0].LLMTokenID, rows[1].LLMTokenID})
	_, dollars = list(op.UsageFilter{PoolID: "coders"})
	assert.Equal(t, []float64{2, 1}, dollars)
	_, dollars = list(op.UsageFilter{LLMTokenID: s.token.ID})
	assert.Equal(t, []float64{2, 1}, dollars)

	elsewhere := s.NewSpace("WEB")
	assert.Empty(t, elsewhere.Do(op.UsageList, op.UsageFilter{}).Items)
	elsewhere.Refused(op.UsageGet, op.SpendingQuery{LeaseID: agent.Lease.ID}, op.CodeNotFound)
}
