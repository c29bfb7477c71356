package op

import "slices"

// Role is what a person may do in a space.
type Role string

// The roles, each including those before it.
const (
	RoleRead  Role = "read"
	RoleWrite Role = "write"
	RoleAdmin Role = "admin"
)

// Values lists the roles from least to most.
func (Role) Values() []Role { return []Role{RoleRead, RoleWrite, RoleAdmin} }

// Includes reports whether r allows all that other does.
func (r Role) Includes(other Role) bool {
	return slices.Index(r.Values(), r) >= slices.Index(r.Values(), other)
}

// Level says where an operation acts.
type Level int

const (
	// SpaceLevel acts in the space that space_key names.
	SpaceLevel Level = iota
	// InstanceLevel acts in no space. There every person has RoleWrite and an instance admin
	// RoleAdmin.
	InstanceLevel
	// EitherLevel acts in a space if one is named, and otherwise on what belongs to the whole
	// instance, which takes an instance admin.
	EitherLevel
)

// Access says who may call an operation.
type Access struct {
	Level Level
	// Role is the least that a person needs. Empty means that no person may call it.
	Role Role
	// Workers lets a live lease's token call it, on the tasks in its reach.
	Workers bool
	// EndedWorkers lets the token of a lease that has ended or deferred get as far as the handler.
	EndedWorkers bool
	// PoolTokens lets a pool's token call it.
	PoolTokens bool
	// Anyone lets a caller with no token call it.
	Anyone bool
	// Via finds the space from a row's id, so that the caller need not name it.
	Via *Via
}

// Via names the input field that holds an id, and the kind of row that it identifies.
type Via struct {
	Field string
	Noun  Noun
}

// Noun is a kind of row whose id alone leads to its space.
type Noun string

// The rows that can be addressed without a space.
const (
	NounLease         Noun = "lease"
	NounWorkerVersion Noun = "worker version"
	NounSkillVersion  Noun = "agent skill version"
	NounCredential    Noun = "credential"
	NounLLMProvider   Noun = "LLM provider"
	NounLLMToken      Noun = "LLM token"
)

var (
	readers           = Access{Role: RoleRead}
	writers           = Access{Role: RoleWrite}
	admins            = Access{Role: RoleAdmin}
	readersAndWorkers = Access{Role: RoleRead, Workers: true}
	writersAndWorkers = Access{Role: RoleWrite, Workers: true}
)

func (a Access) via(noun Noun, field string) Access {
	a.Via = &Via{Field: field, Noun: noun}
	return a
}
