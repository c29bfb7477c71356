package fleet_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestPoolKindIsGivenOverRESTAndDerivedOverMCP(t *testing.T) {
	k := newInstall(t)
	versions := map[op.PoolKind]op.WorkerVersion{op.AgentPool: k.Agent("a"), op.RunnerPool: k.Runner("r"), op.ClassifierPool: k.Classifier("c")}
	for kind, v := range versions {
		k.rest("POST "+space+"/pools", `{"kind": %q, "size": 2, "worker_version_id": %d}`, kind, v.ID).created().
			has(`{"kind": %q, "size": 2, "worker_version_id": %d, "name": %q}`, kind, v.ID, v.WorkerKey).
			has(`{"runtime": "container", "paused": false, "debug": false, "lease_scopes": ["task"], "max_lifetime_seconds": null, "requires_check": null}`)
		k.mcp("pools_create", `{"space_key": "OPS", "size": 0, "worker_version_id": %d}`, v.ID).
			has(`{"kind": %q, "size": 0, "name": "%s-2"}`, kind, v.WorkerKey)
	}

	id := versions[op.RunnerPool].ID
	for _, kind := range []string{"Runner", "runnerpool", "HumanPool"} {
		k.rest("POST "+space+"/pools", `{"kind": %q, "size": 1, "worker_version_id": %d}`, kind, id).refused(http.StatusUnprocessableEntity, "invalid_kind")
	}
	assert.Equal(t, "kind is required", k.rest("POST "+space+"/pools", `{"size": 1, "worker_version_id": %d}`, id).invalid())
	k.mcp("pools_create", `{"space_key": "OPS", "kind": "RunnerPool", "size": 1, "worker_version_id": %d}`, id).unpermitted("kind")
	k.rest("POST "+space+"/pools", `{"kind": "RunnerPool", "worker_version_id": %d}`, id).invalid()
	k.rest("POST "+space+"/pools", `{"kind": "RunnerPool", "size": -1, "worker_version_id": %d}`, id).invalid()
}

func TestPoolSettings(t *testing.T) {
	k := newInstall(t)
	k.Pool("build")
	k.Pool("other")
	k.Check("approved")

	for field, value := range map[string]string{
		"debug": "true", "max_lifetime_seconds": "60", "lease_scopes": `["space"]`, "paused": "true", "name": `"x"`, "kind": `"AgentPool"`,
	} {
		k.rest("PATCH "+space+"/pools/build", `{%q: %s}`, field, value).unpermitted(field)
	}
	k.rest("PATCH "+space+"/pools/build", `{"size": 3}`).has(`{"size": 3}`)

	const settings = `"debug": true, "max_lifetime_seconds": 60, "paused": true, "requires_check": "approved",
		"lease_scopes": ["task", "parent", "dependencies", "workflow", "space"]`
	k.mcp("pools_update", `{"space_key": "OPS", "id": "build", `+settings+`}`)
	k.rest("GET "+space+"/pools/build", "").has(`{"size": 3, ` + settings + `}`)
	k.rest("PATCH "+space+"/pools/build/settings", `{"max_lifetime_seconds": null, "requires_check": null}`).
		has(`{"max_lifetime_seconds": null, "requires_check": null, "debug": true, "paused": true}`)

	update := func(member string) reply {
		return k.mcp("pools_update", `{"space_key": "OPS", "id": "build", %s}`, member)
	}
	assert.Contains(t, update(`"lease_scopes": ["task", "instance"]`).invalid(), "task, parent, dependencies, workflow, space")
	update(`"lease_scopes": []`).invalid()
	update(`"max_lifetime_seconds": 0`).invalid()
	update(`"requires_check": "missing"`).invalid()
	update(`"name": "12"`).invalid()
	update(`"name": "other"`).conflict("already_exists")
	update(`"runtime": "container"`).unpermitted("runtime")
	update(`"name": "Build farm"`).has(`{"name": "Build farm"}`)
}

func TestAPoolHasNoVendor(t *testing.T) {
	k := newInstall(t)
	created := k.mcp("pools_create", `{"space_key": "OPS", "size": 1, "worker_version_id": %d, "llm_vendor": "google"}`, k.Agent("coder").ID)
	updated := k.mcp("pools_update", `{"space_key": "OPS", "id": %d, "llm_vendor": "nobody"}`, created.id())
	assert.JSONEq(t, string(created.body), string(updated.body))
	assert.NotContains(t, string(updated.body), "vendor")

	tools := as[struct {
		Result struct {
			Tools []struct {
				Name        string
				InputSchema struct{ Properties map[string]any }
			}
		}
	}](k.send(http.MethodPost, "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`)).Result.Tools
	seen := 0
	for _, tool := range tools {
		if tool.Name == "pools_create" || tool.Name == "pools_update" {
			seen++
			assert.NotContains(t, tool.InputSchema.Properties, "llm_vendor")
			assert.NotContains(t, tool.InputSchema.Properties, "kind")
		}
	}
	assert.Equal(t, 2, seen)
}

func TestPinningAVersionThatCannotBeUsed(t *testing.T) {
	k := newInstall(t)
	pool := k.Pool("build")
	elsewhere := k.elsewhere().Runner("build")

	for _, id := range []int64{999_999, elsewhere.ID} {
		k.rest("PATCH "+space+"/pools/build", `{"worker_version_id": %d}`, id).refused(http.StatusUnprocessableEntity, "unknown_worker_version_id")
		for tool, member := range map[string]string{"pools_create": `"size": 1`, "pools_update": `"id": "build"`, "pools_repin": `"id": "build"`} {
			refusal := k.mcp(tool, `{"space_key": "OPS", %s, "worker_version_id": %d}`, member, id)
			assert.Equal(t, "unknown worker_version_id", refusal.refused(0, "unknown_worker_version_id"))
		}
	}

	archived := k.Admin.Do(op.WorkerVersionsArchive, op.VersionRef{ID: k.Runner("build").ID})
	for _, v := range []op.WorkerVersion{k.Agent("coder"), k.Draft(op.Runner, "build"), archived} {
		k.rest("POST "+space+"/pools", `{"kind": "RunnerPool", "size": 1, "worker_version_id": %d}`, v.ID).invalid()
		k.rest("PATCH "+space+"/pools/build", `{"size": 9, "worker_version_id": %d}`, v.ID).invalid()
		k.rest("POST "+space+"/pools/build/repin", `{"worker_version_id": %d}`, v.ID).invalid()
	}
	k.rest("GET "+space+"/pools/build", "").has(`{"size": 1, "worker_version_id": %d}`, pool.WorkerVersionID)
}

func TestALeaseRunsTheVersionPinnedWhenItWasCreated(t *testing.T) {
	k := newInstall(t)
	pool := k.Pool("build", testkit.Sized(2))
	k.queue(pool)
	next := k.Runner("build", func(f *op.VersionFields) { f.Command = op.Set("make next") })
	k.rest("POST "+space+"/pools/%d/repin", `{"worker_version_id": %d}`, pool.ID, next.ID).has(`{"version_number": 2, "queued": 1}`)
	k.queue(pool)

	for _, command := range []string{"true", "make next"} {
		payload := k.Acquire(pool.ID).Do(op.LeaseClaim, op.LeaseRef{})
		assert.Equal(t, command, *payload.Version.Command)
		assert.Equal(t, payload.Version.ID, payload.Lease.WorkerVersionID)
	}
}

func TestPausingStopsDispatchAndKeepsTheSize(t *testing.T) {
	k := newInstall(t)
	pool := k.Pool("build", testkit.InContainers, testkit.Sized(2))
	update := func(member string) reply {
		return k.mcp("pools_update", `{"space_key": "OPS", "id": "build", %s}`, member)
	}
	update(`"paused": true`).has(`{"paused": true, "size": 2}`)
	for range 4 {
		k.queue(pool)
	}
	k.rest("GET "+space+"/pools/build", "").has(`{"in_use": 0, "queued": 4}`)
	update(`"paused": false`).has(`{"in_use": 2, "queued": 2}`)
	update(`"size": 3`).has(`{"in_use": 3, "queued": 1}`)
	update(`"size": 1`).has(`{"in_use": 3, "queued": 1}`)
}

func TestResumingASpaceLeavesAPersonsPauseAlone(t *testing.T) {
	k := newInstall(t)
	k.Pool("kept")
	k.Pool("resumed")
	k.mcp("spaces_stop", `{"space_key": "OPS"}`)
	k.mcp("pools_update", `{"space_key": "OPS", "id": "kept", "paused": true}`)
	k.mcp("pools_update", `{"space_key": "OPS", "id": "resumed", "size": 2}`).has(`{"paused": true}`)
	k.mcp("spaces_resume", `{"space_key": "OPS"}`)
	k.rest("GET "+space+"/pools", "").lists("paused", true, false)
}

func TestRetiringAPool(t *testing.T) {
	k := newInstall(t)
	pool := k.Pool("build")
	const (
		ref      = `{"space_key": "OPS", "id": "build"}`
		inFlight = "pool has in-flight leases; pause and drain before retiring"
	)
	k.queue(pool)
	assert.Equal(t, inFlight, k.mcp("pools_archive", ref).conflict("active_leases"))
	worker := k.Start(pool.ID)
	assert.Equal(t, inFlight, k.mcp("pools_archive", ref).conflict("active_leases"))
	worker.Succeed()

	assert.Equal(t, "pool has lease history and cannot be deleted; archive it instead", k.mcp("pools_delete", ref).conflict("lease_history"))
	archived := as[op.Pool](k.mcp("pools_archive", ref))
	require.NotNil(t, archived.ArchivedAt)
	assert.Equal(t, archived.ArchivedAt, as[op.Pool](k.mcp("pools_archive", ref)).ArchivedAt)
	k.rest("GET "+space+"/pools", "").lists("name")
	k.rest("GET "+space+"/pools?archived=true", "").lists("name", "build")
	k.mcp("tasks_assign", `{"space_key": "OPS", "id": %d, "assignee": "pool:%d"}`, k.NewTask("flow").ID, pool.ID).conflict("pool_archived")
}

func TestUnarchivingAPoolStartsTheWorkThatWaitedForIt(t *testing.T) {
	k := newInstall(t)
	pool := k.Pool("build")
	k.Workflow("flow", "todo")
	k.Assign("todo", pool.ID)
	k.rest("POST "+space+"/pools/build/archive", "").id()
	task := k.NewTask("flow")
	require.Empty(t, k.Leases(task))
	k.rest("POST "+space+"/pools/build/unarchive", "").has(`{"archived_at": null, "queued": 1}`)
	assert.Len(t, k.Leases(task), 1)
}

func TestDeletingAPool(t *testing.T) {
	k := newInstall(t)
	unused, staffing := k.Pool("unused"), k.Pool("staffing")
	k.queue(k.Pool("busy"))
	k.Assign("todo", staffing.ID)

	assert.Contains(t, k.rest("DELETE "+space+"/pools/staffing", "").conflict("in_use"), "stage rules")
	k.rest("DELETE "+space+"/pools/unused", "").has(`{"id": %d, "deleted": true}`, unused.ID)
	k.rest("GET "+space+"/pools/unused", "").notFound()
}

func TestTheLifetimeChain(t *testing.T) {
	k := newInstall(t)
	provider := k.mcp("llm_providers_register", `{"space_key": "OPS", "vendor": %q}`, testkit.Vendor).id()
	k.mcp("llm_tokens_create", `{"provider_id": %d, "token": "made-up-token"}`, provider).id()
	pools := []op.Pool{k.AgentPool("a", testkit.Sized(9)), k.Pool("r", testkit.Sized(9)), k.ClassifierPool("c", testkit.Sized(9))}
	caps := func() (seconds []int32) {
		for _, pool := range pools {
			k.queue(pool)
			seconds = append(seconds, *k.Start(pool.ID).Lease.MaxLifetimeSeconds)
		}
		return seconds
	}

	assert.Equal(t, []int32{14400, 1800, 1800}, caps())
	k.Admin.Do(op.SpacesUpdate, op.SpaceUpdate{DefaultMaxLifetimeSeconds: op.Set[int32](900)})
	assert.Equal(t, []int32{900, 900, 900}, caps())
	k.mcp("pools_update", `{"space_key": "OPS", "id": "r", "max_lifetime_seconds": 5000}`).id()
	assert.Equal(t, []int32{900, 5000, 900}, caps())
}

func TestALeaseIsWarnedAndThenKilledAtItsPoolsCap(t *testing.T) {
	k := newInstall(t)
	pool := k.Pool("build", func(in *op.PoolCreate) { in.MaxLifetimeSeconds = op.Set[int32](200) })
	task := k.queue(pool)
	k.Advance(time.Hour) // Time in the queue does not count.
	worker := k.Start(pool.ID)
	beat := func() reply { return k.as(worker.Actor).rest("POST /leases/%d/heartbeat", "", worker.Lease.ID) }

	beat().has(`{"control": "continue"}`)
	k.Advance(100 * time.Second)
	beat().has(`{"control": "expire"}`)
	k.Advance(100 * time.Second)
	k.Sweep()

	leases := k.Leases(task)
	require.Len(t, leases, 1)
	assert.Equal(t, op.LeaseKilled, leases[0].State)
	assert.Equal(t, "dispatch blocked — manual intervention needed: build (lease killed: exceeded its max lifetime of 200s)", k.Task(task).Hold.Reason)
}

func TestAPoolsQueueIsCountedOnlySoFar(t *testing.T) {
	k := newInstall(t)
	pool := k.Pool("build")
	k.Exec(`INSERT INTO leases (space_id, pool_id, worker_version_id, runtime, subject_kind, subject_id, origin, stay, priority, millicpus, created_at)
		SELECT space_id, id, worker_version_id, runtime, 'workflow', n, 'schedule', 0, 0, 1000, now() FROM pools, generate_series(1, $1::integer) n`, op.MaxQueuedCount+5)
	k.rest("GET "+space+"/pools/%d", "", pool.ID).has(`{"queued": %d}`, op.MaxQueuedCount)
}
