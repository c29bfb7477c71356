package inbound

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"cadence/api/op"
	"cadence/internal/engine"
)

const maxDeliveryIDBytes = 200

// Request is a delivery as it arrived.
type Request struct {
	SpaceKey, SourceKey string
	Header              http.Header
	// Token is the bearer token, if there is one.
	Token string
	Body  []byte
}

// verify checks, in constant time, that the sender holds the secret.
func (r Request) verify(scheme op.Scheme, secret []byte) error {
	switch scheme {
	case op.SchemeGitHub:
		mac := hmac.New(sha256.New, secret)
		mac.Write(r.Body)
		if !hmac.Equal([]byte(r.Header.Get("X-Hub-Signature-256")), []byte("sha256="+hex.EncodeToString(mac.Sum(nil)))) {
			return op.Unauthorized("X-Hub-Signature-256 is missing, or is not this body's signature under the source's secret")
		}
	case op.SchemeStandard:
		webhook, err := standardwebhooks.NewWebhook(string(secret))
		if err != nil {
			return err
		}
		if err := webhook.Verify(r.Body, r.Header); err != nil {
			return op.Unauthorized("Standard Webhooks: " + err.Error())
		}
	default:
		// By their hashes, so that not even the secret's length shows.
		if !hmac.Equal(engine.HashToken(r.Token), engine.HashToken(string(secret))) {
			return op.Unauthorized("send the source's secret as Authorization: Bearer <secret>")
		}
	}
	return nil
}

// idHeaders lists where each scheme's senders put a delivery's id. Standard Webhooks signs its own,
// so no other may take its place.
var idHeaders = map[op.Scheme][]string{
	op.SchemeGitHub:   {"X-GitHub-Delivery"},
	op.SchemeStandard: {standardwebhooks.HeaderWebhookID},
	op.SchemeToken:    {"Idempotency-Key", "X-Delivery-Id", standardwebhooks.HeaderWebhookID, "X-GitHub-Delivery"},
}

// id returns the sender's id for the delivery. Without one it is nil and the delivery is new: the
// same body twice may well be two events, and taking the second for a repeat would lose it.
func (r Request) id(scheme op.Scheme) (*string, error) {
	for _, name := range idHeaders[scheme] {
		if id := r.Header.Get(name); len(id) > maxDeliveryIDBytes || id != engine.Storable(id) {
			return nil, op.Invalid(name, "%s must be text of at most %d bytes", name, maxDeliveryIDBytes)
		} else if id != "" {
			return &id, nil
		}
	}
	return nil, nil
}

// event returns the JSON that the body is, or that its form holds. It goes by the body and not by
// Content-Type, which curl and others set to a form's whatever they send.
func (r Request) event() (json.RawMessage, error) {
	event, err := op.ParseEvent(r.Body)
	if err == nil {
		return event, nil
	}
	if form, formErr := url.ParseQuery(string(r.Body)); formErr == nil && form.Has("payload") {
		return op.ParseEvent([]byte(form.Get("payload")))
	}
	return nil, err
}

// secretHeader matches the headers in which senders and proxies put credentials.
var secretHeader = regexp.MustCompile(`auth|cookie|signature|hmac|token|secret|password|jwt|credential|api-?key`)

// headers returns those that may be stored and shown to rules, by their lower-case names.
func (r Request) headers() map[string]string {
	kept := map[string]string{}
	for name, values := range r.Header {
		if name = strings.ToLower(name); !secretHeader.MatchString(name) {
			kept[engine.Storable(name)] = engine.Storable(strings.Join(values, ", "))
		}
	}
	return kept
}
