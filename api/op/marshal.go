package op

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Marshal writes a result as every surface gives it. Unlike encoding/json it writes an unset list
// as [] and an unset map as {}, times in UTC, and a Ref that holds an id as a number.
func Marshal(result any) ([]byte, error) {
	data, err := (&encoder{}).encode(result)
	if !utf8.Valid(data) {
		data = bytes.ToValidUTF8(data, []byte("\uFFFD"))
	}
	return data, err
}

// MarshalInput writes an input in the flat form, leaving out what is unset. Bad UTF-8 is left for
// Decode to refuse or scrub.
func MarshalInput(in any) ([]byte, error) { return (&encoder{input: true}).encode(in) }

type encoder struct {
	input bool
	data  []byte
	err   error
}

func (e *encoder) encode(value any) ([]byte, error) {
	if value == nil {
		return []byte("null"), nil
	}
	e.value(reflect.ValueOf(value), ShapeOf(reflect.TypeOf(value)))
	return e.data, e.err
}

func (e *encoder) value(value reflect.Value, shape *Shape) {
	if value = shape.Unwrap(value); !value.IsValid() {
		e.data = append(e.data, "null"...)
		return
	}
	switch shape.Kind {
	case ObjectShape:
		e.data = append(e.data, '{')
		for _, field := range shape.Fields() {
			if member := field.Of(value); !e.omits(field, member) {
				e.member(field.Name, member, field.Shape)
			} else if field.Rules.Null && !e.input {
				e.data = append(append(e.data, jsonMember(field.Name, []byte("null"))...), ',')
			}
		}
		e.data = closeJSON(e.data, '}')
	case MapShape:
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		e.data = append(e.data, '{')
		for _, key := range keys {
			e.member(key.String(), value.MapIndex(key), shape.Elem)
		}
		e.data = closeJSON(e.data, '}')
	case ListShape:
		e.data = append(e.data, '[')
		for _, entry := range value.Seq2() {
			e.value(entry, shape.Elem)
			e.data = append(e.data, ',')
		}
		e.data = closeJSON(e.data, ']')
	default:
		e.leaf(value, shape)
	}
}

func (e *encoder) member(name string, value reflect.Value, shape *Shape) {
	e.data = append(appendQuoted(e.data, name), ':')
	e.value(value, shape)
	e.data = append(e.data, ',')
}

func (e *encoder) leaf(value reflect.Value, shape *Shape) {
	switch leaf := value.Interface(); {
	case shape.Kind == RefShape && ID(leaf.(Ref).ID()) == leaf:
		e.data = append(e.data, value.String()...)
	case shape.Kind == RefShape, shape.Kind == TextShape:
		e.data = appendQuoted(e.data, value.String())
	case shape.Kind == IntegerShape:
		e.data = strconv.AppendInt(e.data, value.Int(), 10)
	case shape.Kind == TimeShape:
		e.data = appendQuoted(e.data, leaf.(time.Time).UTC().Format(time.RFC3339Nano))
	case shape.Kind == BytesShape && value.Len() == 0:
		e.data = appendQuoted(e.data, "")
	case shape.Type == reflect.TypeFor[json.RawMessage]() && value.Len() == 0:
		e.data = append(e.data, "null"...)
	default:
		buffer := bytes.NewBuffer(e.data)
		standard := json.NewEncoder(buffer)
		standard.SetEscapeHTML(false)
		e.err = errors.Join(e.err, standard.Encode(leaf))
		e.data = bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
	}
}

func (e *encoder) omits(field Field, value reflect.Value) bool {
	kind := field.Shape.Kind
	unsetIsZero := kind != IntegerShape && kind != NumberShape && kind != BooleanShape && kind != ObjectShape
	return field.Omitted(value) || e.input && value.IsZero() && (unsetIsZero || field.Shape.Nullable)
}

// Omitted reports whether the field's json tag leaves this value out.
func (f Field) Omitted(value reflect.Value) bool {
	if kind := value.Kind(); f.omitEmpty && (kind == reflect.Slice || kind == reflect.Map) {
		return value.Len() == 0
	}
	return (f.omitZero || f.omitEmpty && value.Kind() != reflect.Struct) && value.IsZero()
}
