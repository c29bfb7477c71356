package llmtest

import "cadence/api/op"

// Reply is what the model does with one call.
type Reply struct {
	text string
	// At most one of these is set. tool is an MCP server's.
	command, tool string
	server        string
	arguments     any

	verdict    op.VendorVerdict
	retryAfter int
	status     int
	hang       bool
}

// Say ends the model's turn with a message.
func Say(text string) Reply { return Reply{text: text} }

// Shell runs a command through the CLI's own shell tool.
func Shell(command string) Reply { return Reply{command: command} }

// CallMCP calls a tool of an MCP server, with arguments that are marshalled as JSON.
func CallMCP(server, tool string, arguments any) Reply {
	return Reply{server: server, tool: tool, arguments: arguments}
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

// call gives the tool that a reply calls, if any, as a CLI names it: its shell tool, or an MCP tool
// whose server stands between before and after.
func (r Reply) call(shell, before, after string) (name string, arguments any) {
	switch {
	case r.command != "":
		return shell, object{"command": r.command, "description": "Run a command"}
	case r.tool != "":
		return before + r.server + after + r.tool, r.arguments
	default:
		return "", nil
	}
}
