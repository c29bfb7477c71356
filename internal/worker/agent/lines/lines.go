// Package lines splits a stream into lines, in bounded memory.
package lines

import "bytes"

// MaxBytes is the length of the longest line that is passed on.
const MaxBytes = 8 << 20

// Writer passes on each line that is written to it, without its ending.
type Writer struct {
	// Line must not keep its argument.
	Line func(line []byte)
	// TooLong, if set, is told the length of each line that is passed over.
	TooLong func(length int)

	line   []byte
	length int
}

// Write never fails.
func (w *Writer) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		part, ended := bytes.CutSuffix(part, []byte("\n"))
		if w.length += len(part); w.length <= MaxBytes {
			w.line = append(w.line, part...)
		}
		if ended {
			w.Flush()
		}
	}
	return len(p), nil
}

// Flush passes on a last line that has no ending.
func (w *Writer) Flush() {
	if w.length > MaxBytes && w.TooLong != nil {
		w.TooLong(w.length)
	} else if w.length <= MaxBytes && w.length > 0 {
		w.Line(bytes.TrimSuffix(w.line, []byte("\r")))
	}
	w.line, w.length = w.line[:0], 0
}
