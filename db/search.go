package db

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// recentTasks is how many tasks a search reads before it turns to the index. They fill the page if
// the text is common, and are all that there is if the other filters are narrow.
const recentTasks = 500

// TaskSearch asks for the tasks that pass a filter and, if Text is set, have it in their title or description.
type TaskSearch struct {
	TaskIDsMatchingParams
	Text string
}

// SearchTasks gives the ids of a page of tasks, newest first.
func (q *Queries) SearchTasks(ctx context.Context, search TaskSearch) ([]int64, error) {
	q, filter := q.Replanned(), search.TaskIDsMatchingParams
	if search.Text == "" {
		return q.TaskIDsMatching(ctx, filter)
	}
	filter.MaxRows = recentTasks
	recent, err := q.TaskIDsMatching(ctx, filter)
	if err != nil {
		return nil, err
	}
	pattern, isRegexp := patternFor(search.Text)
	found, err := q.TaskTextsMatchingAmong(ctx, TaskTextsMatchingAmongParams{
		IDs: recent, Pattern: pattern, IsRegexp: isRegexp, MaxRows: search.MaxRows,
	})
	if err != nil || len(recent) < recentTasks || !letterOrDigit.MatchString(search.Text) {
		return found, err
	}

	older := TaskTextsMatchingByShelfParams{SpaceID: filter.SpaceID, BeforeID: slices.Min(recent), Pattern: pattern, IsRegexp: isRegexp}
	for older.MaxShelves = 1; len(found) < int(search.MaxRows); older.MaxShelves *= 2 {
		shelves, err := q.TaskTextsMatchingByShelf(ctx, older)
		if err != nil || len(shelves) == 0 {
			return found, err
		}
		filter.IDs, filter.MaxRows = slices.Concat(shelves...), search.MaxRows-int32(len(found))
		more, err := q.TaskIDsMatching(ctx, filter)
		if found = append(found, more...); err != nil || len(shelves) < int(older.MaxShelves) {
			return found, err
		}
		older.BeforeID = slices.Min(filter.IDs)
	}
	return found, nil
}

// joinedLetter is a letter or digit that the SQL function searchable leaves within its word.
const joinedLetter = `[^\PL\x{800}-\x{10FFFF}]|\d`

var (
	// letterOrDigit is all that the index holds.
	letterOrDigit = regexp.MustCompile(`[\pL\p{Nd}]`)
	// tooShort text has a trigram only as the start of a word.
	tooShort    = regexp.MustCompile(`^(` + joinedLetter + `)(` + joinedLetter + `|[[:punct:][:space:]]*)$`)
	likeEscaper = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)
)

// patternFor gives a LIKE pattern where one will do, since the index cannot serve a regular expression in every script.
func patternFor(text string) (pattern string, isRegexp bool) {
	if tooShort.MatchString(text) {
		const spaceOrPunctuation = "[\t-/:-@[-`{-~\u00a0¡«»¿]"
		return spaceOrPunctuation + regexp.QuoteMeta(text), true
	}
	return "%" + likeEscaper.Replace(text) + "%", false
}
