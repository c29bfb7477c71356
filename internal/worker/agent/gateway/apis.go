package gateway

import (
	"cmp"
	"encoding/json"
	"strings"

	"cadence/api/op"
)

// API is one of the ways in which models are called.
type API struct {
	// keyHeader carries the key, after keyPrefix.
	keyHeader, keyPrefix string
	// calls are the endings of the paths that run a model.
	calls []string
	// usage reads the counts of a call so far from a reply or one event of it. It gives zero for
	// any that the event leaves out.
	usage func(event []byte) op.TokenCounts
}

// The APIs.
var (
	Messages        = API{"X-Api-Key", "", []string{"/messages"}, messagesUsage}
	Responses       = API{"Authorization", "Bearer ", []string{"/responses", "/responses/compact"}, responsesUsage}
	ChatCompletions = API{"Authorization", "Bearer ", []string{"/chat/completions"}, chatUsage}
	GenerateContent = API{"X-Goog-Api-Key", "", []string{":generateContent", ":streamGenerateContent"}, generateUsage}
)

func (a API) runsModel(path string) bool {
	for _, ending := range a.calls {
		if strings.HasSuffix(path, ending) {
			return true
		}
	}
	return false
}

// decode gives what it can of an event, since most are of some other shape.
func decode[T any](event []byte) (value T) {
	_ = json.Unmarshal(event, &value)
	return value
}

func messagesUsage(event []byte) op.TokenCounts {
	type usage struct {
		Input      int64 `json:"input_tokens"`
		Output     int64 `json:"output_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
	}
	e := decode[struct {
		Usage   usage
		Message struct{ Usage usage }
	}](event)
	u := cmp.Or(e.Usage, e.Message.Usage)
	return op.TokenCounts{InputTokens: u.Input, OutputTokens: u.Output, CacheReadTokens: u.CacheRead, CacheWriteTokens: u.CacheWrite}
}

// cached is the part of the input that a cache gave or took, in the APIs that count it within the input.
type cached struct {
	Read  int64 `json:"cached_tokens"`
	Write int64 `json:"cache_write_tokens"`
}

func (c cached) within(input, output int64) op.TokenCounts {
	return op.TokenCounts{InputTokens: input - c.Read - c.Write, OutputTokens: output, CacheReadTokens: c.Read, CacheWriteTokens: c.Write}
}

func responsesUsage(event []byte) op.TokenCounts {
	type usage struct {
		Input  int64  `json:"input_tokens"`
		Output int64  `json:"output_tokens"`
		Cached cached `json:"input_tokens_details"`
	}
	e := decode[struct {
		Usage    usage
		Response struct{ Usage usage }
	}](event)
	u := cmp.Or(e.Usage, e.Response.Usage)
	return u.Cached.within(u.Input, u.Output)
}

func chatUsage(event []byte) op.TokenCounts {
	u := decode[struct {
		Usage struct {
			Input  int64  `json:"prompt_tokens"`
			Output int64  `json:"completion_tokens"`
			Cached cached `json:"prompt_tokens_details"`
		}
	}](event).Usage
	return u.Cached.within(u.Input, u.Output)
}

func generateUsage(event []byte) op.TokenCounts {
	u := decode[struct {
		UsageMetadata struct {
			PromptTokenCount, ToolUsePromptTokenCount, CachedContentTokenCount int64
			CandidatesTokenCount, ThoughtsTokenCount                           int64
		}
	}](event).UsageMetadata
	return cached{Read: u.CachedContentTokenCount}.
		within(u.PromptTokenCount+u.ToolUsePromptTokenCount, u.CandidatesTokenCount+u.ThoughtsTokenCount)
}
