package ui

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"cadence/api/op"
)

// Control is one field of a Form. Its kind, its choices and whether it is required come from the
// declaration of the form's operation.
type Control struct {
	path, label, hint string
	values            []string
	options           []Option
	lines             int
	bare              bool
	attributes        templ.OrderedAttributes
}

// Option is one choice of a select.
type Option struct {
	Value, Label string
	// Group puts it under a heading.
	Group string
}

// Options makes a choice of each item.
func Options[T any](items []T, option func(T) Option) []Option {
	options := make([]Option, len(items))
	for i, item := range items {
		options[i] = option(item)
	}
	return options
}

// Field makes the control for a path in the operation's input, such as title, size.cpu or env[0].name.
func Field(path, label string) Control { return Control{path: path, label: label} }

// Value sets what the field starts with: a value, a pointer that may be nil, or a list.
func (c Control) Value(value any) Control {
	c.values = nil
	switch v := reflect.Indirect(reflect.ValueOf(value)); v.Kind() {
	case reflect.Invalid:
	case reflect.Slice:
		for i := range v.Len() {
			c.values = append(c.values, fmt.Sprint(v.Index(i)))
		}
	case reflect.Float64:
		c.values = []string{strconv.FormatFloat(v.Float(), 'f', -1, 64)}
	default:
		c.values = []string{fmt.Sprint(v)}
	}
	return c
}

// Hint adds a line of help.
func (c Control) Hint(hint string) Control { c.hint = hint; return c }

// Placeholder shows an example while the field is empty.
func (c Control) Placeholder(text string) Control { return c.Attr("placeholder", text) }

// Lines makes it a box of several lines.
func (c Control) Lines(lines int) Control { c.lines = lines; return c }

// Choose makes it a select or, for a list, a set of checkboxes.
func (c Control) Choose(options ...Option) Control {
	c.options = append([]Option{}, options...)
	return c
}

// Bare shows the label to screen readers alone.
func (c Control) Bare() Control { c.bare = true; return c }

// KeyOf fills the field with a key made from another field, until someone types in it.
func (c Control) KeyOf(path string) Control { return c.Attr("data-key-of", path) }

// Attr sets an HTML attribute, in place of any that the declaration leads to.
func (c Control) Attr(name string, value any) Control {
	c.attributes = append(c.attributes[:len(c.attributes):len(c.attributes)], templ.KV(name, value))
	return c
}

type formKey struct{}

// Render implements templ.Component.
func (c Control) Render(ctx context.Context, w io.Writer) error {
	decl, _ := ctx.Value(formKey{}).(*op.Decl)
	field, found := fieldAt(decl, c.path)
	if !found {
		return fmt.Errorf("the form's operation has no field %s", c.path)
	}
	enum := field.Shape.Enum
	if field.Shape.Kind == op.ListShape {
		enum = field.Shape.Elem.Enum
	}
	if c.options == nil && enum != nil {
		c.options = Options(enum, func(value string) Option { return Option{Value: value, Label: Words(value)} })
		if field.Shape.Kind != op.ListShape && !field.Rules.Required && (c.text() == "" || field.Shape.Nullable) {
			c.options = append([]Option{{}}, c.options...)
		}
	}
	if field.Shape.Kind == op.ListShape && c.options == nil && len(c.values) > 0 {
		c.values = []string{c.listed()}
	}
	// A box of one line would drop the line breaks.
	if c.lines == 0 && strings.Contains(c.text(), "\n") {
		c.lines = 2
	}
	return control(c, field.Shape.Kind, c.attributesFor(field)).Render(ctx, w)
}

func (c Control) text() string { return strings.Join(c.values, ", ") }

// listed spells a list for entries in fields.js, with quotes around an entry that it would otherwise misread.
func (c Control) listed() string {
	between, special := ", ", ",\r\n"
	if c.lines > 0 {
		between, special = "\n", "\r\n"
	}
	entries := slices.Clone(c.values)
	for i, entry := range entries {
		if strings.ContainsAny(entry, special) || strings.HasPrefix(entry, `"`) || entry != strings.TrimSpace(entry) {
			quoted, _ := json.Marshal(entry) // Text always encodes.
			entries[i] = string(quoted)
		}
	}
	return strings.Join(entries, between)
}

func fieldAt(decl *op.Decl, path string) (field op.Field, found bool) {
	if decl == nil {
		return field, false
	}
	field.Shape = decl.InputShape()
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		if field.Shape.Elem != nil {
			field = op.Field{Shape: field.Shape.Elem}
		} else if member := field.Shape.Field(name); member != nil {
			field = *member
		} else {
			return field, false
		}
	}
	return field, true
}

// readers names the function in fields.js that turns each kind of field into JSON.
var readers = map[op.ShapeKind]string{
	op.TextShape: "text", op.RefShape: "text", op.TimeShape: "text", op.IntegerShape: "number", op.NumberShape: "number",
	op.BooleanShape: "boolean", op.ListShape: "list", op.MapShape: "map", op.BytesShape: "file",
}

func (c Control) attributesFor(field op.Field) templ.Attributes {
	shape := field.Shape
	attributes := templ.Attributes{"name": c.path, "data-read": "json", "autocomplete": "off"}
	if reader, known := readers[shape.Kind]; known {
		attributes["data-read"] = reader
	}
	if field.Rules.Required {
		attributes["aria-required"] = "true"
	}
	// An empty box leaves its field out, unless it has to say that the field was emptied.
	switch {
	case shape.Nullable:
		attributes["data-empty"] = "null"
	case shape.Kind == op.ListShape && len(c.values) > 0:
		attributes["data-empty"] = "[]"
	case shape.Kind == op.TextShape && shape.Enum == nil && c.text() != "":
		attributes["data-empty"] = `""`
	}
	switch {
	case shape.Kind == op.ListShape && shape.Elem.Kind == op.IntegerShape:
		attributes["data-read"] = "numbers"
	case shape.Kind == op.BytesShape:
		attributes["type"] = "file"
	case field.Rules.Secret:
		attributes["type"] = "password"
	case field.Rules.Format == "space_key":
		attributes["data-capitals"] = true
	}
	for _, attribute := range c.attributes {
		attributes[attribute.Key] = attribute.Value
	}
	return attributes
}
