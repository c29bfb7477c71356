package kubernetes

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// A real kubelet does this for a moment between two restarts, which no test can aim at.
func TestOutputOutlastsAKubeletThatNamesARemovedContainer(t *testing.T) {
	var asked atomic.Int32
	kubelet := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case asked.Add(1) <= 2:
			_, _ = io.WriteString(w, "unable to retrieve container logs for containerd://00ffdb7a")
		case r.FormValue("previous") == "true":
			_, _ = io.WriteString(w, "bad password")
		}
	}))
	defer kubelet.Close()
	core, err := coreclient.NewForConfig(&rest.Config{Host: kubelet.URL})
	require.NoError(t, err)

	r := &Runtime{pods: core.Pods("leases")}
	assert.Equal(t, "bad password", r.output(t.Context(), "worker", "db"))
}
