package transcripts_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func working(t *testing.T) (*testkit.Kit, *testkit.Worker) {
	t.Parallel()
	k := testkit.New(t)
	pool := k.Pool("crew")
	k.NewTask(k.Staff(pool))
	return k, k.Start(pool.ID)
}

func batch(seq int32, texts ...string) (in op.TranscriptBatch) {
	for _, text := range texts {
		in.Entries = append(in.Entries, op.TranscriptEntry{At: time.Now(), Kind: op.TranscriptMessage, Text: text})
	}
	in.Seq = seq
	return in
}

func read(k *testkit.Kit, w *testkit.Worker, cursor string, waitSeconds int32) (texts []string, page op.TranscriptPage) {
	page = k.Admin.Do(op.LeasesTranscript, op.LogQuery{ID: w.Lease.ID, Cursor: cursor, WaitSeconds: waitSeconds})
	for _, entry := range page.Entries {
		texts = append(texts, entry.Text)
	}
	return texts, page
}

func TestATranscriptIsFollowedUntilTheLogCloses(t *testing.T) {
	k, w := working(t)
	for range 2 {
		w.Do(op.LeaseTranscript, batch(0, "one", "t\x00wo"))
	}
	texts, page := read(k, w, "", 0)
	assert.Equal(t, []string{"one", "t\uFFFDwo"}, texts)

	sent := make(chan error)
	time.AfterFunc(50*time.Millisecond, func() {
		_, err := w.Try(op.LeaseTranscript, batch(1, "three"))
		sent <- err
	})
	texts, page = read(k, w, *page.NextCursor, 60)
	require.NoError(t, <-sent)
	assert.Equal(t, []string{"three"}, texts)

	w.Succeed()
	w.Do(op.LeaseTranscript, batch(2, "last words: "+w.Token))
	texts, page = read(k, w, page.Position, 0)
	assert.Equal(t, []string{"last words: [REDACTED]"}, texts)
	assert.Nil(t, page.NextCursor)
	assert.False(t, page.Complete)
	w.Do(op.LeaseLog, op.LogChunk{Final: true})
	texts, page = read(k, w, page.Position, 60)
	assert.Empty(t, texts)
	assert.True(t, page.Complete)

	k.Advance(time.Hour)
	_, err := w.Try(op.LeaseTranscript, batch(3, "too late"))
	assert.Error(t, err)
	k.Admin.Refused(op.LeasesTranscript, op.LogQuery{ID: w.Lease.ID, Cursor: "-1"}, op.CodeInvalid)
}

func TestALongTranscriptKeepsItsTwoEnds(t *testing.T) {
	k, w := working(t)
	megabyte := slices.Repeat([]string{strings.Repeat("x", 128<<10)}, 8)
	w.Do(op.LeaseTranscript, batch(0, "first"))
	for seq := range int32(20) {
		w.Do(op.LeaseTranscript, batch(seq+1, megabyte...))
	}
	w.Do(op.LeaseTranscript, batch(21, "last"))
	w.Succeed()

	var all []string
	for cursor := new(""); cursor != nil; {
		texts, page := read(k, w, *cursor, 0)
		all, cursor = append(all, texts...), page.NextCursor
	}
	assert.LessOrEqual(t, len(all), 17*len(megabyte))
	short := slices.DeleteFunc(all, func(text string) bool { return text == megabyte[0] })
	require.Len(t, short, 3)
	assert.Regexp(t, `^first \d+ bytes dropped.* last$`, strings.Join(short, " "))
}
