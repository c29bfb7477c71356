// Package liquid renders Liquid templates strictly over JSON that nobody has vouched for.
//
// The grammar of tags and blocks and most text filters are osteele/liquid's. Expressions are
// evaluated here, because that engine takes null < 0.5 for false, rounds large numbers and cannot
// be stopped part-way. Where stock Liquid would guess, this package fails:
//
//   - Parse refuses malformed markup, an unknown tag, filter or variable, and a chain that mixes
//     "and" with "or" without parentheses, even in a branch that is never taken.
//   - A key or index that is not there is an ErrMissing, before "default" too. A null that is there
//     renders as nothing. Test for a key with: result contains 'key'.
//   - Ordering anything but two numbers or two texts, and arithmetic on anything but numbers or
//     their text, is an ErrType. Values of different kinds are simply not equal.
//   - Numbers are exact decimals. Objects and lists render as JSON.
//   - Time and memory are bounded; a render that would pass a bound is an ErrLimit.
//
// The tags are if, unless, case, for, break, continue, assign, capture, comment and raw.
package liquid

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// The kinds of failure that a caller can tell apart with errors.Is.
var (
	ErrMissing = errors.New("is missing")
	ErrType    = errors.New("wrong kind of value")
	ErrLimit   = errors.New("over a limit")
)

// Limits on a template and on one render of it.
const (
	MaxSourceBytes = 64 << 10
	MaxOutputBytes = 4 << 20
	MaxIterations  = 100_000

	maxWorkBytes = 128 << 20 // all that filters and comparisons read and make
	itemBytes    = 64        // what a step, or an item of a list, counts as
	maxNesting   = 64
)

// Template is a checked template. It is safe for concurrent use.
type Template struct {
	body statement
}

// Variables are decoded values that any number of templates can render over, concurrently.
type Variables struct {
	values map[string]any
}

// Parse checks a template that may use the given variables.
func Parse(source string, variables ...string) (_ *Template, err error) {
	c := newCompiler(variables)
	defer catch(&err, &c.line)
	return &Template{body: c.template(source)}, nil
}

// Decode reads one JSON document for each variable.
func Decode(variables map[string]json.RawMessage) (Variables, error) {
	values := make(map[string]any, len(variables))
	for name, document := range variables {
		decoder := json.NewDecoder(bytes.NewReader(document))
		decoder.UseNumber()
		var value any
		if err := decoder.Decode(&value); err != nil {
			return Variables{}, fmt.Errorf("%s is not JSON: %w", name, err)
		}
		if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
			return Variables{}, fmt.Errorf("%s is not JSON: there is more after its value", name)
		}
		values[name] = value
	}
	return Variables{values}, nil
}

// Render is Decode followed by Execute.
func (t *Template) Render(variables map[string]json.RawMessage) (string, error) {
	decoded, err := Decode(variables)
	if err != nil {
		return "", err
	}
	return t.Execute(decoded)
}

// Execute renders the template, without the white space around the result.
func (t *Template) Execute(variables Variables) (_ string, err error) {
	r := newRun(variables)
	defer catch(&err, &r.line)
	t.body(r)
	return strings.TrimSpace(r.out.String()), nil
}

// failure unwinds a parse or a render as far as catch.
type failure struct{ err error }

func failf(format string, args ...any) {
	panic(failure{fmt.Errorf(format, args...)})
}

// catch turns a failure, or one of the panics with which the library meets bad input, into an error.
func catch(err *error, line *int) {
	switch cause := recover().(type) {
	case nil:
		return
	case failure:
		*err = cause.err
	default:
		*err = fmt.Errorf("invalid Liquid: %.200s", fmt.Sprint(cause))
	}
	if *line > 1 {
		*err = fmt.Errorf("line %d: %w", *line, *err)
	}
}
