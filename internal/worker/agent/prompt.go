package agent

import (
	"fmt"
	"os"
	"strings"

	"cadence/api/op"
)

// preamble comes first also so that no one's text starts the prompt, where it could be a slash command.
const preamble = `You are working unattended for Cadence, a task board, so nobody will reply to what you say.
The tools of the MCP server "cadence" read and change the board.
When the work is done, end your turn with a short summary, which counts as a success.
If it cannot be done, call lease_complete with the outcome failure and the reason. If it needs a person's decision, call lease_ask.
Either call ends your run, so make it last.`

// composePrompt takes the file, if there is one, in which the supervisor has described the checkout.
func composePrompt(payload op.Payload, notesFile string) (prompt string, err error) {
	var notes []byte
	if notesFile != "" {
		if notes, err = os.ReadFile(notesFile); err != nil {
			return "", fmt.Errorf("the notes on the checkout could not be read: %w", err)
		}
	}
	parts := []string{preamble, "# Your instructions", op.Value(payload.Version.InitialPrompt), payload.Briefing.Markdown(), string(notes)}
	return strings.TrimSpace(strings.Join(parts, "\n\n")), nil
}
