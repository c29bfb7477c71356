package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"cadence/api/op"
)

// Refusal is a vendor's refusal of the key, rather than of one request.
type Refusal struct {
	Verdict op.VendorVerdict
	// RetryAfter is zero unless the vendor said how long a rate limit lasts.
	RetryAfter time.Duration
	// Message is the vendor's own, and may repeat the key.
	Message string
}

func (r *Refusal) Error() string {
	switch r.Verdict {
	case op.VendorRejected:
		return fmt.Sprintf("the vendor rejected the LLM token (%s); add a valid one, then clear the hold", r.Message)
	case op.VendorOutOfCredit:
		return fmt.Sprintf("the LLM token is out of credit (%s); add credit and release it, or add another, then clear the hold", r.Message)
	default:
		return fmt.Sprintf("the vendor is rate limiting the LLM token (%s); clear the hold later, or set the pool's wait_for_llm_token", r.Message)
	}
}

// The status alone does not tell: empty credit comes as 400, 402 or 429, a bad key as 400 or 401,
// and an error in the middle of a stream has no status. An ordinary rate limit of Google's speaks of
// quota and billing, so those words alone say nothing.
var (
	noCredit = regexp.MustCompile(`(?i)insufficient[_ ](quota|credits?|balance|funds)|billing_(error|hard_limit)|` +
		`credit balance|credits are depleted|(spend|spending|API usage) (limit|cap)|budget_exceeded`)
	badKey      = regexp.MustCompile(`(?i)API_KEY_INVALID|API key (not valid|expired)`)
	rateLimited = regexp.MustCompile(`rate_limit_(error|exceeded)|RESOURCE_EXHAUSTED`)
	retryDelay  = regexp.MustCompile(`"retryDelay":\s*"([\d.]+s)"`)
)

// vendorError is the part of an error that all the APIs share.
type vendorError struct {
	Message, Type, Status string
	// Code is text at some vendors, and an HTTP status at others.
	Code    any
	Details []struct{ Reason string }
}

// errorIn finds the error in a reply or an event, and gives nil if there is none.
func errorIn(body []byte) *vendorError {
	e := decode[struct {
		vendorError
		Error    *vendorError
		Response struct{ Error *vendorError }
	}](body)
	if e.Error == nil && e.Type == "error" {
		return &e.vendorError
	}
	return cmp.Or(e.Error, e.Response.Error)
}

// refusalIn gives nil unless a failed reply, or an error in a stream, is about the key.
func refusalIn(status int, header http.Header, body []byte) *Refusal {
	said := op.Value(errorIn(body))
	if code, isStatus := said.Code.(float64); isStatus && status == http.StatusOK {
		status = int(code)
	}
	refusal := &Refusal{Message: describe(status, body)}
	switch words := fmt.Sprint(said); {
	case status == http.StatusUnauthorized, badKey.MatchString(words):
		refusal.Verdict = op.VendorRejected
	case status == http.StatusPaymentRequired, noCredit.MatchString(words):
		refusal.Verdict = op.VendorOutOfCredit
	case status == http.StatusTooManyRequests, rateLimited.MatchString(words):
		refusal.Verdict, refusal.RetryAfter = op.VendorRateLimited, retryAfter(header, body)
	default:
		return nil
	}
	return refusal
}

// describe gives the vendor's message after the status, if the status is an error's.
func describe(status int, body []byte) string {
	message := op.Value(errorIn(body)).Message
	if status == http.StatusOK {
		return message
	}
	return fmt.Sprintf("%d: %s", status, cmp.Or(message, http.StatusText(status)))
}

func retryAfter(header http.Header, body []byte) time.Duration {
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), 0)
	}
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	var wait time.Duration
	if match := retryDelay.FindSubmatch(body); match != nil {
		wait, _ = time.ParseDuration(string(match[1]))
	}
	return wait
}
