package gateway

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

type fixture struct {
	*Gateway
	t      *testing.T
	vendor *httptest.Server
	stops  chan error
}

func open(t *testing.T, api API, vendor http.HandlerFunc, adjust ...func(*Config)) fixture {
	f := fixture{t: t, vendor: httptest.NewServer(vendor), stops: make(chan error, maxFailures)}
	t.Cleanup(f.vendor.Close)
	base, err := url.Parse(f.vendor.URL + "/base/")
	require.NoError(t, err)
	config := Config{
		API: api, URL: base, Key: "real-key", Proxy: func(*url.URL) (*url.URL, error) { return nil, nil },
		Admit: func() error { return nil }, Called: func() {}, Active: func() {}, Failed: func(string) {},
		Stop: func(err error) { f.stops <- err },
	}
	for _, change := range adjust {
		change(&config)
	}
	f.Gateway, err = Open(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(f.Close)
	return f
}

func (f fixture) post(path, key string) (status int, body string) {
	request, err := http.NewRequest(http.MethodPost, f.URL+path, strings.NewReader("{}"))
	require.NoError(f.t, err)
	request.Header.Set(f.config.API.keyHeader, f.config.API.keyPrefix+key)
	reply, err := http.DefaultClient.Do(request)
	require.NoError(f.t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	require.NoError(f.t, err)
	return reply.StatusCode, string(text)
}

func (f fixture) call() string {
	_, body := f.post("/v1"+f.config.API.calls[0], f.Key)
	return body
}

// answers gives a stream if the body is one.
func answers(status int, body string, retryAfter ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if strings.HasPrefix(body, "data:") {
			w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		}
		w.Header()["Retry-After"] = retryAfter
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func stream(events ...string) string {
	return "data: " + strings.Join(events, "\r\n\r\ndata: ") + "\n\n"
}

func TestOnlyItsOwnKeyIsExchangedForTheRealOne(t *testing.T) {
	f := open(t, Responses, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.RequestURI, " ", r.Header.Get("Authorization"))
	})
	_, body := f.post("/responses?beta=true", f.Key)
	assert.Equal(t, "/base/responses?beta=true Bearer real-key", body)
	status, _ := f.post("/responses", "a guess")
	assert.Equal(t, http.StatusUnauthorized, status)
	assert.Empty(t, f.stops)
}

func TestUsageIsCountedOnceUnderEachHeading(t *testing.T) {
	for name, c := range map[string]struct {
		api        API
		reply      string
		cacheWrite int64
	}{
		"messages": {Messages, stream(
			`{"message": {"usage": {"input_tokens": 70, "cache_read_input_tokens": 30, "cache_creation_input_tokens": 5, "output_tokens": 1}}}`,
			`{"usage": {"output_tokens": 20}}`), 5},
		"one message": {Messages, "{\n\"usage\": {\"input_tokens\": 70, \"cache_read_input_tokens\": 30,\n\"output_tokens\": 20}}", 0},
		"responses": {Responses, stream(`{"response": {"usage": null, "error": null}}`,
			`{"response": {"usage": {"input_tokens": 105, "input_tokens_details": {"cached_tokens": 30, "cache_write_tokens": 5}, "output_tokens": 20}}}`), 5},
		"chat": {ChatCompletions, stream(
			`{"usage": {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 30}, "completion_tokens": 20}}`, "[DONE]"), 0},
		"generate": {GenerateContent, stream(`{"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 3}}`,
			`{"usageMetadata": {"promptTokenCount": 100, "cachedContentTokenCount": 30, "candidatesTokenCount": 12, "thoughtsTokenCount": 8}}`), 0},
	} {
		t.Run(name, func(t *testing.T) {
			f := open(t, c.api, answers(http.StatusOK, c.reply))
			assert.Equal(t, c.reply, f.call())
			f.call()
			assert.Equal(t, op.TokenCounts{InputTokens: 140, OutputTokens: 40, CacheReadTokens: 60, CacheWriteTokens: 2 * c.cacheWrite}, f.Used())
			assert.Empty(t, f.stops)
		})
	}
}

func TestRefusalsAreToldApart(t *testing.T) {
	for _, c := range []struct {
		status  int
		body    string
		verdict op.VendorVerdict
		wait    time.Duration
	}{
		{401, `<html>`, op.VendorRejected, 0},
		{400, `{"error": {"code": 400, "message": "No.", "details": [{"reason": "API_KEY_INVALID"}]}}`, op.VendorRejected, 0},
		{402, ``, op.VendorOutOfCredit, 0},
		{400, `{"type": "error", "error": {"message": "Your credit balance is too low"}}`, op.VendorOutOfCredit, 0},
		{429, `{"error": {"code": "insufficient_quota"}}`, op.VendorOutOfCredit, 0},
		{200, stream(`{"type": "response.failed", "response": {"error": {"code": "insufficient_quota"}}}`), op.VendorOutOfCredit, 0},
		{200, stream(`{"error": {"code": 402}}`), op.VendorOutOfCredit, 0},
		{429, `{"error": "slow down"}`, op.VendorRateLimited, 0},
		{429, `{"error": {"message": "Over quota; check your billing details", "details": [{"retryDelay": "37s"}]}}`, op.VendorRateLimited, 37 * time.Second},
		{200, stream(`{"type": "error", "code": "rate_limit_exceeded", "message": "Later."}`), op.VendorRateLimited, 0},
		{200, stream(`{"type": "response.output_text.delta", "delta": "insufficient_quota, rate_limit_error"}`), "", 0},
		{403, `{"error": {"message": "No access to this model"}}`, "", 0},
		{529, `{"error": {"type": "overloaded_error"}}`, "", 0},
	} {
		f := open(t, Responses, answers(c.status, c.body))
		assert.Equal(t, c.body, f.call())
		var got Refusal
		if len(f.stops) > 0 {
			refusal, _ := errors.AsType[*Refusal](<-f.stops)
			got = *refusal
		}
		assert.Equal(t, c.verdict, got.Verdict, c.body)
		assert.Equal(t, c.wait, got.RetryAfter, c.body)
	}
}

func TestOnlyAModelCallSpeaksForTheKey(t *testing.T) {
	f := open(t, Messages, answers(http.StatusUnauthorized, ""))
	status, _ := f.post("/v1/messages/count_tokens", f.Key)
	assert.Equal(t, http.StatusUnauthorized, status)
	assert.Empty(t, f.stops)
}

func TestABriefRateLimitCountsTheSecondTime(t *testing.T) {
	f := open(t, Messages, answers(http.StatusTooManyRequests, "", "2"))
	f.call()
	assert.Empty(t, f.stops)
	f.call()
	require.Len(t, f.stops, 1)
	assert.Equal(t, &Refusal{Verdict: op.VendorRateLimited, RetryAfter: 2 * time.Second, Message: "429: Too Many Requests"}, <-f.stops)
}

func TestAVendorThatStaysDownEndsTheRun(t *testing.T) {
	f := open(t, Messages, answers(http.StatusOK, ""))
	f.vendor.Close()
	for range maxFailures {
		assert.Empty(t, f.stops)
		f.call()
	}
	require.Len(t, f.stops, 1)
	assert.ErrorContains(t, <-f.stops, "could not be reached")
}

func TestACallThatIsNotAdmittedReachesNoVendor(t *testing.T) {
	f := open(t, Messages, func(http.ResponseWriter, *http.Request) { t.Error("the vendor was called") },
		func(c *Config) { c.Admit = func() error { return errors.New("over budget") } })
	assert.Contains(t, f.call(), "being stopped")
}
