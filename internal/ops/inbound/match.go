package inbound

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
	"cadence/internal/rules/liquid"
)

// variables are what a rule's Liquid can read.
var variables = []string{"event", "headers"}

// match tries the rules on an event. It reads nothing, so that no lock is held while Liquid runs.
func match(rules []db.InboundRule, event json.RawMessage, headers map[string]string) ([]engine.Match, error) {
	if len(rules) == 0 {
		return nil, nil
	}
	spelled, err := json.Marshal(asSpelledIn(rules, headers))
	if err != nil {
		return nil, err
	}
	values, err := liquid.Decode(map[string]json.RawMessage{"event": event, "headers": spelled})
	if err != nil {
		return nil, err
	}
	var matches []engine.Match
	for _, rule := range rules {
		renderer := &engine.Renderer{Names: variables, Values: &values}
		matched := rule.Condition == nil || renderer.Text("when", *rule.Condition) == "true"
		if err := renderer.Err(); err != nil && !isAboutAnotherEvent(err) {
			matches = append(matches, engine.Match{Rule: rule, Failure: err})
		} else if matched {
			rendered, err := render(renderer, rule)
			rendered.Rule, rendered.Failure = rule, err
			matches = append(matches, rendered)
		}
	}
	return matches, nil
}

// isAboutAnotherEvent reports whether a condition failed only because this event does not have what
// it looks at: a key, or any text to search, as with an issue whose body is null.
func isAboutAnotherEvent(err error) bool {
	return errors.Is(err, liquid.ErrMissing) || errors.Is(err, liquid.ErrType) && strings.HasSuffix(err.Error(), " in null")
}

func render(r *engine.Renderer, rule db.InboundRule) (m engine.Match, err error) {
	// What is rendered must pass the checks that a caller's text would.
	var texts struct {
		Task       *string `json:"task" rule:"min=1,max=66000"`
		Body       *string `json:"body" rule:"min=1,max=1048576"`
		ExternalID *string `json:"external_id" rule:"min=1,format=line,max=1000"`
	}
	optional := func(field string, source *string) *string {
		if source == nil {
			return nil
		}
		return new(r.Text(field, *source))
	}
	texts.Task, texts.Body, texts.ExternalID = optional("task", rule.Task), optional("body", rule.Body), optional("external_id", rule.ExternalID)
	m.Task, m.Body, m.ExternalID = op.Value(texts.Task), op.Value(texts.Body), texts.ExternalID

	template, err := engine.Stored[op.TaskTemplate](rule.Template)
	if err != nil {
		return m, err
	}
	if template != nil {
		m.Template, m.Fields = *template, r.Task(*template)
	}
	if err := r.Err(); err != nil {
		return m, err
	}
	return m, op.Validate(texts)
}

// headerName finds the names in headers['Name'], headers.Name and headers contains 'Name'.
var headerName = regexp.MustCompile(`headers(?:\.|\s*\[\s*\\?['"]|\s+contains\s+\\?['"])([\w-]+)`)

// asSpelledIn adds each header under the spellings that the rules use. Liquid's keys are exact, so
// X-GitHub-Event would otherwise be a missing key, and the rule would silently never match.
func asSpelledIn(rules []db.InboundRule, headers map[string]string) map[string]string {
	spelled := maps.Clone(headers)
	for _, rule := range rules {
		for _, source := range []string{op.Value(rule.Condition), op.Value(rule.Task), op.Value(rule.Body), op.Value(rule.ExternalID), string(rule.Template)} {
			for _, found := range headerName.FindAllStringSubmatch(source, -1) {
				if value, sent := headers[strings.ToLower(found[1])]; sent {
					spelled[found[1]] = value
				}
			}
		}
	}
	return spelled
}
