package fleet_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

const sonnet = `"llm_vendor": "anthropic", "model": "claude-sonnet-5-5"`

func TestAnAgentVersionCarriesItsFieldsThroughAFork(t *testing.T) {
	k := newInstall(t)
	k.mcp("credentials_create", `{"space_key": "OPS", "name": "forge", "value": "made-up-secret"}`).id()
	fields := fmt.Sprintf(`"image_id": %d, "size": {"cpu": 2.5, "memory": "4Gi"},
		"env": [{"name": "MODE", "source": "literal", "value": "ci"}, {"name": "FORGE_TOKEN", "source": "credential", "credential": "forge"}],
		"services": [{"name": "db", "image_id": %d, "command": "postgres", "env": null, "size": {"cpu": 0.25, "memory": "1Gi"}}],
		"hooks": {"up": "a", "run": "b", "down": "c"}, "initial_prompt": "Fix it.", "system_prompt": "Be kind.", "system_prompt_mode": "replace",
		"effort": "low", "mcp_servers": [{"name": "docs", "url": "https://docs.example.com/mcp"}], "skill_version_ids": [%d], `+sonnet,
		k.image("main"), k.image("db"), k.skill("style"))

	id := k.draft(op.Agent, "%s", fields).has(`{%s, "command": null, "input": null, "output": null}`, fields).id()
	k.mcp("worker_versions_publish", `{"id": %d}`, id).has(`{%s}`, fields)
	k.mcp("worker_versions_fork", `{"id": %d}`, id).has(`{%s}`, fields)
}

func TestDefaults(t *testing.T) {
	k := newInstall(t)
	image := k.image("db")
	id := k.draft(op.Runner, `"command": "true", "services": [{"name": "db", "image_id": "db"}, {"name": "cache", "image_id": "db", "size": {"cpu": 0.1}}]`).
		has(`{"image_id": null, "env": [], "size": {"cpu": 1, "memory": "2Gi"}, "llm_vendor": null, "effort": null, "skill_version_ids": []}`).
		has(`{"services": [{"name": "db", "image_id": %d, "command": null, "env": null, "size": {"cpu": 0.5, "memory": "512Mi"}},
			{"name": "cache", "image_id": %[1]d, "command": null, "env": null, "size": {"cpu": 0.1, "memory": "512Mi"}}]}`, image).id()

	k.mcp("worker_versions_update_draft", `{"id": %d, "size": {"cpu": 2}}`, id).has(`{"size": {"cpu": 2, "memory": "2Gi"}, "command": "true"}`)
	pool := k.Pool("build", testkit.Pinning(k.Publish(op.WorkerVersion{ID: id})))
	assert.Equal(t, 2.6, k.Leases(k.queue(pool))[0].VCPUs, "a lease's size is its worker's and its sidecars'")

	classifier := k.draft(op.Classifier, "").has(`{"input": {}, "output": {}}`).id()
	k.mcp("worker_versions_publish", `{"id": %d}`, classifier).has(`{"state": "ready"}`)
}

func TestFieldsOfAnotherKind(t *testing.T) {
	k := newInstall(t)
	agentFields := []struct{ name, value, unset, words string }{
		{"system_prompt", `"Be kind."`, "null", "System prompt"},
		{"system_prompt_mode", `"append"`, "null", "System prompt mode"},
		{"llm_vendor", `"anthropic"`, "null", "Llm vendor"},
		{"model", `"claude-sonnet-5-5"`, "null", "Model"},
		{"effort", `"low"`, "null", "Effort"},
		{"mcp_servers", `[{"name": "docs", "command": "docs"}]`, "[]", "Mcp servers"},
		{"skill_version_ids", "[1]", "[]", "Skill version ids"},
	}
	for _, kind := range []op.WorkerKind{op.Runner, op.Classifier} {
		versions := space + "/workers/" + strings.ToLower(string(kind)) + "/versions"
		for _, f := range agentFields {
			id := k.draft(kind, `%q: %s`, f.name, f.value).has(`{%q: %s}`, f.name, f.unset).id()
			refusal := k.mcp("worker_versions_update_draft", `{"id": %d, %q: %s}`, id, f.name, f.value)
			assert.Equal(t, fmt.Sprintf("%s is not allowed on a %s", f.words, kind), refusal.invalid())
			k.mcp("worker_versions_update_draft", `{"id": %d, %q: %s}`, id, f.name, f.unset).id()
			k.rest("POST "+versions, `{%q: %s}`, f.name, f.value).unpermitted(f.name)
			k.rest("PATCH "+versions+"/%d", `{%q: %s}`, id, f.name, f.value).unpermitted(f.name)
		}
	}

	id := k.draft(op.Agent, sonnet+`, "output": {"properties": {"a": "b"}}, "input": {"questions": [1]}`).has(`{"input": null, "output": null}`).id()
	assert.Equal(t, "Input is not allowed on an Agent", k.mcp("worker_versions_update_draft", `{"id": %d, "input": {"questions": [1]}}`, id).invalid())
}

func TestAnotherKindsWorkMustBeBlank(t *testing.T) {
	k := newInstall(t)
	const both = "Initial prompt must be blank on a Classifier; Command must be blank on a Classifier"
	assert.Equal(t, both, k.draft(op.Classifier, `"initial_prompt": "Go.", "command": "true"`).invalid())
	id := k.draft(op.Classifier, `"initial_prompt": "", "command": " "`).has(`{"initial_prompt": null, "command": null}`).id()
	assert.Equal(t, both, k.mcp("worker_versions_update_draft", `{"id": %d, "initial_prompt": "Go.", "command": "true"}`, id).invalid())
	k.rest("POST "+space+"/workers/classifier/versions", `{"command": "true"}`).invalid()
	k.draft(op.Runner, `"initial_prompt": "Go."`).invalid()
	k.draft(op.Agent, sonnet+`, "command": "true"`).invalid()
}

func TestBadDraftsAreRefusedAndChangeNothing(t *testing.T) {
	k := newInstall(t)
	k.image("db")
	foreign := k.elsewhere().Admin.Do(op.ImagesRegister, op.ImageRegister{Ref: "tools:1", Name: "tools"})
	draft := k.draft(op.Agent, sonnet)
	literal := func(name string) string { return fmt.Sprintf(`{"name": %q, "source": "literal", "value": "x"}`, name) }
	const db = `{"name": "db", "image_id": "db"}`

	for _, bad := range []struct{ members, says string }{
		{`"env": [` + literal("CADENCE_URL") + `]`, "CADENCE_URL is reserved"},
		{`"env": [` + literal("LLM_TOKEN") + `]`, "LLM_TOKEN is reserved"},
		{`"env": [` + literal("LLM_PROVIDER") + `]`, "LLM_PROVIDER is reserved"},
		{`"env": [` + literal("A") + `,` + literal("A") + `]`, "A is declared more than once"},
		{`"env": [` + literal("A=B") + `]`, "env[0].name"},
		{`"env": [{"name": "A", "source": "file"}]`, "literal, credential"},
		{`"env": [{"name": "A", "source": "credential"}]`, "takes the credential's name"},
		{`"env": [{"name": "A", "source": "credential", "credential": "c", "value": "v"}]`, "no value"},
		{`"env": [{"name": "A", "source": "literal", "credential": "c"}]`, "no credential"},
		{`"services": [` + db + `,` + db + `]`, "db is declared more than once"},
		{`"services": [{"name": "db", "image_id": "none"}]`, "services[0].image_id"},
		{`"services": [{"name": "db", "image_id": "db", "size": {"memory": "lots"}}]`, "services[0].size: memory must be"},
		{`"services": [{"name": "db", "image_id": "db", "env": [{"name": "A", "source": "credential", "credential": "c"}]}]`, "no live one"},
		{fmt.Sprintf(`"image_id": %d`, foreign.ID), "was not found"},
		{`"size": {"memory": "2"}`, "such as 512Mi"},
		{`"size": {"cpu": -1}`, "size.cpu"},
		{`"system_prompt_mode": "prepend"`, "replace, append"},
		{`"mcp_servers": [{"name": "docs"}]`, "either a url"},
		{`"mcp_servers": [{"name": "docs", "url": "https://example.com", "command": "docs"}]`, "either a url"},
		{`"mcp_servers": [{"name": "cadence", "command": "docs"}]`, "reserved"},
		{`"skill_version_ids": [999999]`, "999999 was not found"},
	} {
		assert.Contains(t, k.draft(op.Agent, "%s, %s", sonnet, bad.members).invalid(), bad.says)
		assert.Contains(t, k.mcp("worker_versions_update_draft", `{"id": %d, "initial_prompt": "Go.", %s}`, draft.id(), bad.members).invalid(), bad.says)
	}
	k.mcp("worker_versions_list", `{"space_key": "OPS"}`).has(`{"items": [%s]}`, draft.body)
}

func TestACredentialSourceNeedsALiveCredential(t *testing.T) {
	k := newInstall(t)
	const env = `"command": "true", "env": [{"name": "TOKEN", "source": "credential", "credential": %q}]`
	k.elsewhere()
	k.mcp("credentials_create", `{"name": "shared", "value": "made-up-secret"}`).id()
	k.mcp("credentials_create", `{"space_key": "WEB", "name": "theirs", "value": "made-up-secret"}`).id()
	own := k.mcp("credentials_create", `{"space_key": "OPS", "name": "own", "value": "made-up-secret"}`).id()

	k.draft(op.Runner, env, "shared").id()
	k.draft(op.Runner, env, "theirs").invalid()
	ready := k.Publish(op.WorkerVersion{ID: k.draft(op.Runner, env, "own").id()})

	k.mcp("credentials_revoke", `{"id": %d}`, own).id()
	const refusal = `env: TOKEN needs the credential "own", and no live one has that name`
	assert.Equal(t, refusal, k.draft(op.Runner, env, "own").invalid())
	fork := k.mcp("worker_versions_fork", `{"id": %d}`, ready.ID).id()
	assert.Equal(t, refusal, k.mcp("worker_versions_publish", `{"id": %d}`, fork).invalid())
	k.mcp("worker_versions_update_draft", `{"id": %d, `+env+`}`, fork, "shared").id()
	k.mcp("worker_versions_publish", `{"id": %d}`, fork).has(`{"state": "ready"}`)
}

func TestAClassifiersDocuments(t *testing.T) {
	k := newInstall(t)
	check := k.Check("not_spam")
	const (
		question = `{"z":1e3,"a":[1.50,null]}`
		input    = `{"attachments":[{"name":"mail.eml"}],"questions":[` + question + `]}`
		output   = `{"properties": {"triage_verdict": "{{ result.verdict }}"},
			"checks": {"not_spam": "{% if result.verdict == 'spam' %}failed{% else %}passed{% endif %}"}}`
	)
	id := k.draft(op.Classifier, `"input": %s, "output": %s`, input, output).id()
	ready := k.mcp("worker_versions_publish", `{"id": %d}`, id).has(`{"output": %s}`, output)
	assert.Contains(t, string(ready.body), `"input":`+input, "questions are kept to the letter")
	k.mcp("worker_versions_update_draft", `{"id": %d, "input": {}}`, id).conflict("not_draft")
	k.mcp("worker_versions_update_draft", `{"id": %d, "output": {}}`, id).conflict("not_draft")

	for bad, says := range map[string]string{
		`{"checks": {"unknown": "passed"}}`:                        `no check with the code "unknown"`,
		fmt.Sprintf(`{"checks": {"%d": "passed"}}`, check.ID):      "no check with the code",
		`{"checks": {"not_spam": "{% if result.spam %}passed"}}`:   `"not_spam" is not valid Liquid`,
		`{"properties": {"a": "{{ result.a | no_such_filter }}"}}`: `"a" is not valid Liquid`,
		`{"properties": {"a": "{{ task.title }}"}}`:                `"a" is not valid Liquid`,
		`{"properties": {" ": "text"}}`:                            "blank",
	} {
		assert.Contains(t, k.draft(op.Classifier, `"output": %s`, bad).invalid(), says)
	}
}

func TestMemoryText(t *testing.T) {
	for text, want := range map[string]int64{"512Mi": 512 << 20, "2Gi": 2 << 30, "1.5Gi": 3 << 29, "500M": 500e6, "8192Ki": 8 << 20, "1Ti": 1 << 40} {
		got, err := op.Size{Memory: text}.MemoryBytes()
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "2", "2gi", "512m", "2 Gi", "-1Gi", "0Gi", "1Mi", "65Ti", "1e9Mi", "2Gi\n", strings.Repeat("9", 400) + "Gi"} {
		_, err := op.Size{Memory: text}.MemoryBytes()
		assert.Error(t, err, text)
	}
}
