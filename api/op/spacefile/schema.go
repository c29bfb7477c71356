package spacefile

import (
	"encoding/json"
	"reflect"

	"cadence/api/op"
)

// Schema returns the JSON Schema with which an editor completes and checks a file.
func Schema() ([]byte, error) {
	schema, err := json.MarshalIndent(struct {
		Dialect string `json:"$schema"`
		Title   string `json:"title"`
		*op.Schema
		Extensions map[string]struct{} `json:"patternProperties"`
	}{
		"http://json-schema.org/draft-07/schema#", "A Cadence space",
		schemaOf(op.ShapeOf(reflect.TypeFor[File]())), map[string]struct{}{"^" + extensionPrefix: {}},
	}, "", "  ")
	return append(schema, '\n'), err
}

// scalars are what an editor may take a text to be.
var scalars = []string{"string", "number", "boolean"}

func schemaOf(shape *op.Shape) *op.Schema {
	switch values := valuesOf(shape); {
	case values != nil:
		return &op.Schema{Type: []string{"object", "null"}, AdditionalProperties: schemaOf(values)}
	case shape.Kind == op.MapShape:
		return &op.Schema{Type: "object", AdditionalProperties: schemaOf(shape.Elem)}
	case shape.Kind == op.ListShape:
		return &op.Schema{Type: "array", Items: schemaOf(shape.Elem)}
	case shape.Kind == op.ObjectShape:
		return objectSchema(shape)
	case shape.Type.Kind() == reflect.String && shape.Enum == nil:
		return &op.Schema{Type: scalars}
	default:
		return op.InputSchema([]op.Field{{Shape: shape}}).Properties[""]
	}
}

func objectSchema(shape *op.Shape) *op.Schema {
	schema := op.InputSchema(shape.Fields())
	for _, field := range shape.Fields() {
		if field.Rules.Format == "" && field.Shape.Kind != op.NumberShape && field.Shape.Kind != op.IntegerShape {
			schema.Properties[field.Name] = schemaOf(field.Shape)
			schema.Properties[field.Name].Description = field.Doc
		}
	}
	types := []string{"object"}
	if schema.Required == nil {
		types = append(types, "null")
	}
	if shortField(shape) != nil {
		types = append(types, scalars...)
	}
	schema.Type = types
	return schema
}
