// Package redact masks secrets in text and in streams.
//
// It guards against a secret being printed by accident. A program that holds a secret can always
// disguise it in a way that is not recognised here.
package redact

import (
	"io"
	"strings"
	"sync"
)

// Mask stands in for a secret, or for several that overlap.
const Mask = "[REDACTED]"

// chunkSize bounds how much of a large write is buffered at once.
const chunkSize = 32 << 10

// Redactor masks a fixed set of secrets. It is safe for concurrent use.
type Redactor struct {
	matcher *matcher
}

// New returns a Redactor for the secrets as they are, with either line ending, line by line, and
// escaped for JSON, escaped for a URL or inside base64. White space around a secret is not part
// of it.
func New(secrets ...string) *Redactor {
	var patterns []string
	for _, secret := range secrets {
		patterns = append(patterns, spellings(secret)...)
	}
	return &Redactor{matcher: newMatcher(patterns)}
}

// String returns text with its secrets masked.
func (r *Redactor) String(text string) string {
	var masked strings.Builder
	w := r.Writer(&masked)
	_, _ = io.WriteString(w, text) // a Builder never fails
	_ = w.Close()
	return masked.String()
}

// Writer returns a stream that masks secrets on their way to dst.
func (r *Redactor) Writer(dst io.Writer) *Writer {
	return &Writer{matcher: r.matcher, dst: dst}
}

// Writer masks secrets however they are split across writes. It passes everything on at once
// except a tail that could be the start of a secret, so its memory is bounded by the longest
// secret. It is safe for concurrent use, but give each source its own: another source's output
// in the middle of a secret hides the secret from it.
type Writer struct {
	mu      sync.Mutex
	matcher *matcher
	dst     io.Writer
	err     error

	state    int32
	held     []byte // the stream from offset released onwards
	released int64
	secrets  []span // found and not yet released; in order, and not overlapping
	maskedTo int64  // where the last mask that was written ends
	out      []byte
}

// span is a half-open range of offsets in the stream.
type span struct{ start, end int64 }

// Write implements io.Writer. Once the destination has failed, every call returns its error.
func (w *Writer) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	written := 0
	for written < len(p) && w.err == nil {
		chunk := p[written:min(written+chunkSize, len(p))]
		w.scan(chunk)
		w.release(int(w.matcher.nodes[w.state].undecided))
		if w.err == nil {
			written += len(chunk)
		}
	}
	return written, w.err
}

// Flush passes on the tail that is being held back. Call it when the source has finished, not
// on a timer: if the tail does turn out to begin a secret, only the rest is masked.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.release(0)
	}
	return w.err
}

// Close flushes. It leaves the destination open.
func (w *Writer) Close() error { return w.Flush() }

func (w *Writer) scan(chunk []byte) {
	offset := w.released + int64(len(w.held))
	w.held = append(w.held, chunk...)
	state := w.state
	for i, b := range chunk {
		if state = w.matcher.step(state, b); state == root {
			continue
		}
		if length := w.matcher.nodes[state].match; length > 0 {
			end := offset + int64(i) + 1
			w.found(span{end - int64(length), end})
		}
	}
	w.state = state
}

func (w *Writer) found(secret span) {
	n := len(w.secrets)
	for ; n > 0 && secret.start < w.secrets[n-1].end; n-- {
		secret.start = min(secret.start, w.secrets[n-1].start)
	}
	w.secrets = append(w.secrets[:n], secret)
}

// release writes all but the last keep bytes, which a secret yet to be found may still cover.
func (w *Writer) release(keep int) {
	limit := w.released + int64(max(len(w.held)-keep, 0))
	w.out = w.out[:0]
	copyUpTo := func(end int64) {
		if start := max(w.released, w.maskedTo); start < end {
			w.out = append(w.out, w.held[start-w.released:end-w.released]...)
		}
	}
	for len(w.secrets) > 0 && w.secrets[0].start < limit {
		secret := w.secrets[0]
		if secret.start >= w.maskedTo {
			copyUpTo(secret.start)
			w.out = append(w.out, Mask...)
		}
		w.maskedTo, w.secrets = secret.end, w.secrets[1:]
	}
	copyUpTo(limit)
	if limit > w.released {
		w.held = w.held[:copy(w.held, w.held[limit-w.released:])]
		w.released = limit
	}
	if len(w.out) > 0 {
		_, w.err = w.dst.Write(w.out)
	}
}
