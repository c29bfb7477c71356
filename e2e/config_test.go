package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
)

// applyText applies a file with that text to the test's space.
func applyText(s rig.Space, text string, flags ...string) string {
	s.T.Helper()
	path := filepath.Join(s.T.TempDir(), "cadence.yaml")
	require.NoError(s.T, os.WriteFile(path, []byte(text), 0o600))
	return s.CLI(append([]string{"apply", "-f", path, "--space", s.Space}, flags...)...)
}

func workPool(s rig.Space, name op.Ref) {
	s.T.Helper()
	s.Work(s.Admin.Do(op.PoolsGet, op.ByID{ID: name}).ID)
}

func TestTheStarterFileWorksAndItsExportCopiesTheSpace(t *testing.T) {
	s := space(t)
	path := filepath.Join(t.TempDir(), "cadence.yaml")
	s.CLI("init", path, "--space", s.Space)
	assert.Contains(t, s.CLI("apply", "-f", path, "--dry-run"), "create pool builders\n    + worker: builder\n")
	assert.Empty(t, s.CLI("pools", "list", "--field", "items.name"))
	assert.Contains(t, s.CLI("apply", "-f", path), "create worker builder (version 1)\n")
	assert.Equal(t, "Nothing to change in space "+s.Space+".\n", s.CLI("apply", "-f", path))

	task := s.NewTask("main")
	workPool(s, "builders")
	s.AwaitStage(task, "done")
	s.AwaitLog(s.Leases(task)[0].ID, "Working on "+task.Key+": "+task.Title)

	exported, copyKey := s.CLI("export"), s.Space+"COPY"
	assert.Contains(t, applyText(s, exported, "--space", copyKey), "create space "+copyKey)
	assert.Equal(t, strings.Replace(exported, "key: "+s.Space, "key: "+copyKey, 1), s.CLI("export", "--space", copyKey))

	faulty := s.Cmd("apply", "-f", "-")
	faulty.Stdin = strings.NewReader("pools:\n  extra:\n    worker: builder\n    size: -1\n")
	output, _ := faulty.CombinedOutput()
	assert.Equal(t, "cadence: standard input:4: pools.extra.size: size must be at least 0\n", string(output))
	assert.Equal(t, 2, faulty.ProcessState.ExitCode())
}
