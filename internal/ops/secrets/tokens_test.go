package secrets_test

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func (c crew) served() string {
	c.T.Helper()
	return c.env()["LLM_TOKEN"]
}

// refusedBy runs a task whose worker passes on a vendor's refusal.
func (c crew) refusedBy(report op.LLMTokenReport) {
	c.T.Helper()
	worker := c.start()
	worker.Do(op.LeaseReportLLMToken, report)
	worker.Succeed()
}

func TestNoTokenFailsTheLeaseAndHoldsTheTask(t *testing.T) {
	k := newKit(t)
	workflow := k.Staff(k.AgentPool("coders", testkit.InContainers))
	task, other := k.NewTask(workflow), k.NewTask(workflow)

	hold := k.Task(task).Hold
	assert.True(t, hold.Blocks())
	assert.Equal(t, "dispatch blocked — manual intervention needed: coders (lease failed: spin-up failed: no anthropic token can be served to "+
		"pool coders: anthropic is not registered for this space; register it with llm_providers_register, and add a token)", hold.Reason)
	assert.Len(t, k.Entries(task, op.SpinUpFailed), 1)

	k.Admin.Do(op.TasksClearHold, testkit.TaskRef(task))
	assert.NotNil(t, k.Task(task).Hold, "cleared before the cause is fixed, it fails again")

	k.LLMToken("token")
	k.Advance(time.Hour)
	k.Sweep()
	leases := k.Leases(task)
	require.Len(t, leases, 2, "nothing retries")
	assert.Equal(t, op.LeaseFailed, leases[1].State)

	k.Admin.Do(op.TasksClearHold, testkit.TaskRef(task))
	assert.Equal(t, op.LeaseDispatched, k.Leases(task)[2].State)
	assert.NotNil(t, k.Task(other).Hold, "each task has its own hold")
}

func TestASpacesRegistrationNeverFallsBack(t *testing.T) {
	k := newKit(t)
	instanceToken(k, "instance")
	agents := staffed(k, k.AgentPool("agents"))
	assert.Equal(t, "instance", agents.served())

	provider := k.Admin.Do(op.LLMProvidersRegister, op.LLMProviderRegister{Vendor: testkit.Vendor})
	assert.Contains(t, *provider.Problem, "has no live token")
	agents.stoppedBy("the space's registration of anthropic has no live token")

	k.LLMToken("first")
	agents.refusedBy(op.LLMTokenReport{State: op.VendorOutOfCredit})
	task := agents.stoppedBy("is out of credit")

	k.LLMToken("second")
	k.Admin.Do(op.TasksClearHold, testkit.TaskRef(task))
	worker := k.Start(agents.pool.ID)
	assert.Equal(t, task.ID, worker.Payload().Task.ID)
	assert.Equal(t, "second", worker.Payload().Env["LLM_TOKEN"])
	assert.Equal(t, op.LeaseSucceeded, worker.Succeed().State)

	assert.Equal(t, []op.LLMProvider{k.Admin.Do(op.LLMProvidersGet, owned(provider.ID))}, k.Admin.Do(op.LLMProvidersList, op.OwnerPage{}).Items)
	k.Admin.Do(op.LLMProvidersDelete, owned(provider.ID))
	assert.Equal(t, "instance", agents.served())
}

func TestRegistering(t *testing.T) {
	k := newKit(t)
	in := op.LLMProviderRegister{Vendor: "openai", BaseURL: "https://llm.example.com"}
	first := k.Admin.Do(op.LLMProvidersRegister, in)
	assert.Equal(t, first.ID, k.Admin.Do(op.LLMProvidersRegister, in).ID)
	k.Admin.Refused(op.LLMProvidersRegister, op.LLMProviderRegister{Vendor: "openai"}, "already_registered")
	k.Admin.Refused(op.LLMProvidersRegister, op.LLMProviderRegister{Vendor: "google", BaseURL: "https://a:b@example.com"}, op.CodeInvalid)
	assert.EqualError(t, k.Admin.Refused(op.LLMProvidersRegister, op.LLMProviderRegister{Vendor: "acme"}, op.CodeInvalid),
		`unknown vendor "acme" (known: anthropic, openai, google, eurouter, tensorx)`)
	k.Admin.Refused(op.LLMTokensCreate, op.LLMTokenCreate{ProviderID: "openai", Token: "two\nlines"}, op.CodeInvalid)
}

func TestAnInstancesRegistrationReachesOnlyWhereItIsLet(t *testing.T) {
	k := newKit(t)
	provider := instanceToken(k, "instance").ProviderID
	here, there := staffed(k, k.AgentPool("agents")), agentsElsewhere(k, "WEB")
	share := func(change op.SharingChange) {
		k.Admin.In("").Do(op.LLMProvidersUpdate, op.LLMProviderUpdate{Owned: owned(provider), SharingChange: change})
	}
	share(op.SharingChange{Spaces: &[]string{"WEB"}})
	here.stoppedBy("anthropic is not registered for this space")
	assert.Equal(t, "instance", there.served())
	share(op.SharingChange{AllowExternal: new(false)})
	there.stoppedBy("does not reach external pools")
}

func TestALeaseDrawsOnTheVendorOfItsOwnVersion(t *testing.T) {
	k := newKit(t)
	k.LLMToken("for-anthropic")
	k.Admin.Do(op.LLMProvidersRegister, op.LLMProviderRegister{Vendor: "openai"})
	k.Admin.Do(op.LLMTokensCreate, op.LLMTokenCreate{ProviderID: "openai", Token: "for-openai"})
	agents := staffed(k, k.AgentPool("agents", testkit.Sized(2)))
	k.NewTask(agents.workflow)

	next := k.Agent("agents", func(f *op.VersionFields) { f.LLMVendor, f.Model = op.Set("openai"), op.Set("gpt-6.2-sol") })
	k.Admin.Do(op.PoolsRepin, op.PoolRepin{ID: "agents", WorkerVersionID: next.ID})
	assert.Equal(t, map[string]string{"LLM_PROVIDER": "anthropic", "LLM_TOKEN": "for-anthropic"}, k.Start(agents.pool.ID).Payload().Env)
	assert.Equal(t, map[string]string{"LLM_PROVIDER": "openai", "LLM_TOKEN": "for-openai"}, agents.env())
}

func TestTheLeastRecentlyServedUsableTokenIsServed(t *testing.T) {
	k := newKit(t)
	agents := staffed(k, k.AgentPool("agents"))
	a := k.LLMToken("a")
	k.LLMToken("b")
	assert.Equal(t, []string{"a", "b", "a"}, []string{agents.served(), agents.served(), agents.served()})
	k.LLMToken("c")
	assert.Equal(t, []string{"c", "b"}, []string{agents.served(), agents.served()})

	_, worker := agents.ask()
	assert.Equal(t, op.LLMTokenRevoked, k.Admin.Do(op.LLMTokensRevoke, owned(a.ID)).State)
	assert.Equal(t, "c", worker.Payload().Env["LLM_TOKEN"], "one that is revoked before the claim is replaced")
	k.Admin.Refused(op.LLMTokensRelease, owned(a.ID), "revoked")
}

func TestAVendorsWordHoldsATokenBack(t *testing.T) {
	k := newKit(t)
	token := k.LLMToken("the-token")
	agents := staffed(k, k.AgentPool("agents"))

	agents.refusedBy(op.LLMTokenReport{State: op.VendorRateLimited, RetryAfterSeconds: 600})
	agents.stoppedBy("is rate limited")
	k.Advance(601 * time.Second)
	assert.Equal(t, op.LLMTokenUsable, reread(k, token).State)

	worker := agents.start()
	worker.Do(op.LeaseReportLLMToken, op.LLMTokenReport{State: op.VendorRejected, Message: "bad key the-token"})
	worker.Do(op.LeaseReportLLMToken, op.LLMTokenReport{State: op.VendorRateLimited})
	worker.Succeed()
	worker.Refused(op.LeaseReportLLMToken, op.LLMTokenReport{State: op.VendorRejected}, op.CodeLeaseEnded)
	k.Advance(100 * 24 * time.Hour)
	assert.Equal(t, []op.LLMTokenHold{{SpaceKey: "OPS", State: op.VendorRejected, Message: new("bad key [REDACTED]"), LeaseID: worker.Lease.ID}}, reread(k, token).Holds)
	agents.stoppedBy("was rejected")

	assert.Equal(t, op.LLMTokenUsable, k.Admin.Do(op.LLMTokensRelease, owned(token.ID)).State)
	assert.Equal(t, "the-token", agents.served())
}

func TestAReportHoldsAnInstancesTokenBackForItsOwnSpaceOnly(t *testing.T) {
	k := newKit(t)
	token := instanceToken(k, "instance")
	here, there := staffed(k, k.AgentPool("agents")), agentsElsewhere(k, "WEB")
	here.refusedBy(op.LLMTokenReport{State: op.VendorRejected})
	here.stoppedBy("the instance's registration of anthropic has no usable token")
	assert.Equal(t, "instance", there.served())
	assert.Contains(t, *k.User(op.RoleRead).Do(op.LLMProvidersList, op.OwnerPage{}).Items[0].Problem, "was rejected")

	k.Admin.In("").Do(op.LLMTokensRelease, owned(token.ID))
	assert.Equal(t, "instance", here.served())
}

func TestSpacesShareAnInstancesTokensWithoutDeadlock(t *testing.T) {
	k := newKit(t)
	tokens := []op.LLMToken{instanceToken(k, "a"), instanceToken(k, "b"), instanceToken(k, "c")}
	const each = 12
	var spaces []crew
	for _, key := range []string{"A", "B", "C"} {
		space := agentsElsewhere(k, key, testkit.InContainers, testkit.Sized(0))
		for range each {
			space.admin.Do(op.TasksCreate, op.TaskCreate{WorkflowID: op.Ref(space.workflow), Title: "A task"})
		}
		spaces = append(spaces, space)
	}

	// Each space dispatches all its leases in one transaction, while a person edits the tokens.
	var group sync.WaitGroup
	errs := make([]error, 2*len(spaces))
	for i, space := range spaces {
		group.Go(func() {
			_, errs[2*i] = space.admin.Try(op.PoolsUpdate, op.PoolUpdate{ID: "agents", Size: new(int32(each))})
		})
		group.Go(func() { _, errs[2*i+1] = k.Admin.In("").Try(op.LLMTokensRelease, owned(tokens[i].ID)) })
	}
	group.Wait()
	require.NoError(t, errors.Join(errs...))
	assert.Equal(t, 3*each, k.Scalar[int](`SELECT count(*) FROM leases WHERE state = 'dispatched'`))
	assert.Equal(t, 3, k.Scalar[int](`SELECT count(DISTINCT llm_token_id) FROM lease_usage`))
}
