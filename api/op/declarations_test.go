package op

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The surfaces trust the declarations, so this finds the mistakes that the compiler cannot.
func TestDeclarationsAreSound(t *testing.T) {
	for _, decl := range All() {
		t.Run(decl.Name, func(t *testing.T) {
			assert.Regexp(t, `^[a-z]+(_[a-z]+)*$`, decl.Name)
			assert.Regexp(t, `^[A-Z].*\.$`, decl.Summary)
			assert.NotEmpty(t, decl.Access.Callers())
			in := decl.InputShape()
			require.Equal(t, ObjectShape, in.Kind)
			require.Equal(t, ObjectShape, decl.OutputShape().Kind)
			for _, field := range decl.InputFields(nil) {
				assert.NotEmpty(t, field.Doc, "%s has no doc", field.Name)
			}
			assertDocumentsAreRaw(t, in)
			if decl.Effect == Reads && in.Field("wait_seconds") != nil {
				assert.True(t, decl.Waits, "in a snapshot it would wait for a change that it cannot see")
			}
			for _, route := range decl.Routes {
				for _, name := range slices.Concat(route.PathParams(), route.Only, route.Requires) {
					assert.NotNil(t, in.Field(name), "%s names %s, which is no field", route.Path, name)
				}
			}
			if via := decl.Access.Via; via != nil {
				assert.NotNil(t, in.Field(via.Field))
			}
			result, err := Marshal(reflect.New(decl.out).Interface())
			require.NoError(t, err)
			assert.True(t, json.Valid(result))
		})
	}
}

// A type that has no other shape is taken for a document, and Decode can fill only a raw one.
func assertDocumentsAreRaw(t *testing.T, shape *Shape) {
	if shape.Kind == DocumentShape {
		assert.Equal(t, reflect.TypeFor[json.RawMessage](), shape.Type)
	}
	if shape.Elem != nil {
		assertDocumentsAreRaw(t, shape.Elem)
	}
	for _, field := range shape.Fields() {
		assertDocumentsAreRaw(t, field.Shape)
	}
}

func TestResultsHaveDistinctNamesAndAllTheirFields(t *testing.T) {
	types := map[string]reflect.Type{}
	var visit func(shape *Shape)
	visit = func(shape *Shape) {
		if shape.Elem != nil {
			visit(shape.Elem)
		}
		if shape.Kind != ObjectShape || types[shape.Name()] == shape.Type {
			return
		}
		assert.Regexp(t, `^\w+$`, shape.Name(), shape.Type.String())
		assert.NotContains(t, types, shape.Name())
		types[shape.Name()] = shape.Type
		unset, err := Marshal(reflect.New(shape.Type).Interface())
		require.NoError(t, err)
		for _, field := range shape.Fields() {
			if field.Rules.Null {
				assert.Contains(t, string(unset), `"`+field.Name+`":null`, "%s needs marshalWithNulls", shape.Type)
			}
			visit(field.Shape)
		}
	}
	for _, decl := range All() {
		visit(decl.OutputShape())
	}
	assert.Contains(t, types, "TaskList")
}

func TestInputSchema(t *testing.T) {
	type tree struct {
		Name    string            `json:"name" rule:"required,format=key,max=9" doc:"Its name."`
		Outcome Nullable[Outcome] `json:"outcome,omitzero"`
		Parent  Ref               `json:"parent,omitempty"`
		Weights map[string]*int32 `json:"weights,omitempty" rule:"max=2"`
		Kind    string            `json:"kind,omitempty" rule:"rest"`
		Vendor  string            `json:"vendor,omitempty"`
	}
	decl := Decl{in: reflect.TypeFor[tree](), Ignored: []string{"vendor"}}
	schema, err := json.Marshal(InputSchema(decl.InputFields(nil)))
	require.NoError(t, err)
	assert.JSONEq(t, `{"type": "object", "additionalProperties": false, "required": ["name"], "properties": {
		"name": {"type": "string", "description": "Its name.", "pattern": "^[a-z][a-z0-9_-]*$", "maxLength": 9},
		"outcome": {"type": ["string", "null"], "enum": ["success", "failure", null]},
		"parent": {"type": ["integer", "string"]},
		"weights": {"type": "object", "maxProperties": 2, "additionalProperties": {"type": ["integer", "null"]}}
	}}`, string(schema))
}

func TestSchemasOfATypeThatHoldsItself(t *testing.T) {
	type node struct {
		Next *node `json:"next"`
	}
	shape := ShapeOf(reflect.TypeFor[node]())
	assert.Equal(t, &Schema{Type: "object"}, InputSchema(shape.Fields()).Properties["next"].Properties["next"])

	components := Components{}
	assert.Equal(t, "#/components/schemas/node", components.ResultSchema(shape).Ref)
	assert.Equal(t, []*Schema{{Ref: "#/components/schemas/node"}, {Type: "null"}}, components["node"].Properties["next"].AnyOf)
}
