package ui

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The heights in a Chart, in pixels. Widths are percentages, so that it fills its place and its text keeps its size.
const (
	plotTop     = 8
	plotBottom  = 132
	chartHeight = 154
)

// Chart is a column chart: a group of columns for each label, and in it a column for each series.
type Chart struct {
	// Summary says in a sentence what the chart shows, for those who cannot see it.
	Summary string
	Labels  []string
	Series  []Series
	// Spell writes a value with its unit.
	Spell func(float64) string
	// Unit is the value that the axis counts in round numbers of. Zero means one.
	Unit float64
	// Ceiling, if set, is drawn as a line.
	Ceiling *float64
}

// Series has a value for each of its chart's labels.
type Series struct {
	Name   string
	Tone   Tone
	Values []float64
}

// top is the axis' end: a round number that has a round half, and that nothing exceeds.
func (c Chart) top() float64 {
	unit, highest := c.Unit, 0.0
	if unit == 0 {
		unit = 1
	}
	if c.Ceiling != nil {
		highest = *c.Ceiling
	}
	for _, series := range c.Series {
		highest = max(highest, slices.Max(series.Values))
	}
	halves := max(highest/unit/2, 1)
	magnitude := math.Pow(10, math.Floor(math.Log10(halves)))
	return 2 * math.Ceil(halves/magnitude) * magnitude * unit
}

// heightOf keeps the least value visible.
func heightOf(value, top float64) float64 {
	if value <= 0 {
		return 0
	}
	return max(math.Round(value/top*(plotBottom-plotTop)), 1.5)
}

// across gives a position or a width from a number of labels.
func (c Chart) across(labels float64) string { return Percent(labels / float64(len(c.Labels))) }

// Percent spells a fraction as an SVG length.
func Percent(fraction float64) string { return strconv.FormatFloat(100*fraction, 'f', 2, 64) + "%" }

// columnWidth is in labels, and leaves a gap between groups.
func (c Chart) columnWidth() float64 { return 0.7 / float64(len(c.Series)) }

// labelled reports whether a group has its label shown. The last does, and few enough others to fit a phone.
func (c Chart) labelled(group int) bool { return (len(c.Labels)-1-group)%((len(c.Labels)+3)/4) == 0 }

func (c Chart) tooltip(group int) string {
	var text strings.Builder
	text.WriteString(c.Labels[group])
	for _, series := range c.Series {
		fmt.Fprintf(&text, "\n%s: %s", series.Name, c.Spell(series.Values[group]))
	}
	return text.String()
}
