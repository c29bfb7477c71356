package op

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strconv"
)

// The limits on what a caller sends.
const (
	MaxRequestBytes    = 4 << 20
	MaxJSONDepth       = 64
	MaxPropertyBytes   = 64 << 10
	MaxAttachmentBytes = 25 << 20
	MaxDeliveryBytes   = 25 << 20
	DefaultPageSize    = 50
)

// Ref names a thing by its integer id, or by its key or unique name.
type Ref string

// ID makes a Ref of an id.
func ID(id int64) Ref { return Ref(strconv.FormatInt(id, 10)) }

// ID returns the id that r holds, or zero if it holds a key.
func (r Ref) ID() int64 {
	id, err := strconv.ParseInt(string(r), 10, 64)
	if err != nil {
		return 0
	}
	return id
}

// UnmarshalJSON accepts a number or text.
func (r *Ref) UnmarshalJSON(data []byte) error {
	if _, err := strconv.ParseInt(string(data), 10, 64); err == nil {
		*r = Ref(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(r), lenient)
}

// Nullable is an update's field that can be left alone (absent), unset (null) or set.
// Tag it omitzero.
type Nullable[T any] struct {
	Given bool
	Value *T
}

// Set gives a Nullable a value.
func Set[T any](value T) Nullable[T] { return Nullable[T]{Given: true, Value: &value} }

// Apply writes the field to target if it was given.
func (n Nullable[T]) Apply(target **T) {
	if n.Given {
		*target = n.Value
	}
}

// MarshalJSONTo writes the value or null.
func (n Nullable[T]) MarshalJSONTo(out *jsontext.Encoder) error {
	return json.MarshalEncode(out, n.Value)
}

// UnmarshalJSONFrom records that the field was given.
func (n *Nullable[T]) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	n.Given = true
	return json.UnmarshalDecode(in, &n.Value)
}

// Apply writes an update's optional field to target if it was given.
func Apply[T any](target, given *T) {
	if given != nil {
		*target = *given
	}
}

// Value returns what an optional field holds, or the zero value.
func Value[T any](optional *T) (value T) {
	Apply(&value, optional)
	return value
}

// Optional turns a zero value into null.
func Optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// InSpace is embedded by the input of an operation in a space.
type InSpace struct {
	SpaceKey string `json:"space_key,omitempty" doc:"The space's key, such as OPS. A lease's token may leave it out."`
}

// Space returns the key of the space that the input names.
func (s InSpace) Space() string { return s.SpaceKey }

// ByID is the input of an operation that only names one thing in a space.
type ByID struct {
	InSpace
	ID Ref `json:"id" rule:"required" doc:"Its id, or its key or name if it has one."`
}

// Page is embedded by the input of a list.
type Page struct {
	Limit  int32  `json:"limit,omitempty" rule:"min=1,max=500" doc:"The most rows to give. Default 50."`
	Cursor string `json:"cursor,omitempty" doc:"The next_cursor of the page before."`
}

// SpacePage is the input of a list in a space that has no filters.
type SpacePage struct {
	InSpace
	Page
}

// List is one page of rows.
type List[T any] struct {
	Items      []T     `json:"items"`
	NextCursor *string `json:"next_cursor" doc:"Pass it as cursor for the next page. Null on the last."`
}

// Deleted confirms a deletion.
type Deleted struct {
	ID      int64 `json:"id"`
	Deleted bool  `json:"deleted"`
}

// Named is how one thing mentions another.
type Named struct {
	ID   int64  `json:"id"`
	Key  string `json:"key"`
	Name string `json:"name"`
}

func (n Named) String() string { return n.Key }
