package spacefile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"go.yaml.in/yaml/v4"

	"cadence/api/op"
)

// Write spells a File, or any part of one that stands under a key, leaving out the defaults.
func Write[T any](key string, value T) string {
	node := nodeOf(op.ShapeOf(reflect.TypeFor[T]()), reflect.ValueOf(value), preset(reflect.TypeFor[T](), key))
	if _, whole := any(value).(File); !whole {
		return encode(node)
	}
	var sections []string
	for section := range slices.Chunk(node.Content, 2) {
		sections = append(sections, encode(&yaml.Node{Kind: yaml.MappingNode, Content: section}))
	}
	return strings.Join(sections, "\n")
}

func encode(node *yaml.Node) string {
	if isNull(node) {
		return ""
	}
	text, err := yaml.Dump(node, yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1), yaml.WithQuotePreference(yaml.QuoteLegacy))
	if err != nil {
		panic(err) // Only a node of no kind can fail.
	}
	// The encoder leaves these as they are, and they can make a line read as other than it is.
	// They stand only in double quotes, where an escape means the same.
	return bidiControls().ReplaceAllStringFunc(string(text), func(control string) string {
		return strings.Trim(strconv.QuoteToASCII(control), `"`)
	})
}

var bidiControls = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\x{061C}\x{200E}\x{200F}\x{202A}-\x{202E}\x{2066}-\x{2069}]`)
})

// nodeOf spells a value. An object's fields that equal those of usual are left out.
func nodeOf(shape *op.Shape, value, usual reflect.Value) *yaml.Node {
	if shape.Pointer {
		value, usual = value.Elem(), preset(shape.Type, "")
	}
	node := &yaml.Node{Kind: yaml.MappingNode}
	switch values := valuesOf(shape); {
	case shape.Kind == op.ObjectShape:
		return objectNode(shape, value, usual)
	case values != nil:
		for _, entry := range value.Seq2() {
			key := entry.Field(0).String()
			node.Content = append(node.Content, textNode(key), nodeOf(values, entry.Field(1), preset(values.Type, key)))
		}
	case shape.Kind == op.MapShape:
		keys := slices.SortedFunc(value.Seq(), func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			node.Content = append(node.Content, textNode(key.String()), nodeOf(shape.Elem, value.MapIndex(key), reflect.Zero(shape.Elem.Type)))
		}
	case shape.Kind == op.ListShape:
		node.Kind = yaml.SequenceNode
		for _, entry := range value.Seq2() {
			node.Content = append(node.Content, nodeOf(shape.Elem, entry, reflect.Zero(shape.Elem.Type)))
		}
		return inlined(node)
	case shape.Kind == op.DocumentShape:
		var document any
		decoder := json.NewDecoder(bytes.NewReader(value.Bytes()))
		decoder.UseNumber()
		_ = decoder.Decode(&document) // It was JSON when it was read or stored.
		return untypedNode(document)
	case value.CanFloat():
		return plainNode(strconv.FormatFloat(value.Float(), 'f', -1, 64))
	case value.Kind() == reflect.String:
		return textNode(value.String())
	default:
		return plainNode(fmt.Sprint(value))
	}
	return node
}

func objectNode(shape *op.Shape, value, usual reflect.Value) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, field := range shape.Fields() {
		if !field.Rules.Required && same(field.Shape, field.Of(value), field.Of(usual)) {
			continue
		}
		member := nodeOf(field.Shape, field.Of(value), field.Of(usual))
		if field.Shape.Kind == op.MapShape || field.Shape.Kind == op.ObjectShape && field.Shape.Type != reflect.TypeFor[Space]() {
			member = inlined(member)
		}
		node.Content = append(node.Content, textNode(field.Name), member)
	}
	switch short := shortField(shape); {
	case short == nil || len(node.Content) != 2:
		return node
	case node.Content[0].Value == short.Name:
		return node.Content[1]
	default:
		return inlined(node)
	}
}

// same makes no difference between an empty list or map and none.
func same(shape *op.Shape, a, b reflect.Value) bool {
	switch {
	case shape.Pointer:
	case shape.Kind == op.ObjectShape:
		return !slices.ContainsFunc(shape.Fields(), func(f op.Field) bool { return !same(f.Shape, f.Of(a), f.Of(b)) })
	case (shape.Kind == op.ListShape || shape.Kind == op.MapShape) && a.Len()+b.Len() == 0:
		return true
	}
	return reflect.DeepEqual(a.Interface(), b.Interface())
}

// inlined puts a short list or mapping of scalars on one line.
func inlined(node *yaml.Node) *yaml.Node {
	const mostCharacters = 70
	length := 0
	for _, entry := range node.Content {
		if length += len(entry.Value); entry.Kind != yaml.ScalarNode || strings.Contains(entry.Value, "\n") || length > mostCharacters {
			return node
		}
	}
	if node.Kind != yaml.ScalarNode {
		node.Style = yaml.FlowStyle
	}
	return node
}

func untypedNode(value any) *yaml.Node {
	switch value := value.(type) {
	case map[string]any:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, textNode(key), untypedNode(value[key]))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, entry := range value {
			node.Content = append(node.Content, untypedNode(entry))
		}
		return inlined(node)
	case string:
		return textNode(value)
	case nil:
		return plainNode("null")
	default:
		return plainNode(fmt.Sprint(value))
	}
}

func plainNode(spelling string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: spelling} }

// misread lists the words that some YAML readers do not take as text.
var misread = []string{"y", "n", "yes", "no", "on", "off", "<<"}

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(text, "\uFFFD")}
	// A block scalar keeps neither the space at its ends nor odd characters in every position.
	fragile := strings.TrimSpace(text) != strings.TrimSuffix(text, "\n") || text == "\n" ||
		strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsPrint(r) })
	if fragile || slices.Contains(misread, strings.ToLower(text)) {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
