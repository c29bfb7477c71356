// Package paging cuts lists into pages by row id, so that a late page costs the same as the first.
package paging

import (
	"cmp"
	"math"

	"cadence/api/op"
)

// Window is the part of a list that a caller asks for.
type Window struct {
	// After is the last id of the page before, or zero.
	After int64
	limit int32
}

// Parse reads a caller's cursor and limit.
func Parse(page op.Page) (Window, error) {
	w := Window{After: op.Ref(page.Cursor).ID(), limit: cmp.Or(page.Limit, op.DefaultPageSize)}
	if page.Cursor != "" && w.After <= 0 {
		return w, op.Invalid("cursor", "cursor must be the next_cursor of an earlier page")
	}
	return w, nil
}

// Before is After for a list that runs newest first.
func (w Window) Before() int64 { return cmp.Or(w.After, math.MaxInt64) }

// Rows is how many to fetch: one more than a page, which shows whether another follows.
func (w Window) Rows() int32 { return w.limit + 1 }

// Cut makes a page of the fetched rows. view gives each row's id and how it is shown.
func Cut[Row, Item any](w Window, rows []Row, view func(Row) (int64, Item)) op.List[Item] {
	list := op.List[Item]{Items: make([]Item, min(len(rows), int(w.limit)))}
	var last int64
	for i := range list.Items {
		last, list.Items[i] = view(rows[i])
	}
	if len(rows) > len(list.Items) {
		list.NextCursor = new(string(op.ID(last)))
	}
	return list
}

// List is the whole of a list operation: it parses the page, fetches the window and cuts the rows.
func List[Row, Item any](page op.Page, fetch func(Window) ([]Row, error), view func(Row) (int64, Item)) (op.List[Item], error) {
	w, err := Parse(page)
	if err != nil {
		return op.List[Item]{}, err
	}
	rows, err := fetch(w)
	return Cut(w, rows, view), err
}
