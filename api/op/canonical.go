package op

import "encoding/json/jsontext"

// Canonical spells a JSON value in one way, whatever its spacing, escapes and order of keys, so
// that a repeated call can be told by its digest. What is not JSON is returned as it is, and so is
// JSON that repeats a name, where order matters. RFC 8785's form would round large integers.
func Canonical(text []byte) []byte {
	canonical, _ := jsontext.AppendFormat(nil, text, jsontext.ReorderRawObjects(true))
	return canonical
}
