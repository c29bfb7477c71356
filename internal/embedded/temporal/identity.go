package temporal

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"time"

	"go.temporal.io/server/common/rpc/encryption"
)

const certificateName = "temporal.localhost"

// identity is one self-signed certificate that both ends of every connection
// present and require. Mutual TLS is the only check that Temporal makes on its
// internal ports as well as on its frontend.
type identity struct {
	server, client *tls.Config
}

func newIdentity() (identity, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return identity{}, err
	}
	template := &x509.Certificate{
		DNSNames:    []string{certificateName},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		// The key dies with the process, so dates could only break it when the clock is set.
		NotBefore: time.Unix(0, 0),
		NotAfter:  time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return identity{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return identity{}, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(leaf)
	own := []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}}
	return identity{
		server: &tls.Config{MinVersion: tls.VersionTLS13, Certificates: own, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert},
		client: &tls.Config{MinVersion: tls.VersionTLS13, Certificates: own, RootCAs: trusted, ServerName: certificateName},
	}, nil
}

var _ encryption.TLSConfigProvider = identity{}

func (i identity) GetInternodeServerConfig() (*tls.Config, error) { return i.server, nil }
func (i identity) GetFrontendServerConfig() (*tls.Config, error)  { return i.server, nil }
func (i identity) GetInternodeClientConfig() (*tls.Config, error) { return i.client, nil }
func (i identity) GetFrontendClientConfig() (*tls.Config, error)  { return i.client, nil }

func (i identity) GetRemoteClusterClientConfig(string) (*tls.Config, error) { return i.client, nil }

func (identity) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}
