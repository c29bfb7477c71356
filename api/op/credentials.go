package op

import "time"

// Owner is embedded by the input of an operation on what belongs to a space or to the instance.
type Owner struct {
	SpaceKey string `json:"space_key,omitempty" doc:"The space's key. Leave it out for what belongs to the whole instance."`
}

// Owned names one thing of a space's or of the instance's.
type Owned struct {
	Owner
	ID Ref `json:"id" rule:"required" doc:"Its id, or its name if it has one."`
}

// OwnerPage lists what a space or the instance has.
type OwnerPage struct {
	Owner
	Page
}

// Sharing says who can use a secret.
type Sharing struct {
	SpaceKey      *string  `json:"space_key" col:"SPACE" doc:"The space that owns it. Null for the instance's."`
	Spaces        []string `json:"spaces" doc:"The only spaces that may use it; empty means all. A space is shown only itself."`
	AllowExternal bool     `json:"allow_external" doc:"Whether it reaches external pools. A space's own always does."`
}

// SharingChange says who can use a secret of the instance's.
type SharingChange struct {
	Spaces        *[]string `json:"spaces,omitempty" rule:"max=500,each=16" doc:"Limit the instance's to the spaces with these keys. Empty, the default, means all."`
	AllowExternal *bool     `json:"allow_external,omitempty" doc:"Let the instance's reach external pools, whose workers run on machines that you may not control."`
}

// Credential is a named secret. Its value is given only to leases that declare it.
type Credential struct {
	ID   int64  `json:"id" col:"ID"`
	Name string `json:"name" col:"NAME"`
	Sharing
	Description *string    `json:"description"`
	Live        bool       `json:"live" col:"LIVE" doc:"It has not been revoked."`
	Readable    bool       `json:"readable" col:"READABLE" doc:"The server's keys can decrypt it."`
	CreatedAt   time.Time  `json:"created_at"`
	UpdatedAt   time.Time  `json:"updated_at" col:"UPDATED"`
	RevokedAt   *time.Time `json:"revoked_at"`
}

// CredentialCreate stores a credential.
type CredentialCreate struct {
	Owner
	Name        string `json:"name" rule:"required,format=line,max=200" doc:"What a version's env calls it."`
	Value       string `json:"value" rule:"required,secret,max=65536" doc:"The secret. It cannot be read back."`
	Description string `json:"description,omitempty" rule:"max=4096" doc:"What it is for."`
	SharingChange
}

// CredentialUpdate changes a live credential.
type CredentialUpdate struct {
	Owned
	Value       *string          `json:"value,omitempty" rule:"secret,min=1,max=65536" doc:"A new secret, for workers that start from now on."`
	Description Nullable[string] `json:"description,omitzero" rule:"max=4096" doc:"What it is for."`
	SharingChange
}

var (
	ownerReaders = Access{Level: EitherLevel, Role: RoleRead}
	ownerAdmins  = Access{Level: EitherLevel, Role: RoleAdmin}
)

// inBoth gives an operation a route in a space and one on the instance.
func inBoth(route func(path string) []Route, path string) []Route {
	return at(route, spacePath+path, path)
}

// The operations on credentials.
var (
	CredentialsCreate = declare[CredentialCreate, Credential](Decl{
		Name: "credentials_create", Summary: "Store a named secret for a space or, with no space, for the instance.",
		Access: ownerAdmins, Routes: inBoth(create, "/credentials"),
	})
	CredentialsList = declare[OwnerPage, List[Credential]](Decl{
		Name: "credentials_list", Summary: "List credentials without their values. A space's list includes the instance's that it may use.",
		Effect: Reads, Access: ownerReaders, Routes: inBoth(get, "/credentials"),
	})
	CredentialsGet = declare[Owned, Credential](Decl{
		Name: "credentials_get", Summary: "Get a credential without its value.",
		Effect: Reads, Access: ownerReaders.via(NounCredential, "id"), Routes: inBoth(get, "/credentials/:id"),
	})
	CredentialsUpdate = declare[CredentialUpdate, Credential](Decl{
		Name: "credentials_update", Summary: "Replace a credential's value, or change who can use it.",
		Access: ownerAdmins.via(NounCredential, "id"), Routes: inBoth(patch, "/credentials/:id"),
	})
	CredentialsRevoke = declare[Owned, Credential](Decl{
		Name: "credentials_revoke", Summary: "Erase a credential's value, so that no further worker is given it.",
		Access: ownerAdmins.via(NounCredential, "id"), Routes: inBoth(post, "/credentials/:id/revoke"),
	})
)
