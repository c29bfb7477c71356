package notify

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"cadence/api/op"
)

const maxSlackRunes = 1000

// slackMessage turns an event into a chat message. It uses only the text field, which is what the
// services that imitate Slack's incoming webhooks have in common.
func slackMessage(standard []byte) ([]byte, error) {
	var event op.Event
	if err := json.Unmarshal(standard, &event); err != nil {
		return nil, err
	}
	subject := "Space " + event.Data.SpaceKey
	if task := event.Data.Task; task != nil {
		subject = fmt.Sprintf("<%s|%s> %s", task.URL, task.Key, inert(task.Title))
	}
	return json.Marshal(struct {
		Text        string `json:"text"`
		UnfurlLinks bool   `json:"unfurl_links"`
	}{Text: subject + "\n" + inert(sentence(event))})
}

func sentence(event op.Event) string {
	entry := event.Data.Entry
	because := func(text, reason string) string { return strings.TrimSuffix(text+": "+reason, ": ") }
	switch lease := op.Value(event.Data.Lease); event.Type {
	case op.EventHoldPlaced:
		return because("On hold", entry.Reason)
	case op.EventQuestionAsked:
		return because("Question", entry.Reason)
	case op.EventApprovalRequested:
		return "Needs approval: " + entry.Code
	case op.EventApprovalDecided:
		return because(fmt.Sprintf("Check %s %s", entry.Code, entry.State), entry.Reason)
	case op.EventLeaseEnded:
		return because(fmt.Sprintf("Lease %d of pool %s ended as %s", lease.ID, lease.PoolName, lease.State), op.Value(lease.Reason))
	default:
		return entry.Summary
	}
}

var (
	slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// Chat services make mentions of @name, #channel and ~channel, and links of [a](b), scheme:rest
	// and bare domains, with no markup for escaping to undo.
	linkJoints = regexp.MustCompile(`[@#~\].:]\S+`)
	joint      = regexp.MustCompile(`[@#~\].:]`)
)

// inert makes users' text one short line that can become neither a mention nor a link. A zero-width
// space goes after each character that could begin or join one.
func inert(text string) string {
	text = strings.Join(strings.Fields(text), " ")
	if runes := []rune(text); len(runes) > maxSlackRunes {
		text = string(runes[:maxSlackRunes]) + "…"
	}
	return slackEscapes.Replace(linkJoints.ReplaceAllStringFunc(text, func(word string) string {
		return joint.ReplaceAllString(word, "$0\u200b")
	}))
}
