package spacefile

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"cadence/api/op"
)

// extensionPrefix starts the top-level keys that are skipped, under which a file can keep anchors.
const extensionPrefix = "x-"

// Read decodes a file, and says where each part of it stands. A field's type decides how its value
// is read, so no and 1.10 are text wherever text is wanted. Any error is an *op.Error.
func Read(name, text string) (File, *Place, error) {
	file, top := Default[File](""), &Place{Line: 1, file: name}
	document, err := parse(text, top)
	if err == nil {
		err = new(walker).read(document, top, op.ShapeOf(reflect.TypeOf(file)), reflect.ValueOf(&file).Elem(), 0)
	}
	return file, top, err
}

// read fills a target that already holds its defaults. Null leaves them.
func (w *walker) read(node *yaml.Node, at *Place, shape *op.Shape, target reflect.Value, depth int) (err error) {
	if node, err = w.visit(node, at, depth); err != nil {
		return err
	}
	if isNull(node) {
		if shape.Pointer {
			return nil
		}
		return checkRequired(at, shape)
	}
	if shape.Pointer {
		target.Set(preset(shape.Type, "").Addr())
		target = target.Elem()
	}
	switch short := shortField(shape); {
	case shape.Kind == op.DocumentShape:
		return w.readDocument(node, at, target, depth)
	case short != nil && node.Kind == yaml.ScalarNode:
		return readScalar(node, at, short.Shape, short.Of(target))
	case shape.Kind == op.ObjectShape:
		return w.readObject(node, at, shape, target, depth)
	case shape.Kind == op.MapShape, valuesOf(shape) != nil:
		return w.readMap(node, at, shape, target, depth)
	case shape.Kind == op.ListShape:
		return w.readList(node, at, shape, target, depth)
	default:
		return readScalar(node, at, shape, target)
	}
}

func (w *walker) readObject(node *yaml.Node, at *Place, shape *op.Shape, target reflect.Value, depth int) error {
	if node.Kind != yaml.MappingNode {
		return at.Errorf("expected a mapping with any of: %s", fieldNames(shape))
	}
	members, err := w.members(node, at, depth)
	if err != nil {
		return err
	}
	for _, m := range members {
		field := shape.Field(m.key)
		switch {
		case field == nil && depth == 0 && strings.HasPrefix(m.key, extensionPrefix):
		case field == nil:
			return at.add(m.key, m.line).Errorf("there is no such field; expected one of: %s", fieldNames(shape))
		case field.Rules.Required && (isNull(m.value) || m.value.Alias != nil && isNull(m.value.Alias)):
			return at.add(m.key, m.line).Errorf("a value is required")
		default:
			if err := w.read(m.value, at.add(m.key, m.line), field.Shape, field.Of(target), depth+1); err != nil {
				return err
			}
		}
	}
	return checkRequired(at, shape)
}

func checkRequired(at *Place, shape *op.Shape) error {
	for _, field := range shape.Fields() {
		if field.Rules.Required && !at.Has(field.Name) {
			return at.Errorf("%s is required", field.Name)
		}
	}
	return nil
}

func fieldNames(shape *op.Shape) string {
	var names []string
	for _, field := range shape.Fields() {
		names = append(names, field.Name)
	}
	return strings.Join(names, ", ")
}

func (w *walker) readMap(node *yaml.Node, at *Place, shape *op.Shape, target reflect.Value, depth int) error {
	if node.Kind != yaml.MappingNode {
		return at.Errorf("expected a mapping, with each name as a key and no dash before it")
	}
	members, err := w.members(node, at, depth)
	if err != nil {
		return err
	}
	values := shape.Elem
	if shape.Kind == op.ListShape {
		values = valuesOf(shape)
	} else if len(members) > 0 {
		target.Set(reflect.MakeMap(shape.Type))
	}
	for _, m := range members {
		value := preset(values.Type, m.key)
		if err := w.read(m.value, at.add(m.key, m.line), values, value, depth+1); err != nil {
			return err
		}
		if shape.Kind == op.MapShape {
			target.SetMapIndex(reflect.ValueOf(m.key), value)
			continue
		}
		entry := reflect.New(shape.Elem.Type).Elem()
		entry.Field(0).SetString(m.key)
		entry.Field(1).Set(value)
		target.Set(reflect.Append(target, entry))
	}
	return nil
}

func (w *walker) readList(node *yaml.Node, at *Place, shape *op.Shape, target reflect.Value, depth int) error {
	if node.Kind != yaml.SequenceNode {
		return at.Errorf("expected a list: [one, two], or a line for each that starts with a dash")
	}
	target.SetZero()
	for i, item := range node.Content {
		entry, here := reflect.New(shape.Elem.Type).Elem(), at.add(itemKey(i), item.Line)
		if isNull(item) || item.Alias != nil && isNull(item.Alias) {
			return here.Errorf("the entry is empty")
		}
		if err := w.read(item, here, shape.Elem, entry, depth+1); err != nil {
			return err
		}
		target.Set(reflect.Append(target, entry))
	}
	return nil
}

func readScalar(node *yaml.Node, at *Place, shape *op.Shape, target reflect.Value) error {
	at.text = node.Value
	switch digits := strings.ReplaceAll(node.Value, "_", ""); shape.Kind {
	case op.BooleanShape:
		if node.Decode(target.Addr().Interface()) != nil {
			return at.Errorf("expected true or false")
		}
	case op.IntegerShape:
		// In base ten, since nobody who writes 010 means eight.
		integer, err := strconv.ParseInt(digits, 10, shape.Type.Bits())
		if err != nil {
			return at.Errorf("expected a whole number, with no unit, of at most %d", int64(1)<<(shape.Type.Bits()-1)-1)
		}
		target.SetInt(integer)
	case op.NumberShape:
		number, err := strconv.ParseFloat(digits, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return at.Errorf("expected a number with no unit, such as 2 or 0.5")
		}
		target.SetFloat(number)
	default:
		if node.Kind != yaml.ScalarNode {
			return at.Errorf("expected text; put text that starts with { or [, or has a colon in it, in quotes")
		}
		if shape.Enum != nil && !slices.Contains(shape.Enum, node.Value) {
			return at.Errorf("expected one of: %s", strings.Join(shape.Enum, ", "))
		}
		target.SetString(node.Value)
	}
	return nil
}

func (w *walker) readDocument(node *yaml.Node, at *Place, target reflect.Value, depth int) error {
	document, err := w.untyped(node, at, depth)
	if err != nil {
		return err
	}
	raw, err := json.Marshal(document)
	target.SetBytes(raw)
	return err
}

// untyped reads what no type describes. A scalar is text unless JSON would spell it the same way.
func (w *walker) untyped(node *yaml.Node, at *Place, depth int) (_ any, err error) {
	switch node, err = w.visit(node, at, depth); {
	case err != nil:
		return nil, err
	case node.Kind == yaml.MappingNode:
		members, err := w.members(node, at, depth)
		object := map[string]any{}
		for i := 0; i < len(members) && err == nil; i++ {
			object[members[i].key], err = w.untyped(members[i].value, at, depth+1)
		}
		return object, err
	case node.Kind == yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = w.untyped(node.Content[i], at, depth+1)
		}
		return list, err
	case isNull(node):
		return nil, nil
	case node.ShortTag() != "!!str" && json.Valid([]byte(node.Value)):
		return json.RawMessage(node.Value), nil
	default:
		return node.Value, nil
	}
}
