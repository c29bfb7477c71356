package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/db/dbtest"
	"cadence/e2e/rig"
	. "cadence/internal/testkit"
	"cadence/workflows/temporaltest"
)

func TestTheFirstStartSaysHowToGetIn(t *testing.T) {
	s := space(t)
	assert.Contains(t, shared.Log(), "Cadence is running at "+shared.URL)
	assert.Contains(t, shared.Log(), shared.URL+"/sign-in/")
	assert.NotContains(t, shared.Log(), s.Admin.Token)
	file, err := os.Stat(filepath.Join(shared.DataDir, "admin-token"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), file.Mode())
}

func TestASecondServerOnTheSameDataDirectoryIsRefused(t *testing.T) {
	space(t)
	output, err := shared.Cmd().CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "already in use by another cadenced")
	assert.True(t, shared.Answers("/readyz"))
}

func TestABadSettingIsNamed(t *testing.T) {
	t.Parallel()
	for setting, value := range map[string]string{
		"CADENCE_HEARTBEAT_TIMEOUT": "120", "CADENCE_SENTINEL_INTERVAL": "0s", "CADENCE_MAX_VCPUS": "-1", "CADENCE_PUBLIC_URL": "cadence.example.com",
	} {
		output, err := rig.Own(t, setting+"="+value).Cmd().CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), setting)
	}
}

func TestTwoServersShareADatabaseAndATemporal(t *testing.T) {
	t.Parallel()
	settings := append([]string{"CADENCE_DATABASE_URL=" + dbtest.New(t), "CADENCE_TEMPORAL_ADDRESS=" + temporaltest.Start(t)}, quick...)
	first, second := rig.Own(t, settings...), rig.Own(t, settings...)
	require.NoError(t, first.Start())
	require.NoError(t, second.Start())
	assert.NoDirExists(t, filepath.Join(first.DataDir, "postgres"))

	s := first.NewSpace(t)
	other := rig.Space{Kit: Remote(t, second.URL, s.Admin.Token, s.Space)}
	pool := staffed(s, s.Runner("runner"))
	task := s.NewTask("dev")
	worker := s.Start(pool.ID)
	Do(worker.Actor, op.LeaseLog, op.LogChunk{Text: "through the first"})
	other.AwaitLog(worker.Lease.ID, "through the first")

	first.Kill()
	status, reply := second.Request(t, http.MethodPost, fmt.Sprintf("/api/v1/leases/%d/complete", worker.Lease.ID), worker.Token, "")
	require.Equal(t, http.StatusOK, status, reply)
	assert.Equal(t, "done", other.Task(task).Stage.Key)
	awaitWorkflowClosed(t, second, worker.Lease)
}
