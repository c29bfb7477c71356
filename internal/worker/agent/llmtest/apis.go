package llmtest

import (
	"fmt"
	"net/http"
	"path"
	"strings"

	"cadence/api/op"
)

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

// wholeInput is the input as most APIs count it, with the cached part.
func wholeInput() int64 { return UsagePerCall.InputTokens + UsagePerCall.CacheReadTokens }

// messages is Anthropic's API, as Claude Code calls it.
type messages struct{}

func (messages) read(r *http.Request, body []byte) Request {
	in := decode[struct {
		Model  string
		Output struct{ Effort string } `json:"output_config"`
	}](body)
	return Request{Key: r.Header.Get("X-Api-Key"), Model: in.Model, Effort: in.Output.Effort}
}

func (messages) events(id string, reply Reply, body []byte) []object {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": reply.text}, "end_turn"
	if name, arguments := reply.call(messages{}, "mcp__", "__"); name != "" {
		block = object{"type": "tool_use", "id": "toolu_" + id, "name": name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": encode(arguments)}, "tool_use"
	}
	return []object{
		{"type": "message_start", "message": object{
			"id": "msg_" + id, "type": "message", "role": "assistant", "model": decode[struct{ Model string }](body).Model, "content": []any{},
			"usage": object{"input_tokens": UsagePerCall.InputTokens, "cache_read_input_tokens": UsagePerCall.CacheReadTokens, "output_tokens": 1},
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": UsagePerCall.OutputTokens}},
		{"type": "message_stop"},
	}
}

func (messages) refuse(verdict op.VendorVerdict) (int, object) {
	body := func(kind, message string) object {
		return object{"type": "error", "error": object{"type": kind, "message": message}}
	}
	switch verdict {
	case op.VendorRejected:
		return http.StatusUnauthorized, body("authentication_error", "invalid x-api-key")
	case op.VendorOutOfCredit:
		return http.StatusBadRequest, body("invalid_request_error", "Your credit balance is too low.")
	default:
		return http.StatusTooManyRequests, body("rate_limit_error", "Too many requests.")
	}
}

// responses is OpenAI's API, as Codex calls it.
type responses struct{}

func (responses) read(r *http.Request, body []byte) Request {
	in := decode[struct {
		Model     string
		Reasoning struct{ Effort string }
	}](body)
	return Request{Key: bearer(r), Model: in.Model, Effort: in.Reasoning.Effort}
}

func (responses) events(id string, reply Reply, _ []byte) []object {
	item := object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": []object{{"type": "output_text", "text": reply.text}}}
	// The catalogue's models call every tool from JavaScript.
	if name, arguments := reply.call(responses{}, "mcp__", "__"); name != "" {
		item = object{
			"type": "custom_tool_call", "call_id": "call_" + id, "name": "exec",
			"input": fmt.Sprintf("text(await tools.%s(%s))", name, encode(arguments)),
		}
	}
	return []object{
		{"type": "response.created", "response": object{"id": "resp_" + id, "error": nil}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": "resp_" + id, "error": nil, "usage": object{
			"input_tokens": wholeInput(), "input_tokens_details": object{"cached_tokens": UsagePerCall.CacheReadTokens},
			"output_tokens": UsagePerCall.OutputTokens, "total_tokens": wholeInput() + UsagePerCall.OutputTokens,
		}}},
	}
}

func (responses) refuse(verdict op.VendorVerdict) (int, object) {
	body := func(code, message string) object { return object{"error": object{"code": code, "message": message}} }
	switch verdict {
	case op.VendorRejected:
		return http.StatusUnauthorized, body("invalid_api_key", "Incorrect API key.")
	case op.VendorOutOfCredit:
		return http.StatusTooManyRequests, body("insufficient_quota", "You exceeded your current quota.")
	default:
		return http.StatusTooManyRequests, body("rate_limit_exceeded", "Too many requests.")
	}
}

// chat is chat completions, as OpenCode calls it.
type chat struct{}

func (chat) read(r *http.Request, body []byte) Request {
	in := decode[struct {
		Model  string
		Effort string `json:"reasoning_effort"`
	}](body)
	return Request{Key: bearer(r), Model: in.Model, Effort: in.Effort}
}

func (chat) events(id string, reply Reply, body []byte) []object {
	delta, finish := object{"role": "assistant", "content": reply.text}, "stop"
	if name, arguments := reply.call(chat{}, "", "_"); name != "" {
		call := object{"index": 0, "id": "call_" + id, "type": "function", "function": object{"name": name, "arguments": encode(arguments)}}
		delta, finish = object{"role": "assistant", "tool_calls": []object{call}}, "tool_calls"
	}
	events := []object{
		{"id": id, "choices": []object{{"index": 0, "delta": delta}}},
		{"id": id, "choices": []object{{"index": 0, "delta": object{}, "finish_reason": finish}}},
	}
	type options struct {
		Usage bool `json:"include_usage"`
	}
	if !decode[struct {
		Options options `json:"stream_options"`
	}](body).Options.Usage {
		return events
	}
	return append(events, object{"id": id, "choices": []object{}, "usage": object{
		"prompt_tokens": wholeInput(), "prompt_tokens_details": object{"cached_tokens": UsagePerCall.CacheReadTokens},
		"completion_tokens": UsagePerCall.OutputTokens,
	}})
}

func (chat) refuse(verdict op.VendorVerdict) (int, object) {
	if verdict == op.VendorOutOfCredit {
		return http.StatusPaymentRequired, object{"error": object{"code": http.StatusPaymentRequired, "message": "Top up your account."}}
	}
	return responses{}.refuse(verdict)
}

// generate is Google's API, as Gemini CLI calls it.
type generate struct{}

func (generate) read(r *http.Request, body []byte) Request {
	in := decode[struct {
		GenerationConfig struct {
			ThinkingConfig struct{ ThinkingLevel string }
		}
	}](body)
	model, _, _ := strings.Cut(path.Base(r.URL.Path), ":")
	return Request{Key: r.Header.Get("X-Goog-Api-Key"), Model: model, Effort: in.GenerationConfig.ThinkingConfig.ThinkingLevel}
}

func (generate) events(_ string, reply Reply, _ []byte) []object {
	const thoughts = 40
	part := object{"text": reply.text}
	if name, arguments := reply.call(generate{}, "mcp_", "_"); name != "" {
		part = object{"functionCall": object{"name": name, "args": arguments}}
	}
	return []object{{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": wholeInput(), "cachedContentTokenCount": UsagePerCall.CacheReadTokens,
			"candidatesTokenCount": UsagePerCall.OutputTokens - thoughts, "thoughtsTokenCount": thoughts,
		},
	}}
}

func (generate) refuse(verdict op.VendorVerdict) (int, object) {
	refusal := func(code int, status, message string) (int, object) {
		return code, object{"error": object{"code": code, "status": status, "message": message}}
	}
	switch verdict {
	case op.VendorRejected:
		return refusal(http.StatusBadRequest, "INVALID_ARGUMENT", "API key not valid.")
	case op.VendorOutOfCredit:
		return refusal(http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "Your prepayment credits are depleted.")
	default:
		return refusal(http.StatusTooManyRequests, "RESOURCE_EXHAUSTED", "You exceeded your current quota; check your plan and billing details.")
	}
}
