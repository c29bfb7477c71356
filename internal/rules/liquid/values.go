package liquid

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// vacancy is one of the words that a value can be compared with to see if it holds nothing.
type vacancy string

const (
	empty vacancy = "empty"
	blank vacancy = "blank"
)

func (v vacancy) matches(value any) bool {
	switch value := value.(type) {
	case string:
		return value == "" || v == blank && strings.TrimSpace(value) == ""
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	default:
		return v == blank && !truthy(value)
	}
}

func truthy(value any) bool { return value != nil && value != false }

// kind describes a value for an error, which must not quote data that may be huge or private.
func kind(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case string:
		return "text"
	case json.Number:
		return "a number"
	case []any:
		return "a list"
	default:
		return "an object"
	}
}

// member looks up a key of an object, an index or end of a list, or the size of a list or text.
func (r *run) member(value, key any) (any, bool) {
	switch value := value.(type) {
	case map[string]any:
		if key == nil {
			return nil, false
		}
		found, ok := value[r.text(key)]
		return found, ok
	case []any:
		return r.item(value, key)
	case string:
		if key == "size" {
			return r.size(value), true
		}
	}
	return nil, false
}

func (r *run) item(items []any, key any) (any, bool) {
	index := 0
	switch key {
	case "size":
		return r.size(items), true
	case "first":
	case "last":
		index = -1
	default:
		if _, ok := key.(json.Number); !ok {
			return nil, false
		}
		index = r.integer(key)
	}
	if index < 0 {
		index += len(items)
	}
	if index < 0 || index >= len(items) {
		return nil, false
	}
	return items[index], true
}

func (r *run) size(value any) json.Number {
	switch value := value.(type) {
	case string:
		return fromInt(utf8.RuneCountInString(r.text(value)))
	case []any:
		return fromInt(len(value))
	case map[string]any:
		return fromInt(len(value))
	}
	failf("%w: %s has no size", ErrType, kind(value))
	return ""
}

func (r *run) equal(a, b any) bool {
	r.spend(itemBytes)
	switch a := a.(type) {
	case json.Number:
		b, ok := b.(json.Number)
		return ok && r.order(a, b) == 0
	case string:
		b, ok := b.(string)
		return ok && len(a) == len(b) && r.order(a, b) == 0
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, r.equal)
	case map[string]any:
		b, ok := b.(map[string]any)
		if !ok || len(a) != len(b) {
			return false
		}
		for key := range a {
			r.spend(len(key) + 1)
		}
		return maps.EqualFunc(a, b, r.equal)
	default:
		return a == b
	}
}

// order compares two numbers or two texts. Any other pair has no right answer, and a guess would
// choose a branch.
func (r *run) order(a, b any) int {
	switch a := a.(type) {
	case json.Number:
		if b, ok := b.(json.Number); ok {
			return r.number(a).Cmp(r.number(b))
		}
	case string:
		if b, ok := b.(string); ok {
			r.spend(min(len(a), len(b)) + 1)
			return strings.Compare(a, b)
		}
	}
	failf("%w: cannot compare %s with %s", ErrType, kind(a), kind(b))
	return 0
}

func (r *run) contains(whole, part any) bool {
	switch whole := whole.(type) {
	case []any:
		return slices.ContainsFunc(whole, func(item any) bool { return r.equal(item, part) })
	case map[string]any:
		_, ok := r.member(whole, part)
		return ok
	case string:
		if part != nil {
			return strings.Contains(r.text(whole), r.text(part))
		}
	}
	failf("%w: cannot look for %s in %s", ErrType, kind(part), kind(whole))
	return false
}

var comparisons = map[string]func(r *run, a, b any) bool{
	"==":       (*run).equal,
	"!=":       func(r *run, a, b any) bool { return !r.equal(a, b) },
	"<":        func(r *run, a, b any) bool { return r.order(a, b) < 0 },
	"<=":       func(r *run, a, b any) bool { return r.order(a, b) <= 0 },
	">":        func(r *run, a, b any) bool { return r.order(a, b) > 0 },
	">=":       func(r *run, a, b any) bool { return r.order(a, b) >= 0 },
	"contains": (*run).contains,
}
