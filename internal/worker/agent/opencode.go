package agent

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"

	"cadence/api/op"
	"cadence/internal/worker/agent/gateway"
)

type openCode struct{}

var openCodeMCPComplaint = regexp.MustCompile(`key=\S+ type=(local|remote) status=\w+`)

func (openCode) about() about {
	return about{program: "opencode", title: "OpenCode", api: gateway.ChatCompletions, mcpComplaint: openCodeMCPComplaint}
}

type openCodeConfig struct {
	Model        string                      `json:"model"`
	SmallModel   string                      `json:"small_model"`
	Enabled      []string                    `json:"enabled_providers"`
	Providers    map[string]openCodeProvider `json:"provider"`
	Agents       map[string]openCodeAgent    `json:"agent,omitempty"`
	Instructions []string                    `json:"instructions"`
	Servers      map[string]openCodeServer   `json:"mcp"`
	Share        string                      `json:"share"`
	Snapshot     bool                        `json:"snapshot"`
}

type openCodeProvider struct {
	Package string `json:"npm"`
	Options struct {
		BaseURL string `json:"baseURL"`
		Key     string `json:"apiKey"`
	} `json:"options"`
	Models map[string]openCodeModel `json:"models"`
}

type openCodeModel struct {
	Options struct {
		Effort string `json:"reasoningEffort,omitempty"`
	} `json:"options"`
	Limit struct {
		Context int `json:"context"`
		Output  int `json:"output"`
	} `json:"limit"`
}

type openCodeAgent struct {
	Prompt string `json:"prompt"`
}

type openCodeServer struct {
	Type    string            `json:"type"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	OAuth   *bool             `json:"oauth,omitempty"`
	Command []string          `json:"command,omitempty"`
}

func (openCode) configure(s *setup) []string {
	const providerName = "cadence"
	s.set(map[string]string{
		"XDG_CONFIG_HOME": s.path("config"), "XDG_DATA_HOME": s.path("data"), "XDG_CACHE_HOME": s.path("cache"), "XDG_STATE_HOME": s.path("state"),
		"OPENCODE_DISABLE_PROJECT_CONFIG": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS": "1", "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
	})
	s.writeSkills("config/opencode/skills")
	// Unless its library for plugins seems to be installed, it downloads that at every start.
	s.write("config/opencode/node_modules/.keep", "")
	s.write("config/opencode/package-lock.json", `{"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}`)

	var model openCodeModel
	model.Options.Effort = s.Payload.Effort
	// Told of no limit, it would never summarise a long conversation.
	model.Limit.Context, model.Limit.Output = 200_000, 32_000
	provider := openCodeProvider{Package: "@ai-sdk/openai-compatible", Models: map[string]openCodeModel{s.Payload.Model: model}}
	provider.Options.BaseURL, provider.Options.Key = s.gateway.URL, s.gateway.Key
	name := providerName + "/" + s.Payload.Model
	config := openCodeConfig{
		Model: name, SmallModel: name, Enabled: []string{providerName}, Providers: map[string]openCodeProvider{providerName: provider},
		// Leaving the repository's settings out would leave this out too.
		Instructions: []string{filepath.Join(s.WorkDir, "AGENTS.md")},
		Servers:      map[string]openCodeServer{}, Share: "disabled",
	}
	if text, has := s.systemPrompt(op.PromptReplace); has {
		config.Agents = map[string]openCodeAgent{"build": {Prompt: "{file:" + s.write("system.md", text) + "}"}}
	}
	if text, has := s.systemPrompt(op.PromptAppend); has {
		config.Instructions = append(config.Instructions, s.write("system.md", text))
	}
	for _, server := range s.servers {
		entry := openCodeServer{Type: "remote", URL: server.URL, Headers: server.Headers, OAuth: new(false)}
		if server.Command != "" {
			entry = openCodeServer{Type: "local", Command: append([]string{server.Command}, server.Args...)}
		}
		config.Servers[server.Name] = entry
	}
	s.writeJSON("config/opencode/opencode.json", config)
	// Without a title it would spend a model call on one.
	return []string{"run", "--format=json", "--auto", "--thinking", "--title=Cadence", "--dir=" + s.WorkDir, "--print-logs", "--log-level=WARN"}
}

type openCodeEvent struct {
	Type string
	Part struct {
		Text, Reason, Tool, CallID string
		State                      struct {
			Status, Output, Error string
			Input                 json.RawMessage
		}
	}
	Error struct {
		Name string
		Data struct{ Message string }
	}
}

func (openCode) read(line []byte, r *run) {
	event := decode[openCodeEvent](line)
	switch part := event.Part; event.Type {
	case "text":
		r.transcript.say(op.TranscriptMessage, part.Text)
	case "reasoning":
		r.transcript.say(op.TranscriptReasoning, part.Text)
	case "tool_use":
		r.transcript.call(part.CallID, r.toolName(part.Tool, "", "_"), string(part.State.Input))
		r.transcript.result(part.CallID, cmp.Or(part.State.Output, part.State.Error), part.State.Status != "completed")
	case "step_finish":
		r.finished = part.Reason == "stop"
	case "error":
		r.fail(cmp.Or(event.Error.Data.Message, event.Error.Name))
	}
}
