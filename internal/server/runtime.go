package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/spf13/pflag"

	"cadence/internal/runtime"
	"cadence/internal/runtime/docker"
	"cadence/internal/runtime/kubernetes"
)

// The values of CADENCE_RUNTIME.
const (
	dockerRuntime     = "docker"
	kubernetesRuntime = "kubernetes"
)

// RuntimeSettings choose where container leases run.
type RuntimeSettings struct {
	Runtime                                          string
	Kubeconfig, KubernetesNamespace, KubernetesImage string
	KubernetesPullSecrets                            []string
}

func (s *RuntimeSettings) declareRuntime(flags *pflag.FlagSet) {
	flags.StringVar(&s.Runtime, "runtime", dockerRuntime, "Where container leases run: docker or kubernetes.")
	flags.StringVar(&s.Kubeconfig, "kubeconfig", "", "A kubeconfig file, whose current context is used. Default: the cluster that the server runs in.")
	flags.StringVar(&s.KubernetesNamespace, "kubernetes-namespace", kubernetes.DefaultNamespace, "The namespace of leases' Pods.")
	flags.StringVar(&s.KubernetesImage, "kubernetes-image", "", "The server's own image, from which Pods copy the worker binary. Kubernetes needs it, and a worker URL.")
	flags.StringSliceVar(&s.KubernetesPullSecrets, "kubernetes-pull-secrets", nil, "Secrets of that namespace with logins for private registries.")
}

func (s *Settings) checkRuntime() error {
	if s.Runtime == dockerRuntime {
		return nil
	}
	if s.Runtime != kubernetesRuntime {
		return fmt.Errorf("CADENCE_RUNTIME must be %s or %s, not %q", dockerRuntime, kubernetesRuntime, s.Runtime)
	}
	if s.KubernetesImage == "" {
		return errors.New("CADENCE_KUBERNETES_IMAGE must name the server's image, from which Pods copy the cadence binary")
	}
	if u, err := url.Parse(s.WorkerURL); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return errors.New("CADENCE_WORKER_URL must be where Pods reach the server, such as http://cadence.cadence.svc:7420")
	}
	return nil
}

// containerRuntime is a runtime, with what a server does for it.
type containerRuntime struct {
	runtime.Runtime
	// Queue is the Temporal task queue of all servers that can reach its workers.
	Queue string
	// Run is to be kept going for as long as the server serves, and Close called afterwards.
	Run   func(context.Context)
	Close func() error
}

// openRuntime prepares the chosen runtime. The handler answers workers that have a tunnel.
func (s *Settings) openRuntime(install string, handler http.Handler, log *slog.Logger) (*containerRuntime, error) {
	if s.Runtime == kubernetesRuntime {
		pods, err := kubernetes.New(kubernetes.Config{
			Install: install, Kubeconfig: s.Kubeconfig, Namespace: s.KubernetesNamespace, Image: s.KubernetesImage,
			Binary: s.WorkerBinary, WorkerURL: s.WorkerURL, PullSecrets: s.KubernetesPullSecrets, Logger: log,
		})
		if err != nil {
			return nil, fmt.Errorf("prepare the Kubernetes runtime (outside a cluster it needs CADENCE_KUBECONFIG): %w", err)
		}
		return &containerRuntime{
			Runtime: pods, Queue: "kubernetes-" + pods.PlaceID(), Run: func(context.Context) {}, Close: func() error { return nil },
		}, nil
	}
	containers, err := docker.New(docker.Config{
		Install: install, Binary: s.WorkerBinary, Handler: handler, WorkerURL: s.WorkerURL, Subnets: s.WorkerSubnets, Logger: log,
	})
	if err != nil {
		return nil, fmt.Errorf("prepare the Docker runtime: %w", err)
	}
	return &containerRuntime{Runtime: containers, Queue: "docker-" + containers.EngineID(), Run: containers.Run, Close: containers.Close}, nil
}
