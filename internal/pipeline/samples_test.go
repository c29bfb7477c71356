package pipeline_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"cadence/api/op"
	"cadence/internal/testkit"
)

const sampleKey = "a-sample-key"

// object is JSON whose shape is whatever the operation under test declares.
type object map[string]any

func (o object) json() []byte {
	body, err := json.Marshal(o)
	if err != nil {
		panic(err)
	}
	return body
}

func (o object) with(name string, value any) object {
	changed := maps.Clone(o)
	changed[name] = value
	return changed
}

// furniture has the id of one thing of each kind in a space, by the noun of its operations.
type furniture struct {
	space string
	ids   map[string]int64
}

// The nouns of the fields whose names do not give them away.
var fieldNouns = map[string]string{
	"parent_id": "blockers", "depends_on": "blockers", "subject_id": "tasks", "from_stage_id": "stages", "requires_check": "checks",
	"provider_id": "llm_providers", "source_id": "inbound_sources", "rule_id": "inbound_rules", "skill_version_ids": "agent_skill_versions",
	"worker_version_id": "ready_versions",
}

// Text that handlers check further, by format or by field.
var sampleTexts = map[string]string{
	"space_key": "NEW", "email": "new@example.com", "url": "https://example.com", "env_name": "NAME",
	"vendor": testkit.Vendor, "model": testkit.Model,
}

func nounOf(decl *op.Decl) string {
	noun, _ := decl.Command()
	return strings.ReplaceAll(noun, "-", "_")
}

// namedBy returns the noun of what a field identifies, or "" if it holds no id.
func namedBy(decl *op.Decl, field op.Field) string {
	noun, isID := strings.CutSuffix(strings.TrimSuffix(field.Name, "s"), "_id")
	switch {
	case field.Rules.Own != "":
		return field.Rules.Own + "s"
	case field.Name == "id":
		return nounOf(decl)
	case isID && field.Shape.Kind != op.TextShape:
		return cmp.Or(fieldNouns[field.Name], noun+"s")
	default:
		return fieldNouns[field.Name]
	}
}

// input is the least that the operation takes from that kind of caller, naming things that exist.
func (f furniture) input(decl *op.Decl, kind callers) object {
	in := object{}
	for _, field := range decl.InputFields(nil) {
		switch {
		case field.Name == "space_key":
			in[field.Name] = f.space
		case field.Rules.Required, field.Rules.Own != "" && kind&(liveWorker|deadWorker) == 0:
			in[field.Name] = f.sample(decl, field, field.Shape)
		}
	}
	return in
}

// sample makes a value that the field's rules accept. shape is the field's own or its entries'.
func (f furniture) sample(decl *op.Decl, field op.Field, shape *op.Shape) any {
	if noun := namedBy(decl, field); noun != "" && shape.Kind != op.ListShape {
		return cmp.Or(f.ids[noun], 1)
	}
	switch shape.Kind {
	case op.TextShape, op.RefShape:
		if shape.Enum != nil {
			return shape.Enum[0]
		}
		return cmp.Or(sampleTexts[field.Rules.Format], sampleTexts[field.Name], sampleKey)
	case op.IntegerShape, op.NumberShape:
		return max(1, op.Value(field.Rules.Min))
	case op.BooleanShape:
		return true
	case op.TimeShape:
		return "2030-01-01T00:00:00Z"
	case op.BytesShape:
		return []byte(sampleKey)
	case op.ListShape:
		return []any{f.sample(decl, field, shape.Elem)}
	case op.MapShape:
		return object{sampleKey: f.sample(decl, field, shape.Elem)}
	default:
		members := object{}
		for _, member := range shape.Fields() {
			if member.Rules.Required {
				members[member.Name] = f.sample(decl, member, member.Shape)
			}
		}
		return members
	}
}

// slot is a place for a value in an input, however deep.
type slot struct {
	op.Field
	// fill returns a valid input, but with that value here.
	fill func(value any) object
}

// slots returns every field of the operation's input, and of the objects inside it.
func (f furniture) slots(decl *op.Decl, kind callers) (slots []slot) {
	var visit func(fields []op.Field, base object, wrap func(any) object)
	visit = func(fields []op.Field, base object, wrap func(any) object) {
		for _, field := range fields {
			fill := func(value any) object { return wrap(base.with(field.Name, value)) }
			slots = append(slots, slot{field, fill})
			inner, fillInner := field.Shape, fill
			if inner.Kind == op.ListShape {
				inner, fillInner = inner.Elem, func(value any) object { return fill([]any{value}) }
			}
			if inner.Kind == op.ObjectShape {
				visit(inner.Fields(), f.sample(decl, field, inner).(object), fillInner)
			}
		}
	}
	visit(decl.InputFields(nil), f.input(decl, kind), func(in any) object { return in.(object) })
	return slots
}
