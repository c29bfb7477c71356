package op

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMarshalGivesEveryFieldItsWireForm(t *testing.T) {
	type result struct {
		Named
		Name     *string           `json:"name"`
		Labels   []string          `json:"labels"`
		Checks   map[string][]Ref  `json:"checks"`
		Env      map[string]string `json:"env"`
		Skills   []string          `json:"skills,omitzero"`
		Details  json.RawMessage   `json:"details"`
		At       time.Time         `json:"at"`
		Internal string            `json:"-"`
	}
	data, err := Marshal(&result{
		ID: 9007199254740993, Key: "<\"\xff\x1b>", Checks: map[string][]Ref{"b": {"7", "007"}, "a": nil},
		At: time.Date(2030, 1, 31, 10, 0, 0, 0, time.FixedZone("", 3600)), Internal: "hidden",
	})
	require.NoError(t, err)
	want := `{"id":9007199254740993,"key":"<\"` + "\uFFFD" + `\u001b>","name":null,"labels":[],"checks":{"a":[],"b":[7,"007"]},` +
		`"env":{},"details":null,"at":"2030-01-31T09:00:00Z"}`
	assert.Equal(t, want, string(data))
}

func TestMarshalReportsWhatJSONCannotHold(t *testing.T) {
	_, err := Marshal(Lease{VCPUs: math.NaN()})
	require.Error(t, err)
	_, err = Marshal(Lease{Details: json.RawMessage("{")})
	require.Error(t, err)
}

func TestMarshalInputKeepsAbsentNullAndEmptyApart(t *testing.T) {
	data, err := MarshalInput(TaskUpdate{Type: Nullable[string]{Given: true}, Labels: new([]string), Description: new("")})
	require.NoError(t, err)
	assert.JSONEq(t, `{"description":"","type":null,"labels":[]}`, string(data))
}
