// Package temporal runs the Temporal server in this process.
//
// It is slow to link, so it has no tests of its own: the end-to-end tests cover
// it through cadenced.
package temporal

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v7"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"cadence/internal/embedded/postgres"
	"cadence/internal/retry"
)

// Server is a running Temporal server. It has no namespaces but those that its
// clients have registered.
type Server struct {
	// Address is the frontend's host and port, which change with each start.
	Address string
	// TLS is what a client needs to connect. It holds a key that exists only in
	// this process, and every port refuses callers without it.
	TLS *tls.Config

	server temporal.Server
	logger *logger
}

// Start runs Temporal on loopback ports, stored in two databases of pg that it
// creates and upgrades, and returns once it is serving. ctx bounds only the start.
//
// Temporal's errors go to log as warnings, and its warnings as debug messages.
// An error that Temporal deems fatal ends the process.
func Start(ctx context.Context, pg *postgres.Server, log *slog.Logger) (*Server, error) {
	stores, err := prepareStores(ctx, pg)
	if err != nil {
		return nil, err
	}
	ports, err := choosePorts(ctx)
	if err != nil {
		return nil, err
	}
	identity, err := newIdentity()
	if err != nil {
		return nil, fmt.Errorf("make a certificate for Temporal: %w", err)
	}

	s := &Server{Address: ports.address(primitives.FrontendService), TLS: identity.client.Clone(), logger: &logger{log: log}}
	s.server, err = temporal.NewServer(
		temporal.ForServices(temporal.DefaultServices),
		temporal.WithConfig(staticConfig(stores, ports)),
		temporal.WithDynamicConfigClient(settling{dynamicConfig, time.Now()}),
		// Without gossip there is no earlier run's membership to wait out.
		temporal.WithStaticHosts(ports.hosts()),
		temporal.WithTLSConfigFactory(identity),
		temporal.WithLogger(s.logger),
	)
	if err != nil {
		return nil, fmt.Errorf("set up Temporal: %w", err)
	}
	if err := s.server.Start(); err != nil {
		return nil, fmt.Errorf("start Temporal: %w", err)
	}
	if err := s.awaitServing(ctx); err != nil {
		_ = s.Close()
		return nil, fmt.Errorf("wait for Temporal: %w", err)
	}
	return s, nil
}

// Close stops the server. Stop its clients' workers first, and PostgreSQL after.
func (s *Server) Close() error {
	s.logger.closing.Store(true)
	return s.server.Stop()
}

func (s *Server) awaitServing(ctx context.Context) error {
	conn, err := grpc.NewClient(s.Address, grpc.WithTransportCredentials(credentials.NewTLS(s.TLS)))
	if err != nil {
		return err
	}
	defer conn.Close()

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	frontend := workflowservice.NewWorkflowServiceClient(conn)
	_, err = retry.Do(ctx, func() (*workflowservice.GetSystemInfoResponse, error) {
		return frontend.GetSystemInfo(ctx, &workflowservice.GetSystemInfoRequest{})
	}, backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)))
	return err
}
