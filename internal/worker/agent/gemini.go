package agent

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"cadence/api/op"
	"cadence/internal/worker/agent/gateway"
)

type geminiCLI struct{}

var geminiMCPComplaint = regexp.MustCompile(`Error during discovery for MCP server.*|MCP issues detected`)

func (geminiCLI) about() about {
	return about{program: "gemini", title: "Gemini CLI", api: gateway.GenerateContent, mcpComplaint: geminiMCPComplaint}
}

// geminiSettings are the settings that are the same for every run.
const geminiSettings = `{
	"security": {"auth": {"selectedType": "gemini-api-key"}},
	"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
	"privacy": {"usageStatisticsEnabled": false},
	"advanced": {"ignoreLocalEnv": true}
}`

type geminiServer struct {
	URL     string            `json:"httpUrl,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Trust   bool              `json:"trust"`
}

type geminiModels struct {
	Overrides [1]struct {
		Match struct {
			Model string `json:"model"`
		} `json:"match"`
		Config struct {
			Generation struct {
				Thinking struct {
					Level string `json:"thinkingLevel"`
				} `json:"thinkingConfig"`
			} `json:"generateContentConfig"`
		} `json:"modelConfig"`
	} `json:"customOverrides"`
}

func (geminiCLI) configure(s *setup) []string {
	s.set(map[string]string{
		"GEMINI_CLI_HOME": s.Dir, "GOOGLE_GEMINI_BASE_URL": s.gateway.URL, "GEMINI_API_KEY": s.gateway.Key,
		"GEMINI_TELEMETRY_ENABLED": "false", "GEMINI_SANDBOX": "false", "GEMINI_CLI_NO_RELAUNCH": "true",
	})
	s.writeSkills(".gemini/skills")
	if text, has := s.systemPrompt(op.PromptReplace); has {
		s.env["GEMINI_SYSTEM_MD"] = s.write("system.md", text+"\n\n${AgentSkills}\n")
	}
	if text, has := s.systemPrompt(op.PromptAppend); has {
		s.write(".gemini/GEMINI.md", text)
	}
	// It has no switch to keep @path from pulling a file in, and leaves the escapes for the model to see.
	if strings.Contains(s.prompt, "@") {
		s.input = strings.ReplaceAll(s.prompt, "@", `\@`) + "\n\n(A backslash was put before every at sign in this message. Read it without them.)"
	}

	args := []string{"--output-format=stream-json", "--model=" + s.Payload.Model, "--skip-trust", "--approval-mode=yolo"}
	servers := map[string]geminiServer{}
	for _, server := range s.servers {
		entry := geminiServer{URL: server.URL, Headers: server.Headers, Command: server.Command, Args: server.Args, Trust: true}
		if server.Command != "" {
			entry.Env = map[string]string{}
			for _, name := range s.versionVariables() {
				entry.Env[name] = "${" + name + "}"
			}
		}
		servers[server.Name] = entry
		args = append(args, "--allowed-mcp-server-names="+server.Name)
	}
	settings := decode[map[string]any]([]byte(geminiSettings))
	settings["mcpServers"] = servers
	if effort := s.Payload.Effort; effort != "" {
		var models geminiModels
		models.Overrides[0].Match.Model = s.Payload.Model
		models.Overrides[0].Config.Generation.Thinking.Level = strings.ToUpper(effort)
		settings["modelConfigs"] = models
	}
	s.writeJSON(".gemini/settings.json", settings)
	return args
}

type geminiEvent struct {
	Type, Role, Content, Status, Output, Severity, Message string
	ToolName                                               string `json:"tool_name"`
	ToolID                                                 string `json:"tool_id"`
	Parameters                                             json.RawMessage
	Error                                                  struct{ Message string }
}

func (geminiCLI) read(line []byte, r *run) {
	switch event := decode[geminiEvent](line); {
	case event.Type == "message" && event.Role == "assistant":
		r.transcript.sayPiece(event.Content)
	case event.Type == "tool_use":
		r.transcript.call(event.ToolID, r.toolName(event.ToolName, "mcp_", "_"), string(event.Parameters))
	case event.Type == "tool_result":
		r.transcript.result(event.ToolID, cmp.Or(event.Output, event.Error.Message), event.Status != "success")
	// After a loop, it ends the turn and still calls the run a success.
	case event.Type == "error" && (event.Severity == "error" || strings.HasPrefix(event.Message, "Loop detected")):
		r.fail(event.Message)
	case event.Type == "error":
		r.transcript.warn(event.Message)
	case event.Type == "result" && event.Status == "success":
		r.finished = true
	case event.Type == "result":
		r.fail(cmp.Or(event.Error.Message, r.failure))
	}
}
