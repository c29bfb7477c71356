package kubernetes

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
	corev1 "k8s.io/api/core/v1"

	"cadence/internal/retry"
)

const (
	// logsGone begins what the kubelet serves, as a success, for a container that it has just removed.
	logsGone = "unable to retrieve container logs for "
	// outputPatience is how long the kubelet may take to notice that a newer container has replaced that one.
	outputPatience = 10 * time.Second
)

// output is what a container wrote before it ended, which the kubelet bounds. It is empty if there
// is none to be had. The container may be restarted at any moment, so its status is no guide.
func (r *Runtime) output(ctx context.Context, pod, container string) string {
	output, _ := retry.Do(ctx, func() (string, error) {
		if output, err := r.logs(ctx, pod, &corev1.PodLogOptions{Container: container, Previous: true}); err == nil {
			return output, nil
		}
		return r.logs(ctx, pod, &corev1.PodLogOptions{Container: container})
	}, backoff.WithMaxElapsedTime(outputPatience))
	return output
}

func (r *Runtime) logs(ctx context.Context, pod string, options *corev1.PodLogOptions) (string, error) {
	output, err := r.pods.GetLogs(pod, options).DoRaw(ctx)
	switch {
	case err != nil:
		return "", err
	case strings.HasPrefix(string(output), logsGone):
		return "", errors.New(string(output))
	}
	return string(output), nil
}
