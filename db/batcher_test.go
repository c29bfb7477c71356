package db_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/db"
)

func TestCallsThatArriveDuringABatchShareTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		batcher := db.NewBatcher(time.Minute, func(ctx context.Context, ins []int) ([]int, error) {
			time.Sleep(time.Second)
			return ins, ctx.Err()
		})
		var callers sync.WaitGroup
		call := func(ctx context.Context, in int, want []int, wantErr error) {
			callers.Go(func() {
				got, err := batcher.Do(ctx, in)
				assert.ErrorIs(t, err, wantErr)
				assert.Equal(t, want, got)
			})
			synctest.Wait()
		}
		impatient, cancel := context.WithCancel(t.Context())
		call(t.Context(), 1, []int{1}, nil)
		call(impatient, 2, nil, context.Canceled)
		call(t.Context(), 3, []int{2, 3}, nil)
		cancel()
		callers.Wait()

		call(t.Context(), 4, []int{4}, nil)
		callers.Wait()
	})
}

func TestABatchThatHangsMakesWayForTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		batcher := db.NewBatcher(time.Second, func(ctx context.Context, hangs []bool) (struct{}, error) {
			if hangs[0] {
				<-ctx.Done()
			}
			return struct{}{}, ctx.Err()
		})
		_, err := batcher.Do(t.Context(), true)
		assert.True(t, db.IsUnavailable(err), "%v", err)
		_, err = batcher.Do(t.Context(), false)
		assert.NoError(t, err)
	})
}
