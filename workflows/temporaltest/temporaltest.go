// Package temporaltest gives a test a real Temporal server, without linking one into it.
package temporaltest

import (
	"io"
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"

	"cadence/internal/testkit/needs"
)

// Start runs the temporal program's development server on loopback until the test ends, and
// returns its address. Without that program it skips the test or, with CI=true, fails it.
func Start(t testing.TB) string {
	t.Helper()
	server, err := testsuite.StartDevServer(t.Context(), testsuite.DevServerOptions{
		ExistingPath: needs.Program(t, "temporal"), LogLevel: "never", Stdout: io.Discard, Stderr: t.Output(),
		ClientOptions: &client.Options{Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))},
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	return server.FrontendHostPort()
}
