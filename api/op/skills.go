package op

import "time"

// AgentSkill is a unit of instruction that agents can carry. Its text is in its versions.
type AgentSkill struct {
	ID          int64     `json:"id" col:"ID"`
	Key         string    `json:"key" col:"KEY"`
	Name        string    `json:"name" col:"NAME"`
	Description *string   `json:"description"`
	Deprecated  bool      `json:"deprecated" col:"DEPRECATED"`
	CreatedAt   time.Time `json:"created_at"`
}

// SkillRegister makes a skill.
type SkillRegister struct {
	InSpace
	Key string `json:"key" rule:"required,format=key,max=64" doc:"Unique in the space. Agents know the skill by it."`
	Label
	Deprecated bool `json:"deprecated,omitempty" doc:"Marks it as one to move away from. Agents can still carry it."`
}

// SkillUpdate edits a skill.
type SkillUpdate struct {
	ByID
	Key *string `json:"key,omitempty" rule:"format=key,max=64" doc:"A new key."`
	Relabel
	Deprecated *bool `json:"deprecated,omitempty" doc:"Marks it as one to move away from. Agents can still carry it."`
}

// AgentSkillVersion is one text of a skill.
type AgentSkillVersion struct {
	ID            int64  `json:"id" col:"ID"`
	AgentSkillID  int64  `json:"agent_skill_id"`
	AgentSkillKey string `json:"agent_skill_key" col:"SKILL"`
	VersionLife
	Description *string `json:"description"`
	Content     string  `json:"content"`
}

// SkillVersionFields set what a draft of a skill says.
type SkillVersionFields struct {
	Content     *string          `json:"content,omitempty" rule:"max=1048576" doc:"The instructions, in Markdown. Needed to publish."`
	Description Nullable[string] `json:"description,omitzero" rule:"max=1048576" doc:"When an agent should use it. Unset means the skill's own description."`
}

// SkillVersionCreate starts a draft from scratch.
type SkillVersionCreate struct {
	InSpace
	AgentSkillID Ref `json:"agent_skill_id" rule:"required" doc:"The skill's id or key."`
	SkillVersionFields
}

// SkillVersionRef names a skill version. Its id is enough.
type SkillVersionRef struct {
	InSpace
	AgentSkillID Ref   `json:"agent_skill_id,omitempty" doc:"If given, the skill that the version must belong to."`
	ID           int64 `json:"id" rule:"required,min=1" doc:"The skill version's id."`
}

// SkillVersionEdit changes a draft, or the copy that a fork makes.
type SkillVersionEdit struct {
	SkillVersionRef
	SkillVersionFields
}

// SkillVersionFilter picks skill versions.
type SkillVersionFilter struct {
	InSpace
	Page
	AgentSkillID Ref          `json:"agent_skill_id,omitempty" doc:"Only this skill's versions."`
	State        VersionState `json:"state,omitempty" doc:"Only versions in this state."`
}

const (
	skillPath         = spacePath + "/agent_skills/:id"
	skillVersionsPath = spacePath + "/agent_skills/:agent_skill_id/versions"
	skillVersionPath  = skillVersionsPath + "/:id"
	flatSkillVersions = spacePath + "/agent_skill_versions"
	flatSkillVersion  = flatSkillVersions + "/:id"
)

var skillVersionAdmins = admins.via(NounSkillVersion, "id")

// The operations on skills and their versions.
var (
	AgentSkillsRegister = declare[SkillRegister, AgentSkill](Decl{
		Name: "agent_skills_register", Summary: "Register a skill for agents to carry. A key that is taken gives the skill that has it.",
		Access: admins, Routes: create(spacePath + "/agent_skills"),
	})
	AgentSkillsGet = declare[ByID, AgentSkill](Decl{
		Name: "agent_skills_get", Summary: "Show a skill.",
		Effect: Reads, Access: readers, Routes: get(skillPath),
	})
	AgentSkillsList = declare[SpacePage, List[AgentSkill]](Decl{
		Name: "agent_skills_list", Summary: "List the space's skills.",
		Effect: Reads, Access: readers, Routes: get(spacePath + "/agent_skills"),
	})
	AgentSkillsUpdate = declare[SkillUpdate, AgentSkill](Decl{
		Name: "agent_skills_update", Summary: "Rename or deprecate a skill.",
		Access: admins, Routes: patch(skillPath),
	})
	AgentSkillsDelete = declare[ByID, Deleted](Decl{
		Name: "agent_skills_delete", Summary: "Delete a skill and its versions, if no worker version carries one.",
		Access: admins, Routes: remove(skillPath),
	})

	AgentSkillVersionsCreateDraft = declare[SkillVersionCreate, AgentSkillVersion](Decl{
		Name: "agent_skill_versions_create_draft", Summary: "Start a draft version of a skill.",
		Access: admins, Routes: at(create, skillVersionsPath, flatSkillVersions),
	})
	AgentSkillVersionsUpdateDraft = declare[SkillVersionEdit, AgentSkillVersion](Decl{
		Name: "agent_skill_versions_update_draft", Summary: "Edit a draft skill version.",
		Access: skillVersionAdmins, Routes: at(patch, skillVersionPath, flatSkillVersion),
	})
	AgentSkillVersionsPublish = declare[SkillVersionRef, AgentSkillVersion](Decl{
		Name: "agent_skill_versions_publish", Summary: "Freeze a draft skill version, so that an agent can carry it.",
		Access: skillVersionAdmins, Routes: at(post, skillVersionPath+"/publish", flatSkillVersion+"/publish"),
	})
	AgentSkillVersionsFork = declare[SkillVersionEdit, AgentSkillVersion](Decl{
		Name: "agent_skill_versions_fork", Summary: "Copy a skill version into a new draft, with any changes that are given.",
		Access: skillVersionAdmins, Routes: at(create, skillVersionPath+"/fork", flatSkillVersion+"/fork"),
	})
	AgentSkillVersionsArchive = declare[SkillVersionRef, AgentSkillVersion](Decl{
		Name: "agent_skill_versions_archive", Summary: "Retire a ready skill version that no ready worker version carries.",
		Access: skillVersionAdmins, Routes: at(post, "/agent_skill_versions/:id/archive", skillVersionPath+"/archive", flatSkillVersion+"/archive"),
	})
	AgentSkillVersionsDiscard = declare[SkillVersionRef, Deleted](Decl{
		Name: "agent_skill_versions_discard", Summary: "Delete a draft skill version.",
		Access: skillVersionAdmins, Routes: at(remove, "/agent_skill_versions/:id", skillVersionPath, flatSkillVersion),
	})
	AgentSkillVersionsGet = declare[SkillVersionRef, AgentSkillVersion](Decl{
		Name: "agent_skill_versions_get", Summary: "Show a skill version.",
		Effect: Reads, Access: readers.via(NounSkillVersion, "id"), Routes: at(get, skillVersionPath, flatSkillVersion),
	})
	AgentSkillVersionsList = declare[SkillVersionFilter, List[AgentSkillVersion]](Decl{
		Name: "agent_skill_versions_list", Summary: "List skill versions, newest first.",
		Effect: Reads, Access: readers, Routes: at(get, skillVersionsPath, flatSkillVersions),
	})
)
