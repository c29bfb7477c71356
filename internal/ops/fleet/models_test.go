package fleet_test

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

const vendors = "anthropic, openai, google, eurouter, tensorx"

// withModels defines models of its own, so that tests outlive changes to the built-in ones, and
// returns the names that a refusal should offer for their vendor.
func withModels(k install) (offered string) {
	k.rest("POST /llm_models", `{"vendor": "tensorx", "model": "deep", "efforts": ["low", "high"], "default_effort": "low"}`).has(`{"model": "deep"}`)
	k.rest("POST /llm_models", `{"vendor": "tensorx", "model": "plain"}`).has(`{"efforts": [], "default_effort": null}`)
	k.rest("POST /llm_models", `{"vendor": "tensorx", "model": "old", "efforts": ["low"], "deprecated": true}`).has(`{"deprecated": true}`)
	k.rest("POST /llm_models", `{"vendor": "eurouter", "model": "deep", "efforts": ["max"]}`).has(`{"vendor": "eurouter"}`)
	return k.offered()
}

func (k install) offered() string {
	var names []string
	for _, model := range as[op.List[op.LLMModel]](k.mcp("llm_models_list", `{"vendor": "tensorx"}`)).Items {
		if !model.Deprecated {
			names = append(names, model.Model)
		}
	}
	return strings.Join(names, ", ")
}

func TestListingModels(t *testing.T) {
	k := newInstall(t)
	all := as[op.List[op.LLMModel]](k.as(k.User("")).mcp("llm_models_list", `{"limit": 500}`)).Items
	assert.True(t, slices.IsSortedFunc(all, func(a, b op.LLMModel) int {
		return cmp.Or(cmp.Compare(a.Vendor, b.Vendor), cmp.Compare(a.Model, b.Model))
	}))
	assert.True(t, slices.ContainsFunc(all, func(m op.LLMModel) bool { return m.Deprecated }))

	var paged, byVendor []op.LLMModel
	for cursor := new(""); cursor != nil; {
		page := as[op.List[op.LLMModel]](k.rest("GET /llm_models?limit=4&cursor=%s", "", *cursor))
		paged, cursor = append(paged, page.Items...), page.NextCursor
	}
	assert.Equal(t, all, paged)

	pool := k.Pool("build")
	k.queue(pool)
	worker := k.as(k.Start(pool.ID).Actor)
	for _, vendor := range slices.Sorted(strings.SplitSeq(vendors, ", ")) {
		models := as[op.List[op.LLMModel]](worker.mcp("llm_models_list", `{"vendor": %q}`, vendor)).Items
		require.NotEmpty(t, models, vendor)
		byVendor = append(byVendor, models...)
	}
	assert.Equal(t, all, byVendor)
	assert.Equal(t, `unknown vendor "acme" (known: `+vendors+`)`, k.mcp("llm_models_list", `{"vendor": "acme"}`).invalid())
}

func TestOverridingTheCatalogue(t *testing.T) {
	k := newInstall(t)
	const sonnetRef = `{"vendor": "anthropic", "model": "claude-sonnet-5-5"`
	list := func() string { return string(k.rest("GET /llm_models", "").body) }
	builtIn := list()

	set := k.mcp("llm_models_set", sonnetRef+`, "deprecated": true, "prices": {"input": 1.5, "output": 0}}`).
		has(`{"vendor_title": "Anthropic", "efforts": [], "prices": {"input": 1.5, "output": 0, "cache_read": null, "cache_write": null}}`)
	assert.Contains(t, list(), string(set.body))
	k.mcp("llm_models_set", `{"vendor": "openai", "model": "team/tuned"}`).has(`{"model": "team/tuned"}`)

	k.mcp("llm_models_delete", sonnetRef+`}`).has(`{"deleted": true}`)
	k.rest("DELETE /llm_models?vendor=openai&model=team/tuned", "").has(`{"deleted": true}`)
	assert.JSONEq(t, builtIn, list())
	k.mcp("llm_models_delete", sonnetRef+`}`).conflict("built_in")
	k.mcp("llm_models_delete", `{"vendor": "openai", "model": "team/tuned"}`).notFound()

	for _, bad := range []string{
		`{"vendor": "acme", "model": "a"}`, `{"vendor": "openai", "model": "--flag"}`,
		sonnetRef + `, "default_effort": "low"}`, sonnetRef + `, "prices": {"input": -1}}`,
	} {
		k.rest("POST /llm_models", bad).invalid()
	}
	k.as(k.User(op.RoleAdmin)).rest("POST /llm_models", sonnetRef+`}`).refused(http.StatusForbidden, op.CodeForbidden)
}

func TestWhatADraftRefuses(t *testing.T) {
	k := newInstall(t)
	offered := withModels(k)
	id := k.draft(op.Agent, `"llm_vendor": "tensorx", "model": "deep", "effort": "high"`).has(`{"llm_vendor": "tensorx", "effort": "high"}`).id()
	const noVendor = "Llm vendor must be chosen (defined: " + vendors + ")"
	undefined := `Model "none" is not defined for tensorx (defined: ` + offered + `)`

	for _, bad := range []struct{ vendor, model, effort, refusal string }{
		{"", "deep", "", noVendor},
		{"acme", "deep", "", `Llm vendor "acme" is not defined (defined: ` + vendors + `)`},
		{"tensorx", "none", "", undefined},
		{"tensorx", "deep", "max", `Effort "max" is not an effort of "deep" (allowed: low, high)`},
		{"eurouter", "deep", "low", `Effort "low" is not an effort of "deep" (allowed: max)`},
		{"tensorx", "plain", "low", `Effort "low" can't be set: "plain" defines no efforts`},
		{"tensorx", "none", "low", undefined + `; Effort "low" can't be set: "none" has no defined efforts for tensorx`},
		{"", "deep", "low", noVendor + `; Effort "low" can't be set: "deep" has no defined efforts for no vendor`},
	} {
		const choice = `"llm_vendor": %q, "model": %q, "effort": %q`
		for _, r := range []reply{
			k.draft(op.Agent, choice, bad.vendor, bad.model, bad.effort),
			k.mcp("worker_versions_update_draft", `{"id": %d, `+choice+`}`, id, bad.vendor, bad.model, bad.effort),
			k.mcp("worker_versions_fork", `{"id": %d, `+choice+`}`, id, bad.vendor, bad.model, bad.effort),
			k.rest("POST "+space+"/workers/agent/versions", `{`+choice+`}`, bad.vendor, bad.model, bad.effort),
			k.rest("PATCH "+space+"/workers/agent/versions/%d", `{`+choice+`}`, id, bad.vendor, bad.model, bad.effort),
		} {
			assert.Equal(t, bad.refusal, r.invalid())
		}
	}
	assert.Equal(t, noVendor, k.draft(op.Agent, "").invalid())

	edit := func(members string) reply {
		return k.mcp("worker_versions_update_draft", `{"id": %d, %s}`, id, members)
	}
	assert.Equal(t, `Effort "high" can't be set: "plain" defines no efforts`, edit(`"model": "plain"`).invalid())
	edit(`"effort": ""`).has(`{"effort": null}`)
	edit(`"model": "old", "effort": "low"`).has(`{"model": "old", "effort": "low"}`)
	edit(`"effort": null`).has(`{"effort": null}`)
}

func TestWhatPublishingRefuses(t *testing.T) {
	k := newInstall(t)
	offered := withModels(k)
	const noVendor = "LLM vendor must be chosen (defined: " + vendors + ")"
	undefined := `model "none" is not defined for tensorx (defined: ` + offered + `)`
	deprecated := `model "old" is deprecated for tensorx (choose one of: ` + offered + `)`

	for _, bad := range []struct{ vendor, model, effort, refusal string }{
		{"", "deep", "", noVendor},
		{"acme", "deep", "", `LLM vendor "acme" is not defined (defined: ` + vendors + `)`},
		{"tensorx", "none", "", undefined},
		{"tensorx", "old", "", deprecated},
		{"tensorx", "deep", "max", `effort "max" is not an effort of "deep" (allowed: low, high)`},
		{"tensorx", "plain", "low", `effort "low" can't be set: "plain" defines no efforts`},
		{"tensorx", "old", "max", deprecated + `; effort "max" is not an effort of "old" (allowed: low)`},
		{"tensorx", "none", "low", undefined + `; effort "low" can't be set: "none" has no defined efforts for tensorx`},
		{"", "deep", "low", noVendor + `; effort "low" can't be set: "deep" has no defined efforts for no vendor`},
	} {
		draft := k.Draft(op.Agent, "coder")
		k.RewriteSpec(draft, func(spec *op.VersionSpec) {
			spec.LLMVendor, spec.Model, spec.Effort = op.Optional(bad.vendor), &bad.model, op.Optional(bad.effort)
		})
		// An edit that leaves the choice alone does not check it.
		k.mcp("worker_versions_update_draft", `{"id": %d, "system_prompt": "Be kind."}`, draft.ID).id()
		assert.Equal(t, bad.refusal, k.mcp("worker_versions_publish", `{"id": %d}`, draft.ID).invalid())
	}

	id := k.draft(op.Agent, `"llm_vendor": "tensorx", "model": "old"`).id()
	assert.Equal(t, "initial_prompt is required to publish an Agent version; "+deprecated,
		k.rest("POST "+space+"/workers/agent/versions/%d/publish", "", id).invalid())
}

func TestAForkOfAVersionWhoseModelWasDeprecated(t *testing.T) {
	k := newInstall(t)
	withModels(k)
	ready := k.Agent("coder", func(f *op.VersionFields) { f.LLMVendor, f.Model = op.Set("tensorx"), op.Set("plain") })
	k.rest("POST /llm_models", `{"vendor": "tensorx", "model": "plain", "deprecated": true}`).has(`{"deprecated": true}`)

	fork := k.mcp("worker_versions_fork", `{"id": %d}`, ready.ID).id()
	assert.Equal(t, `model "plain" is deprecated for tensorx (choose one of: `+k.offered()+`)`, k.mcp("worker_versions_publish", `{"id": %d}`, fork).invalid())
	k.mcp("worker_versions_update_draft", `{"id": %d, "model": "deep"}`, fork).id()
	k.mcp("worker_versions_publish", `{"id": %d}`, fork).has(`{"state": "ready"}`)
}

func TestAPublishedVersionWithNoVendor(t *testing.T) {
	k := newInstall(t)
	old := k.Agent("coder")
	k.RewriteSpec(old, func(spec *op.VersionSpec) { spec.LLMVendor = nil })

	pool := k.Pool("coders", testkit.Pinning(old))
	k.queue(pool)
	payload := k.Start(pool.ID).Do(op.LeaseClaim, op.LeaseRef{})
	assert.NotContains(t, payload.Env, "LLM_TOKEN")

	fork := k.mcp("worker_versions_fork", `{"id": %d}`, old.ID).has(`{"llm_vendor": null, "model": %q}`, testkit.Model).id()
	assert.Equal(t, "LLM vendor must be chosen (defined: "+vendors+")", k.mcp("worker_versions_publish", `{"id": %d}`, fork).invalid())
	k.mcp("worker_versions_update_draft", `{"id": %d, "llm_vendor": %q}`, fork, testkit.Vendor).id()
	k.mcp("worker_versions_publish", `{"id": %d}`, fork).has(`{"state": "ready"}`)
}
