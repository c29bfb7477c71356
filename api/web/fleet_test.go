package web_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/api/web/webtest"
	"cadence/internal/testkit"
)

const fleetPath = "/spaces/OPS/fleet"

func offered(tab *webtest.Tab, name string) []string {
	return tab.Eval[[]string](fmt.Sprintf(`[...document.querySelector("[name=%s]").options].map((option) => option.label)`, name))
}

func versionOf(s *webtest.Site, id int64) op.WorkerVersion {
	return s.Admin.Do(op.WorkerVersionsGet, op.VersionRef{ID: id})
}

func TestPublishingAnAgentThroughTheThreeSelects(t *testing.T) {
	s := newSite(t)
	wise := op.ModelSet{Vendor: "openai", Model: "wise", Efforts: []string{"low", "high"}, DefaultEffort: "low"}
	s.Admin.Do(op.LLMModelsSet, wise)
	s.Admin.Do(op.LLMModelsSet, op.ModelSet{Vendor: "openai", Model: "plain"})
	s.Admin.Do(op.LLMModelsSet, op.ModelSet{Vendor: "openai", Model: "old", Deprecated: true})
	tab := s.SignIn(s.Admin, fleetPath)
	tab.Look("no-pools")
	tab.Press(".empty", "Go to workers")
	tab.Press(".empty", "New worker")
	tab.Keys("Coder" + kb.Enter)
	tab.Press(".empty", "New version")

	tab.Choose("[name=llm_vendor]", "Anthropic")
	assert.Len(t, offered(tab, "llm_vendor"), 1+5)
	assert.Contains(t, offered(tab, "model"), testkit.Model)
	tab.Choose("[name=llm_vendor]", "OpenAI")
	assert.NotContains(t, offered(tab, "model"), testkit.Model)
	assert.NotContains(t, offered(tab, "model"), "old")
	tab.Choose("[name=model]", "plain")
	assert.Equal(t, []string{"Model default"}, offered(tab, "effort"))
	tab.Choose("[name=model]", "wise")
	assert.Equal(t, []string{"Model default (low)", "low", "high"}, offered(tab, "effort"))
	tab.Press("main", "Save draft")
	tab.See("#version", "wise (vendor: OpenAI)")
	tab.See("#version", "Model default (low)")
	tab.Press("main", "Publish")
	tab.See(".refusal", "is required to publish")
	tab.Press(".bar", "Edit")
	tab.Choose("[name=effort]", "high")
	tab.Type("[name=initial_prompt]", "Fix it")
	tab.Press("main", "Save draft")
	tab.Press("main", "Publish")
	tab.See("#version .badge", "Ready")
	assert.Equal(t, "high", op.Value(versionOf(s, 1).Effort))

	wise.Deprecated = true
	s.Admin.Do(op.LLMModelsSet, wise)
	tab.Press(".bar", "Fork")
	tab.See("[name=model]", "wise (deprecated)")
	s.Admin.Do(op.LLMModelsDelete, wise.ModelRef)
	tab.Go(fleetPath + "/versions/2/edit")
	tab.See("[name=model]", "wise (not defined)")
	tab.Press("main", "Save draft")
	tab.See("#version", "wise (vendor: OpenAI)")
	assert.Equal(t, versionOf(s, 1).VersionSpec, versionOf(s, 2).VersionSpec)

	s.RewriteSpec(versionOf(s, 2), func(spec *op.VersionSpec) { spec.LLMVendor = nil })
	tab.Go(fleetPath + "/versions/2")
	tab.See("#version", "wise (vendor: None)")
}

// stock is a fleet with one of everything.
type stock struct {
	*webtest.Site
	agent, classifier op.WorkerVersion
	pool              op.Pool
}

func newStock(t *testing.T) stock {
	s := stock{Site: newSite(t)}
	s.Check("tests")
	s.Credential("forge-token", "made-up-secret")
	s.Admin.In("").Do(op.CredentialsCreate, op.CredentialCreate{Name: "registry", Value: "made-up-too", Description: "Reads the package registry"})
	s.LLMToken("made-up-key", func(in *op.LLMTokenCreate) { in.Name, in.LimitUSD = "Team key", new(50.0) })
	image := s.Admin.Do(op.ImagesRegister, op.ImageRegister{Ref: "registry.example.com/postgres:18", Name: "Postgres"})
	s.Admin.Do(op.AgentSkillsRegister, op.SkillRegister{Key: "style", Name: "House style", Description: "How we write Go"})
	skill := s.Admin.Do(op.AgentSkillVersionsCreateDraft, op.SkillVersionCreate{AgentSkillID: "style", Content: new("Keep files short.")})
	s.Admin.Do(op.AgentSkillVersionsPublish, op.SkillVersionRef{ID: skill.ID})
	s.agent = s.Agent("coder", func(f *op.VersionFields) {
		f.Env = &[]op.EnvVar{{Name: "GREETING", Source: op.EnvLiteral, Value: "two\nlines"}, testkit.SecretEnv("FORGE_TOKEN", "forge-token")}
		f.Services = &[]op.Service{{Name: "db", ImageID: op.ID(image.ID), Env: []op.EnvVar{{Name: "PGUSER", Source: op.EnvLiteral, Value: "app"}}}}
		f.MCPServers = &[]op.MCPServer{
			{Name: "docs", URL: "https://example.com/mcp", Headers: map[string]string{"Authorization": "Bearer ${FORGE_TOKEN}"}},
			{Name: "files", Command: "files", Args: []string{"--only", "a, b", ""}},
		}
		f.Hooks, f.SkillVersionIDs = &op.Hooks{Up: "make setup"}, &[]int64{skill.ID}
	})
	s.classifier = s.Classifier("triage", func(f *op.VersionFields) {
		f.Input = &op.ClassifierInput{Attachments: []op.AttachmentName{{Name: "mail.txt"}}, Questions: []json.RawMessage{[]byte(`{"key":"verdict"}`)}}
		f.Output = &op.ClassifierOutput{Checks: map[string]string{"tests": "{% if result.ok %}\npassed{% endif %}"}, Properties: map[string]string{"a.b=c": "{{ result.verdict }}"}}
	})
	s.pool = s.AgentPool("coders", testkit.Pinning(s.agent), testkit.Sized(2))
	s.Assign("build", s.pool.ID)
	for range 3 {
		s.NewTask("dev")
	}
	worker := s.Start(s.pool.ID)
	worker.Do(op.LeaseReportUsage, op.UsageReport{CostUSD: new(12.5)})
	worker.Do(op.LeaseReportLLMToken, op.LLMTokenReport{State: op.VendorOutOfCredit, Message: "Your balance is too low"})
	return s
}

func TestTheVersionEditorChangesOnlyWhatIsEdited(t *testing.T) {
	s := newStock(t)
	tab := s.SignIn(s.Admin, fleetPath)
	for _, version := range []op.WorkerVersion{s.classifier, s.agent} {
		fork := s.Admin.Do(op.WorkerVersionsFork, op.VersionEdit{ID: version.ID})
		tab.Go(fmt.Sprint(fleetPath, "/versions/", fork.ID, "/edit"))
		tab.Look("edit-" + version.WorkerKey)
		tab.Press("main", "Save draft")
		tab.See("#version", "Draft")
		assert.Equal(t, versionOf(s.Site, version.ID).VersionSpec, versionOf(s.Site, fork.ID).VersionSpec)
	}

	const env, sidecar = "#container > [aria-label=Environment]", "#container > [aria-label=Sidecars]"
	tab.Press(".bar", "Edit")
	tab.Click(env + " [data-removes-row]")
	tab.Click("[aria-label=Skills] [data-removes-row]")
	tab.Press(sidecar, "Add a variable")
	tab.Keys("1X\t\tv")
	tab.Press("main", "Save draft")
	tab.See(sidecar+" .list-row .list-row:nth-of-type(2) .refusal", "Name")
	tab.Look("edit-refused")
	tab.Type("[aria-invalid]", "X")
	const headers = "[aria-label^=Headers]"
	tab.Press(headers, "Add a header")
	tab.Keys("Authorization\tagain")
	tab.Press("main", "Save draft")
	tab.See(headers+" .refusal", "“Authorization” is there twice")
	tab.Click(headers + " .list-row:nth-of-type(2) [data-removes-row]")
	tab.Press("main", "Save draft")
	tab.Choose("[name=against]", "Changes from v1")
	tab.See(".patch .removed", "-GREETING=two")
	tab.See(".patch .removed", "-style v1")
	tab.See(".patch .added", "X=v")
	tab.Look("version-diff")
	edited := versionOf(s.Site, 4)
	assert.Equal(t, []op.EnvVar{testkit.SecretEnv("FORGE_TOKEN", "forge-token")}, edited.Env)
	assert.Len(t, edited.Services[0].Env, 2)
}

func TestRunningTheFleet(t *testing.T) {
	s := newStock(t)
	second := s.Agent("coder")
	pool := func() op.Pool { return s.Admin.Do(op.PoolsGet, op.ByID{ID: "coders"}) }
	tab := s.SignIn(s.Admin, fleetPath)
	tab.See("#pool-1", "1 of 2 in use")
	tab.See("#pool-1", "2 queued")
	tab.Press("#pool-1", "Pause")
	tab.See("#pool-1 .badge", "Paused")
	tab.Look("pools")
	tab.Press("#pool-1", "coders")
	tab.Press(".facts", "Repin")
	tab.Choose("#repin select", "coder v2")
	tab.Press("#repin", "Repin")
	tab.See(".facts", "coder v2")
	tab.Press(".bar", "Settings")
	tab.Type("#pool-settings [name=lease_budget_usd]", "x"+kb.Enter)
	tab.See("[data-field=lease_budget_usd] .refusal", "")
	tab.Look("pool-settings")
	tab.Type("#pool-settings [name=lease_budget_usd]", "20"+kb.Enter)
	tab.See(".facts", "$20")
	tab.Type("#pool-tokens input", "a"+kb.Enter)
	tab.Press("#reveal", "Done")
	tab.See("#pool-tokens li", "Revoke")
	tab.Look("pool")
	assert.True(t, pool().Paused)
	assert.Equal(t, second.ID, pool().WorkerVersionID)

	tab.Press(".tabs", "Pools")
	tab.Press(".tabs", "Providers")
	tab.See("#llm-token-1", "$12.50 of $50 this month")
	tab.See("#llm-token-1", "Your balance is too low")
	tab.Look("providers")
	tab.Press("#llm-token-1", "Release")
	tab.See("#llm-token-1 .badge", "Usable")
	tab.Press(".bar", "Instance-wide")
	tab.Press(".empty", "Add a provider")
	tab.Press("#new-provider", "Add")
	tab.See("#provider-2", "Add a token")
	assert.Nil(t, s.Admin.In("").Do(op.LLMProvidersGet, op.Owned{ID: "2"}).SpaceKey)

	tab.Go(fleetPath)
	tab.Press(".bar", "New pool")
	tab.Choose("#new-pool [name=worker_version_id]", "triage v1")
	tab.Press("#new-pool", "Create pool")
	tab.See("h1", "triage")
	tab.Press(".tabs", "Pools")
	tab.Click("[aria-label='Actions for the whole space']")
	tab.Press(".bar", "Stop all work")
	tab.Press("#confirm", "Stop all work")
	tab.See("#pool-2 .badge", "Paused")
	tab.Click("[aria-label='Actions for the whole space']")
	tab.Press(".bar", "Resume after a stop")
	tab.Gone("#pool-2 .badge")
}

func TestStockingAnEmptyFleet(t *testing.T) {
	s := newSite(t)
	tab := s.SignIn(s.Admin, fleetPath+"/credentials")
	tab.Press(".empty", "New credential")
	tab.Keys("key\ta" + kb.Enter + "b")
	tab.Look("new-credential")
	tab.Press("#new-credential", "Store")
	tab.See("#credential-1", "key")
	tab.Press(".tabs", "Images")
	tab.Press(".empty", "Register an image")
	tab.Keys("example.com/go\tGo" + kb.Enter)
	tab.See("#image-1", "example.com/go")
	tab.Press(".tabs", "Skills")
	tab.Press(".empty", "New skill")
	tab.Keys("Go" + kb.Enter)
	tab.Press(".empty", "New version")
	tab.Type("[name=content]", "Vet")
	tab.Look("edit-skill")
	tab.Press("main", "Save draft")
	tab.Press("main", "Publish")
	tab.See("#version .badge", "Ready")

	draft := s.Draft(op.Runner, "tests")
	tab.Go(fleetPath + "/versions/1/edit")
	tab.Type("[name=command]", "make")
	tab.Press("#container", "Add a variable")
	tab.Keys("KEY")
	tab.Choose("[data-switch]", "Credential")
	tab.Choose("select[data-case]", "key")
	tab.Look("edit-runner")
	tab.Press("main", "Save draft")
	tab.Press("main", "Publish")
	tab.See("#version .badge", "Ready")
	pool := s.Pool("testers", testkit.Pinning(draft))
	s.Assign("build", pool.ID)
	s.NewTask("dev")
	payload, err := json.Marshal(s.Start(pool.ID).Payload())
	require.NoError(t, err)
	assert.Contains(t, string(payload), `"a\nb"`, "a secret of several lines must arrive whole")
}

func TestAReaderSeesTheFleetAndNoAction(t *testing.T) {
	s := newStock(t)
	s.Draft(op.Agent, "coder")
	tab := s.SignIn(s.User(op.RoleRead), fleetPath)
	for _, page := range []struct{ name, path, shows string }{
		{"pools", "", "coder v1"},
		{"pool", "/pools/1", "OPS-1"},
		{"workers", "/workers", "Classifier"},
		{"worker", "/workers/1/new", "Draft"},
		{"version", "/versions/1", "FORGE_TOKEN from the credential forge-token"},
		{"draft", "/versions/3/edit", "Do the task."},
		{"skills", "/skills", "House style"},
		{"skill", "/skills/1", "Ready"},
		{"skill-version", "/skill-versions/1", "Keep files short."},
		{"images", "/images", "postgres:18"},
		{"credentials", "/credentials", "registry"},
		{"providers", "/llm-providers", "Team key"},
	} {
		tab.Go(fleetPath + page.path)
		tab.See("main", page.shows)
		assert.Zero(t, tab.Eval[int](`document.querySelectorAll("main :is([data-op], [data-opens], a[href$=edit], a[href$=new])").length`), page.name)
		tab.Look("reader-" + page.name)
	}
}
