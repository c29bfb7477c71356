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
	"cadence/workflows"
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

// owedToTemporal names the messages that it has yet to get, and the first lease whose workflow is open.
// It asks about each lease, since Temporal's list can lag behind both a start and an end.
func (in *install) owedToTemporal(ctx context.Context) (owed []string, err error) {
	var leaseIDs []int64
	err = in.database.QueryRow(ctx, `SELECT array(SELECT 'outbox message about ' || kind || ' ' || subject_id FROM outbox),
		array(SELECT id FROM leases ORDER BY id)`).Scan(&owed, &leaseIDs)
	if err != nil {
		return nil, err
	}
	for _, leaseID := range leaseIDs {
		id := workflows.LeaseID(leaseID)
		open, err := in.temporal.isOpen(ctx, id)
		if err != nil {
			return nil, err
		}
		if open {
			// The count shows progress while this one waits at the end of a backlog.
			listed, err := in.temporal.client.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{
				Query: "WorkflowType = 'Lease' AND ExecutionStatus = 'Running'",
			})
			return append(owed, fmt.Sprintf("workflow %s, one of about %d", id, listed.GetCount())), err
		}
	}
	return owed, nil
}
