package op_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

func TestCanonicalIgnoresSpellingAndNothingElse(t *testing.T) {
	same := func(a, b string) bool { return string(op.Canonical([]byte(a))) == string(op.Canonical([]byte(b))) }
	assert.True(t, same(`{"a":1,"b":[{"c":"é","d":null}]}`, ` { "b": [{"d": null, "c": "\u00e9"}], "a": 1 }`))
	assert.False(t, same(`[1,2]`, `[2,1]`))
	assert.False(t, same(`9007199254740993`, `9007199254740992`))
	assert.False(t, same(`{"a":1,"a":2}`, `{"a":2,"a":1}`))
	assert.False(t, same(``, `null`))
}
