package op

import (
	"path"
	"reflect"
	"slices"
	"strings"
)

// Schema is the part of JSON Schema that describes Cadence's types. No property is a boolean
// schema, which some MCP clients cannot read.
type Schema struct {
	Ref string `json:"$ref,omitempty"`
	// Type is one name or a list of names.
	Type            any                `json:"type,omitempty"`
	Description     string             `json:"description,omitempty"`
	AnyOf           []*Schema          `json:"anyOf,omitempty"`
	Enum            []*string          `json:"enum,omitempty"`
	Format          string             `json:"format,omitempty"`
	Pattern         string             `json:"pattern,omitempty"`
	ContentEncoding string             `json:"contentEncoding,omitempty"`
	WriteOnly       bool               `json:"writeOnly,omitempty"`
	Minimum         *float64           `json:"minimum,omitempty"`
	Maximum         *float64           `json:"maximum,omitempty"`
	MinLength       *float64           `json:"minLength,omitempty"`
	MaxLength       *float64           `json:"maxLength,omitempty"`
	MinItems        *float64           `json:"minItems,omitempty"`
	MaxItems        *float64           `json:"maxItems,omitempty"`
	MaxProperties   *float64           `json:"maxProperties,omitempty"`
	Items           *Schema            `json:"items,omitempty"`
	Properties      map[string]*Schema `json:"properties,omitzero"`
	// AdditionalProperties is a map's *Schema, or false for an input that takes no other fields.
	AdditionalProperties any      `json:"additionalProperties,omitempty"`
	Required             []string `json:"required,omitempty"`
}

// InputSchema describes an object of input fields. It refers to nothing outside itself.
func InputSchema(fields []Field) *Schema {
	schema := (&schemaWriter{}).object(fields)
	schema.AdditionalProperties = false
	return schema
}

// Components holds the schemas of results by name, as an OpenAPI document does.
type Components map[string]*Schema

// ResultSchema describes a result, adding the objects in it to the components.
func (c Components) ResultSchema(shape *Shape) *Schema {
	return (&schemaWriter{components: c}).value(shape, FieldRules{}, false)
}

// schemaWriter describes results if it has components, and otherwise inputs.
type schemaWriter struct {
	components Components
	enclosing  []reflect.Type
}

var schemaTypes = [...][]string{
	DocumentShape: {"object", "array", "string", "number", "boolean", "null"},
	TextShape:     {"string"},
	IntegerShape:  {"integer"},
	NumberShape:   {"number"},
	BooleanShape:  {"boolean"},
	RefShape:      {"integer", "string"},
	TimeShape:     {"string"},
	BytesShape:    {"string"},
	ListShape:     {"array"},
	MapShape:      {"object"},
	ObjectShape:   {"object"},
}

func (w *schemaWriter) object(fields []Field) *Schema {
	schema, result := &Schema{Type: "object", Properties: map[string]*Schema{}}, w.components != nil
	for _, field := range fields {
		always := field.Rules.Null || !field.omitEmpty && !field.omitZero
		orNull := field.Shape.Nullable || field.Rules.Null || result && always && field.Shape.Pointer
		property := w.value(field.Shape, field.Rules, orNull)
		property.Description, property.WriteOnly = field.Description(), field.Rules.Secret
		schema.Properties[field.Name] = property
		if result && always || !result && field.Rules.Required {
			schema.Required = append(schema.Required, field.Name)
		}
	}
	return schema
}

func (w *schemaWriter) value(shape *Shape, rules FieldRules, orNull bool) *Schema {
	schema, types := &Schema{}, schemaTypes[shape.Kind]
	switch shape.Kind {
	case ObjectShape:
		if w.components != nil {
			return w.reference(shape, orNull)
		}
		if !slices.Contains(w.enclosing, shape.Type) {
			schema = (&schemaWriter{enclosing: append(slices.Clip(w.enclosing), shape.Type)}).object(shape.Fields())
		}
	case ListShape:
		schema.Items = w.value(shape.Elem, rules.ofEntries(), false)
		schema.MinItems, schema.MaxItems = rules.Min, rules.Max
	case MapShape:
		schema.AdditionalProperties = w.value(shape.Elem, rules.ofEntries(), shape.Elem.Pointer)
		schema.MaxProperties = rules.Max
	case TextShape:
		schema.Pattern, schema.Format = textFormats[rules.Format].pattern, textFormats[rules.Format].schemaName
		schema.MinLength, schema.MaxLength = rules.Min, rules.Max
		for _, value := range shape.Enum {
			schema.Enum = append(schema.Enum, &value)
		}
		if orNull && schema.Enum != nil {
			schema.Enum = append(schema.Enum, nil)
		}
	case IntegerShape, NumberShape:
		schema.Minimum, schema.Maximum = rules.Min, rules.Max
	case TimeShape:
		schema.Format = "date-time"
	case BytesShape:
		schema.ContentEncoding = "base64"
	case DocumentShape:
		schema.Items, orNull = &Schema{}, false // Model vendors want items wherever there may be an array.
	default:
	}
	if orNull {
		types = slices.Concat(types, []string{"null"})
	}
	if schema.Type = types; len(types) == 1 {
		schema.Type = types[0]
	}
	return schema
}

func (w *schemaWriter) reference(shape *Shape, orNull bool) *Schema {
	name := shape.Name()
	if w.components[name] == nil {
		w.components[name] = &Schema{} // A type that holds itself finds this.
		w.components[name] = w.object(shape.Fields())
	}
	reference := &Schema{Ref: "#/components/schemas/" + name}
	if orNull {
		return &Schema{AnyOf: []*Schema{reference, {Type: "null"}}}
	}
	return reference
}

// Name is an object's name in schemas and the reference: Task, or TaskList for a List of them.
func (s *Shape) Name() string {
	name, argument, _ := strings.Cut(strings.TrimSuffix(s.Type.Name(), "]"), "[")
	return strings.TrimPrefix(path.Ext("."+argument), ".") + name
}

// Description is the field's doc, and what a worker may leave out.
func (f Field) Description() string {
	if f.Rules.Own == "" {
		return f.Doc
	}
	return f.Doc + " Required, except that a worker may leave it out to mean its own " + f.Rules.Own + "."
}
