package agent

import (
	"strings"

	"cadence/api/op"
)

// preamble comes first also so that no one's text starts the prompt, where it could be a slash command.
const preamble = `You are working unattended for Cadence, a task board, so nobody will reply to what you say.
The tools of the MCP server "cadence" read and change the board.
When the work is done, end your turn with a short summary, which counts as a success.
If it cannot be done, call lease_complete with the outcome failure and the reason. If it needs a person's decision, call lease_ask.
Either call ends your run, so make it last.`

func composePrompt(payload op.Payload) string {
	return strings.Join([]string{preamble, "# Your instructions", op.Value(payload.Version.InitialPrompt), payload.Briefing.Markdown()}, "\n\n")
}
