package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/e2e/rig"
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
	busy.enter(t)
	for setting, value := range map[string]string{
		"CADENCE_HEARTBEAT_TIMEOUT": "120", "CADENCE_SENTINEL_INTERVAL": "0s", "CADENCE_MAX_VCPUS": "-1", "CADENCE_PUBLIC_URL": "cadence.example.com",
	} {
		output, err := rig.Own(t, setting+"="+value).Cmd().CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), setting)
	}
}
