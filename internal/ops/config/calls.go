package config

import (
	"context"
	"math"
	"net/http"
	"reflect"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/engine"
)

type handler[In, Out any] = func(context.Context, *engine.Tx, In) (Out, error)

// call runs a handler as the pipeline would, and lays a refusal at the file's line.
func (a *applier) call[In, Out any](ctx context.Context, at *spacefile.Place, handle handler[In, Out], in In) (out Out, err error) {
	if err = op.Validate(in); err == nil {
		out, err = handle(ctx, a.tx, in)
	}
	return out, at.Blame(err)
}

// do is call without the result.
func (a *applier) do[In, Out any](ctx context.Context, at *spacefile.Place, handle handler[In, Out], in In) error {
	_, err := a.call(ctx, at, handle, in)
	return err
}

// tryRemove deletes a thing, unless something stands in the way, which it then returns.
func (a *applier) tryRemove(ctx context.Context, remove handler[op.ByID, op.Deleted], id int64) (obstacle *op.Error, err error) {
	failure, err := a.tx.Attempt(ctx, func() error {
		_, err := remove(ctx, a.tx, byID(id))
		return err
	})
	if refusal := op.AsError(failure); refusal != nil && refusal.Status == http.StatusConflict {
		return refusal, err
	}
	if err != nil {
		return nil, err
	}
	return nil, failure
}

// everything is one page that holds a whole list. Configuration does not grow with history.
var everything = op.SpacePage{Limit: math.MaxInt32 - 1}

func byID(id int64) op.ByID { return op.ByID{ID: op.ID(id)} }

func named(key string) op.ByID { return op.ByID{ID: op.Ref(key)} }

// carried returns to with each field set that from has too, by name and type. A nil pointer leaves
// an update's optional field alone, and unsets a nullable one.
func carried[To any](to To, from any) To {
	source := reflect.ValueOf(from)
	for _, field := range op.ShapeOf(source.Type()).Fields() {
		twin := op.ShapeOf(reflect.TypeFor[To]()).Field(field.Name)
		if twin == nil || !alike(field.Shape.Type, twin.Shape.Type) {
			continue
		}
		value, target := field.Shape.Unwrap(field.Of(source)), twin.Of(reflect.ValueOf(&to).Elem())
		if twin.Shape.Nullable {
			target.FieldByName("Given").SetBool(true)
			target = target.FieldByName("Value")
		}
		if !value.IsValid() || twin.Shape.Nullable && !field.Shape.Pointer && value.IsZero() {
			continue
		}
		if target.Kind() == reflect.Pointer {
			target.Set(reflect.New(twin.Shape.Type))
			target = target.Elem()
		}
		target.Set(value.Convert(twin.Shape.Type))
	}
	return to
}

func alike(a, b reflect.Type) bool {
	return a == b || a.Kind() == reflect.String && b.Kind() == reflect.String
}

// overlaid returns base with the chosen fields of top.
func overlaid[T any](base, top T, chosen func(field string) bool) T {
	for _, field := range op.ShapeOf(reflect.TypeFor[T]()).Fields() {
		if chosen(field.Name) {
			field.Of(reflect.ValueOf(&base).Elem()).Set(field.Of(reflect.ValueOf(top)))
		}
	}
	return base
}
