//go:build linux

package chaos

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/workflowservice/v1"

	"cadence/e2e/rig"
)

const heartbeatTimeout, claimTimeout, sweepInterval = 10 * time.Second, 20 * time.Second, 3 * time.Second

// install is a cadenced whose PostgreSQL and Temporal run apart from it, so that each can fail alone.
type install struct {
	dir      string
	database *database
	temporal *temporalServer
	server   *rig.Server
}

// scratchDir has a path short enough for sockets. It is kept if the test fails.
func scratchDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "cadence-chaos-")
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the logs and the data are kept in", dir)
		} else {
			assert.NoError(t, os.RemoveAll(dir))
		}
	})
	return dir
}

func startInstall(t *testing.T, dir string) *install {
	in := &install{dir: dir, temporal: startTemporal(t, dir), database: startDatabase(t, dir)}
	address, err := rig.FreeAddress()
	require.NoError(t, err)
	in.server = &rig.Server{URL: "http://" + address, DataDir: filepath.Join(dir, "cadenced"), Command: "serve", Env: []string{
		"CADENCE_DATABASE_URL=" + in.database.url, "CADENCE_TEMPORAL_ADDRESS=" + in.temporal.address, "CADENCE_TEMPORAL_NAMESPACE=" + namespace,
		fmt.Sprint("CADENCE_HEARTBEAT_TIMEOUT=", heartbeatTimeout), fmt.Sprint("CADENCE_CLAIM_TIMEOUT=", claimTimeout),
		fmt.Sprint("CADENCE_SENTINEL_INTERVAL=", sweepInterval), fmt.Sprint("CADENCE_LEASE_SWEEP_INTERVAL=", sweepInterval),
		"DOCKER_HOST=unix://" + filepath.Join(dir, "docker.sock"),
	}}
	require.NoError(t, os.Mkdir(in.server.DataDir, 0o700))
	require.NoError(t, in.server.Launch())
	t.Cleanup(func() { in.server.Kill() })
	require.NoError(t, in.awaitAnswer("/readyz"))
	return in
}

func (in *install) awaitAnswer(path string) error {
	return eventually(func() error {
		if !in.server.Answers(path) {
			return fmt.Errorf("%s does not answer %d", path, http.StatusOK)
		}
		return nil
	})
}

// owedToTemporal names the messages that it has yet to get, and the leases' workflows that are open.
func (in *install) owedToTemporal(ctx context.Context) (owed []string, err error) {
	err = in.database.QueryRow(ctx, "SELECT array(SELECT 'outbox message about ' || kind || ' ' || subject_id FROM outbox)").Scan(&owed)
	if err != nil {
		return nil, err
	}
	open, err := in.temporal.client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{
		Query: "WorkflowType = 'Lease' AND ExecutionStatus = 'Running'",
	})
	for _, workflow := range open.GetExecutions() {
		owed = append(owed, "workflow "+workflow.GetExecution().GetWorkflowId())
	}
	return owed, err
}
