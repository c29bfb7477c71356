package fleet

import (
	"net/http"
	"strings"

	"cadence/api/op"
)

// kindField is a field that only one kind of worker has.
type kindField struct {
	name string
	kind op.WorkerKind
	// isWork marks what the worker is to do, which is never dropped: the draft would not do what
	// its author meant.
	isWork bool
	// take empties the field, and reports whether it said anything.
	take func(*op.VersionSpec) bool
}

var kindFields = []kindField{
	{"system_prompt", op.Agent, false, func(s *op.VersionSpec) bool { return take(&s.SystemPrompt) != nil }},
	{"system_prompt_mode", op.Agent, false, func(s *op.VersionSpec) bool { return take(&s.SystemPromptMode) != nil }},
	{"llm_vendor", op.Agent, false, func(s *op.VersionSpec) bool { return take(&s.LLMVendor) != nil }},
	{"model", op.Agent, false, func(s *op.VersionSpec) bool { return take(&s.Model) != nil }},
	{"effort", op.Agent, false, func(s *op.VersionSpec) bool { return take(&s.Effort) != nil }},
	{"mcp_servers", op.Agent, false, func(s *op.VersionSpec) bool { return len(take(&s.MCPServers)) > 0 }},
	{"skill_version_ids", op.Agent, false, func(s *op.VersionSpec) bool { return len(take(&s.SkillVersionIDs)) > 0 }},
	{"input", op.Classifier, false, func(s *op.VersionSpec) bool {
		input := op.Value(take(&s.Input))
		return len(input.Attachments)+len(input.Questions) > 0
	}},
	{"output", op.Classifier, false, func(s *op.VersionSpec) bool {
		output := op.Value(take(&s.Output))
		return len(output.Checks)+len(output.Properties) > 0
	}},
	{"initial_prompt", op.Agent, true, func(s *op.VersionSpec) bool { return take(&s.InitialPrompt) != nil }},
	{"command", op.Runner, true, func(s *op.VersionSpec) bool { return take(&s.Command) != nil }},
}

func take[T any](field *T) (was T) {
	was, *field = *field, was
	return was
}

// foreignRule says what becomes of a field that belongs to another kind of worker.
type foreignRule int

const (
	dropForeign foreignRule = iota
	refuseForeign
	foreignUnpermitted
)

// keepOwnFields leaves a spec with the fields of its kind alone.
func keepOwnFields(spec *op.VersionSpec, kind op.WorkerKind, rule foreignRule) error {
	var found problems
	var unpermitted []string
	for _, field := range kindFields {
		if field.kind == kind || !field.take(spec) {
			continue
		}
		switch {
		case field.isWork:
			found.add(field.name, "%s must be blank on %s", inWords(field.name), withArticle(kind))
		case rule == refuseForeign:
			found.add(field.name, "%s is not allowed on %s", inWords(field.name), withArticle(kind))
		case rule == foreignUnpermitted:
			unpermitted = append(unpermitted, field.name)
		}
	}
	if unpermitted == nil {
		return found.refusal()
	}
	refusal := op.Refuse(http.StatusUnprocessableEntity, op.CodeUnpermittedFields, "unpermitted fields: %s", strings.Join(unpermitted, ", "))
	refusal.Fields = unpermitted
	return refusal
}

// inWords turns llm_vendor into "Llm vendor".
func inWords(field string) string {
	return strings.ToUpper(field[:1]) + strings.ReplaceAll(field[1:], "_", " ")
}

func withArticle(kind op.WorkerKind) string {
	if kind == op.Agent {
		return "an " + string(kind)
	}
	return "a " + string(kind)
}
