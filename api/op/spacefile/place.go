package spacefile

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"cadence/api/op"
)

// Place is where something stands in a file.
type Place struct {
	Line int

	file, key string
	// text is the value, if that is a scalar.
	text     string
	parent   *Place
	children []*Place
}

func (p *Place) add(key string, line int) *Place {
	child := &Place{Line: line, file: p.file, key: key, parent: p}
	p.children = append(p.children, child)
	return child
}

func (p *Place) child(key string) *Place {
	for _, child := range p.children {
		if child.key == key {
			return child
		}
	}
	return nil
}

// Has reports whether the file gives a key here.
func (p *Place) Has(key string) bool { return p.child(key) != nil }

// In follows keys inwards, as far as the file has them.
func (p *Place) In(keys ...string) *Place {
	if len(keys) == 0 || !p.Has(keys[0]) {
		return p
	}
	return p.child(keys[0]).In(keys[1:]...)
}

// Item returns the place of a list's entry, counting from zero.
func (p *Place) Item(index int) *Place { return p.In(itemKey(index)) }

func itemKey(index int) string { return "[" + strconv.Itoa(index) + "]" }

func (p *Place) path() string {
	if p.parent == nil {
		return ""
	}
	if outer := p.parent.path(); outer != "" && !strings.HasPrefix(p.key, "[") {
		return outer + "." + clip(p.key)
	}
	return p.parent.path() + clip(p.key)
}

// clip keeps a message short, whatever the file's keys are.
func clip(key string) string { return fmt.Sprintf("%.80s", key) }

// Errorf refuses the file for what stands here.
func (p *Place) Errorf(format string, args ...any) *op.Error {
	where := fmt.Sprintf("%s:%d: ", p.file, p.Line)
	if path := p.path(); path != "" {
		where += path + ": "
	}
	return op.Invalid("yaml", "%s%s", where, fmt.Sprintf(format, args...))
}

// Blame lays an operation's refusal at the line that caused it, which is here or further in. Any
// other error is returned as it is.
func (p *Place) Blame(err error) error {
	refusal := op.AsError(err)
	if refusal == nil {
		return err
	}
	if len(refusal.Fields) > 0 {
		p = p.In(keysOf(refusal.Fields[0])...)
	}
	if missing := p.naming(refusal.Message); missing != nil {
		p = missing
	}
	located := p.Errorf("%s", refusal.Message)
	if refusal.Status == http.StatusConflict {
		located.Status, located.Code = refusal.Status, refusal.Code
	}
	return located
}

// naming finds the value that a message quotes, or says was not found.
func (p *Place) naming(message string) *Place {
	if p.text != "" && (strings.HasSuffix(message, " "+p.text+" was not found") || strings.Contains(message, strconv.Quote(p.text))) {
		return p
	}
	for _, child := range p.children {
		if found := child.naming(message); found != nil {
			return found
		}
	}
	return nil
}

// keysOf turns an operation's field into the file's keys for it.
func keysOf(field string) []string {
	spelled := strings.NewReplacer("template", "create_task", "body", "comment", "external_id", "external_id", "_ids", "s", "_id", "", "[", ".[")
	return strings.Split(spelled.Replace(field), ".")
}
