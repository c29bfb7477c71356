package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
)

var saveHistories = flag.String("save-histories", "", "a `folder` in which to save leases' histories, for the replay test in workflows/")

// awaitListed waits until a query finds the Temporal workflow. Temporal's lists lag behind its work.
func awaitListed(t *testing.T, server *rig.Server, id, query string) {
	t.Helper()
	rig.Await(t, query, func() []string { return server.Workflows(t, query) }, func(ids []string) bool { return slices.Contains(ids, id) })
}

func awaitWorkflow(t *testing.T, server *rig.Server, lease op.Lease, query string) {
	t.Helper()
	awaitListed(t, server, fmt.Sprint("lease-", lease.ID), query)
}

func awaitWorkflowClosed(t *testing.T, server *rig.Server, lease op.Lease) {
	t.Helper()
	awaitWorkflow(t, server, lease, fmt.Sprintf("WorkflowId = 'lease-%d' AND ExecutionStatus = 'Completed'", lease.ID))
	if *saveHistories == "" {
		return
	}
	var reply struct{ History json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(server.Temporal(t, fmt.Sprintf("/workflows/lease-%d/history", lease.ID))), &reply))
	require.NoError(t, os.WriteFile(filepath.Join(*saveHistories, fmt.Sprint(t.Name(), "-", lease.ID, ".json")), reply.History, 0o600))
}

func TestTheTemporalUIFiltersLeasesByWhatTheyAreForAndWhereTheyStand(t *testing.T) {
	s := idle.space(t)
	gate, openGate := newGate(t)
	pool := staffed(s, s.Runner("runner", runs(gate)))
	task := s.NewTask("dev")
	lease := s.Leases(task)[0]
	standing := func(state op.LeaseState) string {
		return fmt.Sprintf("CadenceSpace = '%s' AND CadencePool = 'crew' AND CadenceTask = '%s' AND CadenceState = '%s'", s.Space, task.Key, state)
	}

	awaitWorkflow(t, shared, lease, standing(op.LeasePending))
	s.Work(pool.ID)
	awaitWorkflow(t, shared, lease, standing(op.LeaseRunning))
	openGate()
	awaitWorkflow(t, shared, lease, standing(op.LeaseSucceeded)+" AND ExecutionStatus = 'Completed'")
	assert.Contains(t, decodedHistory(t, lease), fmt.Sprintf("%s, worked by pool crew in space %s", task.Key, s.Space))
	awaitListed(t, shared, "sentinel-sweep", "WorkflowType = 'SentinelSweep'")
	awaitListed(t, shared, "lease-sweep", "WorkflowType = 'LeaseSweep'")
}

func TestTheTemporalUIIsReadOnlyAndForInstanceAdmins(t *testing.T) {
	s := space(t)
	workflows := "/temporal/api/v1/namespaces/" + shared.Namespace(t) + "/workflows"
	for token, want := range map[string]int{
		"": http.StatusUnauthorized, s.User(op.RoleAdmin).Token: http.StatusForbidden, s.Admin.Token: http.StatusOK,
	} {
		for _, path := range []string{"/temporal/", workflows} {
			status, _ := shared.Request(t, http.MethodGet, path, token, "")
			assert.Equal(t, want, status, path)
		}
	}
	status, _ := shared.Request(t, http.MethodPost, workflows+"/sentinel-sweep/terminate", s.Admin.Token, "{}")
	assert.Contains(t, []int{http.StatusForbidden, http.StatusMethodNotAllowed}, status)
}
