package gittest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// Forge serves a repository over HTTP to whoever has its token.
type Forge struct {
	URL string
	// Down makes it answer 503, echoing what it was sent.
	Down atomic.Bool
}

// ServeHTTP starts a forge on loopback.
func (r Repository) ServeHTTP(token string) *Forge {
	git, err := exec.LookPath("git")
	require.NoError(r.t, err)
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"},
		Env: append(Env(), "GIT_PROJECT_ROOT="+filepath.Dir(r.Dir), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=someone"),
	}
	forge := &Forge{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch _, password, _ := request.BasicAuth(); {
		case password != token:
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		case forge.Down.Load():
			http.Error(w, "cannot serve "+password+" "+request.Header.Get("Authorization"), http.StatusServiceUnavailable)
		default:
			backend.ServeHTTP(w, request)
		}
	}))
	r.t.Cleanup(server.Close)
	forge.URL = server.URL + "/" + filepath.Base(r.Dir)
	return forge
}

// SSHServer says how to reach a repository over SSH.
type SSHServer struct{ URL, PrivateKey, KnownHosts string }

// ServeSSH starts a server on loopback that lets in one new key.
func (r Repository) ServeSSH() SSHServer {
	host, _ := r.newKey()
	user, privateKey := r.newKey()
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), user.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(host)
	listener, err := new(net.ListenConfig).Listen(r.t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	r.t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go r.serveSSH(conn, config)
		}
	}()
	address := listener.Addr().String()
	return SSHServer{URL: "ssh://git@" + address + "/app.git", PrivateKey: privateKey, KnownHosts: knownhosts.Line([]string{address}, host.PublicKey())}
}

func (r Repository) newKey() (signer ssh.Signer, encoded string) {
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(r.t, err)
	signer, err = ssh.NewSignerFromKey(key)
	require.NoError(r.t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	require.NoError(r.t, err)
	return signer, strings.TrimSpace(string(pem.EncodeToMemory(block)))
}

func (r Repository) serveSSH(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, global, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(global)
	for offered := range channels {
		channel, requests, err := offered.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			_ = request.Reply(request.Type == "exec", nil)
			if request.Type == "exec" {
				r.runService(channel, bytes.Contains(request.Payload, []byte("receive-pack")))
			}
		}
	}
}

func (r Repository) runService(channel ssh.Channel, receives bool) {
	defer channel.Close()
	cmd := exec.CommandContext(r.t.Context(), "git", map[bool]string{true: "receive-pack", false: "upload-pack"}[receives], r.Dir)
	cmd.Env, cmd.Stdout = Env(), channel
	stdin, _ := cmd.StdinPipe()
	go func() {
		defer stdin.Close()
		_, _ = io.Copy(stdin, channel)
	}()
	_ = cmd.Run()
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(cmd.ProcessState.ExitCode())}))
}
