package kubernetes

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"cadence/internal/runtime"
)

// rewatchInterval is the pause before a watch that has ended is begun again.
const rewatchInterval = time.Second

// Wait implements runtime.Runtime. A Pod is gone from the moment that it is deleted.
func (r *Runtime) Wait(ctx context.Context, worker runtime.Worker) (runtime.Exit, error) {
	pod, err := r.until(ctx, r.name(worker), func(pod *corev1.Pod) bool { return gone(pod) || over(pod) })
	if err != nil {
		return runtime.Exit{}, err
	}
	if !gone(pod) {
		if end := statusOf(pod, workerName).State.Terminated; end != nil {
			return exitOf(end), nil
		}
	}
	return runtime.Exit{Gone: true}, nil
}

// until follows a Pod until done says so, and returns it as it then is. A Pod that does not exist
// is nil. It outlasts an API server that is away, but not one that refuses it.
func (r *Runtime) until(ctx context.Context, name string, done func(*corev1.Pod) bool) (*corev1.Pod, error) {
	for {
		pod, reached, err := r.follow(ctx, name, done)
		switch {
		case reached:
			return pod, nil
		case apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err):
			return nil, fmt.Errorf("watch the Pod %s: %w", name, err)
		case err != nil && ctx.Err() == nil:
			r.config.Logger.WarnContext(ctx, "cannot watch a worker's Pod; trying again", "pod", name, "error", err)
		}
		select {
		case <-time.After(rewatchInterval):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// follow is until, for as long as one watch lasts.
func (r *Runtime) follow(ctx context.Context, name string, done func(*corev1.Pod) bool) (pod *corev1.Pod, reached bool, err error) {
	list, err := r.pods.List(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: name}))
	if err != nil {
		return nil, false, err
	}
	if len(list.Items) > 0 {
		pod = &list.Items[0]
	}
	if done(pod) {
		return pod, true, nil
	}
	changes, err := r.pods.Watch(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: name, ResourceVersion: list.ResourceVersion}))
	if err != nil {
		return nil, false, err
	}
	defer changes.Stop()
	for change := range changes.ResultChan() {
		switch change.Type {
		case watch.Error:
			return nil, false, apierrors.FromObject(change.Object)
		case watch.Deleted:
			pod = nil
		default:
			pod, _ = change.Object.(*corev1.Pod)
		}
		if done(pod) {
			return pod, true, nil
		}
	}
	return nil, false, nil
}

// gone means that the Pod has been deleted, other than to be kept.
func gone(pod *corev1.Pod) bool {
	return pod == nil || pod.DeletionTimestamp != nil && !slices.Contains(pod.Finalizers, keepFinalizer)
}

// finished means that none of the Pod's containers runs, or ever will.
func finished(pod *corev1.Pod) bool {
	return pod == nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// over means that the worker's container does not run, and never will.
func over(pod *corev1.Pod) bool {
	return finished(pod) || statusOf(pod, workerName).State.Terminated != nil
}

// starting means that the worker's container has yet to start.
func starting(pod *corev1.Pod) bool {
	return !over(pod) && pod.DeletionTimestamp == nil && statusOf(pod, workerName).State.Running == nil
}

// statusOf is the zero value until the kubelet has reported on the container.
func statusOf(pod *corev1.Pod, container string) corev1.ContainerStatus {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == container {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func exitOf(end *corev1.ContainerStateTerminated) runtime.Exit {
	return runtime.Exit{Code: int(end.ExitCode), OutOfMemory: end.Reason == "OOMKilled"}
}
