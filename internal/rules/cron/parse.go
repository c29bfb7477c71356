package cron

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zones must resolve on a host or in an image that has none
)

const maxExpressionBytes = 1024

var shorthands = map[string]string{
	"@yearly":   "0 0 1 1 *",
	"@annually": "0 0 1 1 *",
	"@monthly":  "0 0 1 * *",
	"@weekly":   "0 0 * * 0",
	"@daily":    "0 0 * * *",
	"@midnight": "0 0 * * *",
	"@hourly":   "0 * * * *",
}

type field struct {
	title     string
	low, high int
	names     []string // of low and the values after it
}

var fields = [...]field{
	{"minute", 0, 59, nil},
	{"hour", 0, 23, nil},
	{"day of month", 1, 31, nil},
	{"month", 1, 12, strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")},
	{"day of week", 0, 7, strings.Fields("sun mon tue wed thu fri sat")},
}

// settledRules is a fixed time from which to ask whether a schedule ever fires, so that the
// answer does not depend on the day it is asked.
var settledRules = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// Parse reads five cron fields, or a shorthand such as @daily, in an IANA time zone. An empty
// zone is UTC.
func Parse(expression, zone string) (*Schedule, error) {
	location, err := time.LoadLocation(zone)
	if err != nil || strings.HasPrefix(strings.ToLower(zone), "local") { // the host's own zone differs between servers
		return nil, fmt.Errorf("unknown time zone %.64q (use a name such as Europe/Paris or UTC)", zone)
	}
	texts, err := splitFields(expression)
	if err != nil {
		return nil, err
	}
	var sets [len(fields)]set
	for i, f := range fields {
		if sets[i], err = f.parse(texts[i]); err != nil {
			return nil, fmt.Errorf("cron %s %q: %w", f.title, texts[i], err)
		}
	}
	starred := func(i int) bool { return strings.HasPrefix(texts[i], "*") }
	days, weekdays := sets[2], (sets[4]|sets[4]>>7)&everyWeekday // 7 is Sunday too
	s := &Schedule{
		minutes: sets[0], hours: sets[1], months: sets[3],
		dates:     []dates{{days, everyWeekday}, {everyDay, weekdays}},
		fixedTime: !starred(0) && !starred(1),
		zone:      location,
	}
	if starred(2) || starred(4) {
		s.dates = []dates{{days, weekdays}}
	}
	if s.Next(settledRules).IsZero() {
		return nil, fmt.Errorf("cron %q never fires: there is no such date and time in %s", expression, location)
	}
	return s, nil
}

func splitFields(expression string) ([]string, error) {
	if len(expression) > maxExpressionBytes {
		return nil, fmt.Errorf("cron is longer than %d bytes", maxExpressionBytes)
	}
	expression = strings.ToLower(strings.TrimSpace(expression))
	if strings.HasPrefix(expression, "@") {
		expanded, ok := shorthands[expression]
		if !ok {
			return nil, fmt.Errorf("unknown cron shorthand %q (known: @hourly, @daily, @weekly, @monthly, @yearly)", expression)
		}
		expression = expanded
	}
	texts := strings.Fields(expression)
	if len(texts) != len(fields) {
		return nil, fmt.Errorf("cron needs 5 fields (minute, hour, day of month, month, day of week), not %d", len(texts))
	}
	return texts, nil
}

func (f field) parse(text string) (set, error) {
	var values set
	for item := range strings.SplitSeq(text, ",") {
		span, stepText, stepped := strings.Cut(item, "/")
		first, last, err := f.span(span)
		if err != nil {
			return 0, err
		}
		step := 1
		if stepped {
			if span != "*" && !strings.Contains(span, "-") {
				return 0, fmt.Errorf("a step follows * or a range, as in %d-%d/%s", first, f.high, stepText)
			}
			// A longer step would quietly mean the first value alone: */90 is not every 90 minutes.
			longest := f.high - f.low + 1
			if step, err = strconv.Atoi(stepText); err != nil || step < 1 || step > longest {
				return 0, fmt.Errorf("a step is a number from 1 to %d", longest)
			}
		}
		for value := first; value <= last; value += step {
			values |= only(value)
		}
	}
	return values, nil
}

func (f field) span(text string) (first, last int, err error) {
	if text == "*" {
		return f.low, f.high, nil
	}
	from, to, ranged := strings.Cut(text, "-")
	if first, err = f.value(from); err != nil || !ranged {
		return first, first, err
	}
	if last, err = f.value(to); err != nil {
		return 0, 0, err
	}
	if to == "sun" && first > 0 {
		last = f.high
	}
	if first > last {
		return 0, 0, errors.New("a range cannot run backwards")
	}
	return first, last, nil
}

func (f field) value(text string) (int, error) {
	if i := slices.Index(f.names, text); i >= 0 {
		return f.low + i, nil
	}
	value, err := strconv.Atoi(text)
	if err == nil && value >= f.low && value <= f.high {
		return value, nil
	}
	if f.names != nil {
		return 0, fmt.Errorf("%q is not a number from %d to %d or a name such as %s", text, f.low, f.high, f.names[1])
	}
	return 0, fmt.Errorf("%q is not a number from %d to %d", text, f.low, f.high)
}
