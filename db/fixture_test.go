package db_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/require"

	"cadence/api"
	"cadence/api/client"
	"cadence/api/op"
	"cadence/internal/egress"
	"cadence/internal/github"
	"cadence/internal/github/githubtest"
	"cadence/internal/gitmirror/gittest"
	"cadence/internal/pipeline"
	"cadence/internal/testkit"
	"cadence/internal/worker/workspace"
)

// fillEveryTable uses each part of the product, and leaves work under way in those that tidy up after themselves.
func fillEveryTable(k *testkit.Kit) {
	k.Admin.Do(op.WebhooksCreate, op.WebhookCreate{
		Name: "chat", Events: []op.EventType{op.EventHoldPlaced}, URL: "https://chat.example.com/hook",
	})
	for _, fill := range []func(*testkit.Kit){fillPeople, fillBoard, fillRepository, fillGitHub, fillAgents, fillAdmissions} {
		fill(k)
	}
}

func fillPeople(k *testkit.Kit) {
	const password = "a made-up password"
	person := k.User(op.RoleWrite)
	person.Do(op.PasswordsSet, op.PasswordSet{Password: password})
	k.Admin.Do(op.InvitationsCreate, op.Invitation{Email: "ada@example.com", Name: "Ada"})
	_, err := k.Pipeline.SignInWithPassword(k.T.Context(), person.Do(op.UsersMe, struct{}{}).Email, password)
	require.NoError(k.T, err)
	_, err = k.Pipeline.SignInWithPassword(k.T.Context(), "ada@example.com", "a guess")
	require.Error(k.T, err)
	_, err = k.Admin.Call(op.ImagesRegister.Decl, op.Input{
		IdempotencyKey: "once", Body: []byte(`{"space_key": "OPS", "name": "tools", "ref": "registry.example.com/tools:1"}`),
	})
	require.NoError(k.T, err)
}

func fillBoard(k *testkit.Kit) {
	crew := k.Pool("crew", testkit.Sized(3))
	k.Workflow("dev", "build", "review")
	k.Assign("build", crew.ID)
	k.CreateCheck("build", k.Check("tests").Code)
	k.Sentinel("build", op.AllPassed, "review")
	k.WIP("dev", 5, "review")
	task := k.NewTask("dev", func(in *op.TaskCreate) {
		in.Description, in.Labels, in.Properties = "It's «quoted», with a \\ and a ✓.", []string{"bug"}, map[string]string{"area": "api"}
	})
	k.NewTask("dev", func(in *op.TaskCreate) {
		in.ParentID, in.DependsOn = op.ID(task.ID), []op.Ref{op.ID(k.NewTask("dev").ID)}
	})
	k.Attach(task, "notes.bin", "\x00\xff")
	k.Admin.Do(op.CommentsCreate, op.CommentCreate{OfTask: testkit.OfTask(task), Body: "Looks right."})

	worker := k.Start(crew.ID)
	worker.Do(op.LeaseHeartbeat, op.Heartbeat{})
	worker.Do(op.LeaseLog, op.LogChunk{Text: "building"})
	worker.Do(op.CheckResultsSet, op.CheckResultSet{Code: "tests", State: op.CheckPassed})
	worker.Do(op.LeaseComplete, op.Report{Details: json.RawMessage(`{"passed": 12}`)})
	k.Start(crew.ID).Do(op.LeaseAsk, op.Ask{Question: "Which version?"})

	k.Admin.Do(op.ScheduledRulesCreate, op.ScheduledRuleCreate{
		PoolID: "crew", SubjectKind: op.SubjectSpace, Cron: "0 3 * * *", TimeZone: "America/New_York"})
	const secret = "a-made-up-inbound-secret"
	k.Admin.Do(op.InboundSourcesCreate, op.InboundSourceCreate{Key: "alerts", Scheme: op.SchemeToken, Secret: secret})
	k.Admin.Do(op.InboundRulesCreate, op.InboundRuleCreate{
		SourceID: "alerts", Action: op.InboundComment, Task: task.Key, Body: "{{ event.text }}",
	})
	_, err := k.Pipeline.Deliver(k.T.Context(), pipeline.Delivery{
		SpaceKey: k.Space, SourceKey: "alerts", Header: http.Header{}, Token: secret, Body: []byte(`{"text": "It is slow."}`),
	})
	require.NoError(k.T, err)
}

// fillRepository has one worker lost and rescued, one save its work, and one still at work.
func fillRepository(k *testkit.Kit) {
	t, ctx := k.T, k.T.Context()
	server := httptest.NewServer(api.New(api.Config{Pipeline: k.Pipeline, Mount: []func(gin.IRouter){api.Git(k.Pipeline)}}))
	defer server.Close()
	editors := k.Pool("editors", testkit.Sized(2))
	workflow := k.Staff(editors)
	k.Admin.Do(op.RepositoriesSet, op.RepositorySet{
		WorkflowID: op.Ref(workflow), URL: gittest.New(t).Dir,
	})
	edit := func(script string) (save func()) {
		worker := k.Start(editors.ID)
		remote := client.New(server.URL, worker.Token)
		checkout := workspace.Workspace{
			Checkout: worker.Do(op.LeaseCheckout, op.CheckoutRequest{}), Dir: t.TempDir(), Env: gittest.Env(), Author: "editors", Message: "Save",
		}
		require.NoError(t, checkout.Create(ctx, func(path string) error {
			file, err := os.Create(path)
			require.NoError(t, err)
			defer file.Close()
			return remote.History(ctx, file)
		}))
		gittest.Sh(t, checkout.Dir, script)
		snapshot, err := checkout.Snapshot(ctx)
		require.NoError(t, err)
		pack, err := checkout.Pack(ctx, snapshot.Commit)
		require.NoError(t, err)
		require.NoError(t, remote.Keep(ctx, snapshot.Commit, pack))
		return func() {
			_, err := remote.Save(ctx, snapshot)
			require.NoError(t, err)
		}
	}
	k.NewTask(workflow)
	saveLate := edit("echo lost > file")
	k.Advance(k.Engine.HeartbeatTimeout)
	k.Sweep()
	save := edit("echo found > file")
	saveLate()
	save()
	k.NewTask(workflow)
	edit("echo unsaved > file")
}

// fillGitHub imports a maintainer's issue and skips a stranger's.
func fillGitHub(k *testkit.Kit) {
	hub := githubtest.New(k.T, k.Engine.Now)
	workflow, ref := k.Workflow("issues", "open", "merged"), op.RepositoryRef{WorkflowID: "issues"}
	k.Credential("github", githubtest.Token)
	k.Admin.Do(op.RepositoriesSet, op.RepositorySet{RepositoryRef: ref, URL: hub.CloneURL(), Credential: "github"})
	k.Admin.Do(op.GitHubConnectionsSet, op.GitHubConnectionSet{
		RepositoryRef: ref, Repository: githubtest.Repository, URL: hub.URL, Credential: "github",
	})
	hub.Open(githubtest.Maintainer, "Fix the footer", "It is upside down.", "agent")
	hub.Open("stranger", "Labelled by a template", "", "agent")
	syncer := github.Syncer{Engine: k.Engine, Client: egress.Client(egress.Ranges{netip.MustParsePrefix("127.0.0.1/32")})}
	_, err := syncer.Sync(k.T.Context(), workflow.ID)
	require.NoError(k.T, err)
}

func fillAgents(k *testkit.Kit) {
	k.Admin.Do(op.LLMModelsSet, op.ModelSet{Vendor: testkit.Vendor, Model: "in-house", Prices: op.ModelPrices{Input: new(1.0), Output: new(5.0)}})
	k.Admin.Do(op.AgentSkillsRegister, op.SkillRegister{Key: "style", Name: "Style", Description: "How we write."})
	skill := k.Admin.Do(op.AgentSkillVersionsCreateDraft, op.SkillVersionCreate{
		AgentSkillID: "style", Content: new("Be brief."),
	})
	k.Admin.Do(op.AgentSkillVersionsPublish, op.SkillVersionRef{ID: skill.ID})
	k.Credential("deploy-key", "a-made-up-credential")
	k.LLMToken("a-made-up-key")
	version := k.Agent("coder", testkit.WithEnv(testkit.SecretEnv("DEPLOY_KEY", "deploy-key")), func(v *op.VersionFields) { v.SkillVersionIDs = &[]int64{skill.ID} })
	coders := k.Pool("coders", testkit.Pinning(version))
	k.NewTask(k.Staff(coders))

	agent := k.Start(coders.ID)
	agent.Do(op.LeaseTranscript, op.TranscriptBatch{Entries: []op.TranscriptEntry{{At: time.Now(), Kind: op.TranscriptMessage, Text: "On it."}}})
	agent.Do(op.LeaseReportUsage, op.UsageReport{InputTokens: 1200, OutputTokens: 300})
	agent.Do(op.LeaseReportLLMToken, op.LLMTokenReport{State: op.VendorRateLimited, RetryAfterSeconds: 3600})
	k.NewTask(k.Staff(k.Pool("patient", testkit.Pinning(version), testkit.InContainers, func(in *op.PoolCreate) { in.WaitForLLMToken = new(true) })))
}

// fillAdmissions raises the instance's ceiling while two spaces wait, so that one leaves the room to the other.
func fillAdmissions(k *testkit.Kit) {
	k.Engine.MaxMillicpus = new(int64(1))
	k.NewTask(k.Staff(k.Pool("boxes", testkit.InContainers)))
	k.Admin = k.NewSpace("LATER")
	workflow := k.Staff(k.Pool("boxes", testkit.InContainers))
	k.Engine.MaxMillicpus = new(int64(64_000))
	k.NewTask(workflow)
}
