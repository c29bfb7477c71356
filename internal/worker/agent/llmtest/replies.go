package llmtest

import "cadence/api/op"

type toolCall struct {
	name      string
	arguments any
}

// Reply is what the model does with one call.
type Reply struct {
	text string
	// builtIn calls one of the CLI's own tools, which each CLI names in its own way.
	builtIn map[api]toolCall
	// server is the MCP server that mcp calls.
	server string
	mcp    toolCall

	verdict    op.VendorVerdict
	retryAfter int
	status     int
	hang       bool
}

// Say ends the model's turn with a message.
func Say(text string) Reply { return Reply{text: text} }

// Shell runs a command through the CLI's own shell tool.
func Shell(command string) Reply {
	arguments := object{"command": command, "description": "Run a command"}
	return Reply{builtIn: map[api]toolCall{
		messages{}: {"Bash", arguments}, generate{}: {"run_shell_command", arguments}, chat{}: {"bash", arguments},
		responses{}: {"exec_command", object{"cmd": command}},
	}}
}

// WriteLine makes a file of one line, through the CLI's own tool for that.
func WriteLine(path, line string) Reply {
	arguments := object{"file_path": path, "content": line + "\n"}
	return Reply{builtIn: map[api]toolCall{
		messages{}: {"Write", arguments}, generate{}: {"write_file", arguments},
		chat{}:      {"write", object{"filePath": path, "content": line + "\n"}},
		responses{}: {"apply_patch", "*** Begin Patch\n*** Add File: " + path + "\n+" + line + "\n*** End Patch"},
	}}
}

// LoadSkill reads a skill, as the CLI tells its model to.
func LoadSkill(key string) Reply {
	return Reply{builtIn: map[api]toolCall{
		messages{}: {"Skill", object{"skill": key}}, generate{}: {"activate_skill", object{"name": key}}, chat{}: {"skill", object{"name": key}},
		responses{}: {"exec_command", object{"cmd": `cat "$CODEX_HOME/skills/` + key + `/SKILL.md"`}},
	}}
}

// CallMCP calls a tool of an MCP server, with arguments that are marshalled as JSON.
func CallMCP(server, tool string, arguments any) Reply {
	return Reply{server: server, mcp: toolCall{tool, arguments}}
}

// Call calls one of Cadence's operations over MCP.
func Call[In, Out any](operation op.Op[In, Out], in In) Reply {
	return CallMCP("cadence", operation.Name, in)
}

// SetCheck sets a check on the lease's task.
func SetCheck(code string, state op.CheckState, summary string) Reply {
	return CallMCP("cadence", op.CheckResultsSet.Name, object{"code": code, "state": state, "summary": summary})
}

// RejectKey refuses the key, as each vendor does.
func RejectKey() Reply { return Reply{verdict: op.VendorRejected} }

// NoCredit says that the account is empty, as each vendor does.
func NoCredit() Reply { return Reply{verdict: op.VendorOutOfCredit} }

// RateLimit answers 429, with a Retry-After unless that is zero. The harness lets the CLI wait out
// one of up to five seconds, once, before it reports it.
func RateLimit(retryAfterSeconds int) Reply {
	return Reply{verdict: op.VendorRateLimited, retryAfter: retryAfterSeconds}
}

// Fail answers with any other error.
func Fail(status int, message string) Reply { return Reply{status: status, text: message} }

// Hang never answers.
func Hang() Reply { return Reply{hang: true} }

// call gives the tool that a reply calls, if any, as the API's CLI names it. That puts an MCP
// server's name between before and after.
func (r Reply) call(api api, before, after string) (name string, arguments any) {
	if r.server != "" {
		return before + r.server + after + r.mcp.name, r.mcp.arguments
	}
	return r.builtIn[api].name, r.builtIn[api].arguments
}
