package liquid

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

const (
	// maxDigits bounds a number's length and exponent, with room for any float64: 1e999999999 is
	// short to write and endless to compare.
	maxDigits = 400
	// quotientPlaces is where a division that does not come out even is rounded.
	quotientPlaces = 16
)

var numberFilters = map[string]filter{
	"plus":     arithmetic(decimal.Decimal.Add),
	"minus":    arithmetic(decimal.Decimal.Sub),
	"times":    arithmetic(decimal.Decimal.Mul),
	"at_least": arithmetic(func(a, b decimal.Decimal) decimal.Decimal { return decimal.Max(a, b) }),
	"at_most":  arithmetic(func(a, b decimal.Decimal) decimal.Decimal { return decimal.Min(a, b) }),
	"modulo":   arithmetic(modulo),
	"divided_by": arithmetic(func(a, b decimal.Decimal) decimal.Decimal {
		if fractional(a) || fractional(b) {
			return a.DivRound(nonZero(b), quotientPlaces)
		}
		return a.Sub(modulo(a, b)).DivRound(b, 0)
	}),
	"abs": {0, 0, func(r *run, in any, _ []any) any {
		n := r.number(in)
		return fromDecimal(n.Abs(), fractional(n))
	}},
	"ceil":  {0, 0, func(r *run, in any, _ []any) any { return fromDecimal(r.number(in).Ceil(), false) }},
	"floor": {0, 0, func(r *run, in any, _ []any) any { return fromDecimal(r.number(in).Floor(), false) }},
	"round": {0, 1, func(r *run, in any, args []any) any {
		places := r.integer(optional(args, 0, fromInt(0)))
		if places < -maxDigits || places > maxDigits {
			failf("%w: cannot round to more than %d places", ErrLimit, maxDigits)
		}
		return fromDecimal(r.number(in).Round(int32(places)), places > 0) //nolint:gosec // bounded above
	}},
}

func arithmetic(operate func(a, b decimal.Decimal) decimal.Decimal) filter {
	return filter{1, 1, func(r *run, in any, args []any) any {
		a, b := r.number(in), r.number(args[0])
		return fromDecimal(operate(a, b), fractional(a) || fractional(b))
	}}
}

// modulo takes the divisor's sign, as whole numbers in Liquid divide towards minus infinity.
func modulo(a, b decimal.Decimal) decimal.Decimal {
	_, rest := a.QuoRem(nonZero(b), 0)
	if rest.Sign() == -b.Sign() {
		return rest.Add(b)
	}
	return rest
}

func nonZero(divisor decimal.Decimal) decimal.Decimal {
	if divisor.IsZero() {
		failf("division by zero")
	}
	return divisor
}

// fractional reports whether a number was written with decimal places, as 2.0 is.
func fractional(n decimal.Decimal) bool { return n.Exponent() < 0 }

func fromDecimal(n decimal.Decimal, withPlaces bool) json.Number {
	text := n.String()
	if withPlaces && !strings.Contains(text, ".") {
		text += ".0"
	}
	return json.Number(text)
}

func fromInt(n int) json.Number { return json.Number(strconv.Itoa(n)) }

// number returns a value that must be a number, or text that spells one.
func (r *run) number(value any) decimal.Decimal {
	var text string
	switch value := value.(type) {
	case json.Number:
		text = string(value)
	case string:
		text = strings.TrimSpace(r.text(value))
	}
	if len(text) > maxDigits {
		failf("%w: a number has at most %d digits", ErrLimit, maxDigits)
	}
	n, err := decimal.NewFromString(text)
	if _, isNumber := value.(json.Number); err != nil && !isNumber {
		failf("%w: expected a number, not %s", ErrType, kind(value))
	}
	// The library refuses a JSON number only for its exponent.
	scale := max(int(n.Exponent()), -int(n.Exponent()))
	if err != nil || scale > maxDigits {
		failf("%w: a number has at most %d digits", ErrLimit, maxDigits)
	}
	r.spend(itemBytes + len(text) + scale)
	return n
}

// integer returns a value that must be a count or an index.
func (r *run) integer(value any) int {
	n := r.number(value)
	if !n.IsInteger() {
		failf("%w: expected a whole number", ErrType)
	}
	if n.Abs().GreaterThan(decimal.NewFromInt(math.MaxInt32)) {
		failf("%w: a count or an index is at most %d", ErrLimit, math.MaxInt32)
	}
	return int(n.IntPart())
}

func (r *run) count(value any) int {
	n := r.integer(value)
	if n < 0 {
		failf("%w: a length cannot be negative", ErrType)
	}
	return n
}

func (r *run) between(from, to any) []any {
	first := r.integer(from)
	length := max(r.integer(to)-first+1, 0)
	if length > MaxIterations {
		failf("%w: a range has at most %d numbers", ErrLimit, MaxIterations)
	}
	r.spend(length * itemBytes)
	items := make([]any, length)
	for i := range items {
		items[i] = fromInt(first + i)
	}
	return items
}
