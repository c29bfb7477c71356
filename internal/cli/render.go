package cli

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"cadence/api/op"
)

const (
	cellWidth = 60
	// The last column pushes no other aside, so it can have more.
	lastCellWidth = 200
	// lineWidth is how long a value may be before it is spread over several lines.
	lineWidth = 80
)

// table shows the fields that have a col tag, or all of them if none has. It also reports whether
// every cell is shown whole.
func table(row *op.Shape, rows reflect.Value) (string, bool) {
	if rows.Len() == 0 {
		return "", true
	}
	columns := slices.DeleteFunc(slices.Clone(row.Fields()), func(f op.Field) bool { return f.Column == "" })
	if len(columns) == 0 {
		columns = row.Fields()
	}
	var text strings.Builder
	writer := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	cells, whole := make([]string, len(columns)), true
	for i, column := range columns {
		cells[i] = cmp.Or(column.Column, strings.ToUpper(column.Name))
	}
	fmt.Fprintln(writer, strings.Join(cells, "\t"))
	for _, entry := range rows.Seq2() {
		for i, column := range columns {
			width := cellWidth
			if i == len(columns)-1 {
				width = lastCellWidth
			}
			full := brief(column.Shape, column.Of(row.Unwrap(entry)))
			cell := shorten(full, width)
			cells[i], whole = cmp.Or(cell, "-"), whole && cell == full
		}
		fmt.Fprintln(writer, strings.Join(cells, "\t"))
	}
	_ = writer.Flush() // It writes to memory.
	return text.String(), whole
}

// part is a field of an object, or an entry of a map or list, as text.
type part struct{ name, text string }

// parts shows each part of a value that is not empty.
func parts(shape *op.Shape, value reflect.Value, show func(*op.Shape, reflect.Value) string) (all []part) {
	switch shape.Kind {
	case op.ObjectShape:
		for _, field := range shape.Fields() {
			// An action is for programs; people get the command line that stands beside it.
			if member := field.Of(value); !field.Omitted(member) && field.Shape.Type != reflect.TypeFor[op.Action]() {
				all = append(all, part{field.Name, show(field.Shape, member)})
			}
		}
	case op.MapShape:
		for key, entry := range value.Seq2() {
			all = append(all, part{shorten(printable(key.String()), lineWidth), cmp.Or(show(shape.Elem, entry), `""`)})
		}
		slices.SortFunc(all, func(a, b part) int { return strings.Compare(a.name, b.name) })
	default:
		for _, entry := range value.Seq2() {
			all = append(all, part{text: show(shape.Elem, entry)})
		}
	}
	return slices.DeleteFunc(all, func(p part) bool { return p.text == "" })
}

// brief shows a value as compactly as it can be read. An unset value is empty.
func brief(shape *op.Shape, value reflect.Value) string {
	if value = shape.Unwrap(value); !value.IsValid() {
		return ""
	}
	if moment, ok := value.Interface().(time.Time); ok {
		return moment.Local().Format(time.DateTime)
	}
	if stringer, ok := value.Interface().(fmt.Stringer); ok && shape.Kind != op.DocumentShape {
		return printable(stringer.String())
	}
	switch shape.Kind {
	case op.TextShape, op.RefShape:
		return printable(value.String())
	case op.BytesShape:
		return fmt.Sprintf("%d bytes; save them with --output", value.Len())
	case op.ObjectShape, op.MapShape, op.ListShape:
		var texts []string
		for _, p := range parts(shape, value, brief) {
			if p.name != "" {
				p.text = p.name + "=" + p.text
			}
			texts = append(texts, p.text)
		}
		if shape.Kind == op.ListShape {
			return strings.Join(texts, ", ")
		}
		return strings.Join(texts, " ")
	default:
		data, _ := op.Marshal(value.Interface()) // It was read from JSON.
		return strings.TrimSuffix(printableJSON(string(data)), "null")
	}
}

// describe shows a result in full: an object as lines of field and value, a list as paragraphs.
func describe(shape *op.Shape, value reflect.Value) string {
	if !shape.Unwrap(value).IsValid() || !isComposite(shape) {
		return brief(shape, value)
	}
	show := detail
	if shape.Kind == op.ListShape {
		show = describe
	}
	all, width := parts(shape, shape.Unwrap(value), show), 0
	for _, p := range all {
		width = max(width, len([]rune(p.name)))
	}
	lines := make([]string, len(all))
	for i, p := range all {
		if lines[i] = strings.TrimRight(p.text, "\n"); p.name != "" {
			lines[i] = fmt.Sprintf("%-*s  %s", width, p.name, strings.ReplaceAll(lines[i], "\n", "\n"+strings.Repeat(" ", width+2)))
		}
	}
	if isObjectList(shape) {
		return strings.Join(lines, "\n\n")
	}
	return strings.Join(lines, "\n")
}

// detail shows one field of a result, on one line if it fits there.
func detail(shape *op.Shape, value reflect.Value) string {
	text := brief(shape, value)
	speaksForItself := shape.Type.Implements(reflect.TypeFor[fmt.Stringer]())
	if text == "" || speaksForItself || !isComposite(shape) {
		return text
	}
	if isObjectList(shape) {
		if rows, whole := table(shape.Elem, value); whole {
			return rows
		}
		return describe(shape, value)
	}
	if len(text) <= lineWidth && !strings.Contains(text, "\n") {
		return text
	}
	return describe(shape, value)
}

func isComposite(shape *op.Shape) bool {
	return shape.Kind == op.ObjectShape || shape.Kind == op.MapShape || shape.Kind == op.ListShape
}
