package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"cadence/api/op"
)

// checkFieldPath refuses a path that no result has, before the call does anything.
func checkFieldPath(shape *op.Shape, path string) error {
	for rest := path; rest != ""; {
		name, further, _ := strings.Cut(rest, ".")
		switch _, notIndex := strconv.Atoi(name); {
		case shape.Kind == op.DocumentShape, shape.Kind == op.MapShape:
			return nil
		case shape.Kind == op.ListShape && notIndex != nil:
			shape = shape.Elem
		case shape.Kind == op.ListShape:
			shape, rest = shape.Elem, further
		case shape.Field(name) != nil:
			shape, rest = shape.Field(name).Shape, further
		default:
			return usagef("--field %s: the result has no %q there; --json shows what it has", path, name)
		}
	}
	return nil
}

// fieldLines gives the values at a path as plain text. A list gives one for each entry, unless a
// number picks one, and what is null or missing gives none.
func fieldLines(value json.RawMessage, path string) (lines []string) {
	name, rest, _ := strings.Cut(path, ".")
	var (
		text    string
		list    []json.RawMessage
		members map[string]json.RawMessage
	)
	switch index, notIndex := strconv.Atoi(name); {
	case len(value) == 0 || string(value) == "null":
		return nil
	case json.Unmarshal(value, &list) == nil:
		for i, entry := range list {
			if notIndex != nil {
				lines = append(lines, fieldLines(entry, path)...)
			} else if i == index {
				lines = fieldLines(entry, rest)
			}
		}
		return lines
	case path == "" && json.Unmarshal(value, &text) == nil:
		return []string{text}
	case path == "":
		return []string{string(value)}
	case json.Unmarshal(value, &members) != nil:
		return nil
	case members[path] != nil: // A property's key may have dots in it.
		return fieldLines(members[path], "")
	default:
		return fieldLines(members[name], rest)
	}
}

// printField gives a script the text as it is. Only a terminal is spared what it would obey.
func (o *operation) printField(reply []byte) error {
	var text strings.Builder
	for _, line := range fieldLines(reply, o.field) {
		fmt.Fprintln(&text, line)
	}
	shown := text.String()
	if isTerminal(o.stdout) {
		shown = printable(shown)
	}
	_, err := io.WriteString(o.stdout, shown)
	return err
}
