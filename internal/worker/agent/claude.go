package agent

import (
	"cmp"
	"encoding/json"
	"strings"

	"cadence/api/op"
	"cadence/internal/worker/agent/gateway"
)

type claudeCode struct{}

func (claudeCode) about() about {
	return about{program: "claude", title: "Claude Code", api: gateway.Messages}
}

// claudeTools are allowed by name, because Claude Code will not skip its permission checks as root.
// The rest of its tools ask a person, or schedule work for after the lease.
var claudeTools = []string{
	"Agent", "Bash", "Edit", "Glob", "Grep", "NotebookEdit", "Read", "Skill", "TaskStop", "TodoWrite", "WebFetch", "WebSearch", "Write",
}

type claudeServer struct {
	Type    string            `json:"type"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
}

func (claudeCode) configure(s *setup) []string {
	model := s.Payload.Model
	s.set(map[string]string{
		"CLAUDE_CONFIG_DIR": s.path("claude"), "CLAUDE_CODE_TMPDIR": s.Dir,
		"ANTHROPIC_BASE_URL": s.gateway.URL, "ANTHROPIC_API_KEY": s.gateway.Key,
		// Usage is priced as the version's model, so side jobs use it too.
		"ANTHROPIC_DEFAULT_HAIKU_MODEL": model, "CLAUDE_CODE_SUBAGENT_MODEL": model,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1",
		"CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
		"ENABLE_TOOL_SEARCH": "false",
		// Leaving the repository's settings out leaves its CLAUDE.md out too. This, with --add-dir, brings it back.
		"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1",
	})
	s.writeSkills("claude/skills")

	allowed, servers := strings.Join(claudeTools, ","), map[string]claudeServer{}
	for _, server := range s.servers {
		entry := claudeServer{Type: "http", URL: server.URL, Headers: server.Headers, Command: server.Command, Args: server.Args}
		if server.Command != "" {
			entry.Type = "stdio"
		}
		servers[server.Name] = entry
		allowed += ",mcp__" + server.Name
	}
	args := []string{
		"--print", "--output-format=stream-json", "--verbose", "--no-session-persistence", "--model=" + model,
		"--setting-sources=user", "--add-dir=" + s.WorkDir,
		"--strict-mcp-config", "--mcp-config=" + s.writeJSON("mcp.json", map[string]map[string]claudeServer{"mcpServers": servers}),
		"--permission-mode=dontAsk", "--tools=" + strings.Join(claudeTools, ","), "--allowedTools=" + allowed,
	}
	if effort := s.Payload.Effort; effort != "" {
		args = append(args, "--effort="+effort)
	}
	if text, has := s.systemPrompt(op.PromptReplace); has {
		args = append(args, "--system-prompt-file="+s.write("system.md", text))
	}
	if text, has := s.systemPrompt(op.PromptAppend); has {
		args = append(args, "--append-system-prompt-file="+s.write("system.md", text))
	}
	return args
}

type claudeEvent struct {
	Type, Subtype string
	MCPServers    []struct{ Name, Status string } `json:"mcp_servers"`
	Message       struct{ Content []claudeBlock }
	IsError       bool `json:"is_error"`
	Result        string
	Errors        []string
}

type claudeBlock struct {
	Type, Text, Thinking, ID, Name string
	Input, Content                 json.RawMessage
	ToolUseID                      string `json:"tool_use_id"`
	IsError                        bool   `json:"is_error"`
}

func (c claudeCode) read(line []byte, r *run) {
	switch event := decode[claudeEvent](line); event.Type {
	case "system":
		for _, server := range event.MCPServers {
			if server.Status != "connected" {
				r.lacksMCP(server.Name + ": " + server.Status)
			}
		}
	case "assistant", "user":
		for _, block := range event.Message.Content {
			c.readBlock(event.Type, block, r)
		}
	case "result":
		r.finished = true
		if event.IsError || event.Subtype != "success" {
			r.fail(cmp.Or(event.Result, strings.Join(event.Errors, "; "), event.Subtype))
		}
	}
}

func (claudeCode) readBlock(role string, block claudeBlock, r *run) {
	switch {
	case block.Type == "text" && role == "assistant":
		r.transcript.say(op.TranscriptMessage, block.Text)
	case block.Type == "thinking":
		r.transcript.say(op.TranscriptReasoning, block.Thinking)
	case block.Type == "tool_use":
		r.transcript.call(block.ID, r.toolName(block.Name, "mcp__", "__"), string(block.Input))
	case block.Type == "tool_result":
		r.transcript.result(block.ToolUseID, textOf(block.Content), block.IsError)
	}
}
