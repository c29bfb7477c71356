package liquid

import (
	"encoding/json"
	"slices"
	"strings"
)

var listFilters = map[string]filter{
	"first":        end("first"),
	"last":         end("last"),
	"join":         {0, 1, join},
	"slice":        {1, 2, slice},
	"sum":          {0, 1, sum},
	"uniq":         {0, 1, uniq},
	"where":        {1, 2, where},
	"map":          {1, 1, func(r *run, in any, args []any) any { return r.column(in, args) }},
	"sort":         sortBy(func(_ *run, key any) any { return key }),
	"sort_natural": sortBy(func(r *run, key any) any { return strings.ToLower(r.text(key)) }),
	"compact": {0, 0, func(r *run, in any, _ []any) any {
		return r.keep(in, nil, func(item any) bool { return item != nil })
	}},
	"concat": {1, 1, func(r *run, in any, args []any) any {
		return append(slices.Clip(r.list(in)), r.list(args[0])...)
	}},
	"reverse": {0, 0, func(r *run, in any, _ []any) any {
		items := slices.Clone(r.list(in))
		slices.Reverse(items)
		return items
	}},
}

// column returns the items of a list or, if args starts with a key, each item's value for it.
func (r *run) column(list any, args []any) []any {
	items := r.list(list)
	if len(args) == 0 {
		return items
	}
	column := make([]any, len(items))
	for i, item := range items {
		var ok bool
		if column[i], ok = r.member(item, args[0]); !ok {
			failf("%.80q %w from item %d", r.text(args[0]), ErrMissing, i)
		}
	}
	return column
}

// keep returns the items of a list whose value in its column is wanted.
func (r *run) keep(list any, args []any, wanted func(any) bool) []any {
	items, kept := r.list(list), []any{}
	for i, value := range r.column(list, args) {
		if wanted(value) {
			kept = append(kept, items[i])
		}
	}
	return kept
}

// end gives null for an empty list, so that `where | first | default` works.
func end(which string) filter {
	return filter{0, 0, func(r *run, in any, _ []any) any {
		item, _ := r.item(r.list(in), which)
		return item
	}}
}

func join(r *run, in any, args []any) any {
	items, separator := r.list(in), r.text(optional(args, 0, " "))
	r.spend(len(items) * len(separator))
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = r.text(item)
	}
	return strings.Join(texts, separator)
}

func slice(r *run, in any, args []any) any {
	start, length := r.integer(args[0]), r.count(optional(args, 1, fromInt(1)))
	if _, ok := in.([]any); ok {
		return window(r.list(in), start, length)
	}
	return string(window([]rune(r.text(in)), start, length))
}

// window returns up to length items from start, which counts from the end if it is negative.
func window[T any](items []T, start, length int) []T {
	if start < 0 {
		start = max(start+len(items), 0)
	}
	items = items[min(start, len(items)):]
	return items[:min(length, len(items))]
}

func sum(r *run, in any, args []any) any {
	plus, total := numberFilters["plus"].apply, any(fromInt(0))
	for _, value := range r.column(in, args) {
		total = plus(r, total, []any{value})
	}
	return total
}

func uniq(r *run, in any, args []any) any {
	seen := map[string]bool{}
	return r.keep(in, args, func(value any) bool {
		if n, ok := value.(json.Number); ok {
			value = fromDecimal(r.number(n), false)
		}
		key := r.json(value)
		first := !seen[key]
		seen[key] = true
		return first
	})
}

func where(r *run, in any, args []any) any {
	if len(args) == 1 {
		return r.keep(in, args, truthy)
	}
	return r.keep(in, args, func(value any) bool { return r.equal(value, args[1]) })
}

func sortBy(normalise func(r *run, key any) any) filter {
	type entry struct{ key, item any }
	return filter{0, 1, func(r *run, in any, args []any) any {
		items := slices.Clone(r.list(in))
		entries := make([]entry, len(items))
		for i, key := range r.column(in, args) {
			entries[i] = entry{normalise(r, key), items[i]}
		}
		slices.SortStableFunc(entries, func(a, b entry) int {
			r.spend(itemBytes)
			return r.order(a.key, b.key)
		})
		for i, e := range entries {
			items[i] = e.item
		}
		return items
	}}
}
