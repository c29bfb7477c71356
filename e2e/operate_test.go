package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/runtime/docker/dockertest"
	"cadence/internal/testkit"
)

// operate runs one of cadenced's other commands with a server's settings.
func operate(server *rig.Server, args ...string) (string, error) {
	cmd := server.Cmd()
	cmd.Args = append(cmd.Args[:1], args...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func TestABackupOfARunningServerRestoresItsWorkAndItsSecrets(t *testing.T) {
	s := space(t)
	s.CLI("credentials", "create", "--name", "key", "--value", "open-sesame")
	pool := staffed(s, s.Runner("runner", func(v *op.VersionFields) {
		v.Env = &[]op.EnvVar{{Name: "KEY", Source: op.EnvCredential, Credential: "key"}}
	}))
	task := s.NewTask("dev")
	awaitWorkflow(t, shared, s.Leases(task)[0], "CadenceSpace = '"+s.Space+"'")
	file := filepath.Join(t.TempDir(), "backup.tar.gz")
	output, err := operate(shared, "backup", file)
	require.NoError(t, err, output)

	output, err = operate(shared, "restore", file)
	require.Error(t, err)
	assert.Contains(t, output, "is not empty")

	// The copy must not take the shared server's containers for its own.
	restored := rig.Own(t, "DOCKER_HOST=unix://"+filepath.Join(t.TempDir(), "none.sock"))
	whole, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file+".cut", whole[:len(whole)-4], 0o600))
	output, err = operate(restored, "restore", file+".cut")
	require.Error(t, err)
	assert.Contains(t, output, "is not a whole backup")

	output, err = operate(restored, "restore", file)
	require.NoError(t, err, output)
	require.NoError(t, restored.Start())
	copied := rig.Space{Kit: testkit.Remote(t, restored.URL, restored.Token(), s.Space)}
	worker := copied.Start(pool.ID)
	assert.Equal(t, "open-sesame", worker.Do(op.LeaseClaim, op.LeaseRef{}).Env["KEY"])
	worker.Succeed()
	assert.Equal(t, "done", copied.Task(task).Stage.Key)
	awaitWorkflowClosed(t, restored, worker.Lease)

	// An admin who is locked out gets back in by deleting the token's file.
	restoredAdmin := copied.Admin.In("")
	for _, token := range restoredAdmin.Do(op.APITokensList, op.APITokenFilter{}).Items {
		if token.Name == "admin-token" {
			restoredAdmin.Do(op.APITokensDelete, op.APITokenRef{ID: token.ID})
		}
	}
	require.NoError(t, restored.Interrupt())
	require.NoError(t, os.Remove(filepath.Join(restored.DataDir, "admin-token")))
	output, err = operate(restored, "backup", file+".stopped")
	require.NoError(t, err, output)
	require.NoError(t, restored.Start())
	assert.NotEqual(t, s.Admin.Token, restored.Token())
	assert.Equal(t, "done", testkit.Remote(t, restored.URL, restored.Token(), s.Space).Task(task).Stage.Key)
}

func TestDoctorChecksThatAContainerReachesTheServer(t *testing.T) {
	space(t)
	engine := dockertest.Connect(t)
	t.Cleanup(func() { engine.Purge(t, "doctor") })
	output, err := operate(shared, "doctor", "--default-image", engine.Busybox(t))
	require.NoError(t, err, output)
	assert.NotContains(t, output, "FAILED")
	assert.Empty(t, engine.Leftovers(t, "doctor"))

	output, err = operate(rig.Own(t), "doctor", "--default-image", emptyRegistry(t)+"/missing")
	require.Error(t, err)
	assert.Contains(t, output, "FAILED the server answers")
	assert.Contains(t, output, "FAILED a container")
}
