package leaselog

import (
	"context"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

func newLog(t *testing.T, kept int64) *Log {
	log, err := New(t.TempDir())
	require.NoError(t, err)
	log.kept = kept
	return log
}

// finish ends the log and returns the rest of it.
func finish(t *testing.T, log *Log) string {
	log.End()
	var chunks []op.LogChunk
	require.NoError(t, log.Ship(t.Context(), func(_ context.Context, chunk op.LogChunk) error {
		chunks = append(chunks, chunk)
		return nil
	}))
	var text strings.Builder
	for i, chunk := range chunks {
		assert.EqualValues(t, i, chunk.Seq)
		assert.Equal(t, i == len(chunks)-1, chunk.Final)
		assert.LessOrEqual(t, len(chunk.Text), chunkBytes+100)
		text.WriteString(chunk.Text)
	}
	return text.String()
}

func write(log *Log, text string) { _, _ = io.WriteString(log, text) }

func TestAReaderThatKeepsUpGetsEverythingInWholeCharacters(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	want := strings.Repeat("aé世🙂", 2000)
	log := newLog(t, 64)
	var got strings.Builder
	for rest := want; rest != ""; {
		n := min(1+random.IntN(60), len(rest))
		write(log, rest[:n])
		rest = rest[n:]
		text, _ := log.take(false)
		require.True(t, utf8.ValidString(text))
		got.WriteString(text)
	}
	assert.Equal(t, want, got.String()+finish(t, log))
}

func TestAFullChunkEndsBetweenCharacters(t *testing.T) {
	log := newLog(t, keptBytes)
	want := strings.Repeat("世", chunkBytes)
	write(log, want)
	first, more := log.take(true)
	assert.True(t, more)
	assert.True(t, utf8.ValidString(first))
	assert.Equal(t, want, first+finish(t, log))
}

func TestAReaderThatFallsBehindGetsBothEndsAndIsToldOfTheGap(t *testing.T) {
	for written, want := range map[string]string{
		"":                 "",
		"half \xe4\xb8":    "half \xe4\xb8",
		"headtail":         "headtail",
		"head-tail":        "head" + omission(1, "the server could not take them in time") + "tail",
		"hea世-middle-世ail": "hea" + omission(14, "the server could not take them in time") + "ail",
	} {
		log := newLog(t, 4)
		write(log, written)
		info, err := log.file.Stat()
		require.NoError(t, err)
		assert.LessOrEqual(t, info.Size(), int64(8))
		assert.Equal(t, want, finish(t, log))
	}
}

func TestAFailingDiskCostsOnlyWhatItRefused(t *testing.T) {
	log := newLog(t, keptBytes)
	readOnly, err := os.Open(os.DevNull)
	require.NoError(t, err)
	defer readOnly.Close()
	write(log, "before ")
	spool := log.file
	log.file = readOnly
	n, err := log.Write([]byte("lost"))
	assert.Equal(t, 4, n)
	assert.NoError(t, err)
	log.file = spool
	write(log, "after")
	assert.Equal(t, "before after"+omission(4, "the worker's disk could not hold them"), finish(t, log))
}
