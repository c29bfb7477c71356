// Package runtime is the small interface behind which containers are started and stopped.
package runtime

import (
	"context"
	"time"
)

// Runtime runs workers in containers. Every method can be repeated safely, and sees only the
// workers of its own install.
type Runtime interface {
	// Start brings up the worker and its sidecars, or adopts those that an earlier call began.
	// It never starts a worker's container a second time.
	Start(ctx context.Context, spec Spec) error
	// Wait returns once the worker's container has stopped or is gone.
	Wait(ctx context.Context, worker Worker) (Exit, error)
	// Stop ends the worker and removes all that Start made for it.
	Stop(ctx context.Context, worker Worker, how Stop) error
	// List returns the workers that have anything left, stopped containers and networks included.
	List(ctx context.Context) ([]Worker, error)
}

// Worker identifies one dispatch of a lease.
type Worker struct {
	LeaseID int64
	Attempt int32
}

// Spec says what to run. The main container runs the supervisor, which fetches the rest itself.
type Spec struct {
	Worker
	Container
	// Token is the lease's token. It must not show in the container's configuration.
	Token    string
	Sidecars []Sidecar
}

// Container is an image with its limits.
type Container struct {
	Image       string
	Millicpus   int64
	MemoryBytes int64
}

// Sidecar is a container that the worker reaches by name.
type Sidecar struct {
	Container
	Name string
	// Command is shell text. Empty means the image's own command.
	Command string
	Env     map[string]string
	// Secrets are further variables, which must not show in the container's configuration.
	Secrets map[string]string
}

// Exit says how a worker's container ended.
type Exit struct {
	// Gone means that there is no such container, so nothing else is known.
	Gone        bool
	Code        int
	OutOfMemory bool
}

// Stop says how to end a worker.
type Stop struct {
	// Interrupt sends the supervisor TERM at once, instead of letting it finish by itself.
	Interrupt bool
	// Grace is how long the supervisor has to exit before it is killed.
	Grace time.Duration
	// Keep leaves the stopped main container for a person to look at.
	Keep bool
}

// Refusal is a cause that trying again will not mend, such as an image that does not exist.
// Its text is shown to people and holds no secret.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }
