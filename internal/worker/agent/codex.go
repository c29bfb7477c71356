package agent

import (
	"cmp"
	"encoding/json"
	"regexp"

	"github.com/pelletier/go-toml/v2"

	"cadence/api/op"
	"cadence/internal/worker/agent/gateway"
)

type codex struct{}

const codexMaxPrompt = 1 << 20

var codexMCPComplaint = regexp.MustCompile(`required MCP servers failed to initialize.*`)

func (codex) about() about {
	return about{program: "codex", title: "Codex", api: gateway.Responses, mcpComplaint: codexMCPComplaint}
}

type codexConfig struct {
	Model           string                   `toml:"model"`
	Effort          string                   `toml:"model_reasoning_effort,omitempty"`
	Provider        string                   `toml:"model_provider"`
	ReplacementFile string                   `toml:"model_instructions_file,omitempty"`
	Appendix        string                   `toml:"developer_instructions,omitempty"`
	Approval        string                   `toml:"approval_policy"`
	Sandbox         string                   `toml:"sandbox_mode"`
	LoginShell      bool                     `toml:"allow_login_shell"`
	CheckForUpdate  bool                     `toml:"check_for_update_on_startup"`
	Analytics       codexSwitch              `toml:"analytics"`
	Feedback        codexSwitch              `toml:"feedback"`
	Features        map[string]bool          `toml:"features"`
	Providers       map[string]codexProvider `toml:"model_providers"`
	Servers         map[string]codexServer   `toml:"mcp_servers"`
}

type codexSwitch struct {
	Enabled bool `toml:"enabled"`
}

type codexProvider struct {
	Name        string `toml:"name"`
	BaseURL     string `toml:"base_url"`
	KeyVariable string `toml:"env_key"`
	WireAPI     string `toml:"wire_api"`
}

type codexServer struct {
	URL       string            `toml:"url,omitempty"`
	Headers   map[string]string `toml:"http_headers,omitempty"`
	Command   string            `toml:"command,omitempty"`
	Args      []string          `toml:"args,omitempty"`
	Variables []string          `toml:"env_vars,omitempty"`
	Required  bool              `toml:"required"`
	Approval  string            `toml:"default_tools_approval_mode"`
}

func (codex) configure(s *setup) []string {
	const provider, keyVariable = "cadence", "CODEX_API_KEY"
	s.set(map[string]string{"CODEX_HOME": s.path("codex"), keyVariable: s.gateway.Key})
	s.writeSkills("codex/skills")
	// It refuses a longer prompt, but gives the model this file whole, as the user's words.
	if len(s.prompt) > codexMaxPrompt {
		s.write("codex/AGENTS.md", s.prompt)
		s.input = "Do the task that the AGENTS.md instructions above begin with."
	}
	config := codexConfig{
		Model: s.Payload.Model, Effort: s.Payload.Effort, Provider: provider,
		// Its own sandbox has no network and cannot commit. The lease's container is the sandbox.
		Approval: "never", Sandbox: "danger-full-access",
		// Plugins, apps and feature gates call home, whatever analytics says.
		Features: map[string]bool{"omit_skill_descriptions": false, "plugins": false, "apps": false, "statsig_gates": false},
		Providers: map[string]codexProvider{
			provider: {Name: provider, BaseURL: s.gateway.URL, KeyVariable: keyVariable, WireAPI: "responses"},
		},
		Servers: map[string]codexServer{},
	}
	if text, has := s.systemPrompt(op.PromptReplace); has {
		config.ReplacementFile = s.write("system.md", text)
	}
	if text, has := s.systemPrompt(op.PromptAppend); has {
		config.Appendix = text
	}
	for _, server := range s.servers {
		entry := codexServer{
			URL: server.URL, Headers: server.Headers, Command: server.Command, Args: server.Args, Required: true, Approval: "approve",
		}
		if server.Command != "" {
			entry.Variables = s.versionVariables()
		}
		config.Servers[server.Name] = entry
	}
	s.writeAs(toml.Marshal, "codex/config.toml", config)
	return []string{"exec", "--json", "--ephemeral", "--skip-git-repo-check", "-"}
}

type codexEvent struct {
	Type  string
	Item  codexItem
	Error struct{ Message string }
}

type codexItem struct {
	ID, Type, Status, Text, Message string
	Command, Server, Tool, Query    string
	Output                          string `json:"aggregated_output"`
	Arguments, Changes              json.RawMessage
	Result                          struct{ Content json.RawMessage }
	Error                           struct{ Message string }
}

func (c codex) read(line []byte, r *run) {
	switch event := decode[codexEvent](line); event.Type {
	case "item.started":
		if tool, input := event.Item.call(); tool != "" {
			r.transcript.call(event.Item.ID, tool, input)
		}
	case "item.completed":
		c.readItem(event.Item, r)
	case "turn.completed":
		r.finished = true
	case "turn.failed":
		r.fail(event.Error.Message)
	}
}

func (codex) readItem(item codexItem, r *run) {
	switch item.Type {
	case "agent_message":
		r.transcript.say(op.TranscriptMessage, item.Text)
	case "reasoning":
		r.transcript.say(op.TranscriptReasoning, item.Text)
	case "error":
		r.transcript.say(op.TranscriptNotice, item.Message)
	}
	tool, input := item.call()
	if tool == "" {
		return
	}
	// Some kinds of item are never announced as started.
	if !r.transcript.awaits(item.ID) {
		r.transcript.call(item.ID, tool, input)
	}
	r.transcript.result(item.ID, cmp.Or(item.Output, textOf(item.Result.Content), item.Error.Message), item.Status == "failed")
}

// call gives no tool for an item that is not a tool's.
func (item codexItem) call() (tool, input string) {
	switch item.Type {
	case "command_execution":
		return "shell", item.Command
	case "mcp_tool_call":
		return item.Server + "." + item.Tool, string(item.Arguments)
	case "file_change":
		return "apply_patch", string(item.Changes)
	case "web_search":
		return "web_search", item.Query
	default:
		return "", ""
	}
}
