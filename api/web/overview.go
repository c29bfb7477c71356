package web

import (
	"fmt"
	"slices"
	"time"

	"github.com/a-h/templ"

	"cadence/api/op"
	"cadence/api/web/ui"
)

// overviewWindows are the numbers of days on offer.
var overviewWindows = []int{7, 14, 30, 90}

type overview struct {
	*visit
	op.Overview
	roster roster
	// spent has the dollars of each day that had any, and unpriced says that some usage had no price.
	spent    map[string]float64
	unpriced bool
}

func overviewPage(v *visit) (string, templ.Component) {
	o := overview{
		visit: v, roster: rosterOf(v), spent: map[string]float64{},
		Overview: v.askWith(op.SpacesOverview, op.OverviewQuery{}, v.queried("days")),
	}
	for _, day := range v.askAll(op.UsageList, op.UsageFilter{Days: int32(len(o.Days))}) { //nolint:gosec // At most 90.
		o.spent[day.Day], o.unpriced = day.KnownCostUSD, o.unpriced || day.CostUSD == nil
	}
	return "Overview", overviewView(o)
}

func (o overview) isQuiet() bool {
	return o.Total == op.Figures{} && len(o.Stages) == 0 && len(o.spent) == 0
}

func (o overview) totalSpent() (usd float64) {
	for _, day := range o.Days {
		usd += o.spent[day.Day]
	}
	return usd
}

func (o overview) series(name string, tone ui.Tone, of func(op.DayFigures) float64) ui.Series {
	series := ui.Series{Name: name, Tone: tone}
	for _, day := range o.Days {
		series.Values = append(series.Values, of(day))
	}
	return series
}

// figure is a chart under its headline number and a note about that.
type figure struct {
	id, title, headline, note string
	chart                     ui.Chart
}

func (o overview) figures() []figure {
	figures := []figure{o.throughput(), o.failures(), o.queueWait(), o.vCPU(), o.cost()}
	for i, f := range figures {
		figures[i].chart.Summary = fmt.Sprintf("%s by day: %s %s. The table at the end of the page has each day.", f.title, f.headline, f.note)
		for _, day := range o.Days {
			figures[i].chart.Labels = append(figures[i].chart.Labels, dayLabel(day.Day))
		}
	}
	return figures
}

func (o overview) throughput() figure {
	return figure{"throughput", "Throughput", fmt.Sprint(o.Total.Completed), fmt.Sprintf("completed, %d created", o.Total.Created), ui.Chart{
		Spell: spellNumber, Series: []ui.Series{
			o.series("Created", ui.Plain, func(d op.DayFigures) float64 { return float64(d.Created) }),
			o.series("Completed", ui.Busy, func(d op.DayFigures) float64 { return float64(d.Completed) }),
		},
	}}
}

func (o overview) failures() figure {
	note := fmt.Sprintf("failed, %d succeeded", o.Total.Succeeded)
	return figure{"failures", "Lease failures", fmt.Sprint(o.Total.Failed), note, ui.Chart{
		Spell: spellNumber, Series: []ui.Series{
			o.series("Succeeded", ui.Plain, func(d op.DayFigures) float64 { return float64(d.Succeeded) }),
			o.series("Failed, killed or lost", ui.Bad, func(d op.DayFigures) float64 { return float64(d.Failed) }),
		},
	}}
}

func (o overview) queueWait() figure {
	wait, slow := o.Total.QueueWait, o.series("90th percentile", ui.Plain, func(d op.DayFigures) float64 { return d.QueueWait.P90Seconds })
	unit, _ := timeUnit(slices.Max(slow.Values))
	headline, note := spellSeconds(wait.MedianSeconds), "median, 90% within "+spellSeconds(wait.P90Seconds)
	if wait.Count == 0 {
		headline, note = "0", "leases dispatched"
	}
	return figure{"queue-wait", "Queue wait", headline, note, ui.Chart{
		Spell: spellSeconds, Unit: unit,
		Series: []ui.Series{slow, o.series("Median", ui.Busy, func(d op.DayFigures) float64 { return d.QueueWait.MedianSeconds })},
	}}
}

func (o overview) vCPU() figure {
	note := "at the peak, " + spellNumber(o.VCPUsInUse) + " now"
	if o.MaxVCPUs == nil {
		note += ", no ceiling"
	}
	return figure{"vcpu", "vCPU", spellNumber(o.Total.PeakVCPUs), note, ui.Chart{
		Spell: spellNumber, Ceiling: o.MaxVCPUs,
		Series: []ui.Series{o.series("Peak vCPU", ui.Busy, func(d op.DayFigures) float64 { return d.PeakVCPUs })},
	}}
}

func (o overview) cost() figure {
	note := "in all"
	if o.unpriced {
		note = "and some usage with no known price"
	}
	return figure{"cost", "Cost", spellDollars(o.totalSpent()), note, ui.Chart{
		Spell: spellDollars, Unit: 0.01, Ceiling: o.space.DailyBudgetUSD,
		Series: []ui.Series{o.series("Spent", ui.Busy, func(d op.DayFigures) float64 { return o.spent[d.Day] })},
	}}
}

// stay is one row of the time at each stage.
type stay struct {
	op.StageTiming
	workflow, stage string
}

// stays are in the boards' order. longest is the scale that they share.
func (o overview) stays() (rows []stay, longest float64) {
	longest = 1
	for _, workflow := range o.workflows {
		for _, stage := range workflow.Stages {
			if timing := find(o.Stages, func(t op.StageTiming) bool { return t.StageID == stage.ID }); timing.Count > 0 {
				rows, longest = append(rows, stay{timing, workflow.Name, stage.Name}), max(longest, timing.P90Seconds)
			}
		}
	}
	return rows, longest
}

func dayLabel(day string) string {
	date, _ := time.Parse(time.DateOnly, day) // The overview wrote it.
	return date.Format("2 Jan")
}
