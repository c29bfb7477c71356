package op

import (
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Encode turns fields that are spelled as text into the JSON of the flat form. A list has one text
// for each entry and a map one key=value for each, an object or document is JSON, and a field with
// no texts at all is emptied: a list becomes [] and anything else null. In a map that takes nulls,
// a key with no = is null.
func (d *Decl) Encode(fields url.Values) ([]byte, error) {
	var members [][]byte
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field := d.InputShape().Field(name)
		if field == nil {
			return nil, unpermittedFields([]string{fieldPath("", name)})
		}
		raw, err := field.fromTexts(fields[name])
		if err != nil {
			return nil, err
		}
		members = append(members, jsonMember(name, raw))
	}
	return jsonJoin('{', members, '}'), nil
}

// fromForm reads a query or form, where an empty box is all that can be said for "nothing". It
// gives nil for a field that counts as absent.
func (f Field) fromForm(texts []string) ([]byte, *Error) {
	empty := !slices.ContainsFunc(texts, func(text string) bool { return text != "" })
	switch {
	case !empty:
		return f.fromTexts(texts)
	case f.Shape.Nullable, f.Shape.Kind == ListShape:
		return f.fromTexts(nil)
	case f.Shape.Kind == TextShape && f.Shape.Enum == nil:
		return []byte(`""`), nil
	default:
		return nil, nil
	}
}

func (f Field) fromTexts(texts []string) ([]byte, *Error) {
	var entries [][]byte
	switch {
	case f.Shape.Kind == ListShape:
		for _, text := range texts {
			entry, err := f.Shape.Elem.fromText(f.Name, text)
			if err != nil {
				return nil, err
			}
			if f.Shape.Elem.Kind == ObjectShape && entry[0] == '[' { // Several objects at once.
				for _, object := range jsonEntries(entry) {
					entries = append(entries, object)
				}
				continue
			}
			entries = append(entries, entry)
		}
		return jsonJoin('[', entries, ']'), nil
	case len(texts) == 0:
		return []byte("null"), nil
	case f.Shape.Kind == MapShape:
		for _, text := range texts {
			entry, err := f.mapEntryFromText(text)
			if err != nil {
				return nil, err
			}
			entries = append(entries, entry)
		}
		return jsonJoin('{', entries, '}'), nil
	case len(slices.Compact(slices.Clone(texts))) > 1:
		return nil, givenTwice(f.Name)
	default:
		return f.Shape.fromText(f.Name, texts[0])
	}
}

func (f Field) mapEntryFromText(text string) ([]byte, *Error) {
	key, value, found := strings.Cut(text, "=")
	switch {
	case found:
		raw, err := f.Shape.Elem.fromText(fieldPath(f.Name, key), value)
		return jsonMember(key, raw), err
	case f.Shape.Elem.Pointer:
		return jsonMember(key, []byte("null")), nil
	default:
		return nil, Invalid(f.Name, "each entry of %s must be key=value", f.Name)
	}
}

func (s *Shape) fromText(path, text string) ([]byte, *Error) {
	raw := []byte(strings.Trim(text, " \t\r\n"))
	switch s.Kind {
	case TextShape, RefShape, TimeShape, BytesShape:
		return appendQuoted(nil, text), nil
	case IntegerShape, NumberShape, BooleanShape:
		if !json.Valid(raw) || isAbsent(raw) {
			return nil, wrongType(path, s)
		}
	default:
		if nestsDeeperThan(raw, MaxJSONDepth-1) {
			return nil, tooDeep(path)
		}
		if !json.Valid(raw) {
			return nil, Invalid(path, "%s must be valid JSON", path)
		}
	}
	return raw, nil
}

func jsonMember(name string, value []byte) []byte {
	return append(append(appendQuoted(nil, name), ':'), value...)
}

func jsonJoin(opening byte, entries [][]byte, closing byte) []byte {
	data := []byte{opening}
	for _, entry := range entries {
		data = append(append(data, entry...), ',')
	}
	return closeJSON(data, closing)
}

// closeJSON ends an object or array in which a comma follows each entry.
func closeJSON(data []byte, closing byte) []byte {
	if data[len(data)-1] == ',' {
		data = data[:len(data)-1]
	}
	return append(data, closing)
}
