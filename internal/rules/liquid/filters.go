package liquid

import (
	"maps"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/osteele/liquid/filters"
	"github.com/osteele/liquid/values"
)

type filter struct {
	minArgs, maxArgs int
	apply            func(r *run, in any, args []any) any
}

// stockFilters collects the library's filters by name.
type stockFilters map[string]any

// AddFilter implements filters.FilterDictionary.
func (s stockFilters) AddFilter(name string, fn any) { s[name] = fn }

func (s stockFilters) call(name string, args ...any) any {
	out, err := values.Call(reflect.ValueOf(s[name]), args)
	if err != nil {
		failf("%s: %.200s", name, err.Error())
	}
	return out
}

// text adapts a filter that takes only text, and whose result is at most a few times its input.
func (s stockFilters) text(name string, arity int) filter {
	return filter{arity, arity, func(r *run, in any, args []any) any {
		texts := []any{r.text(in)}
		for _, arg := range args {
			texts = append(texts, r.text(arg))
		}
		return s.call(name, texts...)
	}}
}

func (s stockFilters) truncation(name string, length int) filter {
	return filter{0, 2, func(r *run, in any, args []any) any {
		return s.call(name, r.text(in), r.count(optional(args, 0, fromInt(length))), r.text(optional(args, 1, "...")))
	}}
}

// widePadding finds a date directive, such as %999999999d, that pads beyond any real use.
var widePadding = regexp.MustCompile(`%[^A-Za-z%]*\d{3}`)

func (s stockFilters) date(r *run, in any, args []any) any {
	text, format := r.text(in), r.text(args[0])
	if widePadding.MatchString(format) {
		failf("%w: a date's field is at most 99 wide", ErrLimit)
	}
	r.spend((len(text) + len(format)) * itemBytes)
	instant, ok := parseDate(text)
	if !ok {
		failf("%w: expected a date such as 2027-01-31T09:00:00Z, not %s", ErrType, kind(in))
	}
	return s.call("date", instant, format)
}

// parseDate falls back on UTC where the library would use the server's own zone.
func parseDate(text string) (time.Time, bool) {
	if text == "now" || text == "today" {
		return time.Now().UTC(), true
	}
	if seconds, err := strconv.ParseInt(text, 10, 64); err == nil {
		return time.Unix(seconds, 0).UTC(), true
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly, time.RFC1123Z, time.RFC1123} {
		if instant, err := time.ParseInLocation(layout, text, time.UTC); err == nil {
			return instant, true
		}
	}
	return time.Time{}, false
}

var allFilters = func() map[string]filter {
	stock := stockFilters{}
	filters.AddStandardFilters(stock)
	all := map[string]filter{
		"date":          {1, 1, stock.date},
		"truncate":      stock.truncation("truncate", 50),
		"truncatewords": stock.truncation("truncatewords", 15),
		"json":          {0, 0, func(r *run, in any, _ []any) any { return r.json(in) }},
		"size":          {0, 0, func(r *run, in any, _ []any) any { return r.size(in) }},
		"default":       {1, 2, defaultTo},
		"replace":       {2, 2, replace},
		"split":         {1, 1, split},
	}
	for arity, names := range []string{
		"capitalize downcase escape escape_once handle handleize lstrip newline_to_br rstrip strip " +
			"strip_html strip_newlines upcase url_decode url_encode",
		"append prepend remove remove_first remove_last",
		"replace_first replace_last",
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = stock.text(name, arity)
		}
	}
	maps.Copy(all, numberFilters)
	maps.Copy(all, listFilters)
	return all
}()

func optional(args []any, index int, otherwise any) any {
	if index < len(args) {
		return args[index]
	}
	return otherwise
}

func defaultTo(_ *run, in any, args []any) any {
	allowFalse := truthy(optional(args, 1, false))
	if in == nil || in == false && !allowFalse || empty.matches(in) {
		return args[0]
	}
	return in
}

func replace(r *run, in any, args []any) any {
	text, old, replacement := r.text(in), r.text(args[0]), r.text(args[1])
	r.spend(strings.Count(text, old) * len(replacement))
	return strings.ReplaceAll(text, old, replacement)
}

func split(r *run, in any, args []any) any {
	text, separator := r.text(in), r.text(args[0])
	parts := strings.SplitSeq(text, separator)
	if separator == " " {
		parts = strings.FieldsSeq(text)
	}
	items := []any{}
	for part := range parts {
		r.spend(itemBytes)
		items = append(items, part)
	}
	for len(items) > 0 && items[len(items)-1] == "" {
		items = items[:len(items)-1]
	}
	return items
}
