package liquid

import (
	"maps"
	"slices"
	"strings"

	"github.com/osteele/liquid/parser"
)

var jumps = map[string]jump{"break": breakLoop, "continue": continueLoop}

func (c *compiler) tag(token parser.Token) statement {
	w := c.read(token)
	if token.Name == "assign" {
		name := w.name()
		w.expect("=")
		value := c.rest(w)
		c.inScope[name] = true
		return func(r *run) jump {
			r.variables[name] = value(r)
			return carryOn
		}
	}
	j, ok := jumps[token.Name]
	if !ok {
		failf("unknown tag %.80q", token.Name)
	}
	if c.loops == 0 {
		failf("%q is not inside a loop", token.Name)
	}
	w.expect("")
	return func(*run) jump { return j }
}

func (c *compiler) block(block *parser.ASTBlock) statement {
	for i, clause := range block.Clauses {
		if clause.Name == "else" && i < len(block.Clauses)-1 {
			c.line = clause.SourceLoc.LineNo
			failf(`"else" must be the last branch of %q`, block.Name)
		}
	}
	switch block.Name {
	case "capture":
		return c.capture(block)
	case "case":
		return c.selection(block)
	case "for":
		return c.loop(block)
	default:
		return c.conditional(block)
	}
}

func (c *compiler) capture(block *parser.ASTBlock) statement {
	w := c.read(block.Token)
	name := w.name()
	w.expect("")
	body := c.sequence(block.Body)
	c.inScope[name] = true
	return func(r *run) jump {
		outer := r.out
		r.out = &strings.Builder{}
		j := body(r)
		r.variables[name], r.out = r.out.String(), outer
		return j
	}
}

// conditional compiles if and unless.
func (c *compiler) conditional(block *parser.ASTBlock) statement {
	type branch struct {
		test  expression
		taken bool // the outcome of the test that takes this branch
		body  statement
	}
	var branches []branch
	for _, clause := range append([]*parser.ASTBlock{block}, block.Clauses...) {
		test := constant(true)
		if clause.Name != "else" {
			test = c.expression(clause.Token)
		}
		branches = append(branches, branch{test, clause.Name != "unless", c.sequence(clause.Body)})
	}
	return func(r *run) jump {
		for _, b := range branches {
			if truthy(b.test(r)) == b.taken {
				return b.body(r)
			}
		}
		return carryOn
	}
}

// selection compiles case.
func (c *compiler) selection(block *parser.ASTBlock) statement {
	type branch struct {
		choices []expression // none for else
		body    statement
	}
	subject := c.expression(block.Token)
	c.sequence(block.Body) // what comes before the first when never renders, but must be valid
	var branches []branch
	for _, clause := range block.Clauses {
		w := c.read(clause.Token)
		var choices []expression
		for more := clause.Name == "when"; more; more = w.accept(",") || w.accept("or") {
			choices = append(choices, c.located(c.path(w)))
		}
		w.expect("")
		branches = append(branches, branch{choices, c.sequence(clause.Body)})
	}
	return func(r *run) jump {
		value := subject(r)
		matches := func(choice expression) bool { return r.equal(value, choice(r)) }
		for _, b := range branches {
			if b.choices == nil || slices.ContainsFunc(b.choices, matches) {
				return b.body(r)
			}
		}
		return carryOn
	}
}

func (c *compiler) loop(block *parser.ASTBlock) statement {
	w := c.read(block.Token)
	name := w.name()
	w.expect("in")
	source := c.loopItems(w)

	leave := shadow(c.inScope, name, "forloop")
	c.inScope[name], c.inScope["forloop"] = true, true
	c.loops++
	body := c.sequence(block.Body)
	c.loops--
	leave()

	otherwise := c.sequence(nil)
	if len(block.Clauses) > 0 {
		otherwise = c.sequence(block.Clauses[0].Body)
	}
	return func(r *run) jump {
		items := r.list(source(r))
		if len(items) == 0 {
			return otherwise(r)
		}
		defer shadow(r.variables, name, "forloop")()
		for i, item := range items {
			if r.iterations++; r.iterations > MaxIterations {
				failf("%w: loops run at most %d times in all", ErrLimit, MaxIterations)
			}
			r.variables[name], r.variables["forloop"] = item, forloop(i, len(items))
			if body(r) == breakLoop {
				break
			}
		}
		return carryOn
	}
}

// loopItems compiles what follows "in": a collection, and then reversed, offset and limit.
func (c *compiler) loopItems(w *words) expression {
	source, reversed := c.pipeline(w), false
	bounds := map[string]expression{}
	for w.word != "" {
		switch w.word {
		case "reversed":
			reversed = w.accept("reversed")
		case "offset", "limit":
			name := w.take()
			w.expect(":")
			bounds[name] = c.path(w)
		default:
			w.unexpected()
		}
	}
	return c.located(func(r *run) any {
		items := r.entries(source(r))
		if offset, ok := bounds["offset"]; ok {
			items = window(items, r.count(offset(r)), len(items))
		}
		if limit, ok := bounds["limit"]; ok {
			items = window(items, 0, r.count(limit(r)))
		}
		if reversed {
			items = slices.Clone(items)
			slices.Reverse(items)
		}
		return items
	})
}

// entries returns a list's items, or an object's [key, value] pairs in order of key.
func (r *run) entries(collection any) []any {
	object, ok := collection.(map[string]any)
	if !ok {
		return r.list(collection)
	}
	r.spendOn(object)
	pairs := make([]any, 0, len(object))
	for _, key := range slices.Sorted(maps.Keys(object)) {
		pairs = append(pairs, []any{key, object[key]})
	}
	return pairs
}

func forloop(index, length int) map[string]any {
	return map[string]any{
		"index": fromInt(index + 1), "index0": fromInt(index),
		"rindex": fromInt(length - index), "rindex0": fromInt(length - index - 1),
		"first": index == 0, "last": index == length-1, "length": fromInt(length),
	}
}

// shadow returns a function that puts the names back as they are now.
func shadow[V any](scope map[string]V, names ...string) (restore func()) {
	outer := map[string]V{}
	for _, name := range names {
		if value, ok := scope[name]; ok {
			outer[name] = value
		}
	}
	return func() {
		for _, name := range names {
			delete(scope, name)
		}
		maps.Copy(scope, outer)
	}
}
