//go:build linux

package kubetest

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"cadence/internal/runtime/docker/dockertest"
)

// Images that every cluster's registry knows of.
const (
	// Busybox has busybox's commands in /bin, and no command of its own.
	Busybox = registryHost + "/busybox:1"
	// Missing is not in the registry.
	Missing = registryHost + "/missing:1"
	// Unavailable is one for which the registry is out of order.
	Unavailable = registryHost + "/unavailable:1"
)

// BinaryPath is where an Image has its Binary.
const BinaryPath = "/bin/cadence"

// PullSecret is the content of a Secret with the login for images whose names begin with "private".
const PullSecret = `{"auths": {"` + registryHost + `": {"username": "cadence", "password": "made-up"}}}`

const manifestType = "application/vnd.oci.image.manifest.v1+json"

// Image says how an image differs from Busybox.
type Image struct {
	Cmd  []string `json:",omitempty"`
	User string   `json:",omitempty"`
	// Without names paths to leave out, such as "bin/sh".
	Without []string `json:"-"`
	// Binary is the path of a program to add.
	Binary string `json:"-"`
}

// Registry is the only registry that the node can reach, on the node's own loopback address.
type Registry struct {
	contents sync.Map // URL path to []byte
}

func newRegistry(t testing.TB) *Registry {
	r := &Registry{}
	r.Push(t, "busybox", Image{})
	r.Push(t, "pause", Image{Cmd: []string{"/bin/sh", "-c", "trap exit TERM; sleep 2147483647 & wait"}})
	return r
}

// Push adds an image, and returns its reference.
func (r *Registry) Push(t testing.TB, name string, image Image) string {
	t.Helper()
	layers := [][]byte{dockertest.Layer(t, image.Without...)}
	if image.Binary != "" {
		layers = append(layers, binaryLayer(t, image.Binary))
	}
	blob := func(mediaType string, content []byte) string {
		r.contents.Store("/v2/"+name+"/blobs/"+digest(content), content)
		return fmt.Sprintf(`{"mediaType": "application/vnd.oci.image.%s", "size": %d, "digest": %q}`, mediaType, len(content), digest(content))
	}
	var ids, descriptors []string
	for _, layer := range layers {
		ids, descriptors = append(ids, `"`+digest(layer)+`"`), append(descriptors, blob("layer.v1.tar", layer))
	}
	settings, err := json.Marshal(image)
	require.NoError(t, err)
	config := fmt.Appendf(nil, `{"os": "linux", "architecture": %q, "author": %q, "config": %s, "rootfs": {"type": "layers", "diff_ids": [%s]}}`,
		runtime.GOARCH, name, settings, strings.Join(ids, ","))
	manifest := fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q, "config": %s, "layers": [%s]}`,
		manifestType, blob("config.v1+json", config), strings.Join(descriptors, ","))
	r.contents.Store("/v2/"+name+"/manifests/1", manifest)
	r.contents.Store("/v2/"+name+"/manifests/"+digest(manifest), manifest)
	return registryHost + "/" + name + ":1"
}

func (r *Registry) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	path := request.URL.Path
	content, found := r.contents.Load(path)
	switch _, password, _ := request.BasicAuth(); {
	case strings.HasPrefix(path, "/v2/private") && password != "made-up":
		reply.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		reply.WriteHeader(http.StatusUnauthorized)
	case strings.HasPrefix(path, "/v2/unavailable"):
		reply.WriteHeader(http.StatusServiceUnavailable)
	case !found:
		reply.WriteHeader(http.StatusNotFound)
	default:
		reply.Header().Set("Content-Type", manifestType) // Only a manifest's type is looked at.
		reply.Header().Set("Docker-Content-Digest", digest(content.([]byte)))
		http.ServeContent(reply, request, "", time.Time{}, bytes.NewReader(content.([]byte)))
	}
}

func binaryLayer(t testing.TB, path string) []byte {
	program, err := os.ReadFile(path)
	require.NoError(t, err)
	var layer bytes.Buffer
	writer := tar.NewWriter(&layer)
	require.NoError(t, writer.WriteHeader(&tar.Header{Name: BinaryPath[1:], Mode: 0o755, Size: int64(len(program))}))
	_, err = writer.Write(program)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return layer.Bytes()
}

func digest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }
