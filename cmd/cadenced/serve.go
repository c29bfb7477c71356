package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"cadence/internal/embedded/backup"
	"cadence/internal/embedded/datadir"
	"cadence/internal/embedded/postgres"
	"cadence/internal/embedded/temporal"
	"cadence/internal/embedded/temporalui"
	"cadence/internal/server"
)

// companion runs beside the server, as one of its clients, until ctx is done.
type companion func(ctx context.Context, url, adminTokenFile string, out io.Writer) error

func serve(ctx context.Context, settings server.Settings, out io.Writer, beside companion) error {
	config := server.Config{Settings: settings, Log: settings.Logger(), TemporalUI: temporalUI, EmbeddedDatabase: settings.DatabaseURL == ""}
	slog.SetDefault(config.Log)

	dir, err := datadir.Open(settings.DataDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	config.DataDir = dir.Path
	if config.Listener, err = new(net.ListenConfig).Listen(ctx, "tcp", settings.Listen); err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer config.Listener.Close()

	var pg *postgres.Server
	if settings.DatabaseURL == "" || settings.TemporalAddress == "" {
		if pg, err = postgres.Start(ctx, filepath.Join(dir.Path, backup.PostgresDir), config.Log); err != nil {
			return err
		}
		defer pg.Close()
	}
	if settings.DatabaseURL == "" {
		if config.DatabaseURL, err = pg.Database(ctx, "cadence"); err != nil {
			return err
		}
	}
	if settings.TemporalAddress == "" {
		embedded, err := temporal.Start(ctx, pg, config.Log)
		if err != nil {
			return err
		}
		defer embedded.Close()
		config.Temporal = server.Temporal{Address: embedded.Address, TLS: embedded.TLS}
	} else if config.Temporal, err = settings.ExternalTemporal(); err != nil {
		return err
	}
	return run(ctx, config, out, beside)
}

func run(ctx context.Context, config server.Config, out io.Writer, beside companion) error {
	s, err := server.New(ctx, config)
	if err != nil {
		return err
	}
	defer s.Close()

	// The server outlives its companion, whose workers have yet to report when it is interrupted.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.Run(serving) })
	group.Go(func() error {
		defer stopServing()
		if err := s.Welcome(ctx, out); err != nil {
			return err
		}
		if beside != nil {
			return beside(ctx, server.LocalURL(config.Listener.Addr()), s.AdminTokenFile, out)
		}
		<-ctx.Done()
		return nil
	})
	return group.Wait()
}

func temporalUI(t server.Temporal) (http.Handler, error) {
	return temporalui.New(temporalui.Config{Address: t.Address, Namespace: t.Namespace, TLS: t.TLS, APIKey: t.APIKey})
}
