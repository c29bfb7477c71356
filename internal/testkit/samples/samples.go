// Package samples makes a call of any operation from its declaration, in a space that has one of
// everything.
package samples

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"cadence/api/op"
	"cadence/internal/testkit"
)

// Key is the text that stands for any name.
const Key = "a-sample-key"

// Object is JSON whose shape is whatever the operation under test declares.
type Object map[string]any

// JSON encodes the object.
func (o Object) JSON() []byte {
	body, err := json.Marshal(o)
	if err != nil {
		panic(err)
	}
	return body
}

// With returns a copy that has one more member.
func (o Object) With(name string, value any) Object {
	changed := maps.Clone(o)
	changed[name] = value
	return changed
}

// Furniture has the id of one thing of each kind in a space, by the noun of its operations.
type Furniture struct {
	Space string
	IDs   map[string]int64
	// Suffix ends every name that is made up, to tell one call's from another's.
	Suffix string
}

// The nouns of the fields whose names do not give them away.
var fieldNouns = map[string]string{
	"parent_id": "blockers", "depends_on": "blockers", "subject_id": "tasks", "from_stage_id": "stages", "requires_check": "checks",
	"provider_id": "llm_providers", "source_id": "inbound_sources", "rule_id": "inbound_rules", "skill_version_ids": "agent_skill_versions",
	"worker_version_id": "ready_versions",
}

// text knows what handlers check further, by format or by field.
func (f Furniture) text(field op.Field) string {
	texts := map[string]string{
		"space_key": "NEW" + f.Suffix, "email": "new" + f.Suffix + "@example.com", "url": "https://example.com", "env_name": "NAME",
		"vendor": testkit.Vendor, "model": testkit.Model,
	}
	return cmp.Or(texts[field.Rules.Format], texts[field.Name], Key+f.Suffix)
}

// NounOf returns the kind of thing that an operation is about.
func NounOf(decl *op.Decl) string {
	noun, _ := decl.Command()
	return strings.ReplaceAll(noun, "-", "_")
}

// NamedBy returns the noun of what a field identifies, or "" if it holds no id.
func NamedBy(decl *op.Decl, field op.Field) string {
	noun, isID := strings.CutSuffix(strings.TrimSuffix(field.Name, "s"), "_id")
	switch {
	case field.Rules.Own != "":
		return field.Rules.Own + "s"
	case field.Name == "id":
		return NounOf(decl)
	case isID && field.Shape.Kind != op.TextShape:
		return cmp.Or(fieldNouns[field.Name], noun+"s")
	default:
		return fieldNouns[field.Name]
	}
}

// Input is the least that the operation takes from a worker or from anyone else, naming things that exist.
func (f Furniture) Input(decl *op.Decl, byWorker bool) Object {
	in := Object{}
	for _, field := range decl.InputFields(nil) {
		switch {
		case field.Name == "space_key":
			in[field.Name] = f.Space
		case field.Rules.Required, field.Rules.Own != "" && !byWorker:
			in[field.Name] = f.Sample(decl, field, field.Shape)
		}
	}
	return in
}

// Sample makes a value that the field's rules accept. shape is the field's own or its entries'.
func (f Furniture) Sample(decl *op.Decl, field op.Field, shape *op.Shape) any {
	if noun := NamedBy(decl, field); noun != "" && shape.Kind != op.ListShape {
		return cmp.Or(f.IDs[noun], 1)
	}
	switch shape.Kind {
	case op.TextShape, op.RefShape:
		if shape.Enum != nil {
			return shape.Enum[0]
		}
		return f.text(field)
	case op.IntegerShape, op.NumberShape:
		return max(1, op.Value(field.Rules.Min))
	case op.BooleanShape:
		return true
	case op.TimeShape:
		return "2030-01-01T00:00:00Z"
	case op.BytesShape:
		return []byte(Key)
	case op.ListShape:
		return []any{f.Sample(decl, field, shape.Elem)}
	case op.MapShape:
		return Object{Key: f.Sample(decl, field, shape.Elem)}
	default:
		members := Object{}
		for _, member := range shape.Fields() {
			if member.Rules.Required {
				members[member.Name] = f.Sample(decl, member, member.Shape)
			}
		}
		return members
	}
}
