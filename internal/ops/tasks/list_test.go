package tasks_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func everyPage[In, Item any](k *testkit.Kit, list op.Op[In, op.List[Item]], at func(op.Page) In, limit int32) (pages [][]Item) {
	for cursor := new(""); cursor != nil; {
		page := k.Admin.Do(list, at(op.Page{Limit: limit, Cursor: *cursor}))
		pages, cursor = append(pages, page.Items), page.NextCursor
	}
	return pages
}

func assertRunsEitherWay[In, Item any](k *testkit.Kit, list op.Op[In, op.List[Item]], in func(op.Page, op.Order) In) {
	read := func(order op.Order) []Item {
		return slices.Concat(everyPage(k, list, func(page op.Page) In { return in(page, order) }, 2)...)
	}
	oldest := read(op.Order{})
	require.GreaterOrEqual(k.T, len(oldest), 3, list.Name)
	slices.Reverse(oldest)
	assert.Equal(k.T, oldest, read(op.Order{NewestFirst: true}), list.Name)
}

func TestWhatBelongsToATaskIsListedEitherWay(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "work")
	task := k.NewTask("dev")
	for _, name := range []string{"a", "b", "c"} {
		k.Admin.Do(op.CommentsCreate, op.CommentCreate{OfTask: testkit.OfTask(task), Body: name})
		k.Admin.Do(op.CheckResultsSet, op.CheckResultSet{OfTask: testkit.OfTask(task), Code: k.Check(name).Code, State: op.CheckPassed})
		k.Admin.Do(op.DependenciesCreate, op.DependencyCreate{OfTask: testkit.OfTask(task), BlockerID: op.ID(k.NewTask("dev").ID)})
		k.Attach(task, name, name)
	}
	parts := func(page op.Page, order op.Order) op.TaskPage {
		return op.TaskPage{OfTask: testkit.OfTask(task), Page: page, Order: order}
	}
	assertRunsEitherWay(k, op.CommentsList, parts)
	assertRunsEitherWay(k, op.CheckResultsList, parts)
	assertRunsEitherWay(k, op.DependenciesList, parts)
	assertRunsEitherWay(k, op.AttachmentsList, parts)
	assertRunsEitherWay(k, op.TasksTimeline, func(page op.Page, order op.Order) op.TimelineQuery {
		return op.TimelineQuery{TaskRef: testkit.TaskRef(task), Page: page, Order: order}
	})
}

func TestAPageOfLongCommentsEndsEarly(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "work")
	task := k.NewTask("dev")
	for range 9 {
		k.Admin.Do(op.CommentsCreate, op.CommentCreate{OfTask: testkit.OfTask(task), Body: strings.Repeat("x", 1<<20)})
	}
	var lengths []int
	for _, page := range everyPage(k, op.CommentsList, func(page op.Page) op.TaskPage { return op.TaskPage{OfTask: testkit.OfTask(task), Page: page} }, 500) {
		lengths = append(lengths, len(page))
	}
	assert.Equal(t, []int{4, 4, 1}, lengths)
}
