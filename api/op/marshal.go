package op

import (
	"cmp"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"reflect"
	"slices"
	"time"
)

// Marshal writes a result as every surface gives it: an unset list as [] and an unset map as {},
// times in UTC, a Ref that holds an id as a number, and bad UTF-8 as U+FFFD.
func Marshal(result any) ([]byte, error) { return json.Marshal(result, resultOptions) }

// MarshalInput writes an input in the flat form, leaving out what is unset. Bad UTF-8 is left for
// Decode to refuse or scrub.
func MarshalInput(in any) ([]byte, error) { return json.Marshal(in, inputOptions) }

var (
	resultOptions = marshalOptions(
		json.MarshalToFunc(marshalWithNulls[Hooks]), json.MarshalToFunc(marshalWithNulls[Service]), json.MarshalToFunc(marshalWithNulls[RuleScope]))
	inputOptions = json.JoinOptions(marshalOptions(json.MarshalToFunc(marshalPartOfInput)), jsontext.PreserveRawStrings(true))
)

func marshalOptions(more ...*json.Marshalers) json.Options {
	return json.JoinOptions(lenient, json.Deterministic(true), jsonv1.OmitEmptyWithLegacySemantics(true), json.WithMarshalers(json.JoinMarshalers(
		json.MarshalToFunc(marshalID), json.MarshalToFunc(marshalTime), json.MarshalToFunc(marshalDocument), json.JoinMarshalers(more...))))
}

func marshalID(out *jsontext.Encoder, ref *Ref) error {
	if id := ref.ID(); ID(id) == *ref {
		return out.WriteToken(jsontext.Int(id))
	}
	return errors.ErrUnsupported
}

func marshalTime(out *jsontext.Encoder, moment *time.Time) error {
	return out.WriteToken(jsontext.String(moment.UTC().Format(time.RFC3339Nano)))
}

func marshalDocument(out *jsontext.Encoder, document *jsontext.Value) error {
	if len(*document) == 0 {
		return out.WriteToken(jsontext.Null)
	}
	return out.WriteValue(*document)
}

// marshalWithNulls serves each type that has a field with the rule null.
func marshalWithNulls[T any](out *jsontext.Encoder, object *T) error {
	return marshalObject(out, reflect.ValueOf(object).Elem(), false)
}

// marshalPartOfInput takes over wherever the library would mend text or write an unset field.
func marshalPartOfInput(out *jsontext.Encoder, pointer any) error {
	switch value := reflect.ValueOf(pointer).Elem(); {
	case value.Kind() == reflect.String:
		return marshalUnmended(out, value.String())
	case value.Kind() == reflect.Map:
		keys, err := value.MapKeys(), out.WriteToken(jsontext.BeginObject)
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
		for _, key := range keys {
			err = cmp.Or(err, marshalUnmended(out, key.String()), json.MarshalEncode(out, value.MapIndex(key).Interface()))
		}
		return cmp.Or(err, out.WriteToken(jsontext.EndObject))
	case value.Kind() == reflect.Struct && !ShapeOf(value.Type()).Nullable:
		return marshalObject(out, value, true)
	default:
		return errors.ErrUnsupported
	}
}

func marshalUnmended(out *jsontext.Encoder, text string) error {
	return out.WriteValue(appendQuoted(out.AvailableBuffer(), text))
}

func marshalObject(out *jsontext.Encoder, object reflect.Value, isInput bool) error {
	err := out.WriteToken(jsontext.BeginObject)
	for _, field := range ShapeOf(object.Type()).Fields() {
		var member any
		if value := field.Of(object); !field.Omitted(value) && (!isInput || !field.isUnset(value)) {
			member = value.Addr().Interface()
		} else if isInput || !field.Rules.Null {
			continue
		}
		err = cmp.Or(err, out.WriteToken(jsontext.String(field.Name)), json.MarshalEncode(out, member))
	}
	return cmp.Or(err, out.WriteToken(jsontext.EndObject))
}

// isUnset reports whether an input leaves the field out. Zero, false and {} can be meant.
func (f Field) isUnset(value reflect.Value) bool {
	kind := f.Shape.Kind
	return value.IsZero() && (f.Shape.Nullable || kind != IntegerShape && kind != NumberShape && kind != BooleanShape && kind != ObjectShape)
}

// Omitted reports whether the field's json tag leaves this value out.
func (f Field) Omitted(value reflect.Value) bool {
	if kind := value.Kind(); f.omitEmpty && (kind == reflect.Slice || kind == reflect.Map) {
		return value.Len() == 0
	}
	return (f.omitZero || f.omitEmpty && value.Kind() != reflect.Struct) && value.IsZero()
}
