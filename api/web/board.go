package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"cadence/api/op"
	"cadence/api/web/ui"
)

// A column shows a few cards, and many when it is asked for more.
const (
	fewCards  = 25
	manyCards = 200
)

type board struct {
	*visit
	op.Board
	workflow op.Workflow
	query    op.BoardQuery
	roster   roster
	// openKey is the key of the task whose drawer is open.
	openKey string
}

var showOptions = []ui.Option{
	{Label: "All tasks"}, {Value: "open", Label: "Open"}, {Value: "held", Label: "Held"},
	{Value: "resolved", Label: "Resolved"}, {Value: "archived", Label: "Archived"},
}

func boardPage(v *visit) (string, templ.Component) {
	b := loadBoard(v, v.pathRef())
	return b.workflow.Name, boardView(b)
}

func loadBoard(v *visit, ref op.Ref) board {
	show := v.Query("show")
	query := op.BoardQuery{
		ID: ref, Limit: fewCards,
		Q: v.Query("q"), Label: v.Query("label"), Type: v.Query("type"), Assignee: v.Query("assignee"),
		Held: op.Optional(show == "held"), Archived: show == "archived",
	}
	if show == "open" || show == "resolved" {
		query.Resolved = new(show == "resolved")
	}
	if v.Query("cards") == "many" {
		query.Limit = manyCards
	}
	b := board{visit: v, Board: v.ask(op.WorkflowsBoard, query), query: query, roster: rosterOf(v)}
	b.workflow = find(v.workflows, func(w op.Workflow) bool { return w.ID == ref.ID() || w.Key == string(ref) })
	v.here = b.url()
	return b
}

func (b board) url() string { return b.path("boards", b.workflow.Key) }

func (b board) isEmpty() bool {
	return !slices.ContainsFunc(b.Columns, func(column op.BoardColumn) bool { return len(column.Tasks) > 0 })
}

// tally is the number beside a column's name: its open tasks, or else what it shows.
func (b board) tally(column op.BoardColumn) string {
	switch {
	case !b.query.Filtered() && column.Open > 0:
		return counted(column.Open)
	case column.More:
		return fmt.Sprint(len(column.Tasks), "+")
	default:
		return fmt.Sprint(len(column.Tasks))
	}
}

// seen lists the values on the board's cards, as suggestions for a filter.
func (b board) seen(valuesOf func(op.Task) []string) (values []string) {
	for _, column := range b.Columns {
		for _, task := range column.Tasks {
			values = append(values, valuesOf(task)...)
		}
	}
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(value string) bool { return value == "" })
}

func (b board) describe(usage op.WIPUsage) string {
	var names []string
	for _, stage := range b.workflow.Stages {
		if slices.Contains(usage.StageIDs, stage.ID) {
			names = append(names, stage.Name)
		}
	}
	return fmt.Sprintf("At most %d open tasks in %s", usage.Limit, strings.Join(names, " and "))
}

func wipTone(usage op.WIPUsage) ui.Tone {
	return map[int]ui.Tone{-1: ui.Plain, 0: ui.Warn, 1: ui.Bad}[cmp.Compare(usage.Open, int64(usage.Limit))]
}

// holdLook tells a hold that waits for a decision from one that follows a failure.
func holdLook(hold op.Hold) (tone ui.Tone, icon string) {
	switch {
	case !hold.Blocks():
		return ui.Plain, "note"
	case slices.Contains([]op.HoldCause{op.CauseManual, op.CauseRule, op.CauseQuestion, op.CauseCancelled}, hold.Cause):
		return ui.Warn, "pause"
	default:
		return ui.Bad, "alert"
	}
}

// gist drops the preamble that every failed dispatch's reason shares, which would fill a card.
func gist(reason string) string {
	return strings.Replace(reason, "dispatch blocked — manual intervention needed: ", "", 1)
}
