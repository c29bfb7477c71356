//go:build linux

package kubetest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"cadence/internal/runtime"
	"cadence/internal/runtime/kubernetes"
)

func (c *Cluster) nodeReady(ctx context.Context) error {
	node, err := c.Nodes().Get(ctx, "node", metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue {
			return nil
		}
	}
	return fmt.Errorf("it is not ready: %v", node.Status.Conditions)
}

// AwaitNamespace waits until a new namespace can have Pods.
func (c *Cluster) AwaitNamespace(t testing.TB, namespace string) {
	t.Helper()
	c.await(t, "a default service account in "+namespace, func() error {
		_, err := c.ServiceAccounts(namespace).Get(t.Context(), "default", metav1.GetOptions{})
		return err
	})
}

func of(install string) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: runtime.LabelInstall + "=" + install}
}

// PodsOf lists the Pods of an install's workers.
func (c *Cluster) PodsOf(t testing.TB, install string) []corev1.Pod {
	t.Helper()
	pods, err := c.Pods(metav1.NamespaceAll).List(t.Context(), of(install))
	require.NoError(t, err)
	return pods.Items
}

// Leftovers names the Pods and Secrets of an install's workers.
func (c *Cluster) Leftovers(t testing.TB, install string) []string {
	t.Helper()
	var left []string
	for _, pod := range c.PodsOf(t, install) {
		left = append(left, "pod "+pod.Name)
	}
	secrets, err := c.Secrets(metav1.NamespaceAll).List(t.Context(), of(install))
	require.NoError(t, err)
	for _, secret := range secrets.Items {
		left = append(left, "secret "+secret.Name)
	}
	return left
}

// Visible is what `kubectl get pod` and `kubectl logs` show of an install's running Pods.
func (c *Cluster) Visible(t testing.TB, install string) string {
	t.Helper()
	var visible strings.Builder
	for _, pod := range c.PodsOf(t, install) {
		require.NoError(t, json.NewEncoder(&visible).Encode(pod))
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			log, err := c.Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: container.Name}).DoRaw(t.Context())
			require.NoError(t, err)
			visible.Write(log)
		}
	}
	return visible.String()
}

// DeletePod deletes a worker's Pod as a person or a node's drain would, with the Pod's own grace.
func (c *Cluster) DeletePod(t testing.TB, install string, worker runtime.Worker) {
	t.Helper()
	require.NoError(t, c.Pods(kubernetes.DefaultNamespace).Delete(t.Context(), worker.Name(install), metav1.DeleteOptions{}))
}
