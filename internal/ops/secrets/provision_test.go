package secrets_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/runtime"
	"cadence/internal/testkit"
)

func TestAnAgentsPayload(t *testing.T) {
	k := newKit(t)
	k.LLMToken(" the-token\n")
	k.Admin.Do(op.LLMProvidersUpdate, op.LLMProviderUpdate{ID: testkit.Vendor, BaseURL: op.Set("https://llm.example.com")})
	k.Credential("deploy", "the-key")
	k.Admin.Do(op.AgentSkillsRegister, op.SkillRegister{Key: "style", Name: "Style"})
	skill := k.Admin.Do(op.AgentSkillVersionsCreateDraft, op.SkillVersionCreate{
		AgentSkillID: "style", Content: new("Be brief."),
	}).ID
	k.Admin.Do(op.AgentSkillVersionsPublish, op.SkillVersionRef{ID: skill})
	version := k.Agent("full", testkit.WithEnv(testkit.SecretEnv("KEY", "deploy"), op.EnvVar{Name: "MODE", Source: op.EnvLiteral, Value: "fast"}),
		func(f *op.VersionFields) { f.Effort, f.SkillVersionIDs = op.Set("high"), &[]int64{skill} })

	payload := staffed(k, k.AgentPool("full", testkit.Pinning(version))).start().Payload()
	assert.Equal(t, map[string]string{"KEY": "the-key", "MODE": "fast", "LLM_TOKEN": "the-token", "LLM_PROVIDER": "anthropic"}, payload.Env)
	assert.Equal(t, []string{"KEY", "LLM_TOKEN"}, payload.Secrets)
	assert.Equal(t, []string{testkit.Model, "high", "https://llm.example.com"}, []string{payload.Model, payload.Effort, payload.LLMBaseURL})
	assert.Equal(t, []op.PayloadSkill{{Key: "style", Description: "Style", Content: "Be brief."}}, payload.Skills)

	payload = staffed(k, k.AgentPool("plain")).start().Payload()
	payload.Briefing = nil // It has questions of another kind.
	plain, err := op.Marshal(payload)
	require.NoError(t, err)
	assert.NotRegexp(t, `"effort":"|"questions"|the-key`, string(plain))
}

func TestAVersionWithNoVendorStartsWithNoToken(t *testing.T) {
	k := newKit(t)
	version := k.Agent("old")
	k.RewriteSpec(version, func(spec *op.VersionSpec) { spec.LLMVendor = nil })
	worker := staffed(k, k.AgentPool("old", testkit.Pinning(version))).start()
	assert.Empty(t, worker.Payload().Env)
	worker.Refused(op.LeaseReportLLMToken, op.LLMTokenReport{State: op.VendorRejected}, "no_llm_token")
}

func TestContainers(t *testing.T) {
	k := newKit(t)
	credential := k.Credential("db", "the-password")
	image := k.Admin.Do(op.ImagesRegister, op.ImageRegister{Ref: "registry.example.com/db:1", Name: "db"})
	version := k.Runner("tests", func(f *op.VersionFields) {
		f.Size = &op.Size{CPU: 1.5, Memory: "1Gi"}
		f.Services = &[]op.Service{{Name: "db", ImageID: "db", Command: "serve", Env: []op.EnvVar{
			testkit.SecretEnv("PASSWORD", "db"), {Name: "PORT", Source: op.EnvLiteral, Value: "5432"},
		}}}
	})
	tests := staffed(k, k.Pool("tests", testkit.Pinning(version), testkit.InContainers, testkit.Sized(2)))

	spec, err := tests.containers()
	require.NoError(t, err)
	assert.Equal(t, runtime.Container{Image: k.Engine.DefaultImage, Millicpus: 1500, MemoryBytes: 1 << 30}, spec.Container)
	assert.Equal(t, []runtime.Sidecar{{
		Image: image.Ref, Millicpus: 500, MemoryBytes: 512 << 20, Name: "db", Command: "serve",
		Env: map[string]string{"PORT": "5432"}, Secrets: map[string]string{"PASSWORD": "the-password"},
	}}, spec.Sidecars)

	worker := k.As(spec.Token)
	assert.Empty(t, worker.Do(op.LeaseClaim, op.LeaseRef{}).Env, "a sidecar's secret is not the worker's")
	assert.Equal(t, "[REDACTED]", *worker.Do(op.LeaseComplete, op.Report{Reason: "the-password"}).Reason)

	k.Admin.Do(op.CredentialsRevoke, owned(credential.ID))
	assert.Contains(t, k.Task(k.NewTask(tests.workflow)).Hold.Reason, `spin-up failed: there is no live credential "db"`)
}

func TestOnlyAContainerPoolNeedsAnImage(t *testing.T) {
	k := newKit(t, func(c *engine.Config) { c.DefaultImage = "" })
	task := k.NewTask(k.Staff(k.Pool("boxed", testkit.InContainers)))
	assert.Contains(t, k.Task(task).Hold.Reason, "spin-up failed: the version names no image")
	assert.Empty(t, staffed(k, k.Pool("outside")).env())
}
