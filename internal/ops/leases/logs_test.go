package leases_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func newLogWriter(t *testing.T) *testkit.Worker {
	t.Parallel()
	k := testkit.New(t)
	pool := k.Pool("runners")
	k.NewTask(k.Staff(pool))
	return k.Start(pool.ID)
}

func logFrom(w *testkit.Worker, cursor string) op.LogPage {
	return w.Kit.Admin.Do(op.LeasesLogs, op.LogQuery{ID: w.Lease.ID, Cursor: cursor})
}

func TestALogCanBeFollowedToItsEnd(t *testing.T) {
	w := newLogWriter(t)
	w.Do(op.LeaseLog, op.LogChunk{Seq: 0, Text: "one\x00\n"})
	w.Do(op.LeaseLog, op.LogChunk{Seq: 0, Text: "sent again\n"})
	first := logFrom(w, "")
	assert.Equal(t, "one\uFFFD\n", first.Text)
	require.NotNil(t, first.NextCursor)
	assert.Empty(t, logFrom(w, *first.NextCursor).Text)

	w.Succeed()
	assert.False(t, logFrom(w, first.Position).Complete, "the worker may still upload")
	w.Do(op.LeaseLog, op.LogChunk{Seq: 1, Text: "two\n", Final: true})
	last := logFrom(w, first.Position)
	assert.Equal(t, op.LogPage{Text: "two\n", Position: last.Position, Complete: true}, last)

	w.Kit.Advance(121 * time.Second)
	w.Refused(op.LeaseLog, op.LogChunk{Seq: 2, Text: "late"}, op.CodeLeaseEnded)
	w.Kit.Admin.Refused(op.LeasesLogs, op.LogQuery{ID: w.Lease.ID, Cursor: "-1"}, op.CodeInvalid)
}

func TestALongLogKeepsItsFirstAndLast32MiB(t *testing.T) {
	w := newLogWriter(t)
	const chunks, mebibyte = 67, 1 << 20
	var want []string
	for seq := range int32(chunks) {
		label := fmt.Sprintf("chunk %02d", seq)
		w.Do(op.LeaseLog, op.LogChunk{Seq: seq, Text: label + strings.Repeat(" ", mebibyte-len(label))})
		if seq == chunks-32 {
			label = "[3145728 bytes dropped: a lease keeps the first and the last 32 MiB of its log] " + label
		}
		if seq < 32 || seq >= chunks-32 {
			want = append(want, label)
		}
	}
	w.Succeed()

	var got []string
	for cursor := new(""); cursor != nil; {
		page := logFrom(w, *cursor)
		assert.Less(t, len(page.Text), 3*mebibyte)
		got, cursor = append(got, strings.Fields(page.Text)...), page.NextCursor
	}
	assert.Equal(t, strings.Join(want, " "), strings.Join(got, " "))
}
