package workflows

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"cadence/activities"
	"cadence/internal/testkit"
	"cadence/workflows/temporaltest"
)

var silent = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

func connectToNewTemporal(t *testing.T) client.Client {
	// Dial would give a busy Temporal only five seconds.
	connection, err := client.NewLazyClient(client.Options{HostPort: temporaltest.Start(t), Logger: silent})
	require.NoError(t, err)
	t.Cleanup(connection.Close)
	return connection
}

// newService gives the kit's engine a real Temporal.
func newService(t *testing.T, k *testkit.Kit) *Service {
	return &Service{
		Client: connectToNewTemporal(t), Namespace: client.DefaultNamespace, Engine: k.Engine, LeaseSweepInterval: time.Minute,
		Activities: &activities.Activities{Engine: k.Engine, RuntimeQueue: "containers"},
	}
}

// soon repeats a check, as the server repeats any call that a busy Temporal lets time out.
func soon(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, time.Minute, 100*time.Millisecond)
}
