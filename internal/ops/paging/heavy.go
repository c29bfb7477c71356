package paging

import "cadence/api/op"

// maxPageBytes is where a page of long texts ends early.
const maxPageBytes = 4 << 20

// weight is a row's id, and the bytes of its texts.
type weight = struct {
	ID   int64
	Size int32
}

// Heavy is List for rows that can each be long. It weighs the window first, and reads only the
// rows with which the page reaches maxPageBytes. read keeps the order of the ids.
func Heavy[Weight ~weight, Row, Item any](
	page op.Page, weigh func(Window) ([]Weight, error), read func(ids []int64) ([]Row, error), view func(Row) Item,
) (none op.List[Item], _ error) {
	w, err := Parse(page)
	if err != nil {
		return none, err
	}
	weights, err := weigh(w)
	if err != nil {
		return none, err
	}
	total := 0
	for i, row := range weights {
		if total += int(weight(row).Size); total >= maxPageBytes {
			w.limit = min(w.limit, int32(i+1))
			break
		}
	}
	ids := Cut(w, weights, func(row Weight) (int64, int64) { return weight(row).ID, weight(row).ID })
	rows, err := read(ids.Items)
	list := op.List[Item]{Items: make([]Item, len(rows)), NextCursor: ids.NextCursor}
	for i, row := range rows {
		list.Items[i] = view(row)
	}
	return list, err
}
