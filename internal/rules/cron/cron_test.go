package cron

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const newYork = "America/New_York"

func mustParse(t *testing.T, expression, zone string) *Schedule {
	t.Helper()
	s, err := Parse(expression, zone)
	require.NoError(t, err)
	return s
}

func at(t *testing.T, text string) time.Time {
	t.Helper()
	instant, err := time.Parse("2006-01-02T15:04Z07:00", text)
	require.NoError(t, err)
	return instant
}

func TestNext(t *testing.T) {
	// Each row is an expression, a zone, and a time followed by the due times after it.
	for _, c := range [][3]string{
		{"0 0 13 * fri", "", "2027-01-01T00:00Z 2027-01-08T00:00Z 2027-01-13T00:00Z 2027-01-15T00:00Z"},
		{"0 0 */2 * FRI", "", "2027-01-01T00:00Z 2027-01-15T00:00Z 2027-01-29T00:00Z"},
		{"0 0 1-31 * 5", "", "2027-01-01T00:00Z 2027-01-02T00:00Z"},
		{"0 0 30 feb mon", "", "2027-01-01T00:00Z 2027-02-01T00:00Z"},
		{"0 0 * * 7", "", "2027-01-01T00:00Z 2027-01-03T00:00Z 2027-01-10T00:00Z"},
		{"0 0 * * sat-sun", "", "2027-01-01T00:00Z 2027-01-02T00:00Z 2027-01-03T00:00Z 2027-01-09T00:00Z"},
		{"5,10-40/25 9 * * *", "UTC", "2027-01-01T00:00Z 2027-01-01T09:05Z 2027-01-01T09:10Z 2027-01-01T09:35Z"},
		{"0 0 29 2 */7", "", "2088-03-01T00:00Z 2128-02-29T00:00Z"},
		{" @Monthly ", "Asia/Kolkata", "2027-01-01T00:00Z 2027-02-01T00:00+05:30"},
		{"@daily", newYork, "2040-12-30T12:00Z 2040-12-31T00:00-05:00 2041-01-01T00:00-05:00"},
		{"30 1 * * *", newYork, "2027-03-14T00:00Z 2027-03-14T01:30-05:00 2027-03-15T01:30-04:00"},
		{"30 2 * * *", newYork, "2027-03-14T00:00Z 2027-03-14T03:00-04:00 2027-03-15T02:30-04:00"},
		{"30 1 * * *", newYork, "2027-11-07T00:00Z 2027-11-07T01:30-04:00 2027-11-08T01:30-05:00"},
		{"30 1 * * *", newYork, "2027-11-07T01:10-05:00 2027-11-08T01:30-05:00"},
		{"30 2 * * *", newYork, "2027-11-07T00:00Z 2027-11-07T02:30-05:00 2027-11-08T02:30-05:00"},
		{"30 * * * *", newYork, "2027-03-14T01:30-05:00 2027-03-14T03:30-04:00"},
		{"30 * * * *", newYork, "2027-11-07T01:00-04:00 2027-11-07T01:30-04:00 2027-11-07T01:30-05:00"},
		{"*/30 2 * * *", newYork, "2027-03-14T00:00Z 2027-03-15T02:00-04:00"},
	} {
		s, times := mustParse(t, c[0], c[1]), strings.Fields(c[2])
		for i, want := range times[1:] {
			assert.Equal(t, at(t, want).UTC(), s.Next(at(t, times[i])).UTC(), "%s after %s", c[0], times[i])
		}
	}
}

func TestLatest(t *testing.T) {
	s, noon := mustParse(t, "0 12 * * *", ""), at(t, "2027-01-10T12:00Z")
	for _, c := range []struct {
		after, upTo time.Time
		due         bool
	}{
		{noon.AddDate(-5, 0, 0), noon.Add(time.Hour), true},
		{time.Time{}, noon, true},
		{noon.Add(-time.Nanosecond), noon, true},
		{noon, noon.Add(day - time.Nanosecond), false},
		{noon.Add(time.Hour), noon.Add(-time.Hour), false},
	} {
		due, ok := s.Latest(c.after, c.upTo)
		assert.Equal(t, c.due, ok, c)
		assert.Equal(t, c.due, due.Equal(noon), c)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range [][3]string{
		{"", "", "needs 5 fields"},
		{"0 0 0 * * *", "", "needs 5 fields (minute, hour, day of month, month, day of week), not 6"},
		{"@reboot", "", "unknown cron shorthand"},
		{"60 * * * *", "", `cron minute "60": "60" is not a number from 0 to 59`},
		{"* * 0 * *", "", "from 1 to 31"},
		{"* * * * 8", "", "or a name such as mon"},
		{"1,,2 * * * *", "", "is not a number"},
		{"* 22-2 * * *", "", "backwards"},
		{"*/0 * * * *", "", "a step is a number from 1 to 60"},
		{"*/90 * * * *", "", "a step is a number from 1 to 60"},
		{"5/10 * * * *", "", "as in 5-59/10"},
		{"0 0 30 2 *", "", "never fires"},
		{"* 2 8-14 3 */7", newYork, "never fires"},
		{strings.Repeat("1,", 999), "", "longer than"},
		{"@daily", "Mars/Olympus", "unknown time zone"},
		{"@daily", "Local", "unknown time zone"},
	} {
		_, err := Parse(c[0], c[1])
		require.ErrorContains(t, err, c[2], c[0])
	}
}

// oracle watches the clock minute by minute, as a cron daemon does.
func oracle(s *Schedule, from, until time.Time) (due []time.Time) {
	read := func(t time.Time) time.Time { return t.Add(s.offsetAt(t)) }
	matches := func(wall time.Time) bool {
		return s.minutes.has(wall.Minute()) && s.hours.has(wall.Hour()) && s.matchesDate(wall)
	}
	handled := read(from.Add(-day))
	for t := from.Add(-day); t.Before(until); t = t.Add(time.Minute) {
		fires := !s.fixedTime && matches(read(t))
		for s.fixedTime && handled.Before(read(t)) {
			handled = handled.Add(time.Minute)
			fires = fires || matches(handled)
		}
		if fires && t.After(from) {
			due = append(due, t)
		}
	}
	return due
}

// fires reads calendars as Temporal does.
func fires(calendars []Calendar, t time.Time) bool {
	t = t.UTC()
	return slices.ContainsFunc(calendars, func(c Calendar) bool {
		return slices.Contains(c.Minutes, t.Minute()) && slices.Contains(c.Hours, t.Hour()) && slices.Contains(c.Days, t.Day()) &&
			slices.Contains(c.Months, int(t.Month())) && slices.Contains(c.Weekdays, int(t.Weekday()))
	})
}

func TestAgreesWithAMinuteByMinuteOracle(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // seeded, so that a failure repeats
	pick := func(choices string) string {
		all := strings.Fields(choices)
		return all[random.IntN(len(all))]
	}
	now, checked := at(t, "2027-01-01T00:00Z"), 0
	for range 400 {
		expression := strings.Join([]string{
			pick("0 30 15,45 0-59/20 59 */20 *"), pick("0 1 2 3 23 0-3 1,2 * */2"),
			pick("* * * */2 1 1-7 25-31 29"), pick("* * * 2-4,9-12"), pick("* * 0 6 1-5 */2"),
		}, " ")
		zone := pick(newYork + " Europe/Berlin Europe/Dublin Australia/Lord_Howe America/Havana America/Santiago " +
			"America/Nuuk Pacific/Chatham Africa/Casablanca Africa/Cairo Asia/Kathmandu Pacific/Kiritimati UTC")
		s := mustParse(t, expression, zone)
		middle := now.AddDate(0, 0, 3+random.IntN(40*365))
		if _, change := middle.In(s.zone).ZoneBounds(); !change.IsZero() && random.IntN(4) > 0 {
			middle = change.UTC().Truncate(time.Minute)
		}
		from, until := middle.Add(-2*day), middle.Add(2*day)
		calendars, previous := s.Calendars(from.AddDate(-random.IntN(cycleYears), 0, 0)), from
		for _, due := range oracle(s, from, until) {
			between := previous.Add(time.Duration(random.Int64N(int64(due.Sub(previous)))))
			require.Equal(t, due, s.Next(between).UTC(), "%s in %s after %s", expression, zone, between)
			require.True(t, fires(calendars, due), "%s in %s has no calendar for %s", expression, zone, due)
			previous = due
			checked++
		}
		require.False(t, s.Next(previous).Before(until), "%s in %s after %s", expression, zone, previous)
		latest, ok := s.Latest(from, until.Add(-time.Second))
		require.Equal(t, previous.After(from), ok)
		require.Equal(t, ok, latest.Equal(previous))
	}
	assert.Greater(t, checked, 10_000)
}

func TestCalendarsFireLittleMoreThanIsDue(t *testing.T) {
	from := at(t, "2027-01-01T00:00Z")
	for _, c := range []struct {
		expression, zone string
		calendars, extra int
	}{
		{"0 9 * * 1-5", "UTC", 1, 0},
		{"0 9 13 * 5", "Asia/Kolkata", 2, 0},
		{"30 2 * * *", newYork, 7, 16},
		{"30 2 * * *", "Europe/Berlin", 7, 16},
		{"0 * * * *", newYork, 12, 0},
	} {
		s := mustParse(t, c.expression, c.zone)
		calendars, extra := s.Calendars(from), 0
		for tick := from; tick.Year() == from.Year(); tick = tick.Add(30 * time.Minute) {
			_, due := s.Latest(tick.Add(-time.Second), tick)
			if fired := fires(calendars, tick); fired != due {
				require.True(t, fired, "%v misses %s", c, tick)
				extra++
			}
		}
		assert.LessOrEqual(t, len(calendars), c.calendars, c)
		assert.LessOrEqual(t, extra, c.extra, c)
	}
}
