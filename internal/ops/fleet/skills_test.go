package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/db"
)

func TestSkills(t *testing.T) {
	k := newInstall(t)
	const skills = space + "/agent_skills"
	id := k.rest("POST "+skills, `{"key": "style", "name": "Style", "description": "How we write."}`).created().
		has(`{"key": "style", "name": "Style", "description": "How we write.", "deprecated": false}`).id()
	assert.Equal(t, id, k.rest("POST "+skills, `{"key": "style", "name": "Again"}`).has(`{"name": "Style"}`).id())
	k.rest("POST "+skills, `{"key": "../style", "name": "Style"}`).invalid()
	k.skill("other")

	k.rest("PATCH "+skills+"/%d", `{"key": "other"}`, id).conflict("already_exists")
	k.rest("PATCH "+skills+"/%d", `{"key": "prose", "name": "Prose", "deprecated": true}`, id).id()
	k.rest("GET "+skills+"/prose", "").has(`{"name": "Prose", "deprecated": true, "description": "How we write."}`)
	k.mcp("agent_skills_delete", `{"space_key": "OPS", "id": "other"}`).has(`{"deleted": true}`)
	k.rest("GET "+skills, "").lists("key", "prose")
}

func TestAnAgentPinsReadySkillVersions(t *testing.T) {
	k := newInstall(t)
	first, second := k.skill("style"), k.skill("style")
	unpublished := k.mcp("agent_skill_versions_fork", `{"id": %d}`, second).id()
	carrying := func(ids string, args ...any) reply {
		return k.draft(op.Agent, sonnet+`, "initial_prompt": "Go.", "skill_version_ids": [`+ids+`]`, args...)
	}
	archive := func(id int64) reply { return k.mcp("agent_skill_versions_archive", `{"id": %d}`, id) }

	assert.Contains(t, carrying("%d", unpublished).invalid(), "is draft, not ready")
	assert.Contains(t, carrying("%d, %d", first, second).invalid(), "already listed")

	// A draft does not keep a skill version from being archived, and cannot then be published.
	draft := carrying("%d", first).id()
	archive(first).has(`{"state": "archived"}`)
	assert.Contains(t, k.mcp("worker_versions_publish", `{"id": %d}`, draft).invalid(), "is archived, not ready")

	ready := k.mcp("worker_versions_publish", `{"id": %d}`, carrying("%d", second).id()).id()
	assert.Equal(t, "version 2 of style is pinned by version 2 of agent; archive that worker version first", archive(second).conflict("pinned"))
	k.mcp("worker_versions_archive", `{"id": %d}`, ready).id()
	archive(second).has(`{"state": "archived"}`)
	k.mcp("agent_skills_delete", `{"space_key": "OPS", "id": "style"}`).conflict("in_use")
}

func TestPinnedSkillsComeInOrderWithTheirNearestDescription(t *testing.T) {
	k := newInstall(t)
	plain := k.skill("plain")
	described := k.mcp("agent_skill_versions_fork", `{"id": %d, "description": "Use it daily.", "content": "Be bold."}`, k.skill("described")).id()
	spaceID := as[struct{ ID int64 }](k.mcp("spaces_get", `{"space_key": "OPS"}`)).ID

	rows, err := k.Engine.Reader().AgentSkillVersionsPinned(t.Context(), spaceID, []int64{described, plain})
	require.NoError(t, err)
	assert.Equal(t, []db.AgentSkillVersionsPinnedRow{
		{Key: "described", Description: "Use it daily.", Content: "Be bold."}, {Key: "plain", Description: "A skill", Content: "Be brief."},
	}, rows)
}
