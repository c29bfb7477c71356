package secrets_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/runtime"
	"cadence/internal/testkit"
)

func newKit(t *testing.T, adjust ...func(*engine.Config)) *testkit.Kit {
	t.Parallel()
	return testkit.New(t, adjust...)
}

// crew is a pool with the workflow whose tasks it works.
type crew struct {
	*testkit.Kit
	pool     op.Pool
	workflow string
	admin    testkit.Actor
}

func staffed(k *testkit.Kit, pool op.Pool) crew {
	return crew{Kit: k, pool: pool, workflow: k.Staff(pool), admin: k.Admin}
}

// agentsElsewhere staffs a new space with an agent pool.
func agentsElsewhere(k *testkit.Kit, spaceKey string, adjust ...func(*op.PoolCreate)) crew {
	home := k.Admin
	defer func() { k.Admin = home }()
	k.Admin = k.NewSpace(spaceKey)
	return staffed(k, k.AgentPool("agents", adjust...))
}

// ask queues a task and asks for its lease. The worker is nil if the lease could not start.
func (c crew) ask() (op.Task, *testkit.Worker) {
	c.T.Helper()
	home := c.Admin
	defer func() { c.Admin = home }()
	c.Admin = c.admin
	task := c.NewTask(c.workflow)
	worker := c.Acquire(c.pool.ID)
	return c.Task(task), worker
}

func (c crew) start() *testkit.Worker {
	c.T.Helper()
	task, worker := c.ask()
	require.NotNil(c.T, worker, "%+v", task.Hold)
	worker.Payload()
	return worker
}

// env runs one task, and returns the environment that its worker was given.
func (c crew) env() map[string]string {
	c.T.Helper()
	worker := c.start()
	defer worker.Succeed()
	return worker.Payload().Env
}

// stoppedBy asserts that a new task's worker does not start, and why.
func (c crew) stoppedBy(cause string) op.Task {
	c.T.Helper()
	task, worker := c.ask()
	require.Nil(c.T, worker)
	require.NotNil(c.T, task.Hold)
	assert.Contains(c.T, task.Hold.Reason, cause)
	return task
}

func (c crew) containers() (*runtime.Spec, error) {
	return c.Engine.ContainerSpec(c.T.Context(), runtime.Worker{LeaseID: c.Leases(c.NewTask(c.workflow))[0].ID, Attempt: 1})
}

func runnerWith(k *testkit.Kit, credential string, adjust ...func(*op.PoolCreate)) crew {
	version := k.Runner("runner", testkit.WithEnv(testkit.SecretEnv("KEY", credential)))
	return staffed(k, k.Pool("runners", append(adjust, testkit.Pinning(version))...))
}

func owned(id int64) op.Owned { return op.Owned{ID: op.ID(id)} }

var reachesExternal = op.SharingChange{AllowExternal: new(true)}

func instanceToken(k *testkit.Kit, token string) op.LLMToken {
	instance := k.Admin.In("")
	provider := instance.Do(op.LLMProvidersRegister, op.LLMProviderRegister{Vendor: testkit.Vendor, SharingChange: reachesExternal})
	return instance.Do(op.LLMTokensCreate, op.LLMTokenCreate{ProviderID: op.ID(provider.ID), Token: token})
}

func reread(k *testkit.Kit, token op.LLMToken) op.LLMToken {
	page := op.LLMTokenPage{ProviderID: op.ID(token.ProviderID)}
	for _, listed := range k.Admin.In("").Do(op.LLMTokensList, page).Items {
		if listed.ID == token.ID {
			return listed
		}
	}
	require.FailNow(k.T, "the token is not listed")
	return token
}
