//go:build linux

// Package kubetest runs a real single-node Kubernetes cluster for tests. The cluster has namespaces
// and cgroups of its own and no route out, changes no setting of the host, and leaves nothing.
package kubetest

import (
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"cadence/internal/runtime/kubernetes"
	"cadence/internal/runtime/runtimetest"
	"cadence/internal/testkit/needs"
)

// programs is where .ci/install-kubernetes puts the cluster's programs.
const programs = "/opt/cadence-tools/kubernetes"

// Addresses in the cluster's own network.
const (
	nodeIP       = "10.200.0.1"
	apiAddress   = "127.0.0.1:6443"
	registryHost = "127.0.0.1:5000"
)

var (
	//go:embed cluster.sh
	clusterScript string
	//go:embed node.sh
	nodeScript []byte
)

// Cluster is a running cluster, with the shipped namespaces, role and network policy.
type Cluster struct {
	// CoreV1Interface is an administrator's client.
	coreclient.CoreV1Interface
	*Registry
	// ServerKubeconfig is the path of a kubeconfig with the token of the server's service account.
	ServerKubeconfig string

	dir             string
	certificate     []byte
	adminKubeconfig string
}

// Start runs a cluster until the test ends. It skips the test if this machine cannot, or with
// CI=true fails it.
func Start(t *testing.T) *Cluster {
	t.Helper()
	if err := checkMachine(); err != nil {
		needs.Have(t, "root, cgroup v1, containerd and the programs that .ci/install-kubernetes installs", err)
	}
	c, adminToken := &Cluster{Registry: newRegistry(t)}, rand.Text()
	c.launch(t, adminToken)
	c.await(t, "its network", func() error { _, err := os.Stat(filepath.Join(c.dir, "network-up")); return err })
	c.serve(t, registryHost, c.Registry)

	apiURL := "https://" + c.reach(t, apiAddress)
	c.adminKubeconfig = c.writeKubeconfig(t, "admin", apiURL, adminToken)
	config, err := clientcmd.BuildConfigFromFlags("", c.adminKubeconfig)
	require.NoError(t, err)
	config.QPS = -1
	c.CoreV1Interface = coreclient.NewForConfigOrDie(config)
	c.await(t, "its node", func() error { return c.nodeReady(t.Context()) })

	for _, file := range []string{"namespaces.yaml", "rbac.yaml", "network-policy.yaml"} {
		c.Kubectl(t, "create", "--validate=strict", "--filename", filepath.Join(Manifests(), file))
	}
	c.ServerKubeconfig = c.writeKubeconfig(t, "server", apiURL, c.Kubectl(t, "create", "token", "cadence", "--namespace", "cadence"))
	c.AwaitNamespace(t, kubernetes.DefaultNamespace)
	return c
}

// Manifests is the directory of the shipped manifests.
func Manifests() string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(thisFile), "..", "..", "..", "..", "deploy", "kubernetes")
}

func checkMachine() error {
	if os.Geteuid() != 0 {
		return errors.New("not root")
	}
	for _, path := range []string{programs + "/bin/kubelet", programs + "/usr/lib/cni/bridge", "/usr/bin/containerd", "/sys/fs/cgroup/memory"} {
		if _, err := os.Stat(path); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) launch(t *testing.T, adminToken string) {
	var key []byte
	var err error
	c.certificate, key, err = cert.GenerateSelfSignedCertKey("127.0.0.1", []net.IP{net.ParseIP(nodeIP)}, nil)
	require.NoError(t, err)
	c.dir, err = os.MkdirTemp("", "cadence-cluster-") // cluster.sh removes it, even after a crash.
	require.NoError(t, err)
	for name, content := range map[string][]byte{"tls.crt": c.certificate, "tls.key": key, "node.sh": nodeScript} {
		require.NoError(t, os.WriteFile(filepath.Join(c.dir, name), content, 0o600))
	}
	c.writeKubeconfig(t, "kubeconfig", "https://"+apiAddress, adminToken)

	var said bytes.Buffer
	keeper := exec.CommandContext(context.Background(), "bash", "-c", clusterScript)
	keeper.Dir, keeper.Stderr = c.dir, &said
	keeper.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir,
		"PROGRAMS=" + programs, "NODE_IP=" + nodeIP, "REGISTRY=" + registryHost, "TOKEN=" + adminToken,
	}
	keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C must leave it to clear up.
	lifeline, err := keeper.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, keeper.Start())
	t.Cleanup(func() {
		require.NoError(t, errors.Join(lifeline.Close(), keeper.Wait()), "take the cluster down: %s", &said)
		require.NoDirExists(t, c.dir)
	})
}

func (c *Cluster) writeKubeconfig(t *testing.T, name, url, token string) string {
	path := filepath.Join(c.dir, name)
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: url, CertificateAuthorityData: c.certificate}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path))
	return path
}

// await shows the end of each program's log if the cluster does not get there.
func (c *Cluster) await(t testing.TB, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(runtimetest.Patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			logs, _ := filepath.Glob(filepath.Join(c.dir, "*.log"))
			for _, path := range logs {
				log, _ := os.ReadFile(path)
				t.Logf("%s:\n%s", filepath.Base(path), log[max(0, len(log)-2000):])
			}
			require.FailNow(t, fmt.Sprintf("the cluster lacks %s: %v", what, err))
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// Kubectl runs kubectl as an administrator, and returns what it printed.
func (c *Cluster) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	kubectl := exec.CommandContext(t.Context(), programs+"/bin/kubectl", args...)
	kubectl.Env = []string{"KUBECONFIG=" + c.adminKubeconfig, "HOME=" + c.dir}
	output, err := kubectl.CombinedOutput()
	require.NoError(t, err, "kubectl %v: %s", args, output)
	return strings.TrimSpace(string(output))
}
