package runtime

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cadence/internal/redact"
)

// Refuse returns a *Refusal.
func Refuse(format string, args ...any) error {
	return &Refusal{Reason: fmt.Sprintf(format, args...)}
}

// Describe says what a container did, to follow its name in a sentence.
func (e Exit) Describe() string {
	if e.OutOfMemory {
		return "ran out of memory"
	}
	return fmt.Sprintf("exited with code %d", e.Code)
}

// LastWords is the end of a container's output with its secret variables masked, to follow a
// sentence. It needs all of the output, since a secret cut in two would not be recognised.
func LastWords(output string, secrets map[string]string) string {
	const maxBytes = 1000
	text := strings.TrimSpace(redact.New(slices.Collect(maps.Values(secrets))...).String(output))
	if text == "" {
		return ""
	}
	text = strings.ToValidUTF8(text[max(0, len(text)-maxBytes):], "")
	return " Its output ended:\n" + strings.ReplaceAll(text, "\x00", "")
}
