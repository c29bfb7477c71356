package op

import (
	"fmt"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// FieldRules is a parsed rule tag. The package's documentation says what each rule means.
type FieldRules struct {
	Required, Scrub, Secret, REST bool
	AnyType, Null                 bool
	Min, Max, Each                *float64
	Format, Own                   string
}

// parseFieldRules panics on a mistake, which the test of all declarations then finds.
func parseFieldRules(tag string) (rules FieldRules) {
	for rule := range strings.FieldsFuncSeq(tag, func(r rune) bool { return r == ',' }) {
		name, value, _ := strings.Cut(rule, "=")
		number, err := strconv.ParseFloat(value, 64)
		switch {
		case rule == "required":
			rules.Required = true
		case rule == "scrub":
			rules.Scrub = true
		case rule == "secret":
			rules.Secret = true
		case rule == "anytype":
			rules.AnyType = true
		case rule == "null":
			rules.Null = true
		case rule == "rest":
			rules.REST = true
		case rule == "own=task", rule == "own=lease":
			rules.Own = value
		case name == "format" && textFormats[value].matches != nil:
			rules.Format = value
		case name == "min" && err == nil:
			rules.Min = &number
		case name == "max" && err == nil:
			rules.Max = &number
		case name == "each" && err == nil:
			rules.Each = &number
		default:
			panic("unknown rule: " + rule)
		}
	}
	return rules
}

// ofEntries gives the rules for each entry of a list or map.
func (r FieldRules) ofEntries() FieldRules {
	return FieldRules{Required: r.Format != "", Scrub: r.Scrub, Secret: r.Secret, Format: r.Format, Max: r.Each}
}

func (r FieldRules) checkNumber(path string, number float64) *Error {
	if r.Min != nil && number < *r.Min {
		return Invalid(path, "%s must be at least %s", path, plainNumber(*r.Min))
	}
	if r.Max != nil && number > *r.Max {
		return Invalid(path, "%s must be at most %s", path, plainNumber(*r.Max))
	}
	return nil
}

// checkSize checks a count of bytes or entries.
func (r FieldRules) checkSize(path string, size int, unit string) *Error {
	if r.Min != nil && float64(size) < *r.Min {
		if *r.Min == 1 {
			return Invalid(path, "%s must not be empty", path)
		}
		return Invalid(path, "%s must have at least %s %s", path, plainNumber(*r.Min), unit)
	}
	if r.Max != nil && float64(size) > *r.Max {
		return Invalid(path, "%s is over the limit of %s", path, sizeInWords(int64(*r.Max), unit))
	}
	return nil
}

func (r FieldRules) checkText(path, text string, shape *Shape) *Error {
	if strings.ContainsRune(text, 0) {
		return containsNUL(path)
	}
	if shape.Enum != nil && !slices.Contains(shape.Enum, text) {
		return Invalid(path, "%s must be one of: %s", path, strings.Join(shape.Enum, ", "))
	}
	if text == "" && !r.Required && !shape.Pointer && !shape.Nullable {
		return nil // The handler cannot tell it from an absent field.
	}
	if (r.Required || Value(r.Min) > 0) && strings.TrimSpace(text) == "" {
		return Invalid(path, "%s must not be blank", path)
	}
	if err := r.checkSize(path, len(text), "bytes"); err != nil {
		return err
	}
	if format, named := textFormats[r.Format]; named && !format.matches(text) {
		return Invalid(path, "%s must be %s", path, format.wanted)
	}
	return nil
}

func containsNUL(path string) *Error {
	return Invalid(path, "%s must not contain a NUL character", path)
}

func plainNumber(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

func sizeInWords(size int64, unit string) string {
	switch {
	case unit == "bytes" && size%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", size>>20)
	case unit == "bytes" && size%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", size>>10)
	default:
		return fmt.Sprintf("%d %s", size, unit)
	}
}

type textFormat struct {
	wanted  string
	matches func(string) bool
	// pattern or schemaName says the same in a JSON Schema.
	pattern, schemaName string
}

var textFormats = map[string]textFormat{
	"key":       patternFormat(`^[a-z][a-z0-9_-]*$`, "lower-case letters, digits, - and _, starting with a letter"),
	"code":      patternFormat(`^[A-Za-z][A-Za-z0-9_.-]*$`, "letters, digits, -, _ and ., starting with a letter"),
	"space_key": patternFormat(`^[A-Z][A-Z0-9]{0,15}$`, "up to 16 capital letters and digits, starting with a letter"),
	"env_name":  patternFormat(`^[A-Za-z_][A-Za-z0-9_]*$`, "letters, digits and _, not starting with a digit"),
	"commit":    {wanted: "a commit's full id, of 40 hexadecimal digits", matches: IsCommitID},
	"line":      {wanted: "one line, with no control characters", matches: isOneLine},
	"email":     {wanted: "an email address, such as ada@example.com", matches: isEmailAddress, schemaName: "email"},
	"url":       {wanted: "an http or https URL", matches: isWebURL, schemaName: "uri"},
}

func patternFormat(pattern, wanted string) textFormat {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	return textFormat{wanted: wanted, pattern: pattern, matches: func(text string) bool { return compiled().MatchString(text) }}
}

func isOneLine(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' })
}

func isEmailAddress(text string) bool {
	address, err := mail.ParseAddress(text)
	return err == nil && address.Address == text && isOneLine(text)
}

func isWebURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != ""
}
