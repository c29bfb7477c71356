package fleet_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

func TestRegisteringAWorker(t *testing.T) {
	k := newInstall(t)
	register := func(kind, key, name string) reply {
		return k.rest("POST "+space+"/workers", `{"kind": %q, "key": %q, "name": %q}`, kind, key, name)
	}
	first := register("Runner", "ci_build-2", "Build").created().has(`{"kind": "Runner", "key": "ci_build-2", "name": "Build", "description": null}`)
	assert.JSONEq(t, string(first.body), string(register("Agent", "ci_build-2", "Other").body))
	assert.NotEqual(t, first.id(), k.elsewhere().Runner("ci_build-2").WorkerID)

	for _, key := range []string{"", "Build", "2build", "-build", "_build", "a b", "a.b"} {
		register("Runner", key, "Build").invalid()
	}
	register("Human", "ada", "Ada").invalid()
	register("Classifier", "spam", "Spam").created()

	page := k.rest("GET "+space+"/workers?limit=1", "")
	page.lists("key", "ci_build-2")
	k.mcp("workers_list", `{"space_key": "OPS", "cursor": %q}`, *as[op.List[op.Worker]](page).NextCursor).has(`{"next_cursor": null}`).lists("key", "spam")
}

func TestUpdatingAWorker(t *testing.T) {
	k := newInstall(t)
	pool := k.Pool("build")
	k.Runner("idle")
	const route = "PATCH " + space + "/workers/build"

	k.rest(route, `{"kind": "Agent"}`).unpermitted("kind")
	k.mcp("workers_update", `{"space_key": "OPS", "id": "build", "command": "true"}`).unpermitted("command")
	k.rest(route, `{"key": "Bad"}`).invalid()
	k.rest(route, `{"key": "idle"}`).conflict("already_exists")

	k.queue(pool)
	assert.Equal(t, "worker has an active lease — drain or cancel before renaming", k.rest(route, `{"key": "make"}`).conflict("active_leases"))
	k.rest(route, `{"key": "build", "name": "Make", "description": "Compiles."}`).has(`{"name": "Make", "description": "Compiles."}`)
	k.rest("PATCH "+space+"/workers/idle", `{"key": "spare"}`).has(`{"key": "spare"}`)

	k.Start(pool.ID).Succeed()
	k.rest(route, `{"key": "make", "description": null}`).id()
	k.rest("GET "+space+"/workers/make", "").has(`{"key": "make", "name": "Make", "description": null}`)
}

func TestDeletingAWorker(t *testing.T) {
	k := newInstall(t)
	unused := k.Runner("unused")
	k.mcp("worker_versions_fork", `{"id": %d}`, unused.ID).id()
	pool := k.Pool("build")
	remove := func(key string) reply { return k.mcp("workers_delete", `{"space_key": "OPS", "id": %q}`, key) }

	remove("build").conflict("pinned")
	k.queue(pool)
	k.Start(pool.ID).Succeed()
	k.rest("POST "+space+"/pools/build/repin", `{"worker_version_id": %d}`, k.Runner("successor").ID).id()
	remove("build").conflict("lease_history")

	k.rest("DELETE "+space+"/workers/unused", "").refused(http.StatusMethodNotAllowed, "method_not_allowed")
	remove("unused").has(`{"deleted": true}`)
	k.mcp("worker_versions_get", `{"id": %d}`, unused.ID).notFound()
}

func TestImages(t *testing.T) {
	k := newInstall(t)
	register := func(ref string) reply { return k.rest("POST "+space+"/images", `{"ref": %q, "name": "Tools"}`, ref) }
	digest := "registry.example.com/tools@sha256:" + strings.Repeat("ab", 32)
	id := register("registry.example.com:5000/team/tools:1.2").created().has(`{"name": "Tools", "description": null, "deprecated": false}`).id()
	register(digest).created().has(`{"ref": %q}`, digest)
	assert.Equal(t, id, register("registry.example.com:5000/team/tools:1.2").id())
	for _, ref := range []string{"", "two words", "Tools:1", "tools:", "tools@sha256:abc", "https://example.com/tools", "--privileged"} {
		register(ref).invalid()
	}

	k.rest("PATCH "+space+"/images/%d", `{"ref": "tools:2"}`, id).unpermitted("ref")
	k.mcp("images_update", `{"space_key": "OPS", "id": %d, "ref": "tools:2"}`, id).unpermitted("ref")
	assert.Contains(t, k.rest("GET "+space+"/images/Tools", "").invalid(), "more than one image")
	k.mcp("images_get", `{"space_key": "OPS", "id": %q}`, digest).has(`{"ref": %q}`, digest)

	k.rest("PATCH "+space+"/images/%d", `{"name": "Old", "description": "Going.", "deprecated": true}`, id).id()
	k.rest("GET "+space+"/images/Old", "").has(`{"id": %d, "description": "Going.", "deprecated": true}`, id)
	k.rest("GET "+space+"/images", "").lists("name", "Old", "Tools")
}

func TestAReferencedImageIsNotDeleted(t *testing.T) {
	k := newInstall(t)
	k.image("main")
	k.image("sidecar")
	remove := func(name string) reply { return k.mcp("images_delete", `{"space_key": "OPS", "id": %q}`, name) }
	draft := k.draft(op.Runner, `"command": "true", "image_id": "main", "services": [{"name": "db", "image_id": "sidecar"}]`).id()

	assert.Contains(t, remove("main").conflict("in_use"), "version 1 of runner")
	remove("sidecar").conflict("in_use")
	k.mcp("worker_versions_update_draft", `{"id": %d, "services": []}`, draft).id()
	remove("sidecar").has(`{"deleted": true}`)

	k.mcp("worker_versions_publish", `{"id": %d}`, draft).id()
	k.mcp("worker_versions_archive", `{"id": %d}`, draft).id()
	remove("main").conflict("in_use")
}
