// Package server wires the parts of Cadence into one running server, given a database and a Temporal.
package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"cadence/activities"
	"cadence/db"
	"cadence/internal/egress"
	"cadence/internal/engine"
	"cadence/internal/github"
	"cadence/internal/gitmirror"
	"cadence/internal/rules"
	"cadence/workflows"
)

// drainTimeout is how long requests under way have to finish when the server stops.
const drainTimeout = 10 * time.Second

// The server's own files in the data directory.
const (
	AdminTokenFile = "admin-token"
	KeyFile        = "encryption-keys"
)

// Config is what a server is made from.
type Config struct {
	Settings
	Log      *slog.Logger
	Listener net.Listener
	Temporal Temporal
	// EmbeddedDatabase means that no other server can be using the database.
	EmbeddedDatabase bool
	// TemporalUI makes the handler of /temporal.
	TemporalUI func(Temporal) (http.Handler, error)
}

// Server is a Cadence server.
type Server struct {
	// PublicURL is where people reach it.
	PublicURL string
	// AdminTokenFile holds an instance admin's API token.
	AdminTokenFile string

	log        *slog.Logger
	listener   net.Listener
	admin      db.User
	engine     *engine.Engine
	containers *containerRuntime
	workflows  *workflows.Service
	handler    http.Handler
	// alone means that it can have no replicas.
	alone bool
}

// New migrates the database and prepares a server. Run it, then Close it.
func New(ctx context.Context, config Config) (*Server, error) {
	s := &Server{
		PublicURL: cmp.Or(config.PublicURL, LocalURL(config.Listener.Addr())), AdminTokenFile: filepath.Join(config.DataDir, AdminTokenFile),
		log: config.Log, listener: config.Listener, alone: config.EmbeddedDatabase,
	}
	if err := s.openEngine(ctx, config); err != nil {
		return nil, err
	}
	config.Temporal.Namespace = cmp.Or(config.TemporalNamespace, "cadence-"+s.engine.InstallID)
	temporal, err := config.Temporal.client(s.log)
	if err != nil {
		return nil, fmt.Errorf("prepare the Temporal client: %w", err)
	}
	if s.handler, err = s.routes(config); err != nil {
		return nil, err
	}
	if s.containers, err = config.openRuntime(s.engine.InstallID, s.handler, s.log); err != nil {
		return nil, err
	}
	outbound := egress.Client(config.OutboundAllow)
	s.workflows = &workflows.Service{
		Client: temporal, Namespace: config.Temporal.Namespace, Engine: s.engine, LeaseSweepInterval: config.LeaseSweepInterval,
		Retention: config.Retention, Egress: outbound,
		GitHub:     &github.Syncer{Engine: s.engine, Client: outbound, WritePause: github.WritePause},
		Activities: &activities.Activities{Engine: s.engine, Runtime: s.containers, RuntimeQueue: s.containers.Queue},
	}
	return s, nil
}

func (s *Server) openEngine(ctx context.Context, config Config) error {
	keys, err := loadKeys(config.Settings)
	if err != nil {
		return err
	}
	if err := db.Migrate(ctx, config.DatabaseURL); err != nil {
		return err
	}
	store, err := db.Open(ctx, config.DatabaseURL)
	if err != nil {
		return err
	}
	settings := engine.Config{
		HeartbeatTimeout: config.HeartbeatTimeout, ClaimTimeout: config.ClaimTimeout,
		AbandonedAfter: config.AbandonedAfter, SentinelInterval: config.SentinelInterval,
		DefaultImage: config.DefaultImage, PublicURL: s.PublicURL, Keys: keys, Log: s.log, Clock: time.Now,
		Mirrors: gitmirror.NewCache(filepath.Join(config.DataDir, "mirrors")),
	}
	if config.MaxVCPUs > 0 {
		settings.MaxMillicpus = new(rules.Millicpus(config.MaxVCPUs))
	}
	if s.engine, err = engine.New(ctx, store, settings); err != nil {
		return err
	}
	if s.admin, err = ensureAdmin(ctx, s.engine, s.AdminTokenFile, false); errors.Is(err, errOtherKey) {
		if err := mayChangeKey(ctx, s.engine, config); err != nil {
			return err
		}
		s.log.WarnContext(ctx, "the last server to start had another encryption key; new secrets are sealed under this server's")
		s.admin, err = ensureAdmin(ctx, s.engine, s.AdminTokenFile, true)
	}
	if err != nil {
		return fmt.Errorf("prepare the first admin: %w", err)
	}
	resealed, err := s.engine.Reseal(ctx)
	if err != nil {
		return fmt.Errorf("move secrets to the current encryption key: %w", err)
	}
	if resealed.Changed > 0 {
		s.log.InfoContext(ctx, "moved secrets to the current encryption key", "secrets", resealed.Changed)
	}
	if resealed.Unreadable > 0 {
		s.log.WarnContext(ctx, "some secrets cannot be read with any key in CADENCE_ENCRYPTION_KEYS or the key file", "secrets", resealed.Unreadable)
	}
	return s.engine.Pulse(ctx, true)
}

// Ready says why the server cannot do its work now, or gives nil.
func (s *Server) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if err := s.engine.Store.Reads.Ping(ctx); err != nil {
		return fmt.Errorf("the database: %w", err)
	}
	if err := s.workflows.Ready(ctx); err != nil {
		return fmt.Errorf("the Temporal server: %w", err)
	}
	return nil
}

// Run serves until ctx is done, then drains. Workers are left running, for the next server to adopt.
func (s *Server) Run(ctx context.Context) error {
	defer s.startBackground(ctx)()
	front := newFront(s.handler, defaultFrontLimits, s.log)
	failed := make(chan error, 1)
	go func() { failed <- front.Serve(s.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.engine.Drain()
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := front.Shutdown(draining); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return front.Close()
}

// Close drops the server's connections.
func (s *Server) Close() error {
	err := s.containers.Close()
	s.workflows.Client.Close()
	s.engine.Store.Close()
	return err
}
