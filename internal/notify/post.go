package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/egress"
)

const (
	// Timeout is how long a receiver has to answer.
	Timeout       = 15 * time.Second
	maxRetryAfter = time.Hour
	maxReplyBytes = 64 << 10
)

// outcome is how an attempt went.
type outcome struct {
	status int32
	// failure is empty for a success. It is always in our own words, since an error's text or a
	// receiver's reply may repeat the URL.
	failure    string
	final      bool
	retryAfter time.Duration
}

// post gives an error only for a fault on this side, which does not count as an attempt.
func (s *Sender) post(ctx context.Context, webhook db.Webhook, delivery db.WebhookDelivery) (outcome, error) {
	if !webhook.Enabled {
		return outcome{failure: "the webhook is disabled", final: true}, nil
	}
	url, secret, err := s.Engine.WebhookSecrets(ctx, webhook)
	if refusal := op.AsError(err); refusal != nil {
		return outcome{failure: refusal.Message}, nil
	} else if err != nil {
		return outcome{}, err
	}
	body := []byte(delivery.Body)
	if op.WebhookFormat(webhook.Format) == op.FormatSlack {
		if body, err = slackMessage(body); err != nil {
			return outcome{}, err
		}
	}
	limited, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	// A credential that was read from a file often ends in a newline.
	request, fault := signed(limited, strings.TrimSpace(url), strings.TrimSpace(secret), delivery.MessageID, body)
	if fault != "" {
		return outcome{failure: fault}, nil
	}
	response, err := s.Client.Do(request)
	if err != nil {
		return outcome{failure: describe(err)}, ctx.Err()
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxReplyBytes) // So that the connection can be used again.
	return outcomeOf(response), nil
}

func signed(ctx context.Context, url, secret, messageID string, body []byte) (_ *http.Request, fault string) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil || (request.URL.Scheme != "http" && request.URL.Scheme != "https") || request.URL.Hostname() == "" {
		return nil, "the URL's credential does not hold an http or https URL"
	}
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, "the signing secret must be base64, with or without whsec_ before it"
	}
	now := time.Now()
	signature, _ := signer.Sign(messageID, now, body) // It never fails.
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Cadence")
	request.Header.Set(standardwebhooks.HeaderWebhookID, messageID)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, ""
}

func outcomeOf(response *http.Response) outcome {
	status := response.StatusCode
	result := outcome{status: int32(status), final: status == http.StatusGone} //nolint:gosec // It has three digits.
	if status/100 == 2 {
		return result
	}
	result.failure = strings.TrimSpace(fmt.Sprint("the receiver answered ", status, " ", http.StatusText(status)))
	if status/100 == 3 {
		result.failure += ", and redirects are not followed"
	}
	if seconds, err := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32); err == nil {
		result.retryAfter = min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	return result
}

func describe(err error) string {
	switch {
	case errors.Is(err, egress.ErrRefused):
		return egress.ErrRefused.Error()
	case is[*net.DNSError](err):
		return "the host's name could not be resolved"
	case is[*tls.CertificateVerificationError](err):
		return "the receiver's TLS certificate could not be verified"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "the receiver does not speak TLS"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	case os.IsTimeout(err):
		return "the receiver did not answer in time"
	default:
		return "the connection failed before the receiver answered"
	}
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
