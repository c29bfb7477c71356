package cron

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// CalendarZone is the time zone of every Calendar.
//
// Temporal's calendars cannot be trusted in a zone whose clocks change: they drop a skipped time
// and, east of Greenwich, can miss the first pass of a repeated hour. In UTC they are exact, and
// do not depend on the Temporal server's copy of the zone rules.
const CalendarZone = "UTC"

// cycleYears is how long dates take to fall on the same weekdays again, and so clock changes too.
const cycleYears = 28

// Calendar matches second 0 of each minute, in CalendarZone, that is in all of its sets. That is
// how Temporal reads a calendar. Each set is sorted and not empty; weekday 0 is Sunday.
type Calendar struct {
	Minutes, Hours, Days, Months, Weekdays []int
}

// Calendars returns calendars that between them match every due time for the next 28 years, under
// the zone rules that this program knows; compute them again after an upgrade. They match a few
// other times too, around the dates on which clocks can change and at the end of February, so ask
// Latest what is due when one fires. The result depends only on now's year.
func (s *Schedule) Calendars(now time.Time) []Calendar {
	from := time.Date(now.UTC().Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	found := coverage{}
	for p := range s.periods(from, from.AddDate(cycleYears+1, 0, 0)) {
		s.cover(found, p)
		if jump := p.from.UTC(); s.fixedTime && p.from.Equal(p.start) {
			if _, skipped := s.nextWall(p.wallBefore, p.wall(jump)); skipped {
				found.add(pattern{only(jump.Minute()), only(jump.Hour()), only(int(jump.Weekday()))}, jump)
			}
		}
	}
	return found.calendars()
}

// cover adds the times that match the clock during one period.
func (s *Schedule) cover(found coverage, p period) {
	for _, t := range s.timesInUTC(p.offset) {
		for _, d := range s.dates {
			weekdays := d.weekdays << ((t.daysLater + 7) % 7)
			at := pattern{t.minutes, t.hours, (weekdays | weekdays>>7) & everyWeekday}
			for date := p.from.UTC().Truncate(day); date.Before(p.end); date = date.Add(day) {
				_, month, dayOfMonth := date.Add(-time.Duration(t.daysLater) * day).Date()
				if s.months.has(int(month)) && d.days.has(dayOfMonth) {
					found.add(at, date)
				}
			}
		}
	}
}

// times is each of some minutes in each of some hours, on a day counted from the local one.
type times struct {
	minutes, hours set
	daysLater      int
}

// timesInUTC moves the times of day to UTC. They split into groups where the offset carries some
// minutes into another hour, or some hours into another day.
func (s *Schedule) timesInUTC(offset time.Duration) map[[2]int]times {
	var midnight time.Time
	groups := map[[2]int]times{}
	for _, hour := range s.hours.values() {
		for _, minute := range s.minutes.values() {
			t := midnight.Add(time.Duration(hour*60+minute)*time.Minute - offset)
			daysLater := int(t.Truncate(day).Sub(midnight) / day)
			key := [2]int{daysLater, t.Minute() - minute}
			groups[key] = times{groups[key].minutes | only(t.Minute()), groups[key].hours | only(t.Hour()), daysLater}
		}
	}
	return groups
}

// pattern is a calendar without its dates.
type pattern struct{ minutes, hours, weekdays set }

// coverage holds, for each pattern, the days of each month on which it is needed.
type coverage map[pattern]*[13]set

func (c coverage) add(at pattern, date time.Time) {
	if c[at] == nil {
		c[at] = new([13]set)
	}
	_, month, dayOfMonth := date.Date()
	c[at][month] |= only(dayOfMonth)
}

// calendars makes one calendar of the months in which a pattern has the same days.
func (c coverage) calendars() []Calendar {
	var all []Calendar
	for _, at := range slices.SortedFunc(maps.Keys(c), func(a, b pattern) int {
		return cmp.Or(cmp.Compare(a.hours, b.hours), cmp.Compare(a.minutes, b.minutes), cmp.Compare(a.weekdays, b.weekdays))
	}) {
		months := map[set]set{}
		for month, days := range c[at] {
			const leapYear = 2000
			length := time.Date(leapYear, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
			if days == only(length+1)-2 {
				days = everyDay
			}
			months[days] |= only(month)
		}
		delete(months, 0)
		for _, days := range slices.Sorted(maps.Keys(months)) {
			all = append(all, Calendar{
				Minutes: at.minutes.values(), Hours: at.hours.values(),
				Days: days.values(), Months: months[days].values(), Weekdays: at.weekdays.values(),
			})
		}
	}
	return all
}
