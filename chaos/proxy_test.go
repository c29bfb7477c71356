//go:build linux

package chaos

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"github.com/stretchr/testify/require"
)

// One reply in dropOneIn is dropped during a round.
const dropOneIn = 15

// proxy returns the URL through which one client reaches the server. It notes what the client was
// told, and drops some replies once the server has given them, which is after the commit.
func (r *run) proxy(client string) string {
	target, err := url.Parse(r.server.URL)
	require.NoError(r.t, err)
	dice := r.dice(client)
	front := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(target)
			r.note(func(notes *notes) { notes.Holders[leaseOf(request.In)] = client })
		},
		Transport:    &http.Transport{MaxIdleConnsPerHost: 16},
		ErrorLog:     slog.NewLogLogger(silent.Handler(), slog.LevelDebug),
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ModifyResponse: func(reply *http.Response) (dropped error) {
			r.note(func(notes *notes) {
				if reply.StatusCode == http.StatusInternalServerError {
					notes.ServerErrors = append(notes.ServerErrors, reply.Request.URL.Path)
				}
				if reply.Request.URL.Path == "/rpc/lease_complete" && reply.StatusCode == http.StatusOK {
					notes.Reported[leaseOf(reply.Request)] = true
				}
				if r.storming.Load() && dice.IntN(dropOneIn) == 0 {
					notes.Dropped++
					dropped = errors.New("dropped on purpose")
				}
			})
			return dropped
		},
	})
	r.t.Cleanup(func() { _ = front.Config.Close() })
	return front.URL
}

// leaseOf returns the lease whose token the request bears, or zero.
func leaseOf(request *http.Request) (id int64) {
	_, _ = fmt.Sscanf(request.Header.Get("Authorization"), "Bearer cdl_%d_", &id)
	return id
}
