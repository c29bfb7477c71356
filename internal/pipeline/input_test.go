package pipeline_test

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/testkit/samples"
)

// usualCaller is the caller whose input gets furthest while still being confined to one space.
func usualCaller(decl *op.Decl) callers {
	for _, kind := range []callers{spaceAdmin, liveWorker} {
		if mayCall[decl.Name]&kind != 0 {
			return kind
		}
	}
	return instanceAdmin
}

// badValues returns values that the field's declaration rules out, by what is wrong with them.
func badValues(f furniture, decl *op.Decl, s slot) map[string]any {
	bad, kind := map[string]any{}, s.Shape.Kind
	switch {
	case kind == op.DocumentShape, s.Rules.AnyType:
	case kind == op.BooleanShape:
		bad["a wrong type"] = []any{}
	default:
		bad["a wrong type"] = true
	}
	if kind == op.ObjectShape {
		bad["an unknown field"] = object{"bogus": 1}
	}
	if nul := holding(s.Shape, "a\x00b"); nul != nil && !s.Rules.Scrub {
		bad["a NUL"] = nul
	}
	if kind == op.IntegerShape {
		bad["an overflow"] = 1e30
	}
	if s.Rules.Max == nil {
		return bad
	}
	switch over := int(*s.Rules.Max) + 1; kind {
	case op.IntegerShape, op.NumberShape:
		bad["too much"] = over
	case op.BytesShape:
		bad["too much"] = make([]byte, over)
	case op.ListShape:
		bad["too much"] = slices.Repeat([]any{f.Sample(decl, s.Field, s.Shape.Elem)}, over)
	case op.MapShape:
		entries := object{}
		for i := range over {
			entries["k"+strconv.Itoa(i)] = f.Sample(decl, s.Field, s.Shape.Elem)
		}
		bad["too much"] = entries
	default:
		bad["too much"] = strings.Repeat("a", over)
	}
	return bad
}

// holding returns a value of the shape that has the text in it, or nil if it has no place for one.
func holding(shape *op.Shape, text string) any {
	if shape.Kind == op.TextShape || shape.Kind == op.RefShape {
		return text
	}
	if shape.Kind == op.DocumentShape || shape.Kind == op.MapShape && shape.Elem.Kind == op.TextShape {
		return object{samples.Key: text}
	}
	if shape.Kind == op.ListShape && holding(shape.Elem, text) != nil {
		return []any{holding(shape.Elem, text)}
	}
	return nil
}

func TestBadInputIsRefusedByNameAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	huge := bytes.Repeat([]byte(" "), 64<<20)
	for _, decl := range op.All() {
		kind := usualCaller(decl)
		valid := w.home.input(decl, kind)
		_, err := decl.Decode(op.Input{Body: valid.JSON(), OwnTask: 1, OwnLease: 1})
		assert.NoError(t, err, "the sample input of %s", decl.Name)

		for _, body := range []string{`{"id":`, `[]`, `{} {}`} {
			assert.Equal(t, op.CodeMalformed, op.Value(w.send(kind, decl, []byte(body))).Code, "%s of %s", decl.Name, body)
		}
		assert.Equal(t, op.CodeTooLarge, op.Value(w.send(kind, decl, huge[:decl.RequestLimit()+1])).Code, decl.Name)
		assert.Equal(t, []string{"bogus"}, op.Value(w.call(kind, decl, valid.With("bogus", 1))).Fields, decl.Name)
		for _, s := range w.home.slots(decl, kind) {
			for fault, value := range badValues(w.home, decl, s) {
				refusal := op.Value(w.call(kind, decl, s.fill(value)))
				named := strings.Contains(strings.Join(refusal.Fields, " "), s.Name) && strings.Contains(refusal.Message, s.Name)
				assert.True(t, named, "%s with %s in %s gave %d %.200s", decl.Name, fault, s.Name, refusal.Status, refusal.Message)
			}
		}
		assert.False(t, w.reset(), "bad input to %s changed something", decl.Name)
	}
}

func TestNamingWhatIsMissingOrInAnotherSpaceIsRefused(t *testing.T) {
	w := newWorld(t)
	for _, decl := range op.All() {
		kind := usualCaller(decl)
		for _, s := range w.home.slots(decl, kind) {
			noun := samples.NamedBy(decl, s.Field)
			if noun == "" {
				continue
			}
			strangers := []any{int64(math.MaxInt64), -1, "no-such-thing"}
			if id, has := w.abroad.IDs[noun]; has && noun != "users" {
				strangers = append(strangers, id)
			}
			for _, id := range strangers {
				if s.Shape.Kind == op.ListShape {
					id = []any{id}
				}
				in := s.fill(id)
				// A filter may simply match nothing.
				if refusal := w.call(kind, decl, in); decl.Effect != op.Reads || s.Rules.Required || s.Rules.Own != "" {
					assert.NotNil(t, refusal, "%s accepted %s", decl.Name, in.JSON())
				}
			}
		}
		assert.False(t, w.reset(), "%s changed something", decl.Name)
	}
}

// The calls to one operation build on each other, so they meet its conflicts too.
func TestNoValueOfTheRightShapeIsAServerError(t *testing.T) {
	w := newWorld(t)
	// Text that does not compress shows an index whose entries cannot hold what a field allows.
	noise := make([]byte, 4<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	long := "a" + hex.EncodeToString(noise)
	for _, decl := range op.All() {
		kind := usualCaller(decl)
		for _, s := range w.home.slots(decl, kind) {
			if s.Name == "wait_seconds" {
				continue
			}
			longest := long
			if s.Shape.Kind == op.TextShape && s.Rules.Max != nil {
				longest = long[:min(len(long), int(*s.Rules.Max))]
			}
			values := []any{w.home.Sample(decl, s.Field, s.Shape), holding(s.Shape, longest), holding(s.Shape, "")}
			if s.Rules.Scrub {
				values = append(values, holding(s.Shape, "a\x00b"))
			}
			if s.Shape.Kind == op.IntegerShape || s.Shape.Kind == op.NumberShape {
				values = []any{op.Value(s.Rules.Min), math.MaxInt32, s.Rules.Max}
			}
			for _, value := range s.Shape.Enum {
				values = append(values, value)
			}
			for _, value := range values {
				assert.Less(t, op.Value(w.call(kind, decl, s.fill(value))).Status, http.StatusInternalServerError, "%s in %s", s.Name, decl.Name)
			}
		}
		w.reset()
	}
}
