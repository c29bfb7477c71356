package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// Settings say where the server is and who is calling.
type Settings struct{ URL, Token, Space string }

// Commands returns the commands that belong under `cadence worker`.
func Commands(settings func() (Settings, error)) []*cobra.Command {
	var pool Pool
	run := &cobra.Command{
		Use:   "run",
		Short: "Work an external pool's leases as local processes",
		Long: `Work an external pool's leases as local processes, each in a fresh directory.

The pool's hooks and commands run as you, with no sandbox. Interrupting this command stops them,
runs each down hook and fails the leases; interrupting it again kills everything at once.

Without --pool, supervise the one lease given by CADENCE_LEASE_ID, with the token in
CADENCE_TOKEN or in the file that CADENCE_TOKEN_FILE names.`,
		Example: "  cadence worker run --pool builders --concurrency 4 --pass-env SSH_AUTH_SOCK",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := pool.checkFlags(); err != nil {
				return err
			}
			if pool.Settings, err = settings(); err != nil {
				return err
			}
			if pool.Token, err = token(pool.Token); err != nil {
				return err
			}
			pool.Logger = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))

			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			context.AfterFunc(ctx, stop) // so that a second signal ends the process
			if pool.ID != "" {
				return RunPool(ctx, pool)
			}
			id, err := strconv.ParseInt(os.Getenv(envLeaseID), 10, 64)
			if err != nil {
				return errors.New("name an external pool with --pool, or set " + envLeaseID + " to a lease's id")
			}
			return Supervise(ctx, Lease{URL: pool.URL, Token: pool.Token, ID: id, Host: pool.Host})
		},
	}
	flags := run.Flags()
	flags.StringVar((*string)(&pool.ID), "pool", "", "The external pool's id or name.")
	flags.IntVar(&pool.Concurrency, "concurrency", 0, "The most leases to work at once. Default: as many as the pool's size allows.")
	flags.BoolVar(&pool.Once, "once", false, "Wait for one lease, work it and exit.")
	flags.StringSliceVar(&pool.PassEnv, "pass-env", nil, "A variable of this environment that the work may have. Repeat it for more.")
	return []*cobra.Command{run}
}

func (p Pool) checkFlags() error {
	if p.Concurrency < 0 {
		return errors.New("--concurrency must not be negative")
	}
	for _, name := range p.PassEnv {
		if strings.Contains(name, "=") {
			return errors.New("--pass-env takes a variable's name, not its value")
		}
		if strings.HasPrefix(name, envPrefix) {
			return fmt.Errorf("--pass-env cannot pass %s: the work gets its lease's own %s variables", name, envPrefix)
		}
	}
	return nil
}

// token prefers the token file, which keeps a token out of a container's configuration.
func token(configured string) (string, error) {
	path := os.Getenv(envTokenFile)
	if path == "" {
		return configured, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("read %s: %w", envTokenFile, err)
	}
	return strings.TrimSpace(string(content)), nil
}
