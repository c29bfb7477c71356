package op

import (
	"bytes"
	"encoding/json"
)

// Canonical spells a JSON value in one way, whatever its spacing, escapes and order of keys, so
// that a repeated call can be told by its digest. What is not JSON is returned as it is.
func Canonical(text []byte) []byte {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return text
	}
	canonical, _ := json.Marshal(value) // It was just read from JSON.
	return canonical
}
