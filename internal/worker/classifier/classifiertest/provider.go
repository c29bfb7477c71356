// Package classifiertest is a loopback stand-in for an OpenAI-compatible chat completions
// endpoint. It checks the key and the rules of strict structured output, and gives scripted replies.
package classifiertest

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The one key and the one model that a Provider knows.
const (
	Key   = "sk-made-up-classifier-key"
	Model = "mock-classifier"
)

// Provider is a running endpoint.
type Provider struct {
	// URL is its base URL.
	URL string

	mu       sync.Mutex
	replies  []Reply
	requests []Request
}

// Request is what a Provider was asked.
type Request struct {
	// Body is the request as it was sent.
	Body string
	// System is the system message, and Parts the user's.
	System string
	Parts  []Part
}

// Part is one piece of the user's message.
type Part struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
	File struct {
		Filename string `json:"filename"`
		FileData string `json:"file_data"`
	} `json:"file"`
}

// New starts a Provider that gives the replies in turn, and the last one from then on.
func New(t testing.TB, first Reply, rest ...Reply) *Provider {
	p := &Provider{replies: append([]Reply{first}, rest...)}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		reply := p.reply(r)
		w.Header().Set("Content-Type", "application/json")
		maps.Copy(w.Header(), reply.Header)
		w.WriteHeader(reply.Status)
		_, _ = io.WriteString(w, reply.Body) // the caller may have hung up
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.URL = server.URL + "/v1"
	return p
}

// Env returns the variables that point the classifier at this Provider.
func (p *Provider) Env() map[string]string {
	return map[string]string{"CLASSIFIER_URL": p.URL, "CLASSIFIER_MODEL": Model, "CLASSIFIER_API_KEY": Key}
}

// Requests returns the valid requests so far.
func (p *Provider) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

func (p *Provider) reply(r *http.Request) Reply {
	if key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); key != Key {
		return Error(http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided: "+key)
	}
	body, _ := io.ReadAll(r.Body)
	var sent struct {
		Model    string
		Messages []struct {
			Role    string
			Content json.RawMessage
		}
		ResponseFormat responseFormat `json:"response_format"`
	}
	if err := json.Unmarshal(body, &sent); err != nil {
		return Error(http.StatusBadRequest, "invalid_json", err.Error())
	}
	if sent.Model != Model {
		return Error(http.StatusNotFound, "model_not_found", "There is no model named "+sent.Model)
	}
	if !sent.ResponseFormat.isStrict() {
		return Error(http.StatusBadRequest, "invalid_json_schema", "The schema must be a closed object whose properties are all required")
	}
	request := Request{Body: string(body)}
	for _, message := range sent.Messages {
		var content any = &request.Parts
		if message.Role == "system" {
			content = &request.System
		}
		if err := json.Unmarshal(message.Content, content); err != nil {
			return Error(http.StatusBadRequest, "invalid_type", err.Error())
		}
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, request)
	return p.replies[min(len(p.requests), len(p.replies))-1]
}

type responseFormat struct {
	Type       string
	JSONSchema struct {
		Name   string
		Strict bool
		Schema struct {
			Type                 string
			Properties           map[string]json.RawMessage
			Required             []string
			AdditionalProperties *bool
		}
	} `json:"json_schema"`
}

func (f responseFormat) isStrict() bool {
	schema := f.JSONSchema.Schema
	return f.Type == "json_schema" && f.JSONSchema.Name != "" && f.JSONSchema.Strict && schema.Type == "object" &&
		schema.AdditionalProperties != nil && !*schema.AdditionalProperties &&
		slices.Equal(slices.Sorted(maps.Keys(schema.Properties)), slices.Sorted(slices.Values(schema.Required)))
}
