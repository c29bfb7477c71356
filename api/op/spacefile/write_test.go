package spacefile

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"

	"cadence/api/op"
)

func TestAnyTextSurvivesBeingWritten(t *testing.T) {
	pieces := []string{
		"a", "no", "null", "~", "1.10", "<<", " ", "  ", "\t", "\n", "\n", "\r", "#", ":", "- ", "---", "'", `"`, `\`, "{", "[", ",", "?", "|", "*", "!",
		"é", "\u00A0", "🙂", "\x1b", "\u0085", "\u2028", "\uFEFF", "\u202E",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var text string
		for range 1 + random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		file := Default[File]("")
		file.Schedules.Add(text, Schedule{Cron: text, CreateTask: &Template{Title: text, Labels: []string{text}, Properties: map[string]string{text: text}}})
		workflow, stage := Default[Workflow]("w"), Default[Stage]("s")
		stage.Rules = []Rule{{AnyFailed: &Outcome{Hold: &text}}, {AllPassed: &Outcome{Move: op.Ref(text)}}}
		workflow.Stages.Add("s", stage)
		file.Workflows.Add("w", workflow)

		written := Write("", file)
		again, _, err := Read("f.yaml", written)
		require.NoError(t, err, "%q in\n%s", text, written)
		require.Equal(t, file, again, "%q in\n%s", text, written)
		require.False(t, strings.ContainsAny(written, "\x1b\r\u202E"), "a terminal would obey %q", written)
	}
}

func TestTheSchemaAcceptsTheSamplesAndRefusesMistakes(t *testing.T) {
	text, err := Schema()
	require.NoError(t, err)
	var schema jsonschema.Schema
	require.NoError(t, json.Unmarshal(text, &schema))
	resolved, err := schema.Resolve(nil)
	require.NoError(t, err)
	validate := func(text string) error {
		var document any
		require.NoError(t, yaml.Unmarshal([]byte(text), &document))
		return resolved.Validate(document)
	}
	for path, text := range samples(t) {
		assert.NoError(t, validate(text), path)
	}
	assert.NoError(t, validate("x-any: 1\nchecks: {tests: }\nimages: {tools: tools:1}"))
	for _, mistake := range []string{"pool: {}", "pools: {a: {size: 1}}", "pools: {a: {worker: w, runtime: docker}}", "workflows: {w: {stages: {s: {rules: [{asign: a}]}}}}"} {
		assert.Error(t, validate(mistake), mistake)
	}
}
