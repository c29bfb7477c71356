package op

import (
	"bytes"
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Input is a call as it arrived.
type Input struct {
	// Route is the REST route that was called. Nil means the flat form.
	Route *Route
	// Body is a JSON object, or empty.
	Body []byte
	// Params are fields spelled as text: a path's, a query's or a form's. See Encode.
	Params url.Values
	// Ignored names more arguments to drop, beside those that the declaration names.
	Ignored []string
	// OwnTask and OwnLease belong to the caller, if it is a worker.
	OwnTask, OwnLease int64
	// IdempotencyKey is the value of IdempotencyHeader, if it was sent.
	IdempotencyKey string
}

// IdempotencyHeader makes a write take effect once, however often it is sent.
const IdempotencyHeader = "Idempotency-Key"

// Decode checks a call against the declaration and returns a pointer to its typed input. Any error
// is an *Error.
func (d *Decl) Decode(in Input) (any, error) {
	value, refusal := d.decode(in)
	if refusal != nil {
		return nil, refusal
	}
	if in.Route != nil && in.Route.Preset != nil {
		in.Route.Preset(value)
	}
	return value, nil
}

// Validate checks an input struct, or a pointer to one, by the rules that Decode applies. It
// changes nothing, so it does not scrub.
func Validate(value any) error {
	body, err := MarshalInput(value)
	if err != nil {
		return Refuse(http.StatusUnprocessableEntity, CodeInvalid, "%v", err)
	}
	unnamed := Decl{in: ShapeOf(reflect.TypeOf(value)).Type}
	if _, refusal := unnamed.decodeBody(Input{Route: &Route{}, Body: body}); refusal != nil {
		return refusal
	}
	return nil
}

// Text returns a top-level field of an input by its JSON name, as text. It is empty if the field
// is unset, or is not text or an id.
func Text(in any, name string) string {
	field := ShapeOf(reflect.TypeOf(in)).Field(name)
	if field == nil {
		return ""
	}
	switch value := field.Shape.Unwrap(field.Of(reflect.Indirect(reflect.ValueOf(in)))); {
	case value.Kind() == reflect.String:
		return value.String()
	case value.CanInt() && value.Int() != 0:
		return strconv.FormatInt(value.Int(), 10)
	default:
		return ""
	}
}

// RequestLimit is the most bytes that a call's body may have.
func (d *Decl) RequestLimit() int64 {
	limit := MaxRequestBytes
	for _, field := range d.InputShape().Fields() {
		if size := int(Value(field.Rules.Max)); field.Shape.Kind == BytesShape {
			const otherFields = 1 << 20
			limit = max(limit, (base64.StdEncoding.EncodedLen(size)/otherFields+2)*otherFields)
		}
	}
	return int64(limit)
}

// TooLarge refuses a request whose body is past a limit in bytes.
func TooLarge(limit int64) *Error {
	return Refuse(http.StatusRequestEntityTooLarge, CodeTooLarge, "the request is over the limit of %s", sizeInWords(limit, "bytes"))
}

// PathParams lists the fields that the route's path fills.
func (r Route) PathParams() (names []string) {
	for segment := range strings.SplitSeq(r.Path, "/") {
		if name, ok := strings.CutPrefix(segment, ":"); ok {
			names = append(names, name)
		}
	}
	return names
}

// InputFields lists the fields that a route takes, or the flat form if route is nil, with the
// rules that hold there.
func (d *Decl) InputFields(route *Route) []Field {
	all := d.InputShape().Fields()
	fields, pathParams := make([]Field, 0, len(all)), Value(route).PathParams()
	for _, field := range all {
		permitted := !field.Rules.REST
		if route != nil {
			inPath := slices.Contains(pathParams, field.Name)
			permitted = inPath || route.Only == nil || slices.Contains(route.Only, field.Name)
			field.Rules.Required = field.Rules.Required || inPath || slices.Contains(route.Requires, field.Name)
		}
		if permitted && !slices.Contains(d.Ignored, field.Name) {
			fields = append(fields, field)
		}
	}
	return fields
}

func (d *Decl) decode(in Input) (any, *Error) {
	if limit := d.RequestLimit(); int64(len(in.Body)) > limit {
		return nil, TooLarge(limit)
	}
	return d.decodeBody(in)
}

func (d *Decl) decodeBody(in Input) (any, *Error) {
	fields := d.InputFields(in.Route)
	body, err := objectInBody(in.Body)
	if err != nil {
		return nil, err
	}
	members, err := membersOf("", body, fields, slices.Concat(d.Ignored, in.Ignored))
	if err != nil {
		return nil, err
	}
	if err := d.addParams(members, fields, in.Params); err != nil {
		return nil, err
	}
	own := map[string]int64{"task": in.OwnTask, "lease": in.OwnLease}
	for _, field := range fields {
		if id := own[field.Rules.Own]; id != 0 && isAbsent(members[field.Name]) {
			members[field.Name] = strconv.AppendInt(nil, id, 10)
		}
	}
	value := reflect.New(d.in)
	return value.Interface(), decodeMembers("", members, fields, value.Elem())
}

func objectInBody(body []byte) ([]byte, *Error) {
	body = trimJSON(body)
	if len(body) == 0 {
		return []byte("{}"), nil
	}
	if body[0] != '{' {
		return nil, malformedRequest("the request must be a JSON object")
	}
	fault := checkJSON(body, MaxJSONDepth)
	if fault == nil {
		return body, nil
	}
	if errors.Is(fault, errTooDeep) && bytes.HasSuffix(body, []byte("}")) {
		for name := range fault.JSONPointer.Tokens() {
			return nil, tooDeep(fieldPath("", name))
		}
	}
	// The parser's own message quotes the input, which may be a secret.
	return nil, malformedRequest("the request is not valid JSON: see byte %d", min(fault.ByteOffset+1, int64(len(body))))
}

func tooDeep(path string) *Error {
	return Invalid(path, "%s is nested past the limit of %d levels", path, MaxJSONDepth)
}

func malformedRequest(format string, args ...any) *Error {
	return Refuse(http.StatusBadRequest, CodeMalformed, format, args...)
}

// addParams adds the fields that came as text to those of the body.
func (d *Decl) addParams(members map[string][]byte, fields []Field, params url.Values) *Error {
	for _, name := range slices.Sorted(maps.Keys(params)) {
		if slices.Contains(d.Ignored, name) {
			continue
		}
		field, known := findField(fields, name)
		if !known {
			return unpermittedFields([]string{fieldPath("", name)})
		}
		raw, err := field.fromForm(params[name])
		switch inBody := members[name]; {
		case err != nil:
			return err
		case raw == nil:
		case isAbsent(inBody):
			members[name] = raw
		case !field.agree(raw, inBody):
			return givenTwice(name)
		}
	}
	return nil
}

func (f Field) agree(one, other []byte) bool {
	a, b := reflect.New(f.Shape.Type).Elem(), reflect.New(f.Shape.Type).Elem()
	return decodeBare(f.Name, one, f.Shape, f.Rules, a) == nil && decodeBare(f.Name, other, f.Shape, f.Rules, b) == nil &&
		reflect.DeepEqual(a.Interface(), b.Interface())
}

func givenTwice(name string) *Error {
	return Invalid(name, "%s is given twice, with different values", name)
}
