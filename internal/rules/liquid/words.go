package liquid

import (
	"regexp"
	"strings"
)

const (
	namePattern   = `[\pL_][\pL\pN\pM_-]*\??`
	numberPattern = `-?\d+(?:\.\d+)?`
	textPattern   = `'[^']*'|"(?:[^"\\]|\\.)*"`
)

var (
	nextWord = regexp.MustCompile(`(?s)^\s*(` + namePattern + `|` + numberPattern + `|` + textPattern + `|[=!<>]=|\.\.|\S)`)
	isName   = regexp.MustCompile(`^` + namePattern + `$`).MatchString
	isNumber = regexp.MustCompile(`^` + numberPattern + `$`).MatchString
	unescape = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\t`, "\t", `\r`, "\r").Replace
)

// words reads the inside of one tag, a word at a time.
type words struct {
	source     string
	word       string // the next word, or "" at the end
	start, end int    // where word is
	read       int    // where the word before it ends
}

func newWords(source string) *words {
	w := &words{source: source}
	w.take()
	return w
}

func (w *words) take() string {
	taken := w.word
	w.read, w.start, w.word = w.end, w.end, ""
	if match := nextWord.FindStringSubmatchIndex(w.source[w.read:]); match != nil {
		w.start, w.end = w.read+match[2], w.read+match[3]
		w.word = w.source[w.start:w.end]
	}
	return taken
}

func (w *words) accept(word string) bool {
	if w.word != word {
		return false
	}
	w.take()
	return true
}

func (w *words) expect(word string) {
	if !w.accept(word) {
		w.unexpected()
	}
}

func (w *words) name() string {
	if !isName(w.word) {
		w.unexpected()
	}
	return w.take()
}

func (w *words) unexpected() {
	if w.word == "" {
		failf("%.200q ends too soon", w.source)
	}
	failf("unexpected %.80q in %.200q", w.word, w.source)
}

// quoted returns the text of a word that is in quotes.
func quoted(word string) (string, bool) {
	switch {
	case len(word) >= 2 && word[0] == '\'':
		return word[1 : len(word)-1], true
	case len(word) >= 2 && word[0] == '"':
		return unescape(word[1 : len(word)-1]), true
	default:
		return "", false
	}
}
