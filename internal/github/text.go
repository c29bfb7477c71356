package github

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"iter"
	"strings"
	"unicode"

	gh "github.com/google/go-github/v93/github"
)

var fullPages = gh.ListOptions{PerPage: 100}

// all reads every page of a list.
func all[T any](list iter.Seq2[T, error]) (items []T, _ error) {
	for item, err := range list {
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

// clip makes text fit to store, in at most limit bytes.
func clip(text string, limit int) string {
	const mark = "…"
	if text = strings.ReplaceAll(text, "\x00", ""); len(text) > limit {
		text = text[:limit-len(mark)] + mark
	}
	return strings.ToValidUTF8(text, "")
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// fenced puts text in a code block that it cannot close. There it mentions nobody and links nowhere.
func fenced(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + "text\n" + text + "\n" + fence
}

func digest(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values) // They are all plain data.
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
