package cron

import "time"

// Timetable says when something is due. A Schedule is one, and so is an Interval.
type Timetable interface {
	Next(after time.Time) time.Time
	Latest(after, upTo time.Time) (due time.Time, ok bool)
}

// Interval is due at each multiple of that many seconds since the Unix epoch, as Temporal counts them.
type Interval int64

// Next returns the first due time later than after, in UTC.
func (i Interval) Next(after time.Time) time.Time { return time.Unix(i.floor(after)+int64(i), 0).UTC() }

// Latest returns the last due time that is later than after and no later than upTo.
func (i Interval) Latest(after, upTo time.Time) (due time.Time, ok bool) {
	due = time.Unix(i.floor(upTo), 0).UTC()
	return due, due.After(after)
}

func (i Interval) floor(t time.Time) int64 { return t.Unix() - t.Unix()%int64(i) }
