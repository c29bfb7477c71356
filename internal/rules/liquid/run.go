package liquid

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

// run is the state of one render. Its values are those of decoded JSON, and are never modified:
// nil, bool, string, json.Number, []any and map[string]any.
type run struct {
	variables  map[string]any
	out        *strings.Builder
	line       int
	work       int
	iterations int
}

func newRun(variables Variables) *run {
	r := &run{variables: map[string]any{}, out: &strings.Builder{}}
	maps.Copy(r.variables, variables.values)
	return r
}

// spend charges for work before it is done.
func (r *run) spend(size int) {
	if r.work += size; r.work > maxWorkBytes {
		failf("%w: the template handles more than %d MiB", ErrLimit, maxWorkBytes>>20)
	}
}

// spendOn charges for reading a value to its full depth.
func (r *run) spendOn(value any) {
	r.spend(itemBytes)
	switch value := value.(type) {
	case string:
		r.spend(len(value))
	case json.Number:
		r.spend(len(value))
	case []any:
		for _, item := range value {
			r.spendOn(item)
		}
	case map[string]any:
		for key, item := range value {
			r.spend(len(key))
			r.spendOn(item)
		}
	}
}

func (r *run) write(text string) {
	if r.out.Len()+len(text) > MaxOutputBytes {
		failf("%w: the template renders more than %d MiB", ErrLimit, MaxOutputBytes>>20)
	}
	r.out.WriteString(text)
}

// text returns a value as it renders, and charges for reading it.
func (r *run) text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		r.spend(len(value))
		return value
	case json.Number:
		return r.number(value).String()
	default:
		return r.json(value)
	}
}

func (r *run) json(value any) string {
	r.spendOn(value)
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(failure{fmt.Errorf("write JSON: %w", err)})
	}
	return strings.TrimSuffix(encoded.String(), "\n")
}

// list returns a value that must be a list, and charges for passing over it.
func (r *run) list(value any) []any {
	items, ok := value.([]any)
	if !ok {
		failf("%w: expected a list, not %s", ErrType, kind(value))
	}
	r.spend(len(items) * itemBytes)
	return items
}
