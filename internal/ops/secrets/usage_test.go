package secrets_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/testkit"
)

// atMidMonth starts a kit at noon on the 10th of a month to come, far from any period's end.
func atMidMonth(t *testing.T) *testkit.Kit {
	k := newKit(t)
	now := k.Engine.Now()
	k.Advance(time.Date(now.Year(), now.Month()+1, 10, 12, 0, 0, 0, time.UTC).Sub(now))
	return k
}

func limited(usd float64, period op.LimitPeriod) func(*op.LLMTokenCreate) {
	return func(in *op.LLMTokenCreate) { in.LimitUSD, in.LimitPeriod = &usd, period }
}

func (c crew) spend(report op.UsageReport) op.Usage {
	c.T.Helper()
	worker := c.start()
	defer worker.Succeed()
	return worker.Do(op.LeaseReportUsage, report).Usage
}

func output(tokens int64) op.UsageReport {
	return op.UsageReport{OutputTokens: tokens}
}

func TestUsageIsPricedAndNeverGoesDown(t *testing.T) {
	k := atMidMonth(t)
	token := k.LLMToken("token")
	agents := staffed(k, k.AgentPool("agents"))
	worker := agents.start()
	report := func(in op.UsageReport) op.Usage { return worker.Do(op.LeaseReportUsage, in).Usage }

	dollar := op.Usage{OutputTokens: 100_000, CostUSD: new(1.0), KnownCostUSD: 1}
	assert.Equal(t, dollar, report(output(100_000)))
	assert.Equal(t, dollar, report(output(100_000)))
	assert.Equal(t, dollar, report(op.UsageReport{CostUSD: new(0.0)}))
	worker.Refused(op.LeaseReportUsage, output(-1), op.CodeInvalid)

	worker.Do(op.LeaseDefer, op.Deferral{Seconds: 1})
	k.Advance(2 * time.Second)
	k.Sweep()
	worker = k.Start(agents.pool.ID)
	assert.Equal(t, dollar, report(output(100_000)), "each dispatch counts from nothing")

	worker.Succeed()
	assert.Equal(t, new(1.5), report(op.UsageReport{CostUSD: new(1.5)}).CostUSD)
	k.Advance(121 * time.Second)
	worker.Refused(op.LeaseReportUsage, output(999_999), op.CodeLeaseEnded)

	assert.InDelta(t, 2.5, reread(k, token).SpentUSD, 0)
	assert.Equal(t, 2_500_000, k.Scalar[int](`SELECT sum(micro_usd) FROM lease_usage WHERE task_id = $1`, worker.Lease.TaskID))
	assert.Equal(t, 200_000, k.Scalar[int](`SELECT output_tokens FROM daily_usage WHERE pool_id = $1`, agents.pool.ID))
}

func TestALimitHoldsATokenBackForItsPeriod(t *testing.T) {
	k := atMidMonth(t)
	token := k.LLMToken("token", limited(2, op.PerDay))
	agents := staffed(k, k.AgentPool("agents"))
	limit := func(in op.LLMTokenUpdate) op.LLMTokenState {
		in.Owned = owned(token.ID)
		return k.Admin.Do(op.LLMTokensUpdate, in).State
	}
	agents.spend(output(100_000))
	agents.spend(output(100_000))
	agents.stoppedBy("has reached its limit")
	assert.Equal(t, op.LLMTokenOverLimit, k.Admin.Do(op.LLMTokensRelease, owned(token.ID)).State)

	k.Advance(13 * time.Hour)
	assert.Equal(t, "token", agents.served())
	assert.Equal(t, op.LLMTokenOverLimit, limit(op.LLMTokenUpdate{LimitPeriod: new(op.PerMonth)}))
	assert.Equal(t, op.LLMTokenUsable, limit(op.LLMTokenUpdate{LimitUSD: op.Set(2.01)}))
	assert.Equal(t, op.LLMTokenOverLimit, limit(op.LLMTokenUpdate{LimitUSD: op.Set(0.0)}))
	assert.Equal(t, op.LLMTokenUsable, limit(op.LLMTokenUpdate{LimitUSD: op.Nullable[float64]{Given: true}}))
	k.Advance(25 * 24 * time.Hour)
	assert.Zero(t, reread(k, token).SpentUSD)
}

func TestAnUnknownPriceIsNotFree(t *testing.T) {
	k := atMidMonth(t)
	token := k.LLMToken("token", limited(100, op.PerDay))
	version := k.Agent("agents")
	k.RewriteSpec(version, func(spec *op.VersionSpec) { spec.Model = new("unlisted") })
	agents := staffed(k, k.AgentPool("agents", testkit.Pinning(version)))

	assert.Equal(t, op.Usage{OutputTokens: 5}, agents.spend(output(5)))
	assert.True(t, reread(k, token).Unpriced)
	agents.stoppedBy("no known price")
	assert.Equal(t, op.LLMTokenUsable, k.Admin.Do(op.LLMTokensRelease, owned(token.ID)).State)

	assert.Nil(t, staffed(k, k.Pool("runners")).spend(output(5)).CostUSD)
	assert.Equal(t, "token", agents.served())
}
