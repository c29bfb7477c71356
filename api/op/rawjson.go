package op

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// This file walks JSON text in place. encoding/json would hide what has to be refused (it mends
// bad UTF-8 and folds the case of names) and would build a whole list before it could be counted.

// tokenEnd returns the end of the text, number or single character that starts at data[start].
func tokenEnd(data []byte, start int) int {
	end := start + 1
	switch {
	case data[start] == '"':
		for ; end < len(data) && data[end] != '"'; end++ {
			if data[end] == '\\' {
				end++
			}
		}
		return min(end+1, len(data))
	case startsNumber(data[start]):
		for end < len(data) && strings.IndexByte("0123456789+-.eE", data[end]) >= 0 {
			end++
		}
	}
	return end
}

func startsNumber(c byte) bool { return c == '-' || '0' <= c && c <= '9' }

func nestingChange(c byte) int {
	switch c {
	case '{', '[':
		return 1
	case '}', ']':
		return -1
	default:
		return 0
	}
}

// nestsDeeperThan works on any bytes, so that it can run before the JSON is checked.
func nestsDeeperThan(data []byte, limit int) bool {
	for i, depth := 0, 0; i < len(data); i = tokenEnd(data, i) {
		if depth += nestingChange(data[i]); depth > limit {
			return true
		}
	}
	return false
}

// jsonEntries yields the names and values of a valid object, or the values of a valid array.
func jsonEntries(data []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		var name []byte
		for i, start, depth := 1, 1, 0; i < len(data); i = tokenEnd(data, i) {
			depth += nestingChange(data[i])
			switch {
			case depth == 0 && data[i] == ':':
				name, start = bytes.TrimSpace(data[start:i]), i+1
			case depth == 0 && data[i] == ',', depth < 0:
				if value := bytes.TrimSpace(data[start:i]); len(value) == 0 || !yield(name, value) {
					return
				}
				start = i + 1
			}
		}
	}
}

// unquoteJSON reads a valid JSON string. Bad UTF-8 and lone surrogates become U+FFFD.
func unquoteJSON(quoted []byte) (text string) {
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return string(quoted[1 : len(quoted)-1])
	}
	_ = json.Unmarshal(quoted, &text) // Every valid string fits.
	return text
}

// appendQuoted writes a JSON string, leaving any bad UTF-8 for the reader to judge.
func appendQuoted(data []byte, text string) []byte {
	data = append(slices.Grow(data, len(text)+2), '"')
	for i := range len(text) {
		switch c := text[i]; {
		case c == '"', c == '\\':
			data = append(data, '\\', c)
		case c == '\n':
			data = append(data, '\\', 'n')
		case c < ' ':
			data = fmt.Appendf(data, `\u%04x`, c)
		default:
			data = append(data, c)
		}
	}
	return append(data, '"')
}

func replaceNUL(text string) string { return strings.ReplaceAll(text, "\x00", "\uFFFD") }

// storableDocument copies valid JSON so that Postgres's jsonb accepts it. That takes no NUL and no
// lone surrogate, and writes every number out in full.
func storableDocument(path string, data []byte, scrub bool) ([]byte, *Error) {
	clean := make([]byte, 0, len(data))
	for start, end := 0, 0; start < len(data); start = end {
		end = tokenEnd(data, start)
		switch token := data[start:end]; {
		case token[0] == '"':
			text := unquoteJSON(token)
			if !scrub && strings.ContainsRune(text, 0) {
				return nil, containsNUL(path)
			}
			clean = appendQuoted(clean, replaceNUL(text))
		case startsNumber(token[0]) && isOutsized(string(token)):
			if !scrub {
				return nil, Invalid(path, "%s has a number with over %d digits", path, maxDocumentDigits)
			}
			clean = appendQuoted(clean, string(token))
		default:
			// Without its spacing, a document that is sent again is the same document.
			clean = append(clean, bytes.Trim(token, " \t\r\n")...)
		}
	}
	return clean, nil
}

// maxDocumentDigits is enough for any float64.
const maxDocumentDigits = 400

func isOutsized(number string) bool {
	digits, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	places, _ := strconv.ParseInt(strings.TrimLeft(exponent, "+-"), 10, 32) // Too many gives the most.
	return int64(len(digits))+places > maxDocumentDigits
}
