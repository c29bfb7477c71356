// Package postgres runs a private PostgreSQL server as a child process. It uses
// an installed PostgreSQL if one fits, and otherwise downloads one.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v7"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"cadence/internal/embedded/internal/loopback"
	"cadence/internal/retry"
)

const superuser = "cadence"

// settings are given on the command line, so that they reach old clusters too.
// Anything else can be tuned in the cluster's postgresql.conf.
var settings = []string{
	"--listen_addresses=" + loopback.Host,
	"--unix_socket_directories=",
	"--max_connections=300",
	"--jit=off",
	"--log_line_prefix=",
	"--log_checkpoints=off",
	// Failed statements are their senders' to report, and may hold secrets.
	"--log_min_messages=log",
	"--log_min_error_statement=panic",
}

// Server is a running PostgreSQL server on a loopback port.
type Server struct {
	cluster *cluster
	port    int
	log     *slog.Logger

	stopSupervising context.CancelFunc
	stopped         chan error
}

// Start runs the server whose files are in dir, creating them on first use, and
// returns once it takes connections. The caller must have dir to itself.
//
// ctx bounds only the start. The server then runs until Close or the end of
// this process, and comes back on the same port if it dies. Signals from the
// terminal do not reach it.
func Start(ctx context.Context, dir string, log *slog.Logger) (*Server, error) {
	return start(ctx, &cluster{dir: dir, log: log})
}

func start(ctx context.Context, c *cluster) (*Server, error) {
	if err := c.prepare(ctx); err != nil {
		return nil, fmt.Errorf("prepare PostgreSQL in %s: %w", c.dir, err)
	}
	ports, err := loopback.FreePorts(ctx, 1)
	if err != nil {
		return nil, err
	}
	s := &Server{cluster: c, port: ports[0], log: c.log, stopped: make(chan error, 1)}
	postmaster, err := s.launch(ctx)
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL in %s: %w", c.dir, err)
	}
	if err := s.checkExtensions(ctx); err != nil {
		_ = postmaster.stop()
		return nil, err
	}
	ctx, s.stopSupervising = context.WithCancel(context.WithoutCancel(ctx))
	go func() { s.stopped <- s.supervise(ctx, postmaster) }()
	return s, nil
}

// Database returns the URL of the named database, creating it if it is missing.
// The URL holds the server's password.
func (s *Server) Database(ctx context.Context, name string) (string, error) {
	conn, err := s.connect(ctx)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)

	var exists bool
	err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", name).Scan(&exists)
	if err == nil && !exists {
		_, err = conn.Exec(ctx, "CREATE DATABASE "+pgx.Identifier{name}.Sanitize())
	}
	if err != nil {
		return "", fmt.Errorf("create the database %s: %w", name, err)
	}
	return s.url(name), nil
}

// Close shuts the server down cleanly, ending any sessions that remain. Call it
// once.
func (s *Server) Close() error {
	s.stopSupervising()
	if s.cluster.scratch != nil {
		defer s.cluster.scratch.Close()
	}
	return <-s.stopped
}

// launch starts the postmaster and waits until it takes connections, which
// after a crash is as long as recovery takes.
func (s *Server) launch(ctx context.Context) (*process, error) {
	postmaster, err := s.cluster.serve(ctx, append([]string{"--port=" + strconv.Itoa(s.port)}, settings...))
	if err != nil {
		return nil, err
	}
	for {
		conn, err := s.connect(ctx)
		if err == nil {
			_ = conn.Close(ctx)
			return postmaster, nil
		}
		if isRefusal(err) {
			_ = postmaster.stop()
			return nil, err
		}
		select {
		case <-postmaster.exited:
			return nil, postmaster.failure()
		case <-ctx.Done():
			_ = postmaster.stop()
			return nil, ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// supervise keeps a postmaster running until ctx ends, then stops it.
func (s *Server) supervise(ctx context.Context, postmaster *process) error {
	for {
		select {
		case <-ctx.Done():
			return postmaster.stop()
		case <-postmaster.exited:
		}
		s.log.Error("PostgreSQL stopped; starting it again", "error", postmaster.failure())

		var err error
		postmaster, err = retry.Do(ctx,
			func() (*process, error) { return s.launch(ctx) },
			backoff.WithBackOff(backoff.NewConstantBackOff(2*time.Second)),
			backoff.WithMaxElapsedTime(0),
			backoff.WithNotify(func(err error, _ time.Duration) {
				s.log.Error("PostgreSQL did not start; trying again", "error", err)
			}))
		if err != nil {
			return fmt.Errorf("PostgreSQL was down when it was closed: %w", err)
		}
		s.log.Info("PostgreSQL is back")
	}
}

// checkExtensions catches distributions that package the standard extensions
// apart from the server. Cadence needs pg_trgm, and Temporal btree_gin.
func (s *Server) checkExtensions(ctx context.Context) error {
	conn, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)

	var complete bool
	const query = "SELECT array_agg(name::text) @> '{pg_trgm,btree_gin}' FROM pg_available_extensions"
	if err := conn.QueryRow(ctx, query).Scan(&complete); err != nil {
		return fmt.Errorf("list PostgreSQL's extensions: %w", err)
	}
	if !complete {
		return fmt.Errorf("the PostgreSQL in %s lacks pg_trgm or btree_gin: install its contrib package", s.cluster.bin)
	}
	return nil
}

func (s *Server) connect(ctx context.Context) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return pgx.Connect(ctx, s.url("postgres"))
}

// isRefusal reports whether the server is up and has turned us away, so that
// waiting will not help.
func isRefusal(err error) bool {
	const startingUp = "57P03"
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code != startingUp
}

func (s *Server) url(database string) string {
	return (&url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, s.cluster.password),
		Host:     loopback.Address(s.port),
		Path:     database,
		RawQuery: "sslmode=disable",
	}).String()
}
