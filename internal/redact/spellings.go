package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// minFragment is the shortest line or encoding of a secret that is masked on its own. Anything
// shorter, such as the "}" that ends a key file, is too common to give the secret away.
const minFragment = 8

// spellings returns the ways in which a secret is likely to appear in a log.
func spellings(secret string) []string {
	secret = strings.TrimSpace(secret)
	if secret == "" {
		return nil
	}
	unix := strings.ReplaceAll(secret, "\r\n", "\n")
	all := []string{secret, unix, strings.ReplaceAll(unix, "\n", "\r\n")}
	for line := range strings.Lines(unix) {
		if line = strings.TrimSpace(line); len(line) >= minFragment {
			all = append(all, line)
		}
	}
	// Twice, because an agent's JSON transcript quotes the JSON that its tools print.
	for range 2 {
		for _, text := range distinct(all) {
			all = append(all, jsonSpellings(text)...)
		}
	}
	all = append(all, url.QueryEscape(secret), url.PathEscape(secret))
	return distinct(append(all, base64Spellings(secret)...))
}

func distinct(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

// jsonSpellings covers the choices that encoders make: whether to escape HTML, non-ASCII and "/".
func jsonSpellings(text string) []string {
	var all []string
	for _, escapeHTML := range []bool{false, true} {
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(escapeHTML)
		_ = encoder.Encode(text) // a string always encodes
		escaped := strings.TrimSuffix(quoted.String()[1:], "\"\n")
		ascii := escapeNonASCII(escaped)
		all = append(all, escaped, ascii, strings.ReplaceAll(ascii, "/", `\/`))
	}
	return all
}

func escapeNonASCII(text string) string {
	var escaped []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			escaped = append(escaped, byte(unit))
		} else {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return string(escaped)
}

// base64Spellings returns, for each of the three alignments that a secret can have inside longer
// data such as a Basic authorization header, the characters that depend on the secret alone.
func base64Spellings(secret string) []string {
	var all []string
	for lead := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, lead), secret...))
		if start, end := (lead*8+5)/6, (lead+len(secret))*8/6; end-start >= minFragment {
			all = append(all, encoded[start:end])
		}
	}
	return all
}
