package github

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"
)

const (
	// maxReplyBytes fits a full page of the longest comments, with every character escaped.
	maxReplyBytes = 64 << 20
	maxCacheBytes = 64 << 20
)

// transport keeps GitHub's rules of conduct: writes are spaced out, and reads are conditional, so
// that what has not changed costs none of the rate limit. It takes one request at a time.
type transport struct {
	next       http.RoundTripper
	writePause time.Duration

	lastWrite time.Time
	replies   map[string]*reply
	// size counts the bytes of the replies' bodies.
	size int
}

type reply struct {
	etag, link string
	body       []byte
	used       bool
}

func newTransport(next http.RoundTripper, writePause time.Duration) *transport {
	return &transport{next: next, writePause: writePause, replies: map[string]*reply{}}
}

// RoundTrip implements http.RoundTripper.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	// GraphQL is posted, but Cadence only reads with it.
	if request.Method != http.MethodGet && !strings.HasSuffix(request.URL.Path, "/graphql") {
		time.Sleep(time.Until(t.lastWrite.Add(t.writePause)))
		defer func() { t.lastWrite = time.Now() }()
	}
	key := request.Method + request.URL.String()
	known := t.replies[key]
	if known != nil {
		request = request.Clone(request.Context())
		request.Header.Set("If-None-Match", known.etag)
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReplyBytes))
	if err != nil {
		return nil, err
	}
	switch etag := response.Header.Get("ETag"); {
	case known != nil && response.StatusCode == http.StatusNotModified:
		response.StatusCode, body, known.used = http.StatusOK, known.body, true
		response.Header.Set("Link", cmp.Or(response.Header.Get("Link"), known.link))
	case request.Method == http.MethodGet && response.StatusCode == http.StatusOK && etag != "" && t.size+len(body) <= maxCacheBytes &&
		!mayGainAPage(request, response, body):
		t.replies[key], t.size = &reply{etag: etag, link: response.Header.Get("Link"), body: body, used: true}, t.size+len(body)
		if known != nil {
			t.size -= len(known.body)
		}
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// mayGainAPage reports whether a list ends with a full page. That page stays the same when the list
// grows, so a reply of "not modified" would hide the page after it.
func mayGainAPage(request *http.Request, response *http.Response, body []byte) bool {
	var items []struct{}
	return request.URL.Query().Has("per_page") && !strings.Contains(response.Header.Get("Link"), `rel="next"`) &&
		json.Unmarshal(body, &items) == nil && len(items) == fullPages.PerPage
}

// forgetUnused drops what nobody has asked for since it last ran, so that the cache follows what is open.
func (t *transport) forgetUnused() {
	maps.DeleteFunc(t.replies, func(_ string, r *reply) bool { return !r.used })
	t.size = 0
	for _, r := range t.replies {
		r.used, t.size = false, t.size+len(r.body)
	}
}
