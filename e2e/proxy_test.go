package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/client"
	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/testkit/needs"
)

// startNginx runs the shipped site on loopback, and returns a browser that trusts its certificate.
func startNginx(t *testing.T, address, upstream string) *http.Client {
	nginx := needs.Program(t, "nginx")
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	site, err := os.ReadFile("../deploy/nginx.conf")
	require.NoError(t, err)

	dir := t.TempDir()
	config := "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "uwsgi", "scgi"} {
		config += kind + "_temp_path " + kind + ";\n"
	}
	config += strings.NewReplacer("443", address, "/etc/cadence", dir, "http://127.0.0.1:7420", upstream).Replace(string(site)) + "}"
	for name, content := range map[string][]byte{
		"nginx.conf": []byte(config),
		"tls.crt":    pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}),
		"tls.key":    pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	cmd := exec.CommandContext(t.Context(), nginx, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.Stderr = t.Output()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })

	browser := donor.Client()
	browser.Jar, _ = cookiejar.New(nil)
	browser.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	rig.Await(t, "nginx", func() bool {
		response, err := browser.Get("https://" + address + "/readyz")
		return err == nil && response.Body.Close() == nil
	}, func(up bool) bool { return up })
	return browser
}

func TestEverythingWorksBehindATLSProxy(t *testing.T) {
	busy.enter(t)
	address, err := rig.FreeAddress()
	require.NoError(t, err)
	public := "https://" + address
	server := rig.Own(t, "CADENCE_PUBLIC_URL="+public, "CADENCE_TRUSTED_PROXIES=127.0.0.1")
	require.NoError(t, server.Start())
	browser := startNginx(t, address, server.URL)
	send := func(method, url, token, body string, headers ...string) (int, string) {
		request, err := http.NewRequest(method, url, strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Origin", public)
		if token != "" {
			headers = append(headers, "Authorization", "Bearer "+token, "Content-Type", "application/json")
		}
		for i := 0; i < len(headers); i += 2 {
			request.Header.Set(headers[i], headers[i+1])
		}
		response, err := browser.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		if strings.Contains(url, "/sign-in/") {
			require.Len(t, response.Cookies(), 1)
			assert.True(t, response.Cookies()[0].Secure)
		}
		return response.StatusCode, string(reply)
	}
	s := server.NewSpace(t)
	pool := staffed(s, s.Runner("runner"))

	link := regexp.MustCompile(public + `/sign-in/\S+`).FindString(server.Log())
	status, _ := send(http.MethodPost, link, "", "")
	assert.Equal(t, http.StatusSeeOther, status)
	status, _ = send(http.MethodGet, public+"/temporal/api/v1/settings", "", "")
	assert.Equal(t, http.StatusOK, status, "the cookie alone signs the browser in")

	source := s.Admin.Do(op.InboundSourcesCreate, op.InboundSourceCreate{Key: "desk", Scheme: "token", Secret: "a-long-enough-secret"})
	assert.True(t, strings.HasPrefix(source.URL, public))
	status, _ = send(http.MethodPost, source.URL, "a-long-enough-secret", `{"large": "`+strings.Repeat("x", 2<<20)+`"}`)
	assert.Equal(t, http.StatusAccepted, status)

	_, reply := send(http.MethodPost, public+"/mcp", s.Admin.Token, fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params":
		{"name": "tasks_create", "arguments": {"space_key": %q, "workflow_id": "dev", "title": "Through MCP"}}}`, s.Space),
		"Accept", "application/json, text/event-stream")
	assert.Contains(t, reply, s.Space+"-1")

	worker := s.Start(pool.ID)
	proxied := client.New(public, s.Admin.Token)
	proxied.Transport = browser.Transport
	followed := make(chan string)
	go func() {
		page, err := proxied.Call(t.Context(), op.LeasesLogs, op.LogQuery{ID: worker.Lease.ID, WaitSeconds: 60})
		assert.NoError(t, err)
		followed <- page.Text
	}()
	worker.Do(op.LeaseLog, op.LogChunk{Text: "live"})
	assert.Equal(t, "live", <-followed)
}
