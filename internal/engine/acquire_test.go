package engine_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestARetriedAskGetsTheLeaseThatItsFirstTryWasStillTaking(t *testing.T) {
	k := testkit.New(t)
	pool := k.Pool("crew")
	workflow := k.Staff(pool)
	ask := op.Input{IdempotencyKey: "one ask", Body: fmt.Appendf(nil, `{"space_key": %q, "id": %d, "wait_seconds": 2}`, k.Space, pool.ID)}

	var tries sync.WaitGroup
	var replies [2]string
	for i := range replies {
		tries.Go(func() {
			result, err := k.Admin.Call(op.PoolsAcquire.Decl, ask)
			assert.NoError(t, err)
			reply, _ := op.Marshal(result)
			replies[i] = string(reply)
		})
	}
	time.Sleep(200 * time.Millisecond) // So that both have looked for an earlier result, and found none.
	k.NewTask(workflow)
	tries.Wait()
	assert.JSONEq(t, replies[0], replies[1])
}
