package docker_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	goruntime "runtime"
	"strings"
	"testing"

	dockerconfig "github.com/docker/cli/cli/config"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/internal/runtime"
	"cadence/internal/runtime/docker/dockertest"
	"cadence/internal/runtime/runtimetest"
)

func digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// newRegistry serves a registry on loopback, and returns its host. With a login, it demands that.
// The repository "busybox" is whole, "hollow" lacks its layer and "flaky" is out of order.
func newRegistry(t *testing.T, login ...string) string {
	const manifestType = "application/vnd.docker.distribution.manifest.v2+json"
	files := dockertest.Layer(t, "bin/yes") // A layer that no imported image has put on the engine.
	contents := map[string][]byte{}
	for repository, layer := range map[string][]byte{"busybox": files, "hollow": []byte("absent")} {
		config := fmt.Appendf(nil, `{"os":"linux","architecture":%q,"config":{},"rootfs":{"type":"layers","diff_ids":[%q]}}`,
			goruntime.GOARCH, digest(layer))
		manifest := fmt.Appendf(nil, `{"schemaVersion":2,"mediaType":%q,
			"config":{"mediaType":"application/vnd.docker.container.image.v1+json","size":%d,"digest":%q},
			"layers":[{"mediaType":"application/vnd.docker.image.rootfs.diff.tar.gzip","size":%d,"digest":%q}]}`,
			manifestType, len(config), digest(config), len(layer), digest(layer))
		contents["/v2/"+repository+"/manifests/1"] = manifest
		contents["/v2/"+repository+"/manifests/"+digest(manifest)] = manifest
		contents["/v2/"+repository+"/blobs/"+digest(config)] = config
	}
	contents["/v2/busybox/blobs/"+digest(files)] = files
	contents["/v2/"] = []byte("{}")

	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fail := func(status int, code, message string) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			_, _ = fmt.Fprintf(w, `{"errors":[{"code":%q,"message":%q}]}`, code, message)
		}
		user, password, _ := r.BasicAuth()
		content, found := contents[r.URL.Path]
		isManifest := path.Base(path.Dir(r.URL.Path)) == "manifests"
		switch {
		case len(login) > 0 && user+":"+password != login[0]:
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			fail(http.StatusUnauthorized, "UNAUTHORIZED", "authentication required")
		case strings.HasPrefix(r.URL.Path, "/v2/flaky/"):
			w.WriteHeader(http.StatusServiceUnavailable)
		case !found && isManifest:
			fail(http.StatusNotFound, "MANIFEST_UNKNOWN", "manifest unknown")
		case !found:
			fail(http.StatusNotFound, "BLOB_UNKNOWN", "blob unknown to registry")
		default:
			if isManifest {
				w.Header().Set("Content-Type", manifestType)
			}
			w.Header().Set("Docker-Content-Digest", digest(content))
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
			_, _ = w.Write(content)
		}
	}))
	t.Cleanup(registry.Close)
	return registry.Listener.Addr().String()
}

func TestPrivateImageIsPulledWithTheUsersLogin(t *testing.T) {
	install, server := setUp(t)
	rt, _ := install.Server(t)
	host := newRegistry(t, "ada:right")
	w := server.Worker(host + "/busybox:1")
	logIn := func(login string) {
		config := fmt.Appendf(nil, `{"auths":{%q:{"auth":%q}}}`, host, base64.StdEncoding.EncodeToString([]byte(login)))
		require.NoError(t, os.WriteFile(filepath.Join(dockerconfig.Dir(), "config.json"), config, 0o600))
	}

	assert.Contains(t, runtimetest.RequireRefusal(t, rt.Start(t.Context(), w.Spec)), "docker login "+host)
	logIn("ada:wrong")
	assert.Contains(t, runtimetest.RequireRefusal(t, rt.Start(t.Context(), w.Spec)), "docker login "+host)
	logIn("ada:right")
	require.NoError(t, rt.Start(t.Context(), w.Spec))
	assert.Equal(t, "pulled", w.Run(t, "echo pulled"))

	require.NoError(t, rt.Stop(t.Context(), w.Spec.Worker, runtime.Stop{}))
	_, err := install.engine.ImageRemove(t.Context(), w.Spec.Image, client.ImageRemoveOptions{})
	require.NoError(t, err)
}

func TestRegistryTroubleIsAnOrdinaryError(t *testing.T) {
	install, server := setUp(t)
	rt, _ := install.Server(t)
	host := newRegistry(t)
	// The missing layer is told of inside the stream, after the engine has answered 200.
	for repository, cause := range map[string]string{"flaky": "503", "hollow": "blob"} {
		err := rt.Start(t.Context(), server.Worker(host+"/"+repository+":1").Spec)
		require.ErrorContains(t, err, cause)
		assert.NotErrorAs(t, err, new(*runtime.Refusal))
	}
}
