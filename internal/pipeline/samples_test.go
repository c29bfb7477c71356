package pipeline_test

import (
	"cadence/api/op"
	"cadence/internal/testkit/samples"
)

type object = samples.Object

// furniture makes inputs for each kind of caller.
type furniture struct{ samples.Furniture }

func (f furniture) input(decl *op.Decl, kind callers) object {
	return f.Input(decl, kind&(liveWorker|deadWorker) != 0)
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
			fill := func(value any) object { return wrap(base.With(field.Name, value)) }
			slots = append(slots, slot{field, fill})
			inner, fillInner := field.Shape, fill
			if inner.Kind == op.ListShape {
				inner, fillInner = inner.Elem, func(value any) object { return fill([]any{value}) }
			}
			if inner.Kind == op.ObjectShape {
				visit(inner.Fields(), f.Sample(decl, field, inner).(object), fillInner)
			}
		}
	}
	visit(decl.InputFields(nil), f.input(decl, kind), func(in any) object { return in.(object) })
	return slots
}
