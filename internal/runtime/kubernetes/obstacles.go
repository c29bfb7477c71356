package kubernetes

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"cadence/internal/runtime"
)

// obstacle says what keeps a Pod's work from beginning, if it is more than a wait. It is a
// *runtime.Refusal unless the kubelet's next try may go better.
func (r *Runtime) obstacle(ctx context.Context, spec runtime.Spec, pod *corev1.Pod) error {
	if pod == nil || pod.DeletionTimestamp != nil || pod.Status.Reason != "" {
		return nil // It was deleted, evicted or turned away by its node, as Wait will tell.
	}
	worker := statusOf(pod, workerName).State
	switch {
	case worker.Terminated != nil:
		return cannotRun(spec.Image, worker.Terminated)
	case worker.Running != nil:
		return nil
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if err := cannotCreate(container, statusOf(pod, container.Name).State.Waiting); err != nil {
			return err
		}
	}
	if end := statusOf(pod, installerName).State.Terminated; end != nil && end.ExitCode != 0 {
		said := end.Message
		if said == "" {
			said = r.output(ctx, pod.Name, installerName)
		}
		return runtime.Refuse("The container that copies the cadence binary %s. Check the worker's memory, and that the image %s has cp and %s.%s",
			exitOf(end).Describe(), r.config.Image, r.config.Binary, runtime.LastWords(said, nil))
	}
	for _, sidecar := range spec.Sidecars {
		if err := r.endedEarly(ctx, pod, sidecar); err != nil {
			return err
		}
	}
	return nil
}

func cannotCreate(container corev1.Container, waiting *corev1.ContainerStateWaiting) error {
	if waiting == nil {
		return nil
	}
	image, said := container.Image, waiting.Message
	switch waiting.Reason {
	case "InvalidImageName":
		return runtime.Refuse("%q is not an image reference. Write it as registry/name:tag. Kubernetes said: %s", image, said)
	case "ErrImagePull", "ImagePullBackOff":
		switch {
		case mentions(said, "unauthorized", "403 forbidden", "access denied", "authorization failed", "no basic auth credentials"):
			return runtime.Refuse("The registry refused the image %s. Check its name and, if it is private, name a Secret with the login "+
				"in CADENCE_KUBERNETES_PULL_SECRETS. Kubernetes said: %s", image, said)
		case mentions(said, ": not found", "manifest unknown", "no match for platform"):
			return runtime.Refuse("The image %s was not found. Check its name, tag and platform. Kubernetes said: %s", image, said)
		}
		return fmt.Errorf("pull the image %s: %s", image, said)
	case "CreateContainerError", "CreateContainerConfigError":
		switch {
		case mentions(said, "no command specified"):
			return runtime.Refuse("The image %s has no command of its own. Give the service %q a command.", image, container.Name)
		case mentions(said, "no users found", "no groups found", "/etc/passwd", "/etc/group"):
			return runtime.Refuse("The image %s names a user or group that it does not have. Kubernetes said: %s", image, said)
		}
		return fmt.Errorf("create the container %s: %s", container.Name, said)
	}
	return nil
}

// cannotRun explains a container that ended without its program ever running.
func cannotRun(image string, end *corev1.ContainerStateTerminated) error {
	switch {
	case end.Reason != "StartError":
		return nil
	case mentions(end.Message, `exec: "/bin/sh"`):
		return runtime.Refuse("The image %s has no /bin/sh. Use an image that has a shell.", image)
	default:
		return runtime.Refuse("Kubernetes cannot run the image %s as it is set up. Change the image or its size. Kubernetes said: %s", image, end.Message)
	}
}

// endedEarly refuses a sidecar that has ended before the work began.
func (r *Runtime) endedEarly(ctx context.Context, pod *corev1.Pod, sidecar runtime.Sidecar) error {
	status := statusOf(pod, sidecar.Name)
	end := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated)
	if end == nil {
		return nil
	}
	if err := cannotRun(sidecar.Image, end); err != nil {
		return err
	}
	remedy := "Check its command, variables and size."
	if end.ExitCode == 0 {
		remedy = "On Kubernetes, a service that is meant to finish needs a command."
	}
	return runtime.Refuse("The service %q %s as soon as it started. %s%s",
		sidecar.Name, exitOf(end).Describe(), remedy, runtime.LastWords(r.output(ctx, pod.Name, sidecar.Name), sidecar.Secrets))
}
