package agent

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	"cadence/api/op"
)

const (
	// maxEntryBytes is how much of a long text is kept, half from each end.
	maxEntryBytes = 32 << 10
	maxNameRunes  = 200
	// A batch leaves room under the server's limits for every byte to need escaping.
	batchEntries, batchBytes = 100, 128 << 10
	// maxQueuedBytes bounds what waits for a server that is away.
	maxQueuedBytes = 16 << 20
	// maxPieceBytes bounds a message that arrives in pieces.
	maxPieceBytes = 1 << 20
	maxLogRunes   = 200
)

// transcript masks a run's entries, summarises them in the log and sends them to the server.
// Adding one never waits for the network.
type transcript struct {
	job     Job
	wake    chan struct{}
	shipped chan struct{}

	mu          sync.Mutex
	queue       []op.TranscriptEntry
	queuedBytes int
	dropped     int
	closed      bool
	pieces      strings.Builder
	message     string
	// tools holds the tool of each call that awaits its result.
	tools map[string]string
}

func newTranscript(ctx context.Context, job Job) *transcript {
	t := &transcript{job: job, wake: make(chan struct{}, 1), shipped: make(chan struct{}), tools: map[string]string{}}
	go t.ship(ctx)
	return t
}

func (t *transcript) say(kind op.TranscriptKind, text string) {
	if strings.TrimSpace(text) != "" {
		t.add(op.TranscriptEntry{Kind: kind, Text: text})
	}
}

func (t *transcript) warn(text string) {
	t.add(op.TranscriptEntry{Kind: op.TranscriptNotice, Text: text, Failed: true})
}

func (t *transcript) call(id, tool, input string) {
	t.add(op.TranscriptEntry{Kind: op.TranscriptToolCall, CallID: id, Tool: tool, Text: input})
}

func (t *transcript) result(id, output string, failed bool) {
	t.add(op.TranscriptEntry{Kind: op.TranscriptToolResult, CallID: id, Text: output, Failed: failed})
}

// awaits reports whether a call has been recorded, and its result has not.
func (t *transcript) awaits(id string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.tools[id] != ""
}

// sayPiece gathers a message until something else happens, since a secret may lie across pieces.
func (t *transcript) sayPiece(text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pieces.Len() < maxPieceBytes {
		t.pieces.WriteString(text)
	}
}

func (t *transcript) add(entry op.TranscriptEntry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.joinPieces()
	t.record(entry)
}

func (t *transcript) lastMessage() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.joinPieces()
	return t.message
}

// close waits until the server has all of the transcript, or cannot be given it.
func (t *transcript) close() {
	t.mu.Lock()
	t.joinPieces()
	t.closed = true
	t.mu.Unlock()
	t.poke()
	<-t.shipped
}

func (t *transcript) joinPieces() {
	if text := t.pieces.String(); strings.TrimSpace(text) != "" {
		t.record(op.TranscriptEntry{Kind: op.TranscriptMessage, Text: text})
	}
	t.pieces.Reset()
}

func (t *transcript) record(entry op.TranscriptEntry) {
	// Masked before it is cut, or half a secret would be left.
	entry.At, entry.Text = time.Now().UTC(), clip(t.job.Mask(entry.Text), maxEntryBytes)
	entry.Tool, entry.CallID = oneLine(t.job.Mask(entry.Tool), maxNameRunes), oneLine(t.job.Mask(entry.CallID), maxNameRunes)
	switch entry.Kind {
	case op.TranscriptMessage:
		t.message = entry.Text
	case op.TranscriptToolCall:
		t.tools[entry.CallID] = entry.Tool
	case op.TranscriptToolResult:
		entry.Tool = t.tools[entry.CallID]
		delete(t.tools, entry.CallID)
	}
	if line := summary(entry); line != "" {
		fmt.Fprintln(t.job.Log, line)
	}
	t.queue, t.queuedBytes = append(t.queue, entry), t.queuedBytes+len(entry.Text)
	for t.queuedBytes > maxQueuedBytes {
		t.dequeue()
		t.dropped++
	}
	t.poke()
}

// summary is an entry's line in the log, if it deserves one.
func summary(entry op.TranscriptEntry) string {
	text := oneLine(entry.Text, maxLogRunes)
	switch {
	case entry.Kind == op.TranscriptMessage:
		return text
	case entry.Kind == op.TranscriptToolCall:
		return "> " + entry.Tool + " " + text
	case entry.Kind == op.TranscriptNotice:
		return "! " + text
	case entry.Failed:
		return "! " + entry.Tool + " failed: " + text
	default:
		return ""
	}
}

func (t *transcript) poke() {
	select {
	case t.wake <- struct{}{}:
	default:
	}
}

func (t *transcript) dequeue() (entry op.TranscriptEntry) {
	entry, t.queue[0] = t.queue[0], entry
	t.queue, t.queuedBytes = t.queue[1:], t.queuedBytes-len(entry.Text)
	return entry
}

func (t *transcript) take() (entries []op.TranscriptEntry, closed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.dropped > 0 {
		entries = append(entries, op.TranscriptEntry{
			At: t.queue[0].At, Kind: op.TranscriptNotice,
			Text: fmt.Sprintf("%d entries are left out: the server could not take them in time", t.dropped),
		})
		t.dropped = 0
	}
	for size := 0; len(t.queue) > 0 && len(entries) < batchEntries && size+len(t.queue[0].Text) <= batchBytes; {
		size += len(t.queue[0].Text)
		entries = append(entries, t.dequeue())
	}
	return entries, t.closed
}

func (t *transcript) ship(ctx context.Context) {
	defer close(t.shipped)
	for seq := int32(0); ; {
		entries, closed := t.take()
		if entries == nil && closed {
			return
		}
		if entries == nil {
			<-t.wake
			continue
		}
		if err := t.job.AppendTranscript(ctx, op.TranscriptBatch{Seq: seq, Entries: entries}); err != nil {
			fmt.Fprintf(t.job.Log, "[cadence] the rest of the transcript was not uploaded: %v\n", err)
			return
		}
		seq++
	}
}

// clip keeps the two ends of a long text.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head, tail := strings.ToValidUTF8(text[:limit/2], ""), strings.ToValidUTF8(text[len(text)-limit/2:], "")
	return fmt.Sprintf("%s\n[%d bytes are left out]\n%s", head, len(text)-len(head)-len(tail), tail)
}

// oneLine gives the start of a text as plain words.
func oneLine(text string, limit int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > limit {
		return string(line[:limit]) + "…"
	}
	return string(line)
}
