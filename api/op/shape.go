package op

import (
	"encoding/json/jsontext"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
)

// ShapeKind is what a value looks like on the wire.
type ShapeKind int

// The kinds of shape. A document is JSON whose insides are not described.
const (
	DocumentShape ShapeKind = iota
	TextShape
	IntegerShape
	NumberShape
	BooleanShape
	RefShape
	TimeShape
	BytesShape
	ListShape
	MapShape
	ObjectShape
)

// Shape describes a wire type. Decoding, encoding, schemas and the CLI's flags all read it, so
// they cannot disagree.
type Shape struct {
	Kind ShapeKind
	// Type is the Go type inside any pointer or Nullable.
	Type reflect.Type
	// Pointer and Nullable say what wraps Type.
	Pointer, Nullable bool
	// Enum lists the values of an enumeration.
	Enum []string
	// Elem describes the entries of a list or map.
	Elem *Shape

	// Fields are derived on first use, which keeps the CLI's start quick and lets types recur.
	fields func() []Field
}

// Field describes one member of an object.
type Field struct {
	Name, Doc string
	// Column is the field's heading in a table, if it has one.
	Column string
	Rules  FieldRules
	Shape  *Shape

	index               []int
	omitEmpty, omitZero bool
}

var shapes sync.Map // reflect.Type to *Shape

// ShapeOf describes a type.
func ShapeOf(t reflect.Type) *Shape {
	shape, known := shapes.Load(t)
	if !known {
		shape, _ = shapes.LoadOrStore(t, deriveShape(t))
	}
	return shape.(*Shape)
}

// InputShape describes what the operation takes.
func (d *Decl) InputShape() *Shape { return ShapeOf(d.in) }

// OutputShape describes what the operation gives.
func (d *Decl) OutputShape() *Shape { return ShapeOf(d.out) }

// Fields lists an object's fields in the order of their declaration.
func (s *Shape) Fields() []Field {
	if s.Kind != ObjectShape {
		return nil
	}
	return s.fields()
}

// Field returns the field of that name, or nil.
func (s *Shape) Field(name string) *Field {
	fields := s.Fields()
	for i := range fields {
		if fields[i].Name == name {
			return &fields[i]
		}
	}
	return nil
}

// Unwrap looks through a value's pointer or Nullable. The result is not valid if there is nothing
// inside.
func (s *Shape) Unwrap(value reflect.Value) reflect.Value {
	if s.Nullable {
		value = value.FieldByName("Value")
	}
	return reflect.Indirect(value)
}

// Of returns the field's value in an object.
func (f Field) Of(object reflect.Value) reflect.Value { return object.FieldByIndex(f.index) }

func (Nullable[T]) wrapped() reflect.Type { return reflect.TypeFor[T]() }

func deriveShape(t reflect.Type) *Shape {
	if t.Kind() == reflect.Pointer {
		shape := *ShapeOf(t.Elem())
		shape.Pointer = true
		return &shape
	}
	if nullable, ok := reflect.Zero(t).Interface().(interface{ wrapped() reflect.Type }); ok {
		shape := *ShapeOf(nullable.wrapped())
		shape.Nullable = true
		return &shape
	}
	shape := &Shape{Kind: shapeKindOf(t), Type: t}
	switch shape.Kind {
	case TextShape:
		shape.Enum = enumOf(t)
	case ListShape, MapShape:
		shape.Elem = ShapeOf(t.Elem())
	case ObjectShape:
		shape.fields = sync.OnceValue(func() []Field { return appendFields(nil, t, nil) })
	default:
	}
	return shape
}

func shapeKindOf(t reflect.Type) ShapeKind {
	zero := reflect.Zero(t)
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[Ref]():
		return RefShape
	case t == reflect.TypeFor[time.Time]():
		return TimeShape
	case t == reflect.TypeFor[jsontext.Value]():
		return DocumentShape
	case kind == reflect.String:
		return TextShape
	case kind == reflect.Bool:
		return BooleanShape
	case zero.CanInt():
		return IntegerShape
	case zero.CanFloat():
		return NumberShape
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return BytesShape
	case kind == reflect.Slice:
		return ListShape
	case kind == reflect.Map && t.Key().Kind() == reflect.String:
		return MapShape
	case kind == reflect.Struct:
		return ObjectShape
	default:
		return DocumentShape
	}
}

func enumOf(t reflect.Type) (enum []string) {
	if method := reflect.Zero(t).MethodByName("Values"); method.IsValid() {
		for _, value := range method.Call(nil)[0].Seq2() {
			enum = append(enum, value.String())
		}
	}
	return enum
}

// appendFields flattens embedded structs as encoding/json does: the shallowest of a name wins.
func appendFields(fields []Field, t reflect.Type, parent []int) []Field {
	for member := range t.Fields() {
		index := slices.Concat(parent, member.Index)
		name, options, _ := strings.Cut(member.Tag.Get("json"), ",")
		if member.Anonymous && name == "" {
			fields = appendFields(fields, member.Type, index)
			continue
		}
		if name == "-" || !member.IsExported() {
			continue
		}
		if name == "" {
			name = member.Name
		}
		field := Field{
			Name: name, Doc: member.Tag.Get("doc"), Column: member.Tag.Get("col"),
			Rules: parseFieldRules(member.Tag.Get("rule")), Shape: ShapeOf(member.Type), index: index,
			omitEmpty: strings.Contains(options, "omitempty"), omitZero: strings.Contains(options, "omitzero"),
		}
		if rival := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }); rival < 0 {
			fields = append(fields, field)
		} else if len(index) < len(fields[rival].index) {
			fields[rival] = field
		}
	}
	return fields
}
