package liquid

import (
	"strings"
	"unicode"

	"github.com/osteele/liquid/parser"
	"github.com/osteele/liquid/render"
)

// jump is how a statement ends.
type jump int

const (
	carryOn jump = iota
	breakLoop
	continueLoop
)

type statement func(*run) jump

var grammar = func() render.Config {
	g := render.NewConfig()
	g.AddBlock("if").Clause("elsif").Clause("else")
	g.AddBlock("unless").Clause("elsif").Clause("else")
	g.AddBlock("case").Clause("when").Clause("else")
	g.AddBlock("for").Clause("else")
	g.AddBlock("capture")
	g.AddBlock("comment")
	g.AddBlock("raw")
	return g
}()

// compiler checks a syntax tree and turns it into functions.
type compiler struct {
	inScope map[string]bool
	line    int
	nesting int
	loops   int
}

func newCompiler(variables []string) *compiler {
	c := &compiler{inScope: map[string]bool{}}
	for _, name := range variables {
		c.inScope[name] = true
	}
	return c
}

func (c *compiler) template(source string) statement {
	if len(source) > MaxSourceBytes {
		failf("%w: a template is at most %d KiB", ErrLimit, MaxSourceBytes>>10)
	}
	start := parser.SourceLoc{LineNo: 1}
	c.checkMarkup(parser.Scan(source, start, nil))
	root, err := grammar.Parse(source, start)
	if err != nil {
		failf("%.400s", err.Error())
	}
	return c.sequence([]parser.ASTNode{root})
}

// checkMarkup refuses what the parser would take for text or drop.
func (c *compiler) checkMarkup(tokens []parser.Token) {
	verbatim := ""
	for _, token := range tokens {
		c.line = token.SourceLoc.LineNo
		switch {
		case verbatim != "":
			if token.Name == "end"+verbatim {
				verbatim = ""
			}
		case token.Type == parser.TextTokenType:
			if strings.Contains(token.Source, "{{") || strings.Contains(token.Source, "{%") {
				failf("a tag is empty or not closed in %.200q", token.Source)
			}
		case token.Name == "raw" || token.Name == "comment":
			verbatim = token.Name
		case token.Args != "" && (token.Name == "else" || strings.HasPrefix(token.Name, "end")):
			failf("nothing can follow %.80q in %.200q", token.Name, token.Source)
		}
	}
	c.line = 0
	if verbatim != "" {
		failf("%q is not closed by %q", verbatim, "end"+verbatim)
	}
}

// nest enters a block or a bracket, and returns the way out.
func (c *compiler) nest() (leave func()) {
	if c.nesting++; c.nesting > maxNesting {
		failf("%w: a template nests at most %d deep", ErrLimit, maxNesting)
	}
	return func() { c.nesting-- }
}

func (c *compiler) sequence(nodes []parser.ASTNode) statement {
	defer c.nest()()
	var statements []statement
	for i, node := range nodes {
		switch node := node.(type) {
		case *parser.ASTSeq:
			statements = append(statements, c.sequence(node.Children))
		case *parser.ASTText:
			statements = append(statements, output(constant(trimmed(node.Source, nodes, i))))
		case *parser.ASTRaw:
			statements = append(statements, output(constant(strings.Join(node.Slices, ""))))
		case *parser.ASTObject:
			statements = append(statements, output(c.expression(node.Token)))
		case *parser.ASTTag:
			statements = append(statements, c.tag(node.Token))
		case *parser.ASTBlock:
			statements = append(statements, c.block(node))
		}
	}
	return func(r *run) jump {
		for _, s := range statements {
			r.spend(itemBytes)
			if j := s(r); j != carryOn {
				return j
			}
		}
		return carryOn
	}
}

// trimmed applies the hyphens of the tags on either side of the text at nodes[i].
func trimmed(text string, nodes []parser.ASTNode, i int) string {
	trims := func(i int, direction parser.TrimDirection) bool {
		if i < 0 || i >= len(nodes) {
			return false
		}
		trim, ok := nodes[i].(*parser.ASTTrim)
		return ok && trim.TrimDirection == direction
	}
	if trims(i-1, parser.Right) {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	if trims(i+1, parser.Left) {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return text
}

func output(value expression) statement {
	return func(r *run) jump {
		r.write(r.text(value(r)))
		return carryOn
	}
}

// read returns the words of a tag, and notes its line for errors.
func (c *compiler) read(token parser.Token) *words {
	c.line = token.SourceLoc.LineNo
	return newWords(token.Args)
}

// located makes a render's errors name the line that is being compiled.
func (c *compiler) located(value expression) expression {
	line := c.line
	return func(r *run) any {
		r.line = line
		return value(r)
	}
}

// expression compiles a tag that holds one expression and nothing else.
func (c *compiler) expression(token parser.Token) expression {
	return c.rest(c.read(token))
}

func (c *compiler) rest(w *words) expression {
	value := c.condition(w)
	w.expect("")
	return c.located(value)
}
