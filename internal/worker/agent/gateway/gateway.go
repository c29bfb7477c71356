// Package gateway stands on loopback between an agent's CLI and its vendor. The CLI gets a key that
// is good only here, so neither its shell nor a repository's settings can send the real one
// elsewhere. And since every call passes through, usage and refusals are seen as they happen,
// whatever the CLI would have made of them.
package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	_ "golang.org/x/crypto/x509roots/fallback" // many images have no CA certificates

	"cadence/api/op"
	"cadence/internal/worker/agent/lines"
)

const (
	// briefLimit is the longest rate limit that the CLI may wait out, once, before it counts.
	briefLimit = 5 * time.Second
	// maxFailures is how many calls may fail in a row. Some CLIs would try for ever.
	maxFailures = 10
)

// Config says where calls go, and who hears of them. Its functions are called concurrently.
type Config struct {
	API API
	URL *url.URL
	Key string
	// Proxy picks the outbound proxy for a URL, or none.
	Proxy func(*url.URL) (*url.URL, error)

	// Admit runs before each model call, which an error refuses.
	Admit func() error
	// Called runs after each model call.
	Called func()
	// Active runs whenever the model has sent something.
	Active func()
	// Failed hears of a failure that the CLI may try again.
	Failed func(reason string)
	// Stop hears why the run cannot go on. It may be a *Refusal.
	Stop func(error)
}

// Gateway serves one run.
type Gateway struct {
	// URL and Key are what the CLI is given in place of the vendor's.
	URL, Key string

	config    Config
	server    *http.Server
	transport *http.Transport
	// failures counts the calls that have failed since one last succeeded.
	failures atomic.Int32
	// waited is set while a brief rate limit has been left to the CLI.
	waited atomic.Bool

	mu   sync.Mutex
	used op.TokenCounts
}

// Open starts a gateway.
func Open(ctx context.Context, config Config) (*Gateway, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	g := &Gateway{
		URL: "http://" + listener.Addr().String(), Key: "gateway-" + rand.Text(),
		config: config, transport: http.DefaultTransport.(*http.Transport).Clone(),
	}
	g.transport.Proxy = func(r *http.Request) (*url.URL, error) { return config.Proxy(r.URL) }
	g.server = &http.Server{Handler: http.HandlerFunc(g.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = g.server.Serve(listener) }() // It returns when closed.
	return g, nil
}

// Close cuts off any call in progress.
func (g *Gateway) Close() {
	_ = g.server.Close()
	g.transport.CloseIdleConnections()
}

// Used returns the totals of all calls so far.
func (g *Gateway) Used() op.TokenCounts {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.used
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request) {
	api := g.config.API
	if subtle.ConstantTimeCompare([]byte(r.Header.Get(api.keyHeader)), []byte(api.keyPrefix+g.Key)) != 1 {
		http.Error(w, "this gateway serves one agent", http.StatusUnauthorized)
		return
	}
	proxy := httputil.ReverseProxy{
		Transport: g.transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(g.config.URL)
			r.Out.Header.Set(api.keyHeader, api.keyPrefix+g.config.Key)
			r.Out.Header.Del("Accept-Encoding") // The transport then unpacks the reply for us.
		},
	}
	if api.runsModel(r.URL.Path) && r.Method == http.MethodPost {
		if err := g.config.Admit(); err != nil {
			http.Error(w, "the run is being stopped", http.StatusServiceUnavailable)
			return
		}
		defer g.config.Called()
		proxy.ModifyResponse, proxy.ErrorHandler = g.observe, g.unreachable
	}
	proxy.ServeHTTP(w, r)
}

func (g *Gateway) unreachable(w http.ResponseWriter, r *http.Request, err error) {
	reason := fmt.Sprintf("%s could not be reached (%v)", g.config.URL.Host, err)
	if r.Context().Err() == nil {
		g.fail(reason)
	}
	http.Error(w, reason, http.StatusBadGateway)
}

func (g *Gateway) fail(reason string) {
	g.config.Failed(reason)
	if g.failures.Add(1) >= maxFailures {
		g.config.Stop(fmt.Errorf("%d calls to the model failed in a row, the last because %s; "+
			"check the provider's base URL and status, then clear the hold", maxFailures, reason))
	}
}

// observe reads a reply as it passes, ahead of the CLI: by the time that the CLI can make another
// call, this one has been counted.
func (g *Gateway) observe(reply *http.Response) error {
	c := &call{Gateway: g, reply: reply}
	if reply.StatusCode == http.StatusOK && strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream") {
		events := &lines.Writer{Line: func(line []byte) {
			if data, isData := bytes.CutPrefix(line, []byte("data:")); isData {
				c.read(data)
			}
		}}
		reply.Body = readCloser{io.TeeReader(reply.Body, events), reply.Body}
		return nil
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, lines.MaxBytes))
	reply.Body = readCloser{io.MultiReader(bytes.NewReader(body), reply.Body), reply.Body}
	if err == nil {
		c.read(body)
	}
	return err
}

type readCloser struct {
	io.Reader
	io.Closer
}

// call is one reply of the model.
type call struct {
	*Gateway
	reply   *http.Response
	counted op.TokenCounts
}

// read takes a whole reply, or one event of a stream.
func (c *call) read(event []byte) {
	c.config.Active()
	c.count(c.config.API.usage(event))
	status := c.reply.StatusCode
	if status == http.StatusOK && errorIn(event) == nil {
		return
	}
	refusal := refusalIn(status, c.reply.Header, event)
	brief := refusal != nil && refusal.RetryAfter > 0 && refusal.RetryAfter <= briefLimit
	if refusal == nil || (brief && !c.waited.Swap(true)) {
		c.fail("the vendor answered " + describe(status, event))
		return
	}
	c.config.Stop(refusal)
}

// count replaces the call's counts with later ones. Input can fall, when a stream says only at its
// end how much of it a cache gave.
func (c *call) count(soFar op.TokenCounts) {
	if soFar.OutputTokens > 0 {
		c.failures.Store(0)
		c.waited.Store(false)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	replace := func(total, counted *int64, latest int64) {
		if latest > 0 {
			*total, *counted = *total+latest-*counted, latest
		}
	}
	replace(&c.used.InputTokens, &c.counted.InputTokens, soFar.InputTokens)
	replace(&c.used.OutputTokens, &c.counted.OutputTokens, soFar.OutputTokens)
	replace(&c.used.CacheReadTokens, &c.counted.CacheReadTokens, soFar.CacheReadTokens)
	replace(&c.used.CacheWriteTokens, &c.counted.CacheWriteTokens, soFar.CacheWriteTokens)
}
