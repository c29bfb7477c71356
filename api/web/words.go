package web

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// spelled gives an optional setting in words, or else what having none means.
func spelled[T any](setting *T, spell func(T) string, none string) string {
	if setting == nil {
		return none
	}
	return spell(*setting)
}

func joinEach[T any](items []T, between string, spell func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, between)
}

func listOf[T any](items []T, spell func(T) string) string { return joinEach(items, ", ", spell) }

func spellNumber(n float64) string { return strconv.FormatFloat(math.Round(n*100)/100, 'f', -1, 64) }

// spellDollars leaves out cents that are none, and gives more places to what would round to nothing.
func spellDollars(usd float64) string {
	switch {
	case usd == math.Trunc(usd):
		return fmt.Sprintf("$%.0f", usd)
	case usd < 0.01:
		return fmt.Sprintf("$%.4f", usd)
	default:
		return fmt.Sprintf("$%.2f", usd)
	}
}

// timeUnit picks the largest unit that fits in a number of seconds.
func timeUnit(seconds float64) (size float64, symbol string) {
	switch {
	case seconds < 60:
		return 1, "s"
	case seconds < 3600:
		return 60, "m"
	case seconds < 86400:
		return 3600, "h"
	default:
		return 86400, "d"
	}
}

func spellSeconds(seconds float64) string {
	size, symbol := timeUnit(seconds)
	return spellNumber(math.Round(seconds/size*10)/10) + symbol
}
