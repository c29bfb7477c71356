package rules

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"cadence/api/op"
	"cadence/internal/rules/liquid"
)

// resultVariable is the only variable that an output expression sees.
const resultVariable = "result"

// RenderOutput renders all of a classifier's output over a result, or says which entry cannot be.
// An entry that renders empty is left out.
func RenderOutput(output op.ClassifierOutput, result json.RawMessage) (op.RenderedOutput, error) {
	if !bytes.HasPrefix(bytes.TrimSpace(result), []byte("{")) {
		return op.RenderedOutput{}, errors.New("the result, which a worker reports as details, must be a JSON object")
	}
	variables, err := liquid.Decode(map[string]json.RawMessage{resultVariable: result})
	if err != nil {
		return op.RenderedOutput{}, err
	}
	properties, err := renderEach("property", output.Properties, variables)
	if err != nil {
		return op.RenderedOutput{}, err
	}
	checks, err := renderEach("check", output.Checks, variables)
	if err != nil {
		return op.RenderedOutput{}, err
	}
	rendered := op.RenderedOutput{Properties: properties, Checks: map[string]op.CheckState{}}
	for _, code := range slices.Sorted(maps.Keys(checks)) {
		state := op.CheckState(checks[code])
		if !slices.Contains(state.Values(), state) {
			return op.RenderedOutput{}, fmt.Errorf("check %s rendered %.80q, not pending, passed or failed", code, state)
		}
		rendered.Checks[code] = state
	}
	return rendered, nil
}

func renderEach(noun string, expressions map[string]string, variables liquid.Variables) (map[string]string, error) {
	texts := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(expressions)) {
		var text string
		template, err := liquid.Parse(expressions[key], resultVariable)
		if err == nil {
			text, err = template.Execute(variables)
		}
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s %s cannot be rendered: %w", noun, key, err)
		case len(text) > op.MaxPropertyBytes:
			return nil, fmt.Errorf("%s %s rendered more than the limit of 64 KiB", noun, key)
		case text != "":
			texts[key] = text
		}
	}
	return texts, nil
}
