package kubernetes_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/internal/runtime/kubernetes"
)

// configFor names a cluster that is never called.
func configFor(t *testing.T, host string) kubernetes.Config {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, `{"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
		"clusters": [{"name": "a", "cluster": {"server": "https://%s"}}]}`, host), 0o600))
	return kubernetes.Config{Install: "a", Kubeconfig: path, Namespace: "leases", Image: "cadence", Binary: "/cadence", WorkerURL: "http://cadence"}
}

func TestPlaceIDIsOnePerClusterAndNamespace(t *testing.T) {
	place := func(host, namespace string) string {
		config := configFor(t, host)
		config.Namespace = namespace
		rt, err := kubernetes.New(config)
		require.NoError(t, err)
		return rt.PlaceID()
	}
	first := place("one.example.com", "leases")
	assert.Equal(t, first, place("one.example.com", "leases"))
	assert.NotEqual(t, first, place("two.example.com", "leases"))
	assert.NotEqual(t, first, place("one.example.com", "others"))
}

func TestNewRefusesABadConfiguration(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for want, change := range map[string]func(*kubernetes.Config){
		`install's id "A b"`:       func(c *kubernetes.Config) { c.Install = "A b" },
		`namespace "a/b"`:          func(c *kubernetes.Config) { c.Namespace = "a/b" },
		"an image":                 func(c *kubernetes.Config) { c.Image = "" },
		"a URL":                    func(c *kubernetes.Config) { c.WorkerURL = "" },
		"no such file":             func(c *kubernetes.Config) { c.Kubeconfig += ".absent" },
		"in-cluster configuration": func(c *kubernetes.Config) { c.Kubeconfig = "" },
	} {
		config := configFor(t, "cluster.example.com")
		change(&config)
		_, err := kubernetes.New(config)
		assert.ErrorContains(t, err, want)
	}
}
