package op

import "time"

// Space holds one team's workflows, tasks and pools.
type Space struct {
	ID                        int64      `json:"id"`
	Key                       string     `json:"key" col:"KEY"`
	Name                      string     `json:"name" col:"NAME"`
	Role                      Role       `json:"role" col:"YOUR ROLE" doc:"The caller's role here."`
	MaxVCPUs                  *float64   `json:"max_vcpus" col:"MAX VCPU"`
	DefaultMaxLifetimeSeconds *int32     `json:"default_max_lifetime_seconds"`
	MaxUnattendedDispatches   int32      `json:"max_unattended_dispatches"`
	TaskBudgetUSD             *float64   `json:"task_budget_usd"`
	DailyBudgetUSD            *float64   `json:"daily_budget_usd"`
	CreatedAt                 time.Time  `json:"created_at"`
	ArchivedAt                *time.Time `json:"archived_at" col:"ARCHIVED"`
}

// SpaceCreate makes a space.
type SpaceCreate struct {
	Key                       string   `json:"key" rule:"required,format=space_key" doc:"Starts its tasks' keys, as OPS does OPS-12. It never changes."`
	Name                      string   `json:"name" rule:"required,format=line,max=200" doc:"What people call it."`
	MaxVCPUs                  *float64 `json:"max_vcpus,omitempty" rule:"min=0,max=1000000" doc:"The most vCPU that its leases use at once. Default: no ceiling."`
	DefaultMaxLifetimeSeconds *int32   `json:"default_max_lifetime_seconds,omitempty" rule:"min=1" doc:"The time limit of a pool that sets none."`
	MaxUnattendedDispatches   int32    `json:"max_unattended_dispatches,omitempty" rule:"min=1" doc:"A task is held after this many dispatches with no person acting on it. Default 50."`
	TaskBudgetUSD             *float64 `json:"task_budget_usd,omitempty" rule:"min=0,max=1000000" doc:"The most dollars that all the leases on one task may spend. Default: no budget."`
	DailyBudgetUSD            *float64 `json:"daily_budget_usd,omitempty" rule:"min=0,max=1000000" doc:"The most dollars that its leases may spend in one UTC day. Default: no budget."`
}

// SpaceUpdate edits a space.
type SpaceUpdate struct {
	InSpace
	Name                      *string           `json:"name,omitempty" rule:"format=line,min=1,max=200" doc:"A new name."`
	MaxVCPUs                  Nullable[float64] `json:"max_vcpus,omitzero" rule:"min=0,max=1000000" doc:"The most vCPU that its leases use at once, or null for no ceiling."`
	DefaultMaxLifetimeSeconds Nullable[int32]   `json:"default_max_lifetime_seconds,omitzero" rule:"min=1" doc:"The time limit of a pool that sets none, or null."`
	MaxUnattendedDispatches   *int32            `json:"max_unattended_dispatches,omitempty" rule:"min=1" doc:"A task is held after this many dispatches with no person acting on it."`
	TaskBudgetUSD             Nullable[float64] `json:"task_budget_usd,omitzero" rule:"min=0,max=1000000" doc:"The most dollars that all the leases on one task may spend, or null for no budget."`
	DailyBudgetUSD            Nullable[float64] `json:"daily_budget_usd,omitzero" rule:"min=0,max=1000000" doc:"The most dollars that its leases may spend in one UTC day, or null for no budget."`
}

// User is a person.
type User struct {
	ID            int64      `json:"id" col:"ID"`
	Email         string     `json:"email" col:"EMAIL"`
	Name          string     `json:"name" col:"NAME"`
	InstanceAdmin bool       `json:"instance_admin" col:"INSTANCE ADMIN"`
	CreatedAt     time.Time  `json:"created_at"`
	DeactivatedAt *time.Time `json:"deactivated_at" col:"DEACTIVATED"`
}

// UserRef names a user.
type UserRef struct {
	ID Ref `json:"id" rule:"required" doc:"The user's id or email address."`
}

// UserCreate adds a user.
type UserCreate struct {
	Email         string `json:"email" rule:"required,format=email,max=254" doc:"Their email address, which no other user may have."`
	Name          string `json:"name" rule:"required,format=line,max=200" doc:"Their name."`
	InstanceAdmin bool   `json:"instance_admin,omitempty" doc:"Make them an admin of the instance and of every space."`
}

// UserUpdate edits a user.
type UserUpdate struct {
	UserRef
	Email         *string `json:"email,omitempty" rule:"format=email,max=254" doc:"A new email address."`
	Name          *string `json:"name,omitempty" rule:"format=line,min=1,max=200" doc:"A new name."`
	InstanceAdmin *bool   `json:"instance_admin,omitempty" doc:"Whether they are an admin of the instance and of every space."`
}

// Member is a user's role in a space.
type Member struct {
	UserID      int64  `json:"user_id" col:"USER"`
	Email       string `json:"email" col:"EMAIL"`
	Name        string `json:"name" col:"NAME"`
	Role        Role   `json:"role" col:"ROLE"`
	Deactivated bool   `json:"deactivated" col:"DEACTIVATED"`
}

// MemberRef names a member.
type MemberRef struct {
	InSpace
	UserID Ref `json:"user_id" rule:"required" doc:"The user's id or email address."`
}

// MemberSet gives a user a role.
type MemberSet struct {
	MemberRef
	Role Role `json:"role" rule:"required" doc:"What they may do in the space."`
}

// APIToken is a user's or a pool's token, without its secret.
type APIToken struct {
	ID        int64     `json:"id" col:"ID"`
	Name      string    `json:"name" col:"NAME"`
	UserID    *int64    `json:"user_id" col:"USER"`
	PoolID    *int64    `json:"pool_id" col:"POOL"`
	CreatedAt time.Time `json:"created_at" col:"CREATED"`
}

// NewAPIToken is the only place where a token's secret appears.
type NewAPIToken struct {
	APIToken
	Token string `json:"token" col:"TOKEN" doc:"Shown this once. Cadence keeps only its hash."`
}

// TokenOwner names whose tokens are meant. With no field set, they are the caller's own.
type TokenOwner struct {
	UserID   Ref    `json:"user_id,omitempty" doc:"A user's id or email address. Default: you. Another's takes an instance admin."`
	SpaceKey string `json:"space_key,omitempty" doc:"The space of pool_id."`
	PoolID   Ref    `json:"pool_id,omitempty" doc:"A pool, in place of a user. It takes an admin of the pool's space."`
}

// APITokenCreate makes a token.
type APITokenCreate struct {
	Name string `json:"name" rule:"required,format=line,max=200" doc:"What it is for."`
	TokenOwner
}

// APITokenFilter picks one owner's tokens.
type APITokenFilter struct {
	TokenOwner
	Page
}

// APITokenRef names a token.
type APITokenRef struct {
	ID int64 `json:"id" rule:"required" doc:"The token's id."`
}

var (
	anyPerson      = Access{Level: InstanceLevel, Role: RoleRead}
	instanceAdmins = Access{Level: InstanceLevel, Role: RoleAdmin}
)

// The operations on spaces and their members.
var (
	SpacesCreate = declare[SpaceCreate, Space](Decl{
		Name: "spaces_create", Summary: "Create a space.",
		Access: instanceAdmins, Routes: create("/spaces"),
	})
	SpacesGet = declare[InSpace, Space](Decl{
		Name: "spaces_get", Summary: "Show a space and your role in it.",
		Effect: Reads, Access: readers, Routes: get(spacePath),
	})
	SpacesList = declare[Page, List[Space]](Decl{
		Name: "spaces_list", Summary: "List the spaces in which you have a role.",
		Effect: Reads, Access: anyPerson, Routes: get("/spaces"),
	})
	SpacesUpdate = declare[SpaceUpdate, Space](Decl{
		Name: "spaces_update", Summary: "Change a space's name or limits.",
		Access: admins, Routes: patch(spacePath),
	})
	SpacesArchive = declare[InSpace, Space](Decl{
		Name: "spaces_archive", Summary: "Stop a space dispatching and advancing tasks. Running leases go on to their end.",
		Access: admins, Routes: post(spacePath + "/archive"),
	})
	SpacesUnarchive = declare[InSpace, Space](Decl{
		Name: "spaces_unarchive", Summary: "Let an archived space dispatch and advance tasks again.",
		Access: admins, Routes: post(spacePath + "/unarchive"),
	})
	MembersSet = declare[MemberSet, Member](Decl{
		Name: "members_set", Summary: "Give a user a role in a space, or change it.",
		Access: admins, Routes: post(spacePath + "/members"),
	})
	MembersList = declare[SpacePage, List[Member]](Decl{
		Name: "members_list", Summary: "List a space's members and their roles.",
		Effect: Reads, Access: readers, Routes: get(spacePath + "/members"),
	})
	MembersDelete = declare[MemberRef, Deleted](Decl{
		Name: "members_delete", Summary: "Take away a user's role in a space.",
		Access: admins, Routes: remove(spacePath + "/members/:user_id"),
	})
)

// The operations on users and API tokens.
var (
	UsersCreate = declare[UserCreate, User](Decl{
		Name: "users_create", Summary: "Add a user.",
		Access: instanceAdmins, Routes: create("/users"),
	})
	UsersMe = declare[struct{}, User](Decl{
		Name: "users_me", Summary: "Show who you are.",
		Effect: Reads, Access: anyPerson, Routes: get("/users/me"),
	})
	UsersGet = declare[UserRef, User](Decl{
		Name: "users_get", Summary: "Show a user.",
		Effect: Reads, Access: instanceAdmins, Routes: get("/users/:id"),
	})
	UsersList = declare[Page, List[User]](Decl{
		Name: "users_list", Summary: "List every user.",
		Effect: Reads, Access: instanceAdmins, Routes: get("/users"),
	})
	UsersUpdate = declare[UserUpdate, User](Decl{
		Name: "users_update", Summary: "Change a user's name or email address, or whether they are an instance admin.",
		Access: instanceAdmins, Routes: patch("/users/:id"),
	})
	UsersDeactivate = declare[UserRef, User](Decl{
		Name: "users_deactivate", Summary: "Shut a user out, ending their sign-ins and deleting their API tokens.",
		Access: instanceAdmins, Routes: post("/users/:id/deactivate"),
	})
	UsersReactivate = declare[UserRef, User](Decl{
		Name: "users_reactivate", Summary: "Let a deactivated user back in, with their roles.",
		Access: instanceAdmins, Routes: post("/users/:id/reactivate"),
	})
	APITokensCreate = declare[APITokenCreate, NewAPIToken](Decl{
		Name: "api_tokens_create", Summary: "Make a token for yourself, another user or a pool. It is shown once.",
		Access: anyPerson, Routes: at(create, "/api_tokens", spacePath+"/api_tokens"),
	})
	APITokensList = declare[APITokenFilter, List[APIToken]](Decl{
		Name: "api_tokens_list", Summary: "List your tokens, another user's or a pool's.",
		Effect: Reads, Access: anyPerson, Routes: at(get, "/api_tokens", spacePath+"/api_tokens"),
	})
	APITokensDelete = declare[APITokenRef, Deleted](Decl{
		Name: "api_tokens_delete", Summary: "Revoke a token.",
		Access: anyPerson, Routes: remove("/api_tokens/:id"),
	})
)
