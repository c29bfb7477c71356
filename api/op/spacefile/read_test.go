package spacefile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

func read(t *testing.T, text string) File {
	t.Helper()
	file, _, err := Read("f.yaml", text)
	require.NoError(t, err)
	return file
}

const plain = `workers:
  builder:
    kind: Runner
    env: {A: no, B: 1.10, C: 010, D: 2030-01-01, E: 1e3, F: 0x1F, G: , H: {credential: key}}
    command: |
      make
      make test
`

func TestTextIsTextHoweverItLooks(t *testing.T) {
	worker := read(t, plain).Workers[0].Value
	assert.Equal(t, Map[Variable]{
		{"A", Variable{Value: "no"}}, {"B", Variable{Value: "1.10"}}, {"C", Variable{Value: "010"}}, {"D", Variable{Value: "2030-01-01"}},
		{"E", Variable{Value: "1e3"}}, {"F", Variable{Value: "0x1F"}}, {"G", Variable{}}, {"H", Variable{Credential: "key"}},
	}, worker.Env)
	assert.Equal(t, "make\nmake test\n", *worker.Command)

	file := read(t, "pools:\n  no: {worker: w, size: 010, debug: yes, paused: off}\nschedules:\n  s: {create_task: {workflow: w, title: t, labels: [no, 1.10]}}")
	assert.Equal(t, Entry[Pool]{"no", Pool{
		Worker: "w", Size: 10, Debug: true, Paused: new(false), Runtime: op.RuntimeContainer, LeaseScopes: []op.LeaseScope{op.ScopeTask},
	}}, file.Pools[0])
	assert.Equal(t, []string{"no", "1.10"}, file.Schedules[0].Value.CreateTask.Labels)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(plain, "\n", "\r"),
		"a BOM":            "\uFEFF" + plain,
		"document markers": "---\n" + plain + "...\n",
		"a last marker":    plain + "---\n",
	} {
		assert.Equal(t, read(t, plain), read(t, text), name)
	}
}

func TestAnchorsAndMergeKeys(t *testing.T) {
	file := read(t, `
x-small: &small {worker: a, size: 2, debug: true}
x-large: &large {size: 9, runtime: external}
pools:
  first: *small
  second: {size: 3, <<: *small}
  third: {<<: [*large, *small], worker: b}
`)
	assert.Equal(t, `first:
  worker: a
  size: 2
  debug: true
second:
  worker: a
  size: 3
  debug: true
third:
  worker: b
  size: 9
  runtime: external
  debug: true
`, Write("", file.Pools))
}

func TestErrorsGiveLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"space:\n  key:\u00A0OPS\n":                             "2: this line has a no-break space",
		"space:\n  key:\u00A0OPS\n  name: x\n":                  "2: this line has a no-break space",
		"checks:\n\u00A0\u00A0tests:\n":                         "2: this line has a no-break space",
		"```yaml\nchecks:\n```\n":                               "1: this line is a Markdown fence",
		"# nothing\n":                                           "1: the file is empty",
		"- a\n":                                                 "1: expected a mapping with any of: space, workflows",
		"checks:\n  a:\n\tname: x\n":                            "3: this line is indented with a tab",
		"checks:\n  a:\n    name: x\n  \tpools: []\n":           "4: this line is indented with a tab",
		"checks:\n  a:\n  b:\n  a:\n":                           "4: checks: a is given twice, here and on line 2",
		"checks:\n  a:\n    name: x\n  b:\n    name: y\n c:\n":  "6: this is not valid YAML: did not find expected key",
		"checks:\n  a:\n    name: Fix: this\n":                  "3: this is not valid YAML: mapping values are not allowed in this context; if the value is text, put it in quotes",
		"checks:\n  a:\n  b: *c\n  d:\n":                        "3: this is not valid YAML: unknown anchor 'c' referenced",
		"checks:\n  a:\n    name: caf\xe9\n  b:\n  c:\n":        "3: this line is not UTF-8",
		"checks:\n  a:\n    name: {{ event.name }}\n":           "3: checks.a.name: expected text; put text that starts with {",
		"checks:\n  a:\n    name: !env NAME\n":                  "3: checks.a.name: !env is a YAML tag",
		"checks:\n  a:\n    name: &nbsp; x\n":                   "3: checks.a.name: &nbsp; is a YAML anchor",
		"checks:\n  a:\n  b\n    name: x\n":                     "3: this is not valid YAML: could not find expected ':'",
		"checks:\n  a:\n    name: x\x01\n  b:\n":                "3: this is not valid YAML: control characters are not allowed",
		"checks:\n  a:\n    name: 'x\n  b:\n  c:\n":             "3: this is not valid YAML: found unexpected end of stream",
		"checks:\n  a:\n    name: 'x\n  b:\n    name: 'y'\n":    "5: this is not valid YAML: did not find expected key; the quote or bracket on line 3 is still open",
		"checks:\n  a:\n    people: true\n":                     "3: checks.a.people: there is no such field; expected one of: name, people_only, pools",
		"checks:\n  a:\n    people_only: maybe\n":               "3: checks.a.people_only: expected true or false",
		"checks:\n  a:\n    pools: x, y\n":                      "3: checks.a.pools: expected a list",
		"checks:\n  a:\n    pools:\n      - x\n      -\n":       "5: checks.a.pools[1]: the entry is empty",
		"checks:\n  - a\n":                                      "1: checks: expected a mapping, with each name as a key",
		"pools:\n  a:\n":                                        "2: pools.a: worker is required",
		"pools:\n  a:\n    worker:\n":                           "3: pools.a.worker: a value is required",
		"pools:\n  a: {worker: w, size: 1.5}\n":                 "2: pools.a.size: expected a whole number",
		"pools:\n  a: {worker: w, runtime: docker}\n":           "2: pools.a.runtime: expected one of: container, external",
		"space: {max_vcpus: nan}\n":                             "1: space.max_vcpus: expected a number",
		"checks: {<<: text}\n":                                  "1: checks: << takes a mapping",
		"checks: &a {<<: *a}\n":                                 "1: checks: this is nested past the limit",
		"space: {key: A}\n---\nspace: {key: B}\n":               "3: a second document starts here",
		"checks:\n  a:\n    pools: [" + many("x", 1001) + "]\n": "3: checks.a.pools: this is over the limit of 1000 entries",
	} {
		_, _, err := Read("f.yaml", text)
		require.ErrorContains(t, err, "f.yaml:"+want, "%.100q", text)
		assert.Equal(t, op.CodeInvalid, op.AsError(err).Code)
	}
}

func many(item string, count int) string { return strings.Repeat(item+",", count) }

func TestAliasBombsAreRefused(t *testing.T) {
	lists, merges := "x-0: &a0 [a]\n", "x-0: &a0 {a: }\n"
	for i := 1; i <= 10; i++ {
		aliases := many(fmt.Sprint("*a", i-1), 20)
		lists += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i, aliases)
		merges += fmt.Sprintf("x-%d: &a%[1]d {<<: [%s]}\n", i, aliases)
	}
	for _, text := range []string{
		lists + "workers: {w: {kind: Classifier, input: {questions: *a10}}}",
		merges + "checks: *a10",
		"x-0: &a " + strings.Repeat("a", 1<<20) + "\nchecks: {a: {pools: [" + many("*a", 900) + "]}}",
	} {
		_, _, err := Read("f.yaml", text)
		assert.ErrorContains(t, err, "with its aliases written out, the file is over the limit")
	}
}

// samples returns the files that the project ships.
func samples(t testing.TB) map[string]string {
	paths, err := filepath.Glob("../../../examples/*.yaml")
	require.NoError(t, err)
	texts := map[string]string{}
	for _, path := range append(paths, "../../../internal/demo/demo.yaml", "../../../internal/cli/starter.yaml") {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		texts[path] = string(text)
	}
	return texts
}

func FuzzRead(f *testing.F) {
	f.Add(plain)
	f.Add("x-a: &a {name: n}\nchecks: {a: *a, b: {<<: *a}}")
	f.Add("workers: {w: {kind: Classifier, input: {questions: [{a: [1.10, no, ~]}]}}}")
	for _, text := range samples(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, _, err := Read("f.yaml", text)
		if err != nil {
			require.Regexp(t, `^f\.yaml:[1-9]\d*: `, op.AsError(err).Message)
			return
		}
		if written := Write("", file); written != "" {
			require.Equal(t, written, Write("", read(t, written)))
		}
	})
}
