package cron

import (
	"iter"
	"time"
)

// period is a stretch of time in which a zone keeps one offset from UTC.
type period struct {
	start      time.Time // when the offset took effect
	from, end  time.Time // the part of the period that was asked for
	offset     time.Duration
	wallBefore time.Time // what the clock would have read at start had it not changed
}

// wall returns what the clock reads at an instant of the period.
func (p period) wall(t time.Time) time.Time { return t.UTC().Add(p.offset) }

// periods divides [from, until) at each change of the zone's offset.
func (s *Schedule) periods(from, until time.Time) iter.Seq[period] {
	return func(yield func(period) bool) {
		for t := from; t.Before(until); {
			start, end := t.In(s.zone).ZoneBounds()
			switch {
			case end.IsZero() || end.After(until):
				end = until
			case !end.After(t):
				// ZoneBounds takes every year for 365 days, so ends a leap year's last period a day early.
				end = t.Truncate(day).Add(day)
			}
			p := period{start: start, from: t, end: end, offset: s.offsetAt(t)}
			p.wallBefore = start.UTC().Add(s.offsetAt(start.Add(-time.Second)))
			if !yield(p) {
				return
			}
			t = end
		}
	}
}

func (s *Schedule) offsetAt(t time.Time) time.Duration {
	_, seconds := t.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}
