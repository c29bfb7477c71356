//go:build linux

package chaos

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	temporalclient "go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"

	"cadence/e2e/rig"
	"cadence/internal/testkit/needs"
)

const namespace = "chaos"

// temporalTuning spares the development server work that does nothing for one process.
var temporalTuning = []string{
	// Only the process is killed, so what it has written need not have reached the disk.
	"--sqlite-pragma=journal_mode=wal", "--sqlite-pragma=synchronous=off",
	// As in the embedded server. A backlog in one partition is not helped by pollers that wait at another.
	"--dynamic-config-value=matching.numTaskqueueReadPartitions=1", "--dynamic-config-value=matching.numTaskqueueWritePartitions=1",
}

// temporalServer is the temporal program's development server, which keeps its state in a file.
type temporalServer struct {
	daemon
	address string
	client  temporalclient.Client
	// completed holds the ids of workflows that cannot be started again.
	completed map[string]bool
}

func startTemporal(t *testing.T, dir string) *temporalServer {
	address, err := rig.FreeAddress()
	require.NoError(t, err)
	host, port, _ := net.SplitHostPort(address)
	client, err := temporalclient.NewLazyClient(temporalclient.Options{HostPort: address, Namespace: namespace, Logger: sdklog.NewStructuredLogger(silent)})
	require.NoError(t, err)
	server := &temporalServer{address: address, client: client, completed: map[string]bool{},
		args: append([]string{
			needs.Program(t, "temporal"), "server", "start-dev", "--headless", "--ip", host, "--port", port, "--namespace", namespace,
			"--db-filename", filepath.Join(dir, "temporal.db"),
		}, temporalTuning...),
		env: []string{"HOME=" + dir}, logFile: filepath.Join(dir, "temporal.log"),
		ready: func(ctx context.Context) error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
			if err != nil {
				return err
			}
			return conn.Close()
		}}
	t.Cleanup(func() {
		client.Close()
		server.stop(os.Kill)
	})
	require.NoError(t, server.start())
	t.Cleanup(func() { server.logFailures(logTo(t, dir, "workflows.log", t.Output())) })
	return server
}

func (s *temporalServer) isOpen(ctx context.Context, workflowID string) (bool, error) {
	if s.completed[workflowID] {
		return false, nil
	}
	described, err := s.client.DescribeWorkflowExecution(ctx, workflowID, "")
	if _, neverStarted := errors.AsType[*serviceerror.NotFound](err); neverStarted {
		return false, nil
	}
	status := described.GetWorkflowExecutionInfo().GetStatus()
	s.completed[workflowID] = status == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED
	return status == enums.WORKFLOW_EXECUTION_STATUS_RUNNING, err
}

// logFailures says why Temporal workflows failed, as a sweep does that meets an outage. A timeout
// is otherwise recorded only in its history.
func (s *temporalServer) logFailures(log *slog.Logger) {
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	failed, err := s.client.ListWorkflow(ctx, &workflowservice.ListWorkflowExecutionsRequest{Query: "ExecutionStatus IN ('Failed', 'TimedOut')"})
	if err != nil {
		log.Error("the failed workflows could not be listed", "error", err)
	}
	for _, workflow := range slices.Backward(failed.GetExecutions()) {
		id := workflow.GetExecution()
		last, err := s.client.GetWorkflowHistory(ctx, id.GetWorkflowId(), id.GetRunId(), false, enums.HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT).Next()
		if err != nil {
			log.Error("a failed workflow could not be read", "error", err)
			continue
		}
		// The SDK would give a cron workflow's failure as "continue as new".
		cause := cmp.Or(last.GetWorkflowExecutionFailedEventAttributes().GetFailure(), last.GetWorkflowExecutionContinuedAsNewEventAttributes().GetFailure()) //nolint:staticcheck // The server still fills it for this call.
		if cause.GetActivityFailureInfo() != nil {
			cause = cause.GetCause()
		}
		log.Info(id.GetWorkflowId()+" failed", "at", last.GetEventTime().AsTime().Local().Format(time.TimeOnly), "cause", cmp.Or(cause.GetMessage(), workflow.GetStatus().String()))
	}
}
