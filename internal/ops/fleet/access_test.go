package fleet_test

import (
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestViewingNeedsReadAndConfiguringNeedsAdmin(t *testing.T) {
	k := newInstall(t)
	// In a new database, one of everything has the id 1.
	pool := k.Pool("build")
	k.image("tools")
	k.skill("style")
	k.queue(pool)
	reader, writer, stranger, worker := k.as(k.User(op.RoleRead)), k.as(k.User(op.RoleWrite)), k.as(k.User("")), k.as(k.Start(pool.ID).Actor)

	ofFleet := regexp.MustCompile(`^(pools|workers|worker_versions|images|agent_skills|agent_skill_versions)_`)
	checked := 0
	for _, decl := range op.All() {
		if !ofFleet.MatchString(decl.Name) || decl == op.PoolsAcquire.Decl || decl.Name == "worker_versions_render_output" {
			continue
		}
		checked++
		arguments := `{"space_key": "OPS", "id": 1}`
		if strings.HasSuffix(decl.Name, "_list") {
			arguments = `{"space_key": "OPS"}`
		}
		if strings.HasSuffix(decl.Name, "_list") || strings.HasSuffix(decl.Name, "_get") {
			assert.Nil(t, reader.mcp(decl.Name, "%s", arguments).refusal, decl.Name)
			stranger.mcp(decl.Name, "%s", arguments).notFound()
		} else {
			writer.mcp(decl.Name, "%s", arguments).refused(http.StatusForbidden, op.CodeForbidden)
		}
		if decl != op.PoolsList.Decl {
			worker.mcp(decl.Name, "%s", arguments).refused(http.StatusForbidden, op.CodeForbidden)
		}
	}
	assert.GreaterOrEqual(t, checked, 39)

	worker.mcp("pools_list", `{}`).lists("name", "build")
	stranger.rest("POST /worker_versions/1/archive", "").notFound()
	stranger.rest("DELETE /agent_skill_versions/1", "").notFound()
	k.as(k.User(op.RoleAdmin)).rest("POST /agent_skill_versions/1/archive", "").has(`{"state": "archived"}`)
}

func TestOneSpaceCannotReachAnothersFleet(t *testing.T) {
	k := newInstall(t)
	theirs := k.elsewhere().Pool("build")
	k.Runner("build")
	for _, path := range []string{"/pools/1", "/workers/1", "/workers/build/versions/1"} {
		k.rest("GET "+space+path, "").notFound()
		k.rest("GET /spaces/WEB"+path, "").has(`{"id": %d}`, theirs.ID)
	}
}

func TestAWorkerSeesOnlyTheNamesOfPools(t *testing.T) {
	k := newInstall(t)
	pool := k.Pool("build", testkit.Sized(3), func(in *op.PoolCreate) { in.LeaseBudgetUSD = op.Set(5.0) })
	k.Workflow("dev", "work")
	k.Assign("work", pool.ID)
	k.NewTask("dev")
	worker := k.Start(pool.ID).Actor

	assert.Equal(t, []op.Pool{{ID: pool.ID, Name: "build", Kind: op.RunnerPool, Runtime: op.RuntimeExternal}},
		worker.Do(op.PoolsList, op.PoolFilter{}).Items)
	assert.EqualValues(t, 3, k.User(op.RoleRead).Do(op.PoolsList, op.PoolFilter{}).Items[0].Size)
	_, err := worker.Try(op.PoolsGet, op.ByID{ID: "build"})
	assert.True(t, op.HasCode(err, op.CodeForbidden), err)
}

func TestNoOtherResultShowsAWorkerTheFleet(t *testing.T) {
	fleet := []reflect.Type{reflect.TypeFor[op.Pool](), reflect.TypeFor[op.Worker](), reflect.TypeFor[op.WorkerVersion]()}
	var shows func(*op.Shape) bool
	shows = func(shape *op.Shape) bool {
		return slices.Contains(fleet, shape.Type) || shape.Elem != nil && shows(shape.Elem) ||
			slices.ContainsFunc(shape.Fields(), func(field op.Field) bool { return shows(field.Shape) })
	}
	var showing []string
	for _, decl := range op.All() {
		if decl.Access.Workers && shows(decl.OutputShape()) {
			showing = append(showing, decl.Name)
		}
	}
	assert.Equal(t, []string{"pools_list"}, showing)
}
