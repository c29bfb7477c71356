package server

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"

	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"
)

// Temporal says how to reach a Temporal server.
type Temporal struct {
	Address   string
	Namespace string
	// TLS is nil for a plain connection.
	TLS    *tls.Config
	APIKey string
}

// ExternalTemporal returns the Temporal that the settings name.
func (s *Settings) ExternalTemporal() (Temporal, error) {
	temporal := Temporal{Address: s.TemporalAddress, APIKey: s.TemporalAPIKey}
	if !s.TemporalTLS && s.TemporalAPIKey+s.TemporalCAFile+s.TemporalCertFile+s.TemporalKeyFile == "" {
		return temporal, nil
	}
	temporal.TLS = &tls.Config{}
	if s.TemporalCAFile != "" {
		pem, err := os.ReadFile(s.TemporalCAFile)
		if err != nil {
			return temporal, fmt.Errorf("CADENCE_TEMPORAL_CA_FILE: %w", err)
		}
		if temporal.TLS.RootCAs = x509.NewCertPool(); !temporal.TLS.RootCAs.AppendCertsFromPEM(pem) {
			return temporal, fmt.Errorf("CADENCE_TEMPORAL_CA_FILE: %s holds no PEM certificate", s.TemporalCAFile)
		}
	}
	if s.TemporalCertFile+s.TemporalKeyFile != "" {
		certificate, err := tls.LoadX509KeyPair(s.TemporalCertFile, s.TemporalKeyFile)
		if err != nil {
			return temporal, fmt.Errorf("CADENCE_TEMPORAL_CERT_FILE and CADENCE_TEMPORAL_KEY_FILE: %w", err)
		}
		temporal.TLS.Certificates = []tls.Certificate{certificate}
	}
	return temporal, nil
}

// client connects when first used, so that the server starts while Temporal is down.
func (t Temporal) client(log *slog.Logger) (client.Client, error) {
	options := client.Options{
		HostPort: t.Address, Namespace: t.Namespace, ConnectionOptions: client.ConnectionOptions{TLS: t.TLS},
		Logger: sdklog.NewStructuredLogger(slog.New(demoted{log.Handler()})),
	}
	if t.APIKey != "" {
		options.Credentials = client.NewAPIKeyStaticCredentials(t.APIKey)
	}
	return client.NewLazyClient(options)
}

// demoted logs errors as warnings and the rest as debug messages. The SDK warns of much that is
// routine for us, such as a step that a shutdown interrupts.
type demoted struct{ slog.Handler }

func demote(level slog.Level) slog.Level {
	if level < slog.LevelError {
		return slog.LevelDebug
	}
	return slog.LevelWarn
}

func (d demoted) Enabled(ctx context.Context, level slog.Level) bool {
	return d.Handler.Enabled(ctx, demote(level))
}

func (d demoted) Handle(ctx context.Context, record slog.Record) error {
	record.Level = demote(record.Level)
	return d.Handler.Handle(ctx, record)
}

func (d demoted) WithAttrs(attrs []slog.Attr) slog.Handler {
	return demoted{d.Handler.WithAttrs(attrs)}
}
