package worker

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	tailBytes    = 8 << 10
	maxLineRunes = 300
)

// terminalCodes matches colours, cursor movements and window titles.
var terminalCodes = regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\)|\(B)`)

// tail remembers the end of a script's output, to explain a failure.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = slices.Delete(t.text, 0, max(len(t.text)-tailBytes, 0))
	return len(p), nil
}

// lastLine returns the last line that has a letter or a digit, as short, plain text.
func (t *tail) lastLine() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	plain := terminalCodes.ReplaceAllString(string(t.text), "")
	lines := strings.FieldsFunc(plain, func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range slices.Backward(lines) {
		if !strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			continue
		}
		words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
		runes := []rune(strings.Join(words, " "))
		if len(runes) > maxLineRunes {
			runes = append(runes[:maxLineRunes], '…')
		}
		return string(runes)
	}
	return ""
}
