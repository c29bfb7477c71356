// Package tunnel is the part of the Docker runtime that runs inside containers. It gives a worker a
// loopback address whose connections reach the server over links that the server opens.
package tunnel

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"cadence/internal/worker"
	"cadence/internal/worker/tunnel/wire"
)

// Work is what a worker's container does once it has its token. TERM cancels the context.
type Work func(context.Context, worker.Lease) error

// Command is the hidden command that the Docker runtime runs in containers.
func Command() *cobra.Command { return CommandFor(worker.Supervise) }

// CommandFor is Command with other work in the supervisor's place.
func CommandFor(work Work) *cobra.Command {
	command := &cobra.Command{Use: wire.Command, Short: "Used by the server inside containers", Hidden: true}
	command.AddCommand(&cobra.Command{
		Use:   wire.Supervise + " LEASE URL",
		Short: "Wait for a lease's token, then supervise the lease",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			leaseID, err := strconv.ParseInt(args[0], 10, 64)
			if err != nil {
				return fmt.Errorf("read the lease's id: %w", err)
			}
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, os.Interrupt)
			defer stop()
			return supervise(ctx, leaseID, args[1], work)
		},
	}, &cobra.Command{
		Use:   wire.Link,
		Short: "Join standard input and output to this container's tunnel",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return link(cmd.Context(), os.Stdin, os.Stdout) },
	}, &cobra.Command{
		Use:                wire.Exec + " PROGRAM [ARGUMENT]...",
		Short:              "Become a sidecar's program, with its secret variables",
		Args:               cobra.MinimumNArgs(1),
		DisableFlagParsing: true,
		RunE:               func(_ *cobra.Command, argv []string) error { return execWithSecrets(argv) },
	})
	return command
}

func execWithSecrets(argv []string) error {
	content, err := os.ReadFile(wire.SecretsFile)
	if err != nil {
		return err
	}
	var secrets map[string]string
	if err := json.Unmarshal(content, &secrets); err != nil {
		return fmt.Errorf("read %s: %w", wire.SecretsFile, err)
	}
	for name, value := range secrets {
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("set the variable %s: %w", name, err)
		}
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return syscall.Exec(program, argv, os.Environ())
}
