// Package kubernetes runs each worker as one Pod. The cluster is the only record: a worker's Pod and
// Secret are found again by name, so any call, on any server, can follow a crash of the one before.
package kubernetes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"cadence/internal/runtime"
)

// DefaultNamespace is where the shipped manifests let the server run Pods.
const DefaultNamespace = "cadence-leases"

// Config says how to run workers.
type Config struct {
	// Install tells this install's Pods from those of others in the same namespace.
	Install string
	// Kubeconfig is the path of a kubeconfig file. Empty means the cluster that the server runs in.
	Kubeconfig string
	// Namespace is where the Pods run.
	Namespace string
	// Image has `cp`, and a static `cadence` at the path Binary. It is meant to be the server's own.
	Image, Binary string
	// WorkerURL is the address at which Pods reach the server.
	WorkerURL string
	// PullSecrets names Secrets of the namespace that hold logins for registries.
	PullSecrets []string
	// Logger replaces slog's default.
	Logger *slog.Logger
}

// Runtime is a runtime.Runtime in one namespace of one cluster.
type Runtime struct {
	config  Config
	host    string
	pods    coreclient.PodInterface
	secrets coreclient.SecretInterface
}

var _ runtime.Runtime = (*Runtime)(nil)

// New checks the configuration. It does not call the cluster, so it succeeds while that is down.
func New(config Config) (*Runtime, error) {
	config.Logger = cmp.Or(config.Logger, slog.Default())
	for what, name := range map[string]string{"install's id": config.Install, "namespace": config.Namespace} {
		if faults := validation.IsDNS1123Label(name); len(faults) > 0 {
			return nil, fmt.Errorf("the %s %q is not a Kubernetes name: %s", what, name, strings.Join(faults, "; "))
		}
	}
	if config.Image == "" || config.Binary == "" || config.WorkerURL == "" {
		return nil, errors.New("workers need an image with the cadence binary, its path there, and a URL to reach the server")
	}

	cluster, err := findCluster(config.Kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("find the cluster: %w", err)
	}
	cluster.QPS, cluster.Burst = 100, 200 // The default would start about one worker a second.
	core, err := coreclient.NewForConfig(cluster)
	if err != nil {
		return nil, fmt.Errorf("configure the Kubernetes client: %w", err)
	}
	return &Runtime{config: config, host: cluster.Host, pods: core.Pods(config.Namespace), secrets: core.Secrets(config.Namespace)}, nil
}

// findCluster never reads a person's own kubeconfig unasked, since that may point anywhere.
func findCluster(kubeconfig string) (*rest.Config, error) {
	if kubeconfig == "" {
		return rest.InClusterConfig()
	}
	return clientcmd.BuildConfigFromFlags("", kubeconfig)
}

// PlaceID is a short name that is the same for all servers that use this cluster and namespace,
// and fit for naming a Temporal task queue. It comes from the cluster's address.
func (r *Runtime) PlaceID() string {
	sum := sha256.Sum256([]byte(r.host))
	return fmt.Sprintf("%x-%s", sum[:6], r.config.Namespace)
}

// List implements runtime.Runtime. Only Pods count, since a Secret goes with the Pod that owns it.
func (r *Runtime) List(ctx context.Context) ([]runtime.Worker, error) {
	pods, err := r.pods.List(ctx, metav1.ListOptions{LabelSelector: runtime.LabelInstall + "=" + r.config.Install})
	if err != nil {
		return nil, fmt.Errorf("list Pods: %w", err)
	}
	var workers []runtime.Worker
	for _, pod := range pods.Items {
		if worker, ok := runtime.WorkerOf(pod.Labels); ok {
			workers = append(workers, worker)
		}
	}
	return workers, nil
}

// name is that of a worker's Pod, and of its Secret.
func (r *Runtime) name(worker runtime.Worker) string { return worker.Name(r.config.Install) }
