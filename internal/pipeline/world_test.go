package pipeline_test

import (
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/engine"
	. "cadence/internal/testkit"
)

// world is an install with one of everything in each of two spaces, and every kind of caller in
// the first. It can be put back as it was, so that no call sees what another did.
type world struct {
	*Kit
	home, abroad furniture
	actors       map[callers]Actor
	// The statements that compare the tables with their copies, empty them and fill them again.
	differs, empty, refill string
}

func newWorld(t testing.TB) *world {
	// A fuzz target may not write to the output of the test that made its world.
	k := New(t, func(config *engine.Config) { config.Log = slog.Default() })
	w := &world{Kit: k, actors: map[callers]Actor{
		anonymous: k.As(""), nonMember: k.User(""), reader: k.User(op.RoleRead), writer: k.User(op.RoleWrite),
		spaceAdmin: k.User(op.RoleAdmin), instanceAdmin: k.Admin,
	}}
	other := &Kit{T: t, Space: "WEB", Engine: k.Engine, Pipeline: k.Pipeline, Admin: k.NewSpace("WEB")}
	w.abroad = w.furnish(other, other.Admin)
	w.home = w.furnish(k, w.actors[writer])
	w.remember()
	return w
}

// furnish fills a space. The author writes what only its author or an admin may delete.
func (w *world) furnish(k *Kit, author Actor) furniture {
	workflow := k.Workflow("dev", "build", "review", "done")
	pool := k.Pool("builders", Sized(2), Scoped(op.ScopeSpace))
	rule := k.Assign("build", pool.ID)
	finished := k.NewTask("dev")
	dead := k.Start(pool.ID)
	dead.Succeed()
	task := k.NewTask("dev")
	live := k.Start(pool.ID)
	w.actors[liveWorker], w.actors[deadWorker], w.actors[poolToken] = live.Actor, dead.Actor, k.PoolToken(pool.ID)

	draft := k.Draft(op.Agent, "coder")
	f := furniture{space: k.Space, ids: map[string]int64{
		"workflows": workflow.ID, "stages": workflow.Stages[1].ID, "to_stages": workflow.Stages[2].ID, "stage_rules": rule.ID,
		"pools": pool.ID, "workers": draft.WorkerID, "worker_versions": draft.ID, "ready_versions": pool.WorkerVersionID,
		"tasks": task.ID, "blockers": finished.ID, "leases": live.Lease.ID, "checks": k.Check(sampleKey).ID,
		"users": Do(k.User(op.RoleRead), op.UsersMe, struct{}{}).ID, "wip_constraints": k.WIP("dev", 5, "done").ID,
	}}
	f.add(author, op.CommentsCreate.Decl, nil)
	f.add(author, op.AttachmentsCreate.Decl, nil)
	f.add(author, op.DependenciesCreate.Decl, object{"task_id": finished.ID, "blocker_id": task.ID})
	f.add(k.Admin, op.APITokensCreate.Decl, object{"pool_id": pool.ID})
	f.add(k.Admin, op.ImagesRegister.Decl, nil)
	f.add(k.Admin, op.AgentSkillsRegister.Decl, nil)
	f.add(k.Admin, op.AgentSkillVersionsCreateDraft.Decl, object{"content": "Be brief."})
	f.add(k.Admin, op.ScheduledRulesCreate.Decl, object{"pool_id": pool.ID, "subject_kind": "space", "every_seconds": 3600})
	f.add(k.Admin, op.InboundSourcesCreate.Decl, nil)
	f.add(k.Admin, op.InboundRulesCreate.Decl, object{"pool_id": pool.ID, "task": task.Key})
	f.ids["inbound_deliveries"] = Scalar[int64](k, `INSERT INTO inbound_deliveries (source_id, headers, event, received_at)
		VALUES ($1, '{}', '{}', now()) RETURNING id`, f.ids["inbound_sources"])
	f.ids["inbound_queue"] = Do(k.Admin, op.InboundDeliveriesReplay, op.DeliveryReplay{ByID: op.ByID{ID: op.ID(f.ids["inbound_deliveries"])}}).Matches[0].ID
	f.addSecrets(k.Admin)
	return f
}

// furnishInstance adds the things that the instance itself can own.
func (w *world) furnishInstance() furniture {
	f := furniture{ids: map[string]int64{}}
	f.addSecrets(w.Admin)
	w.Exec(`DROP SCHEMA remembered CASCADE`)
	w.remember()
	return f
}

func (f furniture) addSecrets(admin Actor) {
	f.add(admin, op.CredentialsCreate.Decl, nil)
	f.add(admin, op.LLMProvidersRegister.Decl, nil)
	f.add(admin, op.LLMTokensCreate.Decl, nil)
}

// add calls an operation that creates something, and notes its id.
func (f furniture) add(a Actor, decl *op.Decl, extra object) {
	in := f.input(decl, instanceAdmin)
	maps.Copy(in, extra)
	out, err := a.Call(decl, op.Input{Body: in.json()})
	require.NoError(a.Kit.T, err, decl.Name)
	f.ids[nounOf(decl)] = reflect.ValueOf(out).FieldByName("ID").Int()
}

func (w *world) call(kind callers, decl *op.Decl, in object) *op.Error {
	return w.send(kind, decl, in.json())
}

// send returns the refusal, if there is one. None may be a 500, which is also what an operation
// with no handler gives.
func (w *world) send(kind callers, decl *op.Decl, body []byte) *op.Error {
	_, err := w.actors[kind].Call(decl, op.Input{Body: body})
	refusal := op.AsError(err)
	assert.Less(w.T, op.Value(refusal).Status, http.StatusInternalServerError, "%s by %s of %.300s", decl.Name, callerNames[kind], body)
	return refusal
}

func (w *world) remember() {
	w.Exec(`CREATE SCHEMA remembered`)
	var differs, empty, refill []string
	for _, table := range Scalar[[]string](w.Kit, `SELECT array_agg(tablename::text) FROM pg_tables WHERE schemaname = 'public'`) {
		w.Exec(fmt.Sprintf(`CREATE TABLE remembered.%[1]s AS TABLE %[1]s`, table))
		// Putting a space's setup back gives it a new revision.
		const rows = `ARRAY(SELECT to_jsonb(t) - 'setup_revision' FROM %s t ORDER BY 1)`
		differs = append(differs, fmt.Sprintf(rows+" <> "+rows, table, "remembered."+table))
		empty = append(empty, fmt.Sprintf(`%[1]s_ AS (DELETE FROM %[1]s)`, table))
		refill = append(refill, fmt.Sprintf(`%[1]s_ AS (INSERT INTO %[1]s OVERRIDING SYSTEM VALUE TABLE remembered.%[1]s)`, table))
	}
	// Foreign keys are checked at the end of a statement, so within one the tables need no order.
	atOnce := func(steps []string) string { return "WITH " + strings.Join(steps, ", ") + " SELECT true" }
	w.differs, w.empty, w.refill = "SELECT "+strings.Join(differs, " OR "), atOnce(empty), atOnce(refill)
}

// reset puts every table back, and reports whether any had changed.
func (w *world) reset() (changed bool) {
	return Scalar[bool](w.Kit, w.differs) && Scalar[bool](w.Kit, w.empty) && Scalar[bool](w.Kit, w.refill)
}
