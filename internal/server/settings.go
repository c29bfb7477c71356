package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"cadence/internal/egress"
	"cadence/internal/engine"
	"cadence/internal/runtime/docker"
)

// Settings are what an operator chooses. Each is a flag and an environment variable.
type Settings struct {
	DataDir, Listen, PublicURL string
	TrustedProxies             []string

	DatabaseURL                                        string
	TemporalAddress, TemporalNamespace, TemporalAPIKey string
	TemporalTLS                                        bool
	TemporalCAFile, TemporalCertFile, TemporalKeyFile  string

	EncryptionKeys string
	MaxVCPUs       float64

	HeartbeatTimeout, ClaimTimeout, SentinelInterval, LeaseSweepInterval, AbandonedAfter time.Duration

	DefaultImage, WorkerBinary, WorkerURL string
	WorkerSubnets                         netip.Prefix
	RuntimeSettings

	OutboundAllow egress.Ranges
	MetricsToken  string
	Retention     engine.Retention

	LogLevel slog.Level
	LogJSON  bool
}

// Declare adds the settings to a command's flags.
func (s *Settings) Declare(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringVar(&s.DataDir, "data-dir", "", "Where the embedded database, admin-token and the encryption key are kept. Default: cadence in the user's data directory.")
	flags.StringVar(&s.Listen, "listen", "127.0.0.1:7420", "The address of the one port that the server opens.")
	flags.StringVar(&s.PublicURL, "public-url", "", "What links, invitations and webhook URLs say. Default: from the listen address.")
	flags.StringSliceVar(&s.TrustedProxies, "trusted-proxies", nil, "Addresses or ranges of proxies whose X-Forwarded-For is believed, for the log.")
	flags.StringVar(&s.DatabaseURL, "database-url", "", "A PostgreSQL database to use. Default: an embedded one.")
	flags.StringVar(&s.TemporalAddress, "temporal-address", "", "The host:port of a Temporal to use. Default: an embedded one.")
	flags.StringVar(&s.TemporalNamespace, "temporal-namespace", "", "Its namespace, which no other install may use. Default: cadence- and the install's id, created if missing.")
	flags.StringVar(&s.TemporalAPIKey, "temporal-api-key", "", "An API key for that Temporal. It implies TLS.")
	flags.BoolVar(&s.TemporalTLS, "temporal-tls", false, "Connect to that Temporal with TLS.")
	flags.StringVar(&s.TemporalCAFile, "temporal-ca-file", "", "PEM certificates to trust for it, in place of the system's. It implies TLS.")
	flags.StringVar(&s.TemporalCertFile, "temporal-cert-file", "", "A PEM client certificate for it. It implies TLS.")
	flags.StringVar(&s.TemporalKeyFile, "temporal-key-file", "", "That certificate's PEM key.")
	flags.StringVar(&s.EncryptionKeys, "encryption-keys", "", "Base64 keys for secrets at rest, comma-separated, the current one first. Default: the file encryption-keys in the data directory.")
	flags.Float64Var(&s.MaxVCPUs, "max-vcpus", 0, "The most vCPU that all leases together may use. Default: no ceiling.")
	flags.DurationVar(&s.HeartbeatTimeout, "heartbeat-timeout", 2*time.Minute, "How long a worker may be silent before its lease is lost. Workers beat at an eighth of it.")
	flags.DurationVar(&s.ClaimTimeout, "claim-timeout", 10*time.Minute, "How long a worker that has started, or has acquired a lease, may take to claim it before it is lost.")
	flags.DurationVar(&s.SentinelInterval, "sentinel-interval", 30*time.Second, "How often the sentinel sweep runs.")
	flags.DurationVar(&s.LeaseSweepInterval, "lease-sweep-interval", time.Minute, "How often overdue leases, lost leases and orphaned containers are swept.")
	flags.DurationVar(&s.AbandonedAfter, "abandoned-after", 3*time.Minute, "How long after a stage's work has ended its unset checks hold the task.")
	flags.StringVar(&s.DefaultImage, "default-image", "debian:stable-slim", "The image of a version that names none.")
	flags.StringVar(&s.WorkerBinary, "worker-binary", "", "The static Linux cadence binary to put into containers. Default: the one beside cadenced.")
	flags.StringVar(&s.WorkerURL, "worker-url", "", "A URL at which containers can reach the server. Default: they are given a tunnel.")
	flags.TextVar(&s.WorkerSubnets, "worker-subnets", netip.MustParsePrefix(docker.DefaultSubnets), "The address `range` that containers' networks are cut from.")
	s.declareRuntime(flags)
	flags.TextVar(&s.OutboundAllow, "outbound-allow", egress.Ranges{}, "Private or local address `ranges` that webhooks and connections to GitHub may reach, as comma-separated CIDRs. Default: public addresses only.")
	flags.StringVar(&s.MetricsToken, "metrics-token", "", "A bearer token that can read /metrics and nothing else. Default: only instance admins can.")
	flags.Uint16Var(&s.Retention.LogDays, "keep-logs-days", 90, "Days to keep an ended lease's log and transcript. 0 keeps them for ever.")
	flags.Uint16Var(&s.Retention.DeliveryDays, "keep-deliveries-days", 30, "Days to keep inbound events and finished webhook deliveries. 0 keeps them for ever.")
	flags.TextVar(&s.LogLevel, "log-level", slog.LevelInfo, "The least `level` to log: debug, info, warn or error.")
	flags.BoolVar(&s.LogJSON, "log-json", false, "Log JSON lines.")
}

// Variable returns the environment variable that stands for a flag.
func Variable(flag string) string {
	return "CADENCE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// Resolve fills the flags that were not given from the environment, then checks all and completes
// the defaults that depend on this machine.
func (s *Settings) Resolve(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if value := os.Getenv(Variable(flag.Name)); value != "" && !flag.Changed {
			if invalid := flags.Set(flag.Name, value); invalid != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", Variable(flag.Name), invalid))
			}
		}
	})
	if err != nil {
		return err
	}
	if flags.Changed("max-vcpus") && !(s.MaxVCPUs >= 0.001 && s.MaxVCPUs <= 1e9) {
		return errors.New("CADENCE_MAX_VCPUS must be above 0; leave it unset for no ceiling")
	}
	for flag, value := range map[string]time.Duration{
		"heartbeat-timeout": s.HeartbeatTimeout, "claim-timeout": s.ClaimTimeout, "sentinel-interval": s.SentinelInterval,
		"lease-sweep-interval": s.LeaseSweepInterval, "abandoned-after": s.AbandonedAfter,
	} {
		if value < time.Second {
			return fmt.Errorf("%s must be at least 1s", Variable(flag))
		}
	}
	if s.PublicURL = strings.TrimRight(s.PublicURL, "/"); s.PublicURL != "" {
		if u, err := url.Parse(s.PublicURL); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.Path != "" {
			return errors.New("CADENCE_PUBLIC_URL must be a scheme and a host, such as https://cadence.example.com")
		}
	}
	for _, proxy := range s.TrustedProxies {
		if _, _, err := net.ParseCIDR(proxy); err != nil && net.ParseIP(proxy) == nil {
			return fmt.Errorf("CADENCE_TRUSTED_PROXIES: %q is not an address or a range", proxy)
		}
	}
	if err := s.checkRuntime(); err != nil {
		return err
	}
	if s.DataDir == "" {
		s.DataDir, err = defaultDataDir()
	}
	if s.WorkerBinary == "" {
		s.WorkerBinary = defaultWorkerBinary()
	}
	return err
}

func defaultDataDir() (string, error) {
	if base := os.Getenv("XDG_DATA_HOME"); base != "" {
		return filepath.Join(base, "cadence"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("set CADENCE_DATA_DIR: %w", err)
	}
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Application Support", "cadence"), nil
	}
	return filepath.Join(home, ".local", "share", "cadence"), nil
}

func defaultWorkerBinary() string {
	if runtime.GOOS == "linux" {
		return Sibling("cadence")
	}
	return Sibling("cadence-linux-" + runtime.GOARCH)
}

// Sibling returns the path of a program that is installed beside this one.
func Sibling(name string) string {
	self, _ := os.Executable()
	return filepath.Join(filepath.Dir(self), name)
}

// LocalURL returns the URL at which this machine reaches a listen address.
func LocalURL(listening net.Addr) string {
	address := listening.(*net.TCPAddr)
	if address.IP == nil || address.IP.IsUnspecified() {
		return fmt.Sprint("http://127.0.0.1:", address.Port)
	}
	return "http://" + address.String()
}

// Logger makes the server's log, on standard error.
func (s *Settings) Logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: s.LogLevel}
	if s.LogJSON {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
