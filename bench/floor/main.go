// Command floor measures the least that a lease can cost: an empty workflow of a lease's shape, on
// the same embedded Temporal and PostgreSQL as cadenced's. It prints workflows per second.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	"cadence/internal/embedded/postgres"
	"cadence/internal/embedded/temporal"
	"cadence/internal/retry"
)

const (
	name    = "floor"
	clients = 32
	total   = 1000
)

func step(context.Context) error { return nil }

// emptyLease spins up, sets a timer, takes one signal and finishes.
func emptyLease(ctx workflow.Context) error {
	ctx = workflow.WithLocalActivityOptions(ctx, workflow.LocalActivityOptions{StartToCloseTimeout: time.Minute})
	if err := workflow.ExecuteLocalActivity(ctx, step).Get(ctx, nil); err != nil {
		return err
	}
	workflow.GetSignalChannel(ctx, "report").ReceiveWithTimeout(ctx, time.Hour, nil)
	return workflow.ExecuteLocalActivity(ctx, step).Get(ctx, nil)
}

func main() {
	if err := measure(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func measure(ctx context.Context) error {
	quiet := slog.New(slog.DiscardHandler)
	dir, err := os.MkdirTemp("", "cadence-floor-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	pg, err := postgres.Start(ctx, dir, quiet)
	if err != nil {
		return err
	}
	defer pg.Close()
	server, err := temporal.Start(ctx, pg, quiet)
	if err != nil {
		return err
	}
	defer server.Close()
	c, err := client.Dial(client.Options{
		HostPort: server.Address, Namespace: name, ConnectionOptions: client.ConnectionOptions{TLS: server.TLS},
		Logger: sdklog.NewStructuredLogger(quiet),
	})
	if err != nil {
		return err
	}
	defer c.Close()
	_, err = c.WorkflowService().RegisterNamespace(ctx, &workflowservice.RegisterNamespaceRequest{
		Namespace: name, WorkflowExecutionRetentionPeriod: durationpb.New(24 * time.Hour),
	})
	if err != nil {
		return err
	}
	w := worker.New(c, name, worker.Options{})
	w.RegisterWorkflow(emptyLease)
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()

	// The namespace takes a moment to be usable.
	if _, err := retry.Do(ctx, func() (struct{}, error) { return struct{}{}, runOne(ctx, c) }); err != nil {
		return err
	}
	began := time.Now()
	var started atomic.Int64
	var group errgroup.Group
	for range clients {
		group.Go(func() (err error) {
			for err == nil && started.Add(1) <= total {
				err = runOne(ctx, c)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	_, err = fmt.Println(total / time.Since(began).Seconds())
	return err
}

func runOne(ctx context.Context, c client.Client) error {
	run, err := c.ExecuteWorkflow(ctx, client.StartWorkflowOptions{TaskQueue: name, EnableEagerStart: true}, emptyLease)
	if err != nil {
		return err
	}
	if err := c.SignalWorkflow(ctx, run.GetID(), "", "report", nil); err != nil {
		return err
	}
	return run.Get(ctx, nil)
}
