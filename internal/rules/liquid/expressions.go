package liquid

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

type expression func(*run) any

var keywords = map[string]any{"true": true, "false": false, "nil": nil, "null": nil}

func constant(value any) expression { return func(*run) any { return value } }

// condition reads comparisons joined by "and" or by "or". Liquid engines disagree on how a mix of
// the two groups, so the author has to say.
func (c *compiler) condition(w *words) expression {
	defer c.nest()()
	first := c.comparison(w)
	joiner := w.word
	if joiner != "and" && joiner != "or" {
		return first
	}
	operands := []expression{first}
	for w.accept(joiner) {
		operands = append(operands, c.comparison(w))
	}
	if w.word == "and" || w.word == "or" {
		failf(`%.200q mixes "and" with "or": group them with parentheses`, w.source)
	}
	decisive := joiner == "or"
	return func(r *run) any {
		for _, operand := range operands {
			if truthy(operand(r)) == decisive {
				return decisive
			}
		}
		return !decisive
	}
}

func (c *compiler) comparison(w *words) expression {
	left := c.pipeline(w)
	compare, ok := comparisons[w.word]
	if !ok {
		return left
	}
	operator := w.take()
	if v := vacancy(w.word); (v == empty || v == blank) && (operator == "==" || operator == "!=") {
		w.take()
		return func(r *run) any {
			value := left(r)
			if text, ok := value.(string); ok {
				r.spend(len(text))
			}
			return v.matches(value) == (operator == "==")
		}
	}
	right := c.path(w)
	return func(r *run) any { return compare(r, left(r), right(r)) }
}

func (c *compiler) pipeline(w *words) expression {
	value := c.path(w)
	for w.accept("|") {
		value = c.filtered(w, value)
	}
	return value
}

func (c *compiler) filtered(w *words, input expression) expression {
	name := w.name()
	f, ok := allFilters[name]
	if !ok {
		failf("unknown filter %.80q", name)
	}
	var args []expression
	for more := w.accept(":"); more; more = w.accept(",") {
		if name == "default" && len(args) == 1 {
			w.expect("allow_false")
			w.expect(":")
		}
		args = append(args, c.path(w))
	}
	if len(args) < f.minArgs {
		failf("filter %q needs more arguments: at least %d", name, f.minArgs)
	}
	if len(args) > f.maxArgs {
		failf("filter %q has too many arguments: at most %d", name, f.maxArgs)
	}
	return func(r *run) any {
		r.spend(itemBytes)
		in, values := input(r), make([]any, len(args))
		for i, arg := range args {
			values[i] = arg(r)
		}
		return f.apply(r, in, values)
	}
}

// path reads an operand and the keys and indexes that follow it.
func (c *compiler) path(w *words) expression {
	start := w.start
	operand := c.operand(w)
	type step struct {
		key  expression
		path string
	}
	var steps []step
	for w.word == "." || w.word == "[" {
		var key expression
		if w.take() == "." {
			key = constant(w.name())
		} else {
			key = c.condition(w)
			w.expect("]")
		}
		steps = append(steps, step{key, w.source[start:w.read]})
	}
	return func(r *run) any {
		r.spend((len(steps) + 1) * itemBytes)
		value := operand(r)
		for _, s := range steps {
			var ok bool
			if value, ok = r.member(value, s.key(r)); !ok {
				failf("%.200s %w", s.path, ErrMissing)
			}
		}
		return value
	}
}

func (c *compiler) operand(w *words) expression {
	if value, ok := literal(w.word); ok {
		w.take()
		return constant(value)
	}
	if !w.accept("(") {
		return c.variable(w.name())
	}
	inner := c.condition(w)
	if w.accept("..") {
		from, to := inner, c.path(w)
		inner = func(r *run) any { return r.between(from(r), to(r)) }
	}
	w.expect(")")
	return inner
}

func literal(word string) (any, bool) {
	if text, ok := quoted(word); ok {
		return text, true
	}
	if isNumber(word) {
		// By way of a decimal, so that 007 becomes a number that JSON can hold.
		n := new(run).number(word)
		return json.Number(n.StringFixed(-n.Exponent())), true
	}
	value, ok := keywords[word]
	return value, ok
}

func (c *compiler) variable(name string) expression {
	if !c.inScope[name] {
		failf("unknown variable %.80q (known: %.200s)", name, strings.Join(slices.Sorted(maps.Keys(c.inScope)), ", "))
	}
	return func(r *run) any {
		value, ok := r.variables[name]
		if !ok {
			failf("%.80s %w", name, ErrMissing)
		}
		return value
	}
}
