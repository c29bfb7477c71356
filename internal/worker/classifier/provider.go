package classifier

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"
	_ "golang.org/x/crypto/x509roots/fallback" // many images have no CA certificates

	"cadence/internal/redact"
)

// The version's variables that say whom to ask.
const (
	envURL    = "CLASSIFIER_URL"
	envModel  = "CLASSIFIER_MODEL"
	envAPIKey = "CLASSIFIER_API_KEY"
)

const (
	completionsPath = "/chat/completions"
	maxTries        = 6
	maxRetryAfter   = 2 * time.Minute
	requestTimeout  = 5 * time.Minute
	maxReplyBytes   = 4 << 20
)

// firstWait is the pause after a first failure. It doubles with each one.
var firstWait = time.Second

// provider is a chat completions endpoint.
type provider struct {
	url        *url.URL
	model, key string
	logf       func(format string, args ...any)
}

func newProvider(env map[string]string, logf func(string, ...any)) (*provider, error) {
	endpoint, err := url.Parse(strings.TrimRight(strings.TrimSpace(env[envURL]), "/"))
	if err != nil || endpoint.Host == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		return nil, fmt.Errorf("set %s in the version's env to the provider's base URL, such as https://llm.example.com/v1", envURL)
	}
	if !strings.HasSuffix(endpoint.Path, completionsPath) {
		endpoint = endpoint.JoinPath(completionsPath)
	}
	model := strings.TrimSpace(env[envModel])
	if model == "" {
		return nil, fmt.Errorf("set %s in the version's env to the model that should answer", envModel)
	}
	return &provider{url: endpoint, model: model, key: strings.TrimSpace(env[envAPIKey]), logf: logf}, nil
}

// passing is a failure that trying again may mend.
type passing struct {
	error
	retryAfter time.Duration
}

// complete returns the content of the model's reply, waiting out failures that may pass.
func (p *provider) complete(ctx context.Context, request []byte) (string, error) {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.Multiplier = firstWait, 2
	for try := 1; ; try++ {
		content, err := p.post(ctx, request)
		failure, mayPass := errors.AsType[passing](err)
		switch {
		case !mayPass || ctx.Err() != nil:
			return content, err
		case failure.retryAfter > maxRetryAfter:
			return "", fmt.Errorf("%w; it asks for a wait of %s, so clear the hold after that", err, failure.retryAfter.Round(time.Second))
		case try == maxTries:
			return "", fmt.Errorf("%w; it was tried %d times, so clear the hold once it is answering", err, try)
		}
		wait := max(failure.retryAfter, waits.NextBackOff())
		p.logf("%v; trying again in %s", err, wait.Round(time.Millisecond))
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func (p *provider) post(ctx context.Context, body []byte) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url.String(), bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	if p.key != "" {
		request.Header.Set("Authorization", "Bearer "+p.key)
	}
	// The key and the task are for this URL alone.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Timeout: requestTimeout, CheckRedirect: stay}).Do(request)
	if err != nil {
		// Unwrapped, because the wrapper repeats the URL, whose query may hold a key.
		return "", passing{error: fmt.Errorf("the provider at %s could not be reached (%w)", p.url.Host, errors.Unwrap(err))}
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return "", passing{error: fmt.Errorf("the provider's reply was cut off (%w)", err)}
	}
	if response.StatusCode != http.StatusOK {
		return "", p.explain(response, reply)
	}
	return p.readCompletion(reply)
}

// providerError is the body of an error.
type providerError struct {
	Message string `json:"message"`
	Type    string `json:"type"`
	// Code is text at OpenAI and a number at some others.
	Code any `json:"code"`
}

// explain turns an error status into a reason that says what to do.
func (p *provider) explain(response *http.Response, reply []byte) error {
	var body struct{ Error providerError }
	_ = json.Unmarshal(reply, &body) // a gateway's page of HTML leaves just the status
	said := response.Status
	if body.Error.Message != "" {
		said += ": " + p.quote(body.Error.Message)
	}
	const noQuota = "insufficient_quota"
	switch status := response.StatusCode; {
	case status == http.StatusPaymentRequired, body.Error.Code == noQuota, body.Error.Type == noQuota:
		return fmt.Errorf("the provider account is out of credit (%s); add credit, or change %s", said, envAPIKey)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("the provider rejected the key (%s); check %s in the version's env", said, envAPIKey)
	case status == http.StatusTooManyRequests:
		return passing{fmt.Errorf("the provider is rate limiting (%s)", said), retryAfter(response.Header)}
	case status >= http.StatusInternalServerError, status == http.StatusRequestTimeout:
		return passing{fmt.Errorf("the provider failed (%s)", said), retryAfter(response.Header)}
	case status == http.StatusRequestEntityTooLarge, body.Error.Code == "context_length_exceeded":
		return fmt.Errorf("the task and its attachments are too long for the model (%s); shorten them, or change %s", said, envModel)
	case status == http.StatusNotFound, status < http.StatusBadRequest:
		return fmt.Errorf("the provider has no such model or address (%s); check %s and %s", said, envModel, envURL)
	default:
		return fmt.Errorf("the provider refused the request (%s); check that %s supports structured output and these attachments", said, envModel)
	}
}

// retryAfter reads the header in either of its forms, seconds or a date.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseUint(value, 10, 31)
	return time.Duration(seconds) * time.Second
}

func (p *provider) readCompletion(reply []byte) (string, error) {
	var completion struct {
		Choices []struct {
			FinishReason string `json:"finish_reason"`
			Message      struct{ Content, Refusal string }
		}
		Error providerError
	}
	if err := json.Unmarshal(reply, &completion); err != nil || len(completion.Choices) == 0 {
		// Routers commit to 200 before the model behind them has answered.
		if completion.Error.Message != "" {
			return "", passing{error: fmt.Errorf("the provider failed (%s)", p.quote(completion.Error.Message))}
		}
		return "", fmt.Errorf("the provider's reply is not a chat completion; check %s", envURL)
	}
	switch choice := completion.Choices[0]; {
	case choice.Message.Refusal != "":
		return "", fmt.Errorf("the model refused to answer (%s); classify this task by hand, or reword the questions", p.quote(choice.Message.Refusal))
	case choice.FinishReason == "content_filter":
		return "", errors.New("the provider's content filter withheld the answer; classify this task by hand")
	case choice.FinishReason == "length":
		return "", fmt.Errorf("the model's answer was cut off at its token limit; ask for shorter answers, or change %s", envModel)
	default:
		return choice.Message.Content, nil
	}
}

// quote makes the provider's words fit for a reason. Some repeat the key that they rejected.
func (p *provider) quote(words string) string { return excerpt(redact.New(p.key).String(words)) }
