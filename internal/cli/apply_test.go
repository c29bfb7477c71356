package cli

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"cadence/api/op"
)

func (s *scripted) lastApply(t *testing.T) (in op.SpaceApply) {
	require.NoError(t, json.Unmarshal([]byte(s.last().body), &in))
	return in
}

func TestApplyPrefersTheFlagThenTheFileThenTheDefault(t *testing.T) {
	s := serve(t)
	assert.Equal(t, exitInvalid, runWithInput(t, "checks: {}", "apply -f -").code)
	t.Setenv("CADENCE_SPACE", "USUAL")
	assert.Equal(t, exitInvalid, runWithInput(t, "checks: {}", "apply -f - --space=").code)
	assert.Empty(t, s.calls)
	for _, c := range []struct{ text, flags, want string }{
		{"checks: {}", "", "USUAL"}, {"space: {key: OWN}", "", "OWN"}, {"space: {key: OWN}", " --space FLAG", "FLAG"},
	} {
		runWithInput(t, c.text, "apply -f -"+c.flags)
		assert.Equal(t, c.want, s.lastApply(t).SpaceKey)
	}
}

func TestApplyReadsUTF16(t *testing.T) {
	s := serve(t)
	const text = "space: {key: OPS, name: Café}\r\n"
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		require.Zero(t, runWithInput(t, encoded, "apply -f -").code)
		assert.Equal(t, text, s.lastApply(t).YAML)
	}
}

func TestApplySaysWhoCanCreateAMissingSpace(t *testing.T) {
	s := serve(t, op.NotFound("space", "NEW"), op.Forbidden("no"))
	got := runWithInput(t, "space: {key: NEW}", "apply -f -")
	assert.Equal(t, outcome{exitNotFound, "", "cadence: space NEW was not found, and only an instance admin can create it\n"}, got)
	assert.Equal(t, "NEW", s.lastApply(t).NewSpaceKey)
}

func TestInitOverwritesNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.Equal(t, exitInvalid, run(t, "init --space no/good").code)
	require.Zero(t, run(t, "init --space WEB").code)
	assert.Equal(t, exitInvalid, run(t, "init").code)
	text, err := os.ReadFile("cadence.yaml")
	require.NoError(t, err)
	assert.Contains(t, string(text), "key: WEB\n")
	assert.FileExists(t, schemaFile)
}
