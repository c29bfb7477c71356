package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"cadence/internal/embedded/backup"
	"cadence/internal/server"
)

// settingsCommand makes a command that takes the server's settings.
func settingsCommand(use, summary string, args int, run func(ctx context.Context, settings server.Settings, out io.Writer, args []string) error) *cobra.Command {
	var settings server.Settings
	command := &cobra.Command{
		Use: use, Short: summary, Args: cobra.ExactArgs(args),
		Long: summary + "\n\nEach flag is also an environment variable: --data-dir is " + server.Variable("data-dir") + ".",
		RunE: func(command *cobra.Command, args []string) error {
			if err := settings.Resolve(command.Flags()); err != nil {
				return err
			}
			return run(command.Context(), settings, command.OutOrStdout(), args)
		},
	}
	settings.Declare(command.Flags())
	return command
}

func operatorCommands() []*cobra.Command {
	return []*cobra.Command{
		settingsCommand("doctor", "Check a running server, and that a container can reach it. Give it the server's settings.", 0,
			func(ctx context.Context, settings server.Settings, out io.Writer, _ []string) error {
				return server.Doctor(ctx, settings, out)
			}),
		settingsCommand("backup FILE", "Copy an embedded install into one file, while it runs or not. The file holds its secrets.", 1, writeBackup),
		settingsCommand("restore FILE", "Make a new data directory from a backup.", 1, restoreBackup),
	}
}

func writeBackup(ctx context.Context, settings server.Settings, out io.Writer, args []string) error {
	if settings.DatabaseURL != "" {
		return errors.New("this install's database is not embedded; back it up with its own tools, along with the encryption keys")
	}
	if err := backup.Write(ctx, settings.DataDir, args[0], []string{server.KeyFile, server.AdminTokenFile}, settings.Logger()); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "Backed up %s to %s\n", settings.DataDir, args[0])
	return err
}

func restoreBackup(_ context.Context, settings server.Settings, out io.Writer, args []string) error {
	if err := backup.Restore(args[0], settings.DataDir); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "Restored %s to %s\n", args[0], settings.DataDir)
	return err
}
