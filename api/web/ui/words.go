package ui

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Sentence capitalises a message.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// Words turns a name such as all_passed into "All passed".
func Words[T ~string](name T) string { return Sentence(strings.ReplaceAll(string(name), "_", " ")) }

// Duration gives a length of time in its largest unit, such as 3m or 2d.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/day)
	}
}

func relative(ago time.Duration) string {
	switch {
	case ago < -5*time.Second:
		return "in " + Duration(-ago)
	case ago < time.Minute:
		return "just now"
	default:
		return Duration(ago) + " ago"
	}
}

func initials(name string) string {
	var letters []rune
	for word := range strings.FieldsSeq(name) {
		if first, _ := utf8.DecodeRuneInString(word); len(letters) < 2 {
			letters = append(letters, unicode.ToUpper(first))
		}
	}
	return string(letters)
}
