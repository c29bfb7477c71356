package config_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

// base is a small space, which the tests edit.
const base = `workflows:
  dev:
    auto_advance_enabled: true
    stages:
      build:
        rules:
          - assign: builders
          - check: tests
          - all_passed: done
          - any_failed: {hold: failed}
      done:
checks:
  tests:
pools:
  builders: {worker: builder, runtime: external}
workers:
  builder: {kind: Runner, command: make}
`

type kit struct{ *testkit.Kit }

func newKit(t *testing.T) kit {
	t.Parallel()
	return kit{testkit.New(t)}
}

func (k kit) apply(text string) op.Applied {
	k.T.Helper()
	return k.Admin.Do(op.SpacesApply, op.SpaceApply{YAML: text})
}

func (k kit) prune(text string) op.Applied {
	k.T.Helper()
	return k.Admin.Do(op.SpacesApply, op.SpaceApply{YAML: text, Prune: true})
}

// refused applies a file that must be refused with that message, and must change nothing.
func (k kit) refused(text string, prune bool, message string) {
	k.T.Helper()
	before := k.export()
	_, err := k.Admin.Try(op.SpacesApply, op.SpaceApply{YAML: text, FileName: "f.yaml", Prune: prune})
	require.ErrorContains(k.T, err, message)
	require.Equal(k.T, before, k.export())
}

func (k kit) export() string { return k.Admin.Do(op.SpacesExport, op.InSpace{}).YAML }

func (k kit) pool(name op.Ref) op.Pool { return k.Admin.Do(op.PoolsGet, op.ByID{ID: name}) }

// rules gives each rule's id by what it says.
func (k kit) rules() map[string]int64 {
	ids := map[string]int64{}
	for _, rule := range k.Admin.Do(op.StageRulesList, op.StageRuleFilter{}).Items {
		ids[rule.Summary] = rule.ID
	}
	return ids
}

// edit makes replacements, each of which must apply.
func edit(text string, oldAndNew ...string) string {
	for i := 0; i < len(oldAndNew); i += 2 {
		if !strings.Contains(text, oldAndNew[i]) {
			panic("the file does not say " + oldAndNew[i])
		}
		text = strings.Replace(text, oldAndNew[i], oldAndNew[i+1], 1)
	}
	return text
}

func changes(applied op.Applied) (lines []string) {
	for _, change := range applied.Changes {
		lines = append(lines, strings.TrimSuffix(string(change.Action)+" "+change.What+": "+op.Value(change.Note), ": "))
	}
	return lines
}

func kept(applied op.Applied) (names []string) {
	for _, leftover := range applied.Kept {
		names = append(names, leftover.What)
	}
	return names
}

// everything returns a file that uses every field, having stored the credential that it names.
func (k kit) everything() string {
	k.Admin.In("").Do(op.CredentialsCreate, op.CredentialCreate{Name: "key", Value: "a-secret-value"})
	text, err := os.ReadFile("testdata/everything.yaml")
	require.NoError(k.T, err)
	return string(text)
}
