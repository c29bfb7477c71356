// Command cadenced is the Cadence server.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"cadence/api/op"
	"cadence/internal/server"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the process at once, which loses nothing either.
	context.AfterFunc(ctx, stop)

	root := &cobra.Command{
		Use: "cadenced", Short: "The Cadence server: a task board whose stages are staffed by machines.",
		Version: op.BuildVersion(), SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(
		serverCommand("serve", "Run the server, with PostgreSQL and Temporal embedded unless others are named.", nil),
	)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "cadenced:", err)
		os.Exit(1)
	}
}

func serverCommand(name, summary string, beside companion) *cobra.Command {
	var settings server.Settings
	command := &cobra.Command{
		Use: name, Short: summary, Args: cobra.NoArgs,
		Long: summary + "\n\nEach flag is also an environment variable: --data-dir is " + server.Variable("data-dir") + ".",
		RunE: func(command *cobra.Command, _ []string) error {
			if err := settings.Resolve(command.Flags()); err != nil {
				return err
			}
			return serve(command.Context(), settings, command.OutOrStdout(), beside)
		},
	}
	settings.Declare(command.Flags())
	return command
}
