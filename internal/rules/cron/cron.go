// Package cron gives five-field cron expressions the meaning that they have to Unix (Vixie) cron.
//
// A day matches by day of month or by day of week, unless either field starts with "*", when it
// must match both. A job whose minute or hour starts with "*" follows the clock through a change
// of offset. Any other has a fixed time and runs once: the first time round in an hour that
// repeats, and as the clock jumps if its time is skipped.
package cron

import (
	"slices"
	"sort"
	"time"
)

const (
	day = 24 * time.Hour
	// horizonYears is more than the longest wait, of 40 years, for 29 February on a given weekday.
	horizonYears = 50
)

// Schedule is a parsed expression in its time zone. It is safe for concurrent use.
type Schedule struct {
	minutes, hours, months set
	dates                  []dates // alternatives
	fixedTime              bool
	zone                   *time.Location
}

// dates matches a day that is in both sets.
type dates struct{ days, weekdays set }

// Next returns the first due time later than after, in the schedule's zone, or the zero time if
// there is none.
func (s *Schedule) Next(after time.Time) time.Time {
	from := after.Truncate(time.Minute).Add(time.Minute)
	for p := range s.periods(from, from.AddDate(horizonYears, 0, 0)) {
		earliest := p.wall(p.from)
		if s.fixedTime && (p.from.Equal(p.start) || p.wallBefore.After(earliest)) {
			// Carry on from where the old clock stopped: make up skipped times, and pass over repeats.
			earliest = p.wallBefore
		}
		if wall, ok := s.nextWall(earliest, p.wall(p.end)); ok {
			return later(wall.Add(-p.offset), p.from).In(s.zone)
		}
	}
	return time.Time{}
}

// Latest returns the last due time that is later than after and no later than upTo.
func (s *Schedule) Latest(after, upTo time.Time) (due time.Time, ok bool) {
	after = after.Truncate(time.Minute)
	next := func(minutes int) time.Time { return s.Next(time.Unix(after.Unix()+int64(minutes)*60, 0)) }
	// By bisection, so that a long outage costs no more than a short one.
	spent := sort.Search(int((upTo.Unix()-after.Unix())/60), func(minutes int) bool {
		due := next(minutes)
		return due.IsZero() || due.After(upTo)
	})
	if spent <= 0 {
		return time.Time{}, false
	}
	return next(spent - 1), true
}

// nextWall returns the first reading of the clock in [from, end) that matches. A reading is
// written as a time in UTC, where every day has 24 hours.
func (s *Schedule) nextWall(from, end time.Time) (time.Time, bool) {
	for t := from; t.Before(end); {
		switch {
		case !s.matchesDate(t):
			t = t.Truncate(day).Add(day)
		case !s.hours.has(t.Hour()):
			t = t.Truncate(time.Hour).Add(time.Hour)
		case !s.minutes.has(t.Minute()):
			t = t.Add(time.Minute)
		default:
			return t, true
		}
	}
	return time.Time{}, false
}

func (s *Schedule) matchesDate(t time.Time) bool {
	return s.months.has(int(t.Month())) && slices.ContainsFunc(s.dates, func(d dates) bool {
		return d.days.has(t.Day()) && d.weekdays.has(int(t.Weekday()))
	})
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
