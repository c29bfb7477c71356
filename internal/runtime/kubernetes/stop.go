package kubernetes

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"cadence/internal/runtime"
)

// keepFinalizer holds on to a Pod that had to be deleted while it was to be kept. Short of running
// commands in it, deleting a Pod is the only way to signal it and to choose its grace.
const keepFinalizer = "cadence/keep"

const (
	// leastGrace is not zero, since that would drop the Pod's record while its processes still ran.
	leastGrace = time.Second
	// nodePatience is how long past a Pod's grace its node has to say that the Pod has stopped.
	nodePatience = time.Minute
)

// Stop implements runtime.Runtime. Sidecars outlive the supervisor, whose last hook may need them.
func (r *Runtime) Stop(ctx context.Context, worker runtime.Worker, how runtime.Stop) error {
	name := r.name(worker)
	if err := unlessGone(r.stopPod(ctx, name, how)); err != nil {
		return fmt.Errorf("stop the Pod %s: %w", name, err)
	}
	if err := unlessGone(r.secrets.Delete(ctx, name, metav1.DeleteOptions{})); err != nil {
		return fmt.Errorf("delete the Secret %s: %w", name, err)
	}
	return nil
}

func (r *Runtime) stopPod(ctx context.Context, name string, how runtime.Stop) error {
	grace := leastGrace
	switch {
	case how.Grace > 0 && how.Interrupt:
		grace = how.Grace + noticeSeconds*time.Second
	case how.Grace > 0:
		if _, err := r.within(ctx, how.Grace, name, func(pod *corev1.Pod) bool { return over(pod) || starting(pod) }); err != nil {
			return err
		}
	}
	pod, err := r.pods.Get(ctx, name, metav1.GetOptions{})
	switch {
	case err != nil:
		return err
	case how.Keep && !gone(pod) && !starting(pod):
		return r.keep(ctx, pod, grace)
	default:
		return r.remove(ctx, pod, grace)
	}
}

// keep leaves a Pod whose worker has ended as it is: the kubelet stops its sidecars, and its logs stay.
func (r *Runtime) keep(ctx context.Context, pod *corev1.Pod, grace time.Duration) error {
	if over(pod) {
		_, err := r.within(ctx, nodePatience, pod.Name, finished)
		return err
	}
	if err := r.patchFinalizers(ctx, pod.Name, "finalizers"); err != nil {
		return err
	}
	return r.delete(ctx, pod.Name, grace, finished)
}

func (r *Runtime) remove(ctx context.Context, pod *corev1.Pod, grace time.Duration) error {
	if slices.Contains(pod.Finalizers, keepFinalizer) {
		if err := r.patchFinalizers(ctx, pod.Name, "$deleteFromPrimitiveList/finalizers"); err != nil {
			return err
		}
	}
	return r.delete(ctx, pod.Name, grace, func(pod *corev1.Pod) bool { return pod == nil })
}

// patchFinalizers adds or removes keepFinalizer, and leaves those of others alone.
func (r *Runtime) patchFinalizers(ctx context.Context, name, directive string) error {
	patch := fmt.Appendf(nil, `{"metadata": {%q: [%q]}}`, directive, keepFinalizer)
	_, err := r.pods.Patch(ctx, name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	return err
}

// delete gives up on a node that does not answer, which would hold the lease's room for ever. A
// worker that lives on there can do nothing more in Cadence, since its token is dead.
func (r *Runtime) delete(ctx context.Context, name string, grace time.Duration, done func(*corev1.Pod) bool) error {
	if err := r.pods.Delete(ctx, name, *metav1.NewDeleteOptions(int64(math.Ceil(grace.Seconds())))); err != nil {
		return err
	}
	if reached, err := r.within(ctx, grace+nodePatience, name, done); reached || err != nil {
		return err
	}
	r.config.Logger.WarnContext(ctx, "a worker's Pod has not stopped; deleting it by force", "pod", name)
	return r.pods.Delete(ctx, name, *metav1.NewDeleteOptions(0))
}

// within is until with a time limit, to run out of which is no error.
func (r *Runtime) within(ctx context.Context, limit time.Duration, name string, done func(*corev1.Pod) bool) (reached bool, err error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if _, err = r.until(limited, name, done); err != nil && limited.Err() != nil {
		return false, ctx.Err()
	}
	return err == nil, err
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
