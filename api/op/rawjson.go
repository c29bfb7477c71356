package op

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"strings"
)

// lenient lets the last of a repeated name win, and leaves bad UTF-8 for each field's rules to judge.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// readJSON reads in place, which a decoder does only for a bytes.Buffer.
func readJSON(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), lenient)
}

// trimJSON drops a byte order mark, and the spacing around a value.
func trimJSON(data []byte) []byte {
	return bytes.Trim(bytes.TrimPrefix(data, []byte("\uFEFF")), " \t\r\n")
}

var errTooDeep = errors.New("nested too deeply")

// checkJSON finds the first fault in a trimmed value. Past maxDepth, its Err is errTooDeep.
func checkJSON(data []byte, maxDepth int) *jsontext.SyntacticError {
	for in := readJSON(data); ; {
		_, err := in.ReadToken()
		switch depth := in.StackDepth(); {
		case err != nil:
			if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
				return fault
			}
			return &jsontext.SyntacticError{Err: io.ErrUnexpectedEOF}
		case depth > maxDepth:
			return &jsontext.SyntacticError{ByteOffset: in.InputOffset() - 1, JSONPointer: in.StackPointer(), Err: errTooDeep}
		case depth == 0 && in.InputOffset() < int64(len(data)):
			return &jsontext.SyntacticError{ByteOffset: in.InputOffset()}
		case depth == 0:
			return nil
		}
	}
}

// jsonEntries yields the quoted names and the values of a valid object, or the values of a valid
// array. They are parts of data, so that a list can be counted before it is built.
func jsonEntries(data []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		in := readJSON(data)
		_, _ = in.ReadToken() // The opening bracket.
		for in.PeekKind() != jsontext.KindEndObject && in.PeekKind() != jsontext.KindEndArray {
			var name []byte
			if data[0] == '{' {
				name = nextValue(in, data)
			}
			if value := nextValue(in, data); len(value) == 0 || !yield(name, value) {
				return
			}
		}
	}
}

// nextValue gives a part of data, since what a decoder returns is good only until its next read.
func nextValue(in *jsontext.Decoder, data []byte) []byte {
	value, _ := in.ReadValue()
	end := int(in.InputOffset())
	return data[end-len(value) : end]
}

// unquoteJSON reads a valid JSON string. Bad UTF-8 and lone surrogates become U+FFFD.
func unquoteJSON(quoted []byte) string {
	var short [64]byte
	text, _ := jsontext.AppendUnquote(short[:0], quoted) // It reports what it has replaced.
	return string(text)
}

// appendQuoted writes a JSON string, leaving any bad UTF-8 for the reader to judge.
func appendQuoted(data []byte, text string) []byte {
	if quoted, mended := jsontext.AppendQuote(data, text); mended == nil {
		return quoted
	}
	data = append(data, '"')
	for _, c := range []byte(text) {
		if c < ' ' || c == '"' || c == '\\' {
			data = fmt.Appendf(data, `\u%04x`, c)
		} else {
			data = append(data, c)
		}
	}
	return append(data, '"')
}

func replaceNUL(text string) string { return strings.ReplaceAll(text, "\x00", "\uFFFD") }

// storableDocument copies valid JSON so that Postgres's jsonb accepts it. That takes no NUL and no
// lone surrogate, and writes every number out in full. Without its spacing, a document that is
// sent again is the same document.
func storableDocument(path string, data []byte, scrub bool) ([]byte, *Error) {
	var clean bytes.Buffer
	in, out := readJSON(data), jsontext.NewEncoder(&clean, lenient)
	for token, end := in.ReadToken(); end == nil; token, end = in.ReadToken() {
		switch kind := token.Kind(); {
		case kind == jsontext.KindString && strings.ContainsRune(token.String(), 0):
			if !scrub {
				return nil, containsNUL(path)
			}
			token = jsontext.String(replaceNUL(token.String()))
		case kind == jsontext.KindNumber && isOutsized(token.String()):
			if !scrub {
				return nil, Invalid(path, "%s has a number with over %d digits", path, maxDocumentDigits)
			}
			token = jsontext.String(token.String())
		}
		_ = out.WriteToken(token) // It was valid where it stood.
	}
	return bytes.TrimSuffix(clean.Bytes(), []byte("\n")), nil
}

// maxDocumentDigits is enough for any float64.
const maxDocumentDigits = 400

func isOutsized(number string) bool {
	digits, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	places, _ := strconv.ParseInt(strings.TrimLeft(exponent, "+-"), 10, 32) // Too many gives the most.
	return int64(len(digits))+places > maxDocumentDigits
}
