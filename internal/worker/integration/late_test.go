package integration

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

func TestAWorkerThatHearsOfItsLeaseTooLateRunsNothing(t *testing.T) {
	mark := filepath.Join(t.TempDir(), "ran")
	b := runner(t, "touch "+mark)
	server, err := url.Parse(b.url)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.ModifyResponse = func(reply *http.Response) error {
		if !strings.HasSuffix(reply.Request.URL.Path, op.PoolsAcquire.Name) {
			return nil
		}
		time.Sleep(b.Engine.HeartbeatTimeout)
		b.Advance(time.Minute)
		return b.Engine.SweepLeases(t.Context())
	}
	slow := httptest.NewServer(proxy)
	defer slow.Close()
	b.url = slow.URL

	assert.Equal(t, op.LeaseLost, b.work(t.Context())().State)
	assert.NoFileExists(t, mark)
}
