package op

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// No refusal here repeats a value, so none can give away a secret.

const (
	maxNameBytes     = 1000 // of a Ref or a map's key
	maxNameEcho      = 100
	maxUnknownEchoed = 10
)

func isAbsent(raw []byte) bool { return raw == nil || string(raw) == "null" }

func findField(fields []Field, name string) (Field, bool) {
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return fields[i], true
	}
	return Field{}, false
}

// fieldPath names a member for a refusal. The name may be the caller's, so it is made printable.
func fieldPath(parent, name string) string {
	if len(name) > maxNameEcho {
		name = strings.ToValidUTF8(name[:maxNameEcho], "") + "…"
	}
	if name == "" || !utf8.ValidString(name) || !isOneLine(name) {
		name = strconv.Quote(name)
	}
	if parent == "" {
		return name
	}
	return parent + "." + name
}

func unpermittedFields(paths []string) *Error {
	err := Refuse(http.StatusUnprocessableEntity, CodeUnpermittedFields, "unpermitted fields: %s", strings.Join(paths, ", "))
	err.Fields = paths
	return err
}

func notUTF8(path string) *Error {
	err := malformedRequest("%s is not valid UTF-8", path)
	err.Fields = []string{path}
	return err
}

// membersOf splits an object, refusing the members that are not among fields.
func membersOf(path string, object []byte, fields []Field, ignored []string) (map[string][]byte, *Error) {
	members := map[string][]byte{}
	var unknown []string
	for quoted, value := range jsonEntries(object) {
		name := unquoteJSON(quoted)
		if _, known := findField(fields, name); known {
			members[name] = value
		} else if !utf8.Valid(quoted) {
			return nil, notUTF8(fieldPath(path, name))
		} else if !slices.Contains(ignored, name) {
			if unknown = append(unknown, fieldPath(path, name)); len(unknown) == maxUnknownEchoed {
				break
			}
		}
	}
	if unknown != nil {
		return nil, unpermittedFields(unknown)
	}
	return members, nil
}

func decodeMembers(parent string, members map[string][]byte, fields []Field, object reflect.Value) *Error {
	for _, field := range fields {
		raw, path := members[field.Name], fieldPath(parent, field.Name)
		switch {
		case !isAbsent(raw):
			if err := decodeValue(path, raw, field.Shape, field.Rules, field.Of(object)); err != nil {
				return err
			}
		case field.Rules.Required || field.Rules.Own != "":
			return Invalid(path, "%s is required", path)
		case raw != nil && field.Shape.Nullable:
			field.Of(object).FieldByName("Given").SetBool(true)
		}
	}
	return nil
}

func decodeValue(path string, raw []byte, shape *Shape, rules FieldRules, target reflect.Value) *Error {
	if shape.Nullable {
		target.FieldByName("Given").SetBool(true)
		target = target.FieldByName("Value")
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(shape.Type))
		target = target.Elem()
	}
	return decodeBare(path, raw, shape, rules, target)
}

// decodeBare fills a target that is inside any pointer or Nullable.
func decodeBare(path string, raw []byte, shape *Shape, rules FieldRules, target reflect.Value) *Error {
	if rules.AnyType && raw[0] != '"' {
		raw = appendQuoted(nil, string(raw))
	}
	if !strings.Contains(wireForms[shape.Kind].starts, string(raw[0])) {
		return wrongType(path, shape)
	}
	switch shape.Kind {
	case ObjectShape:
		members, err := membersOf(path, raw, shape.Fields(), nil)
		if err != nil {
			return err
		}
		return decodeMembers(path, members, shape.Fields(), target)
	case ListShape:
		return decodeList(path, raw, shape, rules, target)
	case MapShape:
		return decodeMap(path, raw, shape, rules, target)
	default:
		if !rules.Scrub && !utf8.Valid(raw) {
			return notUTF8(path)
		}
		return decodeLeaf(path, raw, shape, rules, target)
	}
}

const numberStarts = "-0123456789"

// wireForms has, for each kind, the characters that its JSON can start with and its name.
var wireForms = [...]struct{ starts, name string }{
	DocumentShape: {`{["tfn` + numberStarts, "a JSON value of the right type"},
	TextShape:     {`"`, "text"},
	IntegerShape:  {numberStarts, "an integer"},
	NumberShape:   {numberStarts, "a number"},
	BooleanShape:  {"tf", "true or false"},
	RefShape:      {`"` + numberStarts, "an integer id, or a key or name"},
	TimeShape:     {`"`, "an RFC 3339 time, such as 2030-01-31T09:00:00Z"},
	BytesShape:    {`"`, "base64 text"},
	ListShape:     {"[", "a list"},
	MapShape:      {"{", "an object"},
	ObjectShape:   {"{", "an object"},
}

func wrongType(path string, shape *Shape) *Error {
	return Invalid(path, "%s must be %s", path, wireForms[shape.Kind].name)
}

func decodeList(path string, raw []byte, shape *Shape, rules FieldRules, target reflect.Value) *Error {
	size := countEntries(raw)
	if err := rules.checkSize(path, size, "entries"); err != nil {
		return err
	}
	list := reflect.MakeSlice(shape.Type, 0, 0)
	for _, value := range jsonEntries(raw) {
		entry := reflect.New(shape.Type.Elem()).Elem()
		if err := decodeValue(fmt.Sprintf("%s[%d]", path, list.Len()), value, shape.Elem, rules.ofEntries(), entry); err != nil {
			return err
		}
		list = reflect.Append(list, entry)
	}
	target.Set(list)
	return nil
}

func decodeMap(path string, raw []byte, shape *Shape, rules FieldRules, target reflect.Value) *Error {
	if err := rules.checkSize(path, countEntries(raw), "entries"); err != nil {
		return err
	}
	target.Set(reflect.MakeMap(shape.Type))
	for quoted, value := range jsonEntries(raw) {
		key := unquoteJSON(quoted)
		entry, entryPath := reflect.New(shape.Type.Elem()).Elem(), fieldPath(path, key)
		switch {
		case rules.Scrub:
			key = replaceNUL(key)
		case !utf8.Valid(quoted):
			return notUTF8(entryPath)
		case strings.ContainsRune(key, 0):
			return containsNUL(entryPath)
		}
		if key == "" || len(key) > maxNameBytes {
			return Invalid(path, "each key of %s must have 1 to %d bytes", path, maxNameBytes)
		}
		if !isAbsent(value) || !shape.Elem.Pointer {
			if err := decodeValue(entryPath, value, shape.Elem, rules.ofEntries(), entry); err != nil {
				return err
			}
		}
		target.SetMapIndex(reflect.ValueOf(key).Convert(shape.Type.Key()), entry)
	}
	return nil
}

func countEntries(raw []byte) (count int) {
	for range jsonEntries(raw) {
		count++
	}
	return count
}

func decodeLeaf(path string, raw []byte, shape *Shape, rules FieldRules, target reflect.Value) *Error {
	switch shape.Kind {
	case TextShape:
		return decodeText(path, unquoteJSON(raw), shape, rules, target)
	case RefShape:
		return decodeRef(path, raw, shape, target)
	case IntegerShape:
		integer, err := parseInteger(raw, shape.Type.Bits())
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return wrongType(path, shape)
		}
		target.SetInt(integer)
		return checkParsedNumber(path, float64(integer), err, rules)
	case NumberShape:
		number, err := strconv.ParseFloat(string(raw), shape.Type.Bits())
		target.SetFloat(number)
		return checkParsedNumber(path, number, err, rules)
	case BooleanShape:
		target.SetBool(raw[0] == 't')
		return nil
	case TimeShape:
		moment, err := time.Parse(time.RFC3339, unquoteJSON(raw))
		if moment = moment.UTC(); err != nil || moment.Year() < 1 || moment.Year() > 9999 {
			return wrongType(path, shape)
		}
		target.Set(reflect.ValueOf(moment))
		return nil
	case BytesShape:
		return decodeBytes(path, raw, shape, rules, target)
	default:
		return decodeDocument(path, raw, rules, target)
	}
}

func decodeText(path, text string, shape *Shape, rules FieldRules, target reflect.Value) *Error {
	if !rules.Scrub {
		target.SetString(text)
		return rules.checkText(path, text, shape)
	}
	// Each bad byte grows to three, which must not put text that was within the limit over it.
	text = replaceNUL(text)
	target.SetString(text)
	return rules.checkText(path, strings.ReplaceAll(text, "\uFFFD", "?"), shape)
}

func decodeRef(path string, raw []byte, shape *Shape, target reflect.Value) *Error {
	if raw[0] == '"' {
		return decodeText(path, unquoteJSON(raw), shape, FieldRules{Required: true, Max: new(float64(maxNameBytes))}, target)
	}
	id, err := parseInteger(raw, 64)
	if err != nil {
		return wrongType(path, shape)
	}
	target.SetString(string(ID(id)))
	return nil
}

// parseInteger takes 3.0 too, which is how some languages write a number that is whole.
func parseInteger(raw []byte, bits int) (int64, error) {
	whole, fraction, _ := strings.Cut(string(raw), ".")
	if strings.Trim(fraction, "0") != "" {
		return 0, strconv.ErrSyntax
	}
	return strconv.ParseInt(whole, 10, bits)
}

// checkParsedNumber prefers a declared limit to the limit of the Go type.
func checkParsedNumber(path string, number float64, overflow error, rules FieldRules) *Error {
	if err := rules.checkNumber(path, number); err != nil || overflow == nil {
		return err
	}
	return Invalid(path, "%s is out of range", path)
}

func decodeBytes(path string, raw []byte, shape *Shape, rules FieldRules, target reflect.Value) *Error {
	text := raw[1 : len(raw)-1]
	if bytes.ContainsRune(text, '\\') {
		text = []byte(unquoteJSON(raw))
	}
	content, err := base64.RawStdEncoding.AppendDecode([]byte{}, bytes.TrimRight(text, "=\r\n"))
	if err != nil {
		return wrongType(path, shape)
	}
	target.SetBytes(content)
	refusal := rules.checkSize(path, len(content), "bytes")
	if refusal != nil && float64(len(content)) >= Value(rules.Min) {
		refusal.Status, refusal.Code = http.StatusRequestEntityTooLarge, CodeTooLarge
	}
	return refusal
}

func decodeDocument(path string, raw []byte, rules FieldRules, target reflect.Value) *Error {
	if err := rules.checkSize(path, len(raw), "bytes"); err != nil {
		return err
	}
	clean, refusal := storableDocument(path, raw, rules.Scrub)
	if refusal != nil {
		return refusal
	}
	target.SetBytes(clean)
	return nil
}
