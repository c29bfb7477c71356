// Command cadenced is the Cadence server.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"cadence/api/op"
	"cadence/internal/demo"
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
		serverCommand("demo", "Run the server with a sample space, whose tasks move by themselves.", demo.Beside(server.Sibling("cadence"))),
	)
	root.AddCommand(operatorCommands()...)
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "cadenced:", err)
		os.Exit(1)
	}
}

func serverCommand(name, summary string, beside companion) *cobra.Command {
	return settingsCommand(name, summary, 0, func(ctx context.Context, settings server.Settings, out io.Writer, _ []string) error {
		return serve(ctx, settings, out, beside)
	})
}
