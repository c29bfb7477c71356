package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/a-h/templ"

	"cadence/api/op"
	"cadence/api/web/ui"
)

// maxEventShown is the most bytes of an event that a page shows.
const maxEventShown = 128 << 10

// inbound is what the pages about events from outside have in common.
type inbound struct {
	*visit
	roster roster
	rules  []op.InboundRule
}

func loadInbound(v *visit) inbound {
	return inbound{visit: v, roster: rosterOf(v), rules: v.askAll(op.InboundRulesList, op.InboundRuleFilter{})}
}

func inboundPage(v *visit) (string, templ.Component) {
	queue := v.ask(op.InboundQueueList, op.QueueFilter{Limit: 4 * historyRows})
	return "Inbound", inboundView(loadInbound(v), v.askAll(op.InboundSourcesList, op.SpacePage{}), queue)
}

func inboundSourcePage(v *visit) (string, templ.Component) {
	source := v.ask(op.InboundSourcesGet, v.byID())
	filter := op.DeliveryFilter{SourceID: op.ID(source.ID), Limit: historyRows, Cursor: v.Query("cursor")}
	return source.Key, inboundSourceView(loadInbound(v), source, v.ask(op.InboundDeliveriesList, filter))
}

func inboundDeliveryPage(v *visit) (string, templ.Component) {
	delivery := v.ask(op.InboundDeliveriesGet, op.ByID{ID: op.Ref(v.Param("delivery"))})
	source := v.ask(op.InboundSourcesGet, op.ByID{ID: op.ID(delivery.SourceID)})
	return fmt.Sprint("Delivery ", delivery.ID), inboundDeliveryView(loadInbound(v), source, delivery)
}

func (in inbound) rulesOf(source op.InboundSource) []op.InboundRule {
	return where(in.rules, func(rule op.InboundRule) bool { return rule.SourceID == source.ID })
}

func (in inbound) ruleName(id int64) string {
	return cmp.Or(op.Value(find(in.rules, func(r op.InboundRule) bool { return r.ID == id }).Name), fmt.Sprint("Rule ", id))
}

func (in inbound) does(rule op.InboundRule) string {
	switch rule.Action {
	case op.InboundDispatch:
		return "Starts " + in.roster.poolName(rule.PoolID) + " on " + op.Value(rule.Task)
	case op.InboundComment:
		return "Comments on " + op.Value(rule.Task)
	default:
		template := op.Value(rule.Template)
		return fmt.Sprintf("Creates “%s” in %s", template.Title, in.workflowName(template.WorkflowID.ID()))
	}
}

var (
	schemeOptions = labelledOptions("github", "GitHub signature", "standard", "Standard Webhooks", "token", "Bearer token")
	matchTones    = map[op.MatchState]ui.Tone{op.MatchQueued: ui.Busy, op.MatchDone: ui.Good, op.MatchFailed: ui.Bad}
)

// eventText indents an event and cuts it to length. One that is too long to begin with is not indented.
func eventText(event json.RawMessage) (text string, cut bool) {
	var indented bytes.Buffer
	if len(event) <= maxEventShown && json.Indent(&indented, event, "", "  ") == nil {
		event = indented.Bytes()
	}
	if string(event) == "null" {
		return "", false
	}
	return strings.ToValidUTF8(string(event[:min(len(event), maxEventShown)]), ""), len(event) > maxEventShown
}
