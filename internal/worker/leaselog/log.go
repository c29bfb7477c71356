// Package leaselog carries a worker's output to the server. Writing never waits for the network:
// output is spooled to a file of bounded size and sent from there in numbered chunks.
package leaselog

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"
	"unicode/utf8"

	"cadence/api/op"
)

const (
	// keptBytes is how much the server keeps of each end of a log, so spooling more is no use.
	keptBytes = 32 << 20
	// chunkBytes leaves room under the server's limits for every byte to need escaping.
	chunkBytes = 256 << 10
	// gatherTime lets a burst of small writes travel as one chunk.
	gatherTime = 100 * time.Millisecond
)

// Log is one dispatch's output. It is safe for concurrent use.
type Log struct {
	// The file holds the first kept bytes of the stream, then a ring of the last kept bytes.
	file *os.File
	kept int64

	wake  chan struct{}
	ended chan struct{}

	mu      sync.Mutex
	written int64
	taken   int64
	// unstored counts the bytes that the disk refused, until the log has said so.
	unstored int
}

// New returns a log that spools to a nameless file in dir.
func New(dir string) (*Log, error) {
	file, err := os.CreateTemp(dir, "log")
	if err != nil {
		return nil, err
	}
	log := &Log{file: file, kept: keptBytes, wake: make(chan struct{}, 1), ended: make(chan struct{})}
	return log, os.Remove(file.Name())
}

// Write never fails, since a full disk should cost the work its log and no more.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	stored := l.transfer(l.file.WriteAt, p, l.written)
	l.written += int64(stored)
	l.unstored += len(p) - stored
	select {
	case l.wake <- struct{}{}:
	default:
	}
	return len(p), nil
}

// End says that nothing more will be written. Call it once.
func (l *Log) End() { close(l.ended) }

// Ship sends the log as it grows, and returns after the final chunk or the first error. It then
// frees the spool. Retrying is left to send.
func (l *Log) Ship(ctx context.Context, send func(context.Context, op.LogChunk) error) error {
	defer l.file.Close()
	for seq := int32(0); ; {
		ended := l.hasEnded()
		text, more := l.take(ended)
		final := ended && !more
		if text != "" || final {
			if err := send(ctx, op.LogChunk{Seq: seq, Text: text, Final: final}); err != nil || final {
				return err
			}
			seq++
		}
		if !more {
			if err := l.await(ctx); err != nil {
				return err
			}
		}
	}
}

func (l *Log) hasEnded() bool {
	select {
	case <-l.ended:
		return true
	default:
		return false
	}
}

func (l *Log) await(ctx context.Context) error {
	select {
	case <-l.wake:
		select {
		case <-time.After(gatherTime):
		case <-l.ended:
		}
	case <-l.ended:
	case <-ctx.Done():
	}
	return ctx.Err()
}

// take returns the next chunk's text, and whether more is ready behind it.
func (l *Log) take(ended bool) (text string, more bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	end, oldest := l.written, l.written-l.kept
	if oldest > l.kept && l.taken < oldest { // the ring has run over bytes that were not sent
		if head := l.read(max(l.kept, l.taken), false); head != "" {
			return head, true
		}
		skipped := oldest + l.midCharacter(oldest) - l.taken
		l.taken += skipped
		return omission(skipped, "the server could not take them in time") + l.read(end, ended), true
	}
	more = end-l.taken > chunkBytes
	text = l.read(end, ended && !more)
	if !more && l.unstored > 0 {
		text += omission(int64(l.unstored), "the worker's disk could not hold them")
		l.unstored = 0
	}
	return text, more
}

// read takes up to a chunk before end. It leaves half a character behind unless nothing follows.
func (l *Log) read(end int64, last bool) string {
	chunk := make([]byte, min(end-l.taken, chunkBytes))
	l.transfer(l.file.ReadAt, chunk, l.taken)
	if !last || l.taken+int64(len(chunk)) < end {
		chunk = wholeCharacters(chunk)
	}
	l.taken += int64(len(chunk))
	return string(chunk)
}

// midCharacter counts the bytes at an offset that finish a character begun before it.
func (l *Log) midCharacter(offset int64) (n int64) {
	var next [utf8.UTFMax - 1]byte
	l.transfer(l.file.ReadAt, next[:], offset)
	for int(n) < len(next) && !utf8.RuneStart(next[n]) {
		n++
	}
	return n
}

// transfer reads or writes p at an offset in the stream, and returns how much of it succeeded.
func (l *Log) transfer(at func([]byte, int64) (int, error), p []byte, offset int64) (done int) {
	for done < len(p) {
		within := offset % l.kept
		size := min(int64(len(p)-done), l.kept-within)
		n, err := at(p[done:done+int(size)], min(offset-within, l.kept)+within)
		done, offset = done+n, offset+int64(n)
		if err != nil {
			break
		}
	}
	return done
}

func wholeCharacters(text []byte) []byte {
	for i := len(text) - 1; i >= 0 && i > len(text)-utf8.UTFMax; i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			return text[:i]
		}
	}
	return text
}

func omission(bytes int64, why string) string {
	return fmt.Sprintf("\n[cadence] %d bytes are left out: %s\n", bytes, why)
}
