package op

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Encode turns fields that are spelled as text into the JSON of the flat form. A list has one text
// for each entry and a map one key=value for each, an object or document is JSON, and a field with
// no texts at all is emptied: a list becomes [] and anything else null. In a map that takes nulls,
// a key with no = is null. One text may also give several entries: a JSON object for a map and,
// unless a list holds free text, a JSON array or words with commas between them.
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
			more, err := f.listEntriesFromText(text)
			if err != nil {
				return nil, err
			}
			entries = append(entries, more...)
		}
		return jsonJoin('[', entries, ']'), nil
	case len(texts) == 0:
		return []byte("null"), nil
	case f.Shape.Kind == MapShape:
		for _, text := range texts {
			if IsJSONObject(text) {
				for name, value := range jsonEntries(bytes.TrimSpace([]byte(text))) {
					entries = append(entries, jsonMember(unquoteJSON(name), value))
				}
				continue
			}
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

// IsJSONObject reports whether a text spells a whole map.
func IsJSONObject(text string) bool { return isJSON(text, "{") }

func isJSON(text, opening string) bool {
	return strings.HasPrefix(strings.TrimLeft(text, " \t\r\n"), opening) && json.Valid([]byte(text))
}

func (f Field) listEntriesFromText(text string) (entries [][]byte, _ *Error) {
	entry, texts := f.Shape.Elem, []string{text}
	words := entry.Enum != nil || entry.Kind == IntegerShape || entry.Kind == RefShape
	if (words || entry.Kind == ObjectShape) && isJSON(text, "[") {
		for _, value := range jsonEntries(bytes.TrimSpace([]byte(text))) {
			entries = append(entries, value)
		}
		return entries, nil
	}
	if words {
		texts = strings.Split(text, ",")
	}
	for _, text := range texts {
		raw, err := entry.fromText(f.Name, text)
		if err != nil {
			return nil, err
		}
		entries = append(entries, raw)
	}
	return entries, nil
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
		if fault := checkJSON(raw, MaxJSONDepth-1); fault != nil {
			if errors.Is(fault, errTooDeep) {
				return nil, tooDeep(path)
			}
			return nil, Invalid(path, "%s must be valid JSON", path)
		}
	}
	return raw, nil
}

func jsonMember(name string, value []byte) []byte {
	return append(append(appendQuoted(nil, name), ':'), value...)
}

func jsonJoin(opening byte, entries [][]byte, closing byte) []byte {
	return slices.Concat([]byte{opening}, bytes.Join(entries, []byte(",")), []byte{closing})
}
