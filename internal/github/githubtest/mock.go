// Package githubtest is a GitHub Enterprise Server on loopback, with one repository. Its paths,
// parameters, statuses and fields follow GitHub's published OpenAPI description, as far as Cadence
// uses them. It shares no types with the client, so that neither can hide the other's mistakes.
package githubtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/stretchr/testify/require"

	"cadence/internal/gitmirror/gittest"
)

// The repository, and who can do what there. Any other login can only read.
const (
	Repository = "example/app"
	Maintainer = "maintainer"
	// Token is the personal token of TokenOwner, who has write access.
	Token      = "a-made-up-token"
	TokenOwner = "robot"
	AppID      = 7
	AppLogin   = "cadence-test[bot]"
)

const api = "/api/v3"

// Mock is the server. Its exported methods are people and other systems acting on GitHub.
type Mock struct {
	URL string
	// Git is the repository, whose branch main takes no push.
	Git gittest.Repository

	t   testing.TB
	now func() time.Time
	mu  sync.Mutex

	// name is the repository's at present. Its first is redirected.
	name, defaultBranch string
	id                  int64
	issues              []*Issue
	runs                []checkRun
	workflows           []Workflow
	statuses            map[string][]status
	lastID              int64
	// mergeable remembers, for a base and a head, whether they merge.
	mergeable map[string]bool

	appKey *rsa.PrivateKey
	// appTokens holds when each expires.
	appTokens map[string]time.Time
	fault     Fault
	traffic   Traffic
}

// Traffic counts requests to the API.
type Traffic struct {
	// Charged are those that count against the rate limit: all but the ones answered 304.
	Requests, Charged, Writes int
}

// Fault sees each request first, and reports whether it has answered it. serve is the mock's own answer.
type Fault func(w http.ResponseWriter, r *http.Request, serve http.Handler) (answered bool)

// New starts a mock that goes by that clock.
func New(t testing.TB, now func() time.Time) *Mock {
	m := &Mock{
		Git: gittest.New(t), t: t, now: now, name: Repository, defaultBranch: "main", id: 1,
		statuses: map[string][]status{}, mergeable: map[string]bool{}, appTokens: map[string]time.Time{},
	}
	gittest.Sh(t, m.Git.Dir, `mkdir hooks; cat > hooks/update <<'END'
#!/bin/sh
[ "$1" != refs/heads/main ] || { echo 'GH006: Protected branch update failed for refs/heads/main.'; exit 1; }
END
		chmod +x hooks/update`)
	mux := http.NewServeMux()
	mux.Handle("/api/", m.conduct(m.routes()))
	mux.Handle("/"+Repository+".git/", m.gitOverHTTP())
	mux.HandleFunc("GET /logs/{id}", m.serveLog)
	server := httptest.NewServer(m.underItsName(mux))
	t.Cleanup(server.Close)
	m.URL = server.URL
	return m
}

// CloneURL is the repository's address for git.
func (m *Mock) CloneURL() string {
	defer m.lock()()
	return m.URL + "/" + m.name + ".git"
}

// RenameRepository gives the repository another name, with the same owner.
func (m *Mock) RenameRepository(name string) {
	defer m.lock()()
	m.name = name
}

// Impersonate makes the repository another one of the same name.
func (m *Mock) Impersonate() {
	defer m.lock()()
	m.id++
}

// UseDefaultBranch makes a branch from main, and has it be the default.
func (m *Mock) UseDefaultBranch(name string) {
	defer m.lock()()
	m.Git.Git("branch " + name + " main")
	m.defaultBranch = name
}

// underItsName lets the routes go by the repository's first name.
func (m *Mock) underItsName(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		unlock := m.lock()
		name := m.name
		if unlock(); name != Repository && strings.Contains(r.URL.Path, Repository) {
			w.Header().Set("Location", m.URL+api+"/repositories/1")
			Refuse(w, http.StatusMovedPermanently, "Moved Permanently")
			return
		}
		r.URL.Path = strings.Replace(r.URL.Path, name, Repository, 1)
		next.ServeHTTP(w, r)
	})
}

func (m *Mock) lock() (unlock func()) {
	m.mu.Lock()
	return m.mu.Unlock
}

// Fail sets the fault, or with nil clears it.
func (m *Mock) Fail(fault Fault) {
	defer m.lock()()
	m.fault = fault
}

// Traffic gives the counts since it was last called.
func (m *Mock) Traffic() (traffic Traffic) {
	defer m.lock()()
	traffic, m.traffic = m.traffic, Traffic{}
	return traffic
}

// InstallApp gives the private key of an App that is installed on the repository.
func (m *Mock) InstallApp() string {
	defer m.lock()()
	var err error
	m.appKey, err = rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(m.t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(m.appKey)}))
}

// AppTokens counts the tokens that the App has been given.
func (m *Mock) AppTokens() int {
	defer m.lock()()
	return len(m.appTokens)
}

// holder gives the login of a live token, or nothing.
func (m *Mock) holder(token string) string {
	switch {
	case token == Token:
		return TokenOwner
	case m.now().Before(m.appTokens[token]):
		return AppLogin
	default:
		return ""
	}
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

// isApp checks a JSON Web Token as GitHub does.
func (m *Mock) isApp(token string) bool {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return &m.appKey.PublicKey, nil },
		jwt.WithValidMethods([]string{"RS256"}), jwt.WithTimeFunc(m.now), jwt.WithIssuer(strconv.Itoa(AppID)),
		jwt.WithIssuedAt(), jwt.WithExpirationRequired())
	return err == nil && claims.IssuedAt != nil && claims.ExpiresAt.Sub(m.now()) <= 10*time.Minute
}

// conduct adds what every route has: faults, ETags and the counts.
func (m *Mock) conduct(routes http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer m.lock()()
		m.traffic.Requests++
		if m.fault != nil && m.fault(w, r, routes) {
			return
		}
		reply := httptest.NewRecorder()
		routes.ServeHTTP(reply, r)
		if r.Method != http.MethodGet {
			m.traffic.Writes++
		} else if reply.Code == http.StatusOK {
			etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(reply.Body.Bytes()))
			if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
				w.WriteHeader(http.StatusNotModified)
				return
			}
		}
		m.traffic.Charged++
		maps.Copy(w.Header(), reply.Header())
		w.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(w)
	})
}

func (m *Mock) gitOverHTTP() http.Handler {
	git, err := exec.LookPath("git")
	require.NoError(m.t, err)
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Root: "/" + Repository + ".git", Stderr: io.Discard,
		Env: append(gittest.Env(), "GIT_PROJECT_ROOT="+m.Git.Dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=someone"),
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		unlock := m.lock()
		holder := m.holder(password)
		if unlock(); holder == "" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	})
}

// Refuse answers as GitHub does when it will not do something.
func Refuse(w http.ResponseWriter, status int, message string) {
	send(w, status, map[string]string{"message": message})
}

func send(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// page cuts out the page that the request asks for, and links to the next.
func page[T any](w http.ResponseWriter, r *http.Request, items []T) []T {
	query := r.URL.Query()
	size, number := 30, 1
	_, _ = fmt.Sscan(query.Get("per_page"), &size)
	_, _ = fmt.Sscan(query.Get("page"), &number)
	size = min(size, 100)
	if number*size < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, r.Host, r.URL.Path, query.Encode()))
	}
	return append([]T{}, items[min((number-1)*size, len(items)):min(number*size, len(items))]...)
}
