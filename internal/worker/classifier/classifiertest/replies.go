package classifiertest

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// Reply is one scripted response.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Answer is a finished completion whose content is the given text, usually a JSON object.
func Answer(content string) Reply { return completion(quoted(content), "null", "stop") }

// Refusal is a model's refusal to answer.
func Refusal(words string) Reply { return completion("null", quoted(words), "stop") }

// Truncated is a completion that ran into the token limit.
func Truncated(content string) Reply { return completion(quoted(content), "null", "length") }

// Filtered is a completion that a content filter withheld.
func Filtered() Reply { return completion("null", "null", "content_filter") }

// RateLimited is a 429 with a Retry-After header.
func RateLimited(retryAfter string) Reply {
	reply := Error(http.StatusTooManyRequests, "rate_limit_exceeded", "Rate limit reached")
	reply.Header = http.Header{"Retry-After": {retryAfter}}
	return reply
}

// OutOfCredit is the 429 that waiting does not mend.
func OutOfCredit() Reply {
	return Error(http.StatusTooManyRequests, "insufficient_quota", "The quota is used up")
}

// Error is an error status with the vendor's error object.
func Error(status int, code, message string) Reply {
	kind := "invalid_request_error"
	if status >= http.StatusInternalServerError {
		kind = "server_error"
	}
	body := fmt.Sprintf(`{"error":{"message":%s,"type":%q,"param":null,"code":%s}}`, quoted(message), kind, quoted(code))
	return Reply{Status: status, Body: body}
}

func completion(content, refusal, finishReason string) Reply {
	return Reply{Status: http.StatusOK, Body: fmt.Sprintf(`{
		"id": "chatcmpl-1", "object": "chat.completion", "created": 1800000000, "model": %q,
		"choices": [{"index": 0, "message": {"role": "assistant", "content": %s, "refusal": %s}, "logprobs": null, "finish_reason": %q}],
		"usage": {"prompt_tokens": 120, "completion_tokens": 12, "total_tokens": 132}
	}`, Model, content, refusal, finishReason)}
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text) // text always encodes
	return string(encoded)
}
