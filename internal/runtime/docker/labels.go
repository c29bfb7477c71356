package docker

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/moby/moby/client"

	"cadence/internal/runtime"
)

// The labels on what the runtime makes.
const (
	LabelInstall = "cadence.install"
	LabelLease   = "cadence.lease"
	LabelAttempt = "cadence.attempt"
	// LabelRole is on containers only.
	LabelRole = "cadence.role"
)

// The values of LabelRole.
const (
	roleWorker    = "worker"
	roleSidecar   = "sidecar"
	roleInstaller = "installer"
)

// name is the name of a worker's main container, and begins the names of its other parts.
func (r *Runtime) name(worker runtime.Worker) string {
	return fmt.Sprintf("cadence-%s-%d-%d", r.config.Install, worker.LeaseID, worker.Attempt)
}

func (r *Runtime) labels(worker runtime.Worker) map[string]string {
	return map[string]string{
		LabelInstall: r.config.Install,
		LabelLease:   strconv.FormatInt(worker.LeaseID, 10),
		LabelAttempt: strconv.Itoa(int(worker.Attempt)),
	}
}

func (r *Runtime) containerLabels(worker runtime.Worker, role string) map[string]string {
	labels := r.labels(worker)
	labels[LabelRole] = role
	return labels
}

// labelled matches what has all of the labels.
func labelled(labels map[string]string) client.Filters {
	filters := client.Filters{}
	for key, value := range labels {
		filters.Add("label", key+"="+value)
	}
	return filters
}

// workerOf reads the labels back.
func workerOf(labels map[string]string) (runtime.Worker, bool) {
	lease, leaseErr := strconv.ParseInt(labels[LabelLease], 10, 64)
	attempt, attemptErr := strconv.ParseInt(labels[LabelAttempt], 10, 32)
	return runtime.Worker{LeaseID: lease, Attempt: int32(attempt)}, leaseErr == nil && attemptErr == nil
}

// List implements runtime.Runtime. The workers come in order of lease and attempt.
func (r *Runtime) List(ctx context.Context) ([]runtime.Worker, error) {
	ours := labelled(map[string]string{LabelInstall: r.config.Install})
	containers, err := r.engine.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: ours})
	if err != nil {
		return nil, fmt.Errorf("list containers: %w", err)
	}
	networks, err := r.engine.NetworkList(ctx, client.NetworkListOptions{Filters: ours})
	if err != nil {
		return nil, fmt.Errorf("list networks: %w", err)
	}

	var workers []runtime.Worker
	add := func(labels map[string]string) {
		if worker, ok := workerOf(labels); ok {
			workers = append(workers, worker)
		}
	}
	for _, item := range containers.Items {
		add(item.Labels)
	}
	for _, item := range networks.Items {
		add(item.Labels)
	}
	slices.SortFunc(workers, func(a, b runtime.Worker) int {
		return cmp.Or(cmp.Compare(a.LeaseID, b.LeaseID), cmp.Compare(a.Attempt, b.Attempt))
	})
	return slices.Compact(workers), nil
}
