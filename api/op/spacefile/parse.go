package spacefile

import (
	"errors"
	"io"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
)

// parse returns the file's one document.
func parse(text string, file *Place) (*yaml.Node, error) {
	documents, err := documentsIn(text)
	switch {
	case err != nil:
		return nil, syntaxError(text, faultOf(err), file)
	case len(documents) == 0:
		return nil, file.Errorf("the file is empty")
	case len(documents) > 1:
		file.Line = documents[1].Line
		return nil, file.Errorf("a second document starts here, and a file describes one space")
	default:
		return documents[0], nil
	}
}

// documentsIn returns the first two documents that are not empty.
func documentsIn(text string) (documents []*yaml.Node, _ error) {
	loader, err := yaml.NewLoader(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	for len(documents) < 2 {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if !isNull(document.Content[0]) {
			documents = append(documents, document.Content[0])
		}
	}
	return documents, nil
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// The most that a file may come to with its aliases written out.
const (
	maxValues = 200_000
	maxBytes  = 16 << 20
	maxDepth  = 32
	// maxEntries is for one list or mapping.
	maxEntries = 1000
)

// walker follows aliases and merge keys, within the limits.
type walker struct{ values, bytes int }

// visit returns the node, or what it is an alias of.
func (w *walker) visit(node *yaml.Node, at *Place, depth int) (*yaml.Node, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	w.values++
	w.bytes += len(node.Value)
	switch tag := node.ShortTag(); {
	case depth > maxDepth:
		return nil, at.Errorf("this is nested past the limit of %d levels, or has an alias of itself", maxDepth)
	case w.values > maxValues || w.bytes > maxBytes:
		return nil, at.Errorf("with its aliases written out, the file is over the limit of %d values or %d MiB", maxValues, maxBytes>>20)
	case len(node.Content) > 2*maxEntries, node.Kind == yaml.SequenceNode && len(node.Content) > maxEntries:
		return nil, at.Errorf("this is over the limit of %d entries", maxEntries)
	case node.Style == 0 && hasFalseSpace(node.Value):
		return nil, (&Place{Line: node.Line, file: at.file}).Errorf(falseSpace)
	case !strings.HasPrefix(tag, "!!") || tag == "!!binary":
		return nil, at.Errorf("%s is a YAML tag, which has no meaning here; put text that starts with ! in quotes", clip(tag))
	case strings.ContainsFunc(node.Anchor, isPunctuation):
		return nil, at.Errorf("%s is a YAML anchor, whose name takes only letters, digits, - and _; put text that starts with & in quotes", clip("&"+node.Anchor))
	default:
		return node, nil
	}
}

// isPunctuation tells text such as &nbsp; from an anchor, which would silently be dropped from the value.
func isPunctuation(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
}

// member is one key of a mapping, with its value.
type member struct {
	key   string
	line  int
	value *yaml.Node
}

// members lists a mapping's keys in order. Its own win over merged ones, and the first merged wins.
func (w *walker) members(mapping *yaml.Node, at *Place, depth int) (members []member, _ error) {
	index, own := map[string]int{}, map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		line, value := mapping.Content[i].Line, mapping.Content[i+1]
		here := &Place{Line: line, file: at.file, key: at.key, parent: at.parent}
		key, err := w.visit(mapping.Content[i], here, depth)
		if err != nil {
			return nil, err
		}
		if key.Kind != yaml.ScalarNode {
			return nil, here.Errorf("a key must be text; put a value that starts with {{ in quotes")
		}
		if first, repeated := own[key.Value]; repeated {
			return nil, here.Errorf("%s is given twice, here and on line %d", clip(key.Value), first)
		}
		own[key.Value] = line
		found, merging := []member{{key.Value, line, value}}, key.ShortTag() == "!!merge"
		if merging {
			if found, err = w.merged(value, here, depth+1); err != nil {
				return nil, err
			}
		}
		for _, m := range found {
			if place, taken := index[m.key]; !taken {
				index[m.key], members = len(members), append(members, m)
			} else if !merging {
				members[place] = m
			}
		}
	}
	return members, nil
}

func (w *walker) merged(node *yaml.Node, at *Place, depth int) (members []member, err error) {
	switch node, err = w.visit(node, at, depth); {
	case err != nil:
		return nil, err
	case node.Kind == yaml.MappingNode:
		return w.members(node, at, depth)
	case node.Kind != yaml.SequenceNode:
		return nil, at.Errorf("<< takes a mapping, such as *name, or a list of them")
	}
	for _, entry := range node.Content {
		more, err := w.merged(entry, at, depth+1)
		if err != nil {
			return nil, err
		}
		members = append(members, more...)
	}
	return members, nil
}
