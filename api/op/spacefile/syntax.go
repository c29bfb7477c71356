package spacefile

import (
	"errors"
	"fmt"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// faultOf gives a parser's error in its parts.
func faultOf(err error) *yaml.LoadError {
	if fault, ok := errors.AsType[*yaml.LoadError](err); ok || err == nil {
		return fault
	}
	return &yaml.LoadError{Message: err.Error()}
}

// syntaxError finds the line at fault, which is the first by which the parser fails in this way.
// The parser's own is often only where it gave up, and some of its errors have none.
func syntaxError(text string, fault *yaml.LoadError, file *Place) error {
	lineBreak := regexp.MustCompile(`\r\n|\r|\n`)
	ends := lineBreak.FindAllStringIndex(text, -1)
	through := func(index int) string { return text[:ends[index][1]] }
	faultThrough := func(index int) *yaml.LoadError {
		_, err := documentsIn(through(index))
		return faultOf(err)
	}
	misencoded := !utf8.ValidString(text)
	index := sort.Search(len(ends), func(i int) bool {
		if misencoded {
			return !utf8.ValidString(through(i))
		}
		found := faultThrough(i)
		return found != nil && found.Message == fault.Message
	})
	cause := fault.Message
	if index > 0 && !misencoded {
		// The parser reads ahead, so what it trips on may only follow from a fault above.
		switch above := faultThrough(index - 1); {
		case above == nil:
		case above.Mark.Line <= index || above.ContextMsg == "while scanning a simple key":
			return syntaxError(through(index-1), above, file)
		case above.ContextMark.Line > 0 && above.ContextMark.Line <= index:
			cause += fmt.Sprintf("; the quote or bracket on line %d is still open", above.ContextMark.Line)
		}
	}
	lines := lineBreak.Split(text, -1)
	// A key that a false space has turned into text trips the parser only on the line after it.
	if index > 0 && hasFalseSpace(strings.TrimLeft(lines[index-1], " ")) {
		index--
	}
	line := lines[index]
	file.Line = index + 1
	switch {
	case misencoded:
		return file.Errorf("this line is not UTF-8; save the file as UTF-8")
	case strings.HasPrefix(strings.TrimLeft(line, " -"), "\t"):
		return file.Errorf("this line is indented with a tab, and YAML takes only spaces")
	case hasFalseSpace(strings.TrimLeft(line, " ")):
		return file.Errorf(falseSpace)
	case strings.HasPrefix(line, "```"):
		return file.Errorf("this line is a Markdown fence; remove it and the one that closes it")
	}
	if _, value, _ := strings.Cut(line, ": "); strings.Contains(value, ": ") || strings.IndexAny(strings.TrimSpace(value), "{*@%`") == 0 {
		cause += "; if the value is text, put it in quotes"
	}
	return file.Errorf("this is not valid YAML: %.300s", cause)
}

const falseSpace = "this line has a no-break space where YAML needs an ordinary one"

// hasFalseSpace finds what pasting from a web page leaves. It looks like an indent, or like the
// space after a key or a dash, and YAML takes it for text.
func hasFalseSpace(text string) bool {
	return strings.HasPrefix(strings.TrimPrefix(text, "-"), "\u00A0") || strings.Contains(text, ":\u00A0")
}
