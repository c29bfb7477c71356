package cli

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// escapeSequences are colours, cursor movements and window titles. Dropping the escape character
// alone would be as safe, but would leave the rest of each as litter.
var escapeSequences = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(\a|\x1b\\))`)
})

func steersTerminal(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

// printable removes from someone's text whatever a terminal would obey instead of showing.
func printable(text string) string {
	if strings.Contains(text, "\x1b") {
		text = escapeSequences().ReplaceAllString(text, "")
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r': // A progress bar's frames stay apart.
			return '\n'
		case steersTerminal(r):
			return -1
		default:
			return r
		}
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// printableJSON escapes the same characters, which JSON allows only inside its strings.
func printableJSON(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if steersTerminal(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// shorten puts text on one line of at most width characters.
func shorten(text string, width int) string {
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > width {
		return string(line[:width-1]) + "…"
	}
	return string(line)
}
