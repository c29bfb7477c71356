package samples

import (
	"encoding/json"
	"maps"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/testkit"
)

// Furnish fills the kit's space, and returns the holders of a live and an ended lease in it. The
// author writes what only its author or an admin may delete.
func Furnish(k *testkit.Kit, author testkit.Actor, database db.DBTX) (f Furniture, live, ended testkit.Actor) {
	workflow := k.Workflow("dev", "build", "review", "done")
	pool := k.Pool("builders", testkit.Sized(2), testkit.Scoped(op.ScopeSpace))
	rule := k.Assign("build", pool.ID)
	finished := k.NewTask("dev")
	first := k.Start(pool.ID)
	first.Succeed()
	task := k.NewTask("dev")
	second := k.Start(pool.ID)

	draft := k.Draft(op.Agent, "coder")
	f = Furniture{Space: k.Space, IDs: map[string]int64{
		"workflows": workflow.ID, "stages": workflow.Stages[1].ID, "to_stages": workflow.Stages[2].ID, "stage_rules": rule.ID,
		"pools": pool.ID, "workers": draft.WorkerID, "worker_versions": draft.ID, "ready_versions": pool.WorkerVersionID,
		"tasks": task.ID, "blockers": finished.ID, "leases": second.Lease.ID, "checks": k.Check(Key).ID,
		"users": k.User(op.RoleRead).Do(op.UsersMe, struct{}{}).ID, "wip_constraints": k.WIP("dev", 5, "done").ID,
	}}
	f.add(author, op.CommentsCreate.Decl, op.AttachmentsCreate.Decl, op.DependenciesCreate.Decl)
	f.add(k.Admin, op.APITokensCreate.Decl, op.ImagesRegister.Decl, op.AgentSkillsRegister.Decl, op.AgentSkillVersionsCreateDraft.Decl,
		op.ScheduledRulesCreate.Decl, op.InboundSourcesCreate.Decl)
	f.Add(k.Admin, op.InboundRulesCreate.Decl, f.Whole(op.InboundRulesCreate.Decl, false).With("task", task.Key))
	var delivery int64
	require.NoError(k.T, database.QueryRow(k.T.Context(), `INSERT INTO inbound_deliveries (source_id, headers, event, received_at)
		VALUES ($1, '{}', '{}', now()) RETURNING id`, f.IDs["inbound_sources"]).Scan(&delivery))
	f.IDs["inbound_deliveries"] = delivery
	f.Enqueue(k.Admin)
	f.AddSecrets(k.Admin)
	return f, second.Actor, first.Actor
}

// Enqueue replays the inbound delivery, whose match then waits behind the live lease.
func (f Furniture) Enqueue(admin testkit.Actor) {
	replay := op.DeliveryReplay{ID: op.ID(f.IDs["inbound_deliveries"])}
	matches := admin.Do(op.InboundDeliveriesReplay, replay).Matches
	f.IDs["inbound_queue"] = matches[len(matches)-1].ID
}

// AddSecrets adds the things that either a space or the instance can own.
func (f Furniture) AddSecrets(admin testkit.Actor) {
	f.add(admin, op.CredentialsCreate.Decl, op.LLMProvidersRegister.Decl, op.LLMTokensCreate.Decl)
}

// Whole is Input, with the optional fields without which an operation creates nothing of use.
func (f Furniture) Whole(decl *op.Decl, byWorker bool) Object {
	in, pool := f.Input(decl, byWorker), f.IDs["pools"]
	maps.Copy(in, map[*op.Decl]Object{
		op.DependenciesCreate.Decl:            {"task_id": f.IDs["blockers"], "blocker_id": f.IDs["tasks"]},
		op.APITokensCreate.Decl:               {"pool_id": pool},
		op.AgentSkillVersionsCreateDraft.Decl: {"content": "Be brief."},
		op.ScheduledRulesCreate.Decl:          {"pool_id": pool, "subject_kind": "space", "every_seconds": 3600},
		op.InboundRulesCreate.Decl:            {"pool_id": pool, "task": f.Space + "-1"},
	}[decl])
	return in
}

func (f Furniture) add(a testkit.Actor, decls ...*op.Decl) {
	for _, decl := range decls {
		f.Add(a, decl, f.Whole(decl, false))
	}
}

// Add calls an operation that creates something, and notes its id.
func (f Furniture) Add(a testkit.Actor, decl *op.Decl, in Object) {
	out, err := a.Send(decl, in.JSON())
	require.NoError(a.Kit.T, err, decl.Name)
	var made struct{ ID int64 }
	require.NoError(a.Kit.T, json.Unmarshal(out, &made))
	f.IDs[NounOf(decl)] = made.ID
}
