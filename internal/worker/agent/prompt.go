package agent

import (
	"fmt"
	"strings"

	"cadence/api/op"
)

// preamble comes first also so that no one's text starts the prompt, where it could be a slash command.
const preamble = `You are working unattended for Cadence, a task board, so nobody will reply to what you say.
The tools of the MCP server "cadence" read and change the board. Record the result of each check that is yours with check_results_set.
When the work is done, end your turn with a short summary. If it cannot be done, call lease_complete with the outcome failure and the reason.`

func composePrompt(payload op.Payload) string {
	return strings.Join([]string{preamble, "# Your instructions", op.Value(payload.Version.InitialPrompt), briefing(payload)}, "\n\n")
}

func briefing(payload op.Payload) string {
	task := payload.Task
	if task == nil {
		return ""
	}
	return fmt.Sprintf("# Task %s: %s\n\nStage: %s\n\n%s\n", task.Key, task.Title, task.Stage.Name, op.Value(task.Description))
}
