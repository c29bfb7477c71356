package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"cadence/internal/retry"
	"cadence/internal/runtime"
)

// quotaInterval paces the tries of a Pod for which the namespace's quota has no room.
const quotaInterval = 2 * time.Second

// Start implements runtime.Runtime. It returns once the worker's container has started, so it lasts
// for as long as the cluster has no room for the Pod.
func (r *Runtime) Start(ctx context.Context, spec runtime.Spec) error {
	if err := checkNames(spec); err != nil {
		return err
	}
	pod, err := r.createOrAdopt(ctx, spec)
	if err != nil || !starting(pod) {
		return err
	}
	err = r.bringUp(ctx, spec, pod)
	if _, refused := errors.AsType[*runtime.Refusal](err); refused {
		if err := r.Stop(ctx, spec.Worker, runtime.Stop{}); err != nil {
			r.config.Logger.Warn("cannot remove a refused worker", "lease", spec.LeaseID, "error", err)
		}
	}
	return err
}

func checkNames(spec runtime.Spec) error {
	images := []string{spec.Image}
	for _, sidecar := range spec.Sidecars {
		if len(validation.IsDNS1123Label(sidecar.Name)) > 0 {
			return runtime.Refuse("Kubernetes cannot give a service the name %q. Leave out any _, and end it with a letter or a digit.", sidecar.Name)
		}
		images = append(images, sidecar.Image)
	}
	for _, image := range images {
		if _, err := reference.ParseNormalizedNamed(image); err != nil {
			return runtime.Refuse("%q is not an image reference (%v). Write it as registry/name:tag.", image, err)
		}
	}
	return nil
}

// createOrAdopt looks first, since a full quota refuses even a Pod that already exists.
func (r *Runtime) createOrAdopt(ctx context.Context, spec runtime.Spec) (*corev1.Pod, error) {
	name := r.name(spec.Worker)
	pod, err := retry.Do(ctx, func() (*corev1.Pod, error) {
		pod, err := r.pods.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			pod, err = r.pods.Create(ctx, r.pod(spec), metav1.CreateOptions{})
		}
		switch {
		case apierrors.IsAlreadyExists(err):
			return nil, backoff.RetryAfter(0, err)
		case apierrors.IsForbidden(err) && mentions(err.Error(), "exceeded quota", "status unknown for quota"):
			return nil, err
		}
		return pod, backoff.Permanent(err)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(quotaInterval)), backoff.WithMaxElapsedTime(0))
	return pod, r.explainRejection("Pod", err)
}

func (r *Runtime) bringUp(ctx context.Context, spec runtime.Spec, pod *corev1.Pod) error {
	if _, err := r.secrets.Create(ctx, r.secret(spec, pod), metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return r.explainRejection("Secret", err)
	}
	var obstacle error
	_, err := r.until(ctx, pod.Name, func(pod *corev1.Pod) bool {
		obstacle = r.obstacle(ctx, spec, pod)
		return obstacle != nil || !starting(pod)
	})
	return errors.Join(err, obstacle)
}

// explainRejection makes a refusal of an answer that the API server would give again.
func (r *Runtime) explainRejection(kind string, err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsForbidden(err) || apierrors.IsNotFound(err):
		return runtime.Refuse("Kubernetes does not allow the worker's %s. Check that the namespace %s exists, the server's role in it, "+
			"and its policies. Kubernetes said: %v", kind, r.config.Namespace, err)
	case apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err):
		return runtime.Refuse("Kubernetes does not accept the worker's %s. Change the version's size or services. Kubernetes said: %v", kind, err)
	default:
		return fmt.Errorf("create the worker's %s: %w", kind, err)
	}
}

// mentions is for the causes that Kubernetes gives no code of their own.
func mentions(message string, phrases ...string) bool {
	message = strings.ToLower(message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}
