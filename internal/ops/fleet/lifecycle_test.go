package fleet_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

// The two things that have versions, each with the field that it needs in order to be published.
var versioned = []struct{ noun, registration, field string }{
	{"worker", `"kind": "Runner", `, "command"},
	{"agent_skill", "", "content"},
}

func TestTheLifecycleOverREST(t *testing.T) {
	for _, v := range versioned {
		t.Run(v.noun, func(t *testing.T) {
			k := newInstall(t)
			owners := space + "/" + v.noun + "s"
			owner := k.rest("POST "+owners, `{%s"key": "one", "name": "One"}`, v.registration).created().id()
			k.rest("POST "+owners, `{%s"key": "two", "name": "Two"}`, v.registration).created()
			versions, bare := fmt.Sprintf("%s/%d/versions", owners, owner), "/"+v.noun+"_versions"

			id := k.rest("POST "+versions, "").created().has(`{"state": "draft", "number": 1, "published_at": null}`).id()
			assert.Contains(t, k.rest("POST "+versions+"/%d/publish", "", id).invalid(), v.field+" is required")
			k.rest("POST "+bare+"/%d/archive", "", id).conflict("not_ready")
			k.rest("PATCH "+versions+"/%d", `{%q: "first"}`, id, v.field).has(`{%q: "first"}`, v.field)
			k.rest("PATCH "+owners+"/two/versions/%d", `{%q: "wrong owner"}`, id, v.field).notFound()
			ready := k.rest("POST "+versions+"/%d/publish", "", id).has(`{"state": "ready"}`)
			publishedAt := as[op.VersionLife](ready).PublishedAt
			require.NotNil(t, publishedAt)

			requireFrozen := func() {
				k.rest("PATCH "+versions+"/%d", `{%q: "second"}`, id, v.field).conflict("not_draft")
				k.rest("POST "+versions+"/%d/publish", "", id).conflict("not_draft")
				assert.Contains(t, k.rest("DELETE "+bare+"/%d", "", id).conflict("not_draft"), "archive a ready one instead")
				k.rest("GET "+versions+"/%d", "", id).has(`{%q: "first"}`, v.field)
			}
			requireFrozen()

			fork := k.rest("POST "+versions+"/%d/fork", "", id).created().
				has(`{"state": "draft", "number": 2, "forked_from_id": %d, "published_at": null, %q: "first"}`, id, v.field).id()
			assert.Equal(t, publishedAt, as[op.VersionLife](k.rest("POST "+bare+"/%d/archive", "", id).has(`{"state": "archived"}`)).PublishedAt)
			k.rest("POST "+bare+"/%d/archive", "", id).conflict("not_ready")
			k.rest("POST "+versions+"/%d/fork", `{%q: "third"}`, id, v.field).created().has(`{"number": 3, %q: "third"}`, v.field)
			requireFrozen()

			k.rest("DELETE "+bare+"/%d", "", fork).has(`{"id": %d, "deleted": true}`, fork)
			k.rest("GET "+versions+"/%d", "", fork).notFound()
			k.rest("GET "+versions, "").lists("number", 3, 1)
			k.rest("GET "+versions+"?state=archived", "").lists("number", 1)
			k.rest("GET "+owners+"/two/versions", "").lists("number")
			k.rest("GET "+owners+"/none/versions", "").notFound()
		})
	}
}

func TestTheLifecycleOverMCPNeedsOnlyTheID(t *testing.T) {
	for _, v := range versioned {
		t.Run(v.noun, func(t *testing.T) {
			k := newInstall(t)
			k.mcp(v.noun+"s_register", `{"space_key": "OPS", %s"key": "one", "name": "One"}`, v.registration).id()
			id := k.mcp(v.noun+"_versions_create_draft", `{"space_key": "OPS", "%s_id": "one"}`, v.noun).id()
			call := func(verb string, id int64) reply { return k.mcp(v.noun+"_versions_"+verb, `{"id": %d}`, id) }

			k.mcp(v.noun+"_versions_update_draft", `{"id": %d, %q: "text"}`, id, v.field).id()
			call("publish", id).has(`{"state": "ready"}`)
			call("discard", call("fork", id).id()).has(`{"deleted": true}`)
			call("archive", id).id()
			call("get", id).has(`{"state": "archived", %q: "text"}`, v.field)
			call("get", 999_999).notFound()
			k.mcp(v.noun+"_versions_list", `{"space_key": "OPS"}`).lists("id", id)
		})
	}
}

func TestAVersionInUseIsNotArchived(t *testing.T) {
	k := newInstall(t)
	pool := k.Pool("build")
	archive := func() reply { return k.rest("POST /worker_versions/%d/archive", "", pool.WorkerVersionID) }

	k.rest("POST "+space+"/pools/build/archive", "").id()
	assert.Equal(t, "version 1 of build is pinned by pool build; repin the pool first", archive().conflict("pinned"))
	k.rest("POST "+space+"/pools/build/unarchive", "").id()
	k.queue(pool)
	archive().conflict("pinned")

	k.rest("POST "+space+"/pools/build/repin", `{"worker_version_id": %d}`, k.Runner("build").ID).id()
	assert.Equal(t, "version 1 of build has active leases; drain them first", archive().conflict("active_leases"))
	k.Start(pool.ID).Succeed()
	archive().has(`{"state": "archived"}`)
}

// race starts the calls together, in an order that turns with the round, and returns their errors.
func race(round int, calls ...func() error) []error {
	errs, start := make([]error, len(calls)), make(chan struct{})
	var running sync.WaitGroup
	for n := range calls {
		i := (n + round) % len(calls)
		running.Go(func() {
			<-start
			errs[i] = calls[i]()
		})
	}
	close(start)
	running.Wait()
	return errs
}

func calling[In, Out any](k install, o op.Op[In, Out], in In, out *Out) func() error {
	return func() (err error) {
		*out, err = k.Admin.Try(o, in)
		return err
	}
}

const rounds = 20

func TestPublishingWhileAnotherEdits(t *testing.T) {
	k := newInstall(t)
	for round := range rounds {
		ref := op.VersionRef{ID: k.Draft(op.Runner, "build").ID}
		var published, edited op.WorkerVersion
		errs := race(round,
			calling(k, op.WorkerVersionsPublish, ref, &published),
			calling(k, op.WorkerVersionsUpdateDraft, op.VersionEdit{VersionRef: ref, Command: op.Set("edited")}, &edited))

		require.NoError(t, errs[0])
		assert.Equal(t, published, k.Admin.Do(op.WorkerVersionsGet, ref), "a ready version changed")
		assert.Equal(t, errs[1] == nil, *published.Command == "edited")
		assert.True(t, errs[1] == nil || op.HasCode(errs[1], "not_draft"), errs[1])
	}
}

func TestArchivingWhileAnotherPins(t *testing.T) {
	k := newInstall(t)
	k.Pool("build")
	for round := range rounds {
		id := k.Runner("build").ID
		errs := race(round,
			calling(k, op.WorkerVersionsArchive, op.VersionRef{ID: id}, new(op.WorkerVersion)),
			calling(k, op.PoolsRepin, op.PoolRepin{ID: "build", WorkerVersionID: id}, new(op.Pool)),
			calling(k, op.PoolsCreate, op.PoolCreate{Size: 1, WorkerVersionID: id}, new(op.Pool)))

		if errs[0] == nil {
			assert.True(t, op.HasCode(errs[1], op.CodeInvalid) && op.HasCode(errs[2], op.CodeInvalid), errs)
		} else {
			assert.True(t, op.HasCode(errs[0], "pinned") && errs[1] == nil && errs[2] == nil, errs)
		}
	}
	assert.Zero(t, k.Scalar[int](`SELECT count(*) FROM pools p JOIN worker_versions v ON v.id = p.worker_version_id WHERE v.state <> 'ready'`))
}
