package api_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api"
	"cadence/api/client"
	"cadence/api/op"
	"cadence/internal/testkit"
)

// lossy serves the kit, but hangs up on every other call once it has taken effect.
func lossy(t *testing.T, k *testkit.Kit) *client.Client {
	handler := api.New(api.Config{Pipeline: k.Pipeline})
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1)%2 == 0 {
			handler.ServeHTTP(w, r)
			return
		}
		handler.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(server.Close)
	return client.New(server.URL, k.Admin.Token)
}

func insist[In, Out any](t *testing.T, c *client.Client, operation op.Op[In, Out], in In) Out {
	out, err := client.Insist(t.Context(), client.Persistence{For: 30 * time.Second}, func(ctx context.Context) (Out, error) {
		return c.Call(ctx, operation, in)
	})
	require.NoError(t, err)
	return out
}

func TestAWriteWhoseReplyIsLostTakesEffectOnce(t *testing.T) {
	k := testkit.New(t)
	c, space := lossy(t, k), op.InSpace{SpaceKey: k.Space}
	pool := k.Pool("crew", testkit.Sized(5))
	insist(t, c, op.WorkflowsCreate, op.WorkflowCreate{InSpace: space, Key: "dev", Name: "Dev", Stages: []op.NewStage{{Key: "work"}}})
	k.Assign("work", pool.ID)

	first := insist(t, c, op.TasksCreate, op.TaskCreate{InSpace: space, WorkflowID: "dev", Title: "Once"})
	assert.Equal(t, "OPS-2", k.NewTask("dev").Key)

	acquired := insist(t, c, op.PoolsAcquire, op.Acquire{InSpace: space, ID: "crew"})
	assert.Equal(t, first.ID, *acquired.Lease.TaskID)
	k.As(*acquired.Token).Do(op.LeaseClaim, op.LeaseRef{})
	assert.NotNil(t, k.Acquire(pool.ID), "the second lease is still there to be had")
	assert.False(t, k.Scalar[bool](`SELECT bool_or(position($1 IN encode(sealed_result, 'escape')) > 0) FROM idempotency_keys`, *acquired.Token))
}

func TestAnIdempotencyKeyBelongsToOneCallerAndOneCallForADay(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "work")
	handler := api.New(api.Config{Pipeline: k.Pipeline})
	create := func(token, key, title string) (int, string) {
		request := httptest.NewRequest(http.MethodPost, "/api/v1/spaces/OPS/tasks", strings.NewReader(`{"workflow_id": "dev", "title": "`+title+`"}`))
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set(op.IdempotencyHeader, key)
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, request)
		return reply.Code, reply.Body.String()
	}

	var racers sync.WaitGroup
	for range 8 {
		racers.Go(func() {
			status, body := create(k.Admin.Token, "k1", "A")
			assert.Equal(t, http.StatusCreated, status)
			assert.Contains(t, body, `"OPS-1"`)
		})
	}
	racers.Wait()
	_, body := create(k.Admin.Token, "k1", "B")
	assert.Contains(t, body, "idempotency_key_reused")
	status, _ := create(k.Admin.Token, strings.Repeat("k", 256), "B")
	assert.Equal(t, http.StatusUnprocessableEntity, status)
	_, body = create(k.User(op.RoleWrite).Token, "k1", "A")
	assert.Contains(t, body, `"OPS-2"`)

	k.Advance(25 * time.Hour)
	k.Sweep()
	_, body = create(k.Admin.Token, "k1", "A")
	assert.Contains(t, body, `"OPS-3"`)
}
