package redact

import (
	"bytes"
	"encoding/json"
)

// JSON masks a valid document's texts as they read once decoded, and any number that is a
// secret. Every other byte stays as it was.
func (r *Redactor) JSON(document json.RawMessage) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var masked json.RawMessage
	var copied int64
	for {
		before := decoder.InputOffset()
		token, err := decoder.Token()
		if err != nil {
			return append(masked, document[copied:]...)
		}
		if replacement, changed := r.token(token); changed {
			separator := len(document[before:]) - len(bytes.TrimLeft(document[before:], " \t\r\n,:"))
			quoted, _ := json.Marshal(replacement) // Text always encodes.
			masked = append(append(masked, document[copied:before+int64(separator)]...), quoted...)
			copied = decoder.InputOffset()
		}
	}
}

func (r *Redactor) token(token json.Token) (masked string, changed bool) {
	switch value := token.(type) {
	case string:
		masked = r.String(value)
		return masked, masked != value
	case json.Number:
		return Mask, r.String(string(value)) == Mask
	default:
		return "", false
	}
}
