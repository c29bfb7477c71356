package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/testkit"
)

// pastTheTimeout is longer than the heartbeat timeout and a lease sweep together.
const pastTheTimeout = 12 * time.Second

func TestASlowHookIsNotSilence(t *testing.T) {
	sleep := fmt.Sprint("sleep ", pastTheTimeout.Seconds())
	t.Parallel()
	for name, hooks := range map[string]op.Hooks{"up": {Up: sleep}, "down": {Down: sleep}} {
		t.Run(name, func(t *testing.T) {
			s := idle.space(t)
			s.Work(staffed(s, s.Runner("slow", func(v *op.VersionFields) { v.Hooks = &hooks })).ID)
			leases := s.Leases(s.AwaitStage(s.NewTask("dev"), "done"))
			assert.Len(t, leases, 1)
			assert.GreaterOrEqual(t, leases[0].EndedAt.Sub(*leases[0].ClaimedAt), pastTheTimeout)
		})
	}
}

func TestASlowPullIsNotSilence(t *testing.T) {
	s := idle.space(t)
	busybox(s)
	empty := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: emptyRegistry(t)})
	stall := sync.OnceFunc(func() { time.Sleep(pastTheTimeout) })
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v2/" {
			stall()
		}
		empty.ServeHTTP(w, r)
	}))
	t.Cleanup(registry.Close)
	s.CLI("images", "register", "--ref", registry.Listener.Addr().String()+"/slow:1", "--name", "slow")
	staffed(s, s.Runner("patient", runs("true", "slow")), testkit.InContainers)

	lease := s.AwaitLease(s.NewTask("dev"), 0, op.LeaseFailed)
	assert.Contains(t, *lease.Reason, "was not found", "the lease waits for the registry's answer")
	assert.GreaterOrEqual(t, lease.EndedAt.Sub(*lease.DispatchedAt), pastTheTimeout)
}
