package op

import "time"

// SignInLink lets one browser in, once.
type SignInLink struct {
	UserID    int64     `json:"user_id" col:"USER"`
	URL       string    `json:"url" col:"URL" doc:"Shown only now. Whoever opens it is signed in as the user."`
	ExpiresAt time.Time `json:"expires_at" col:"EXPIRES"`
}

// SignInLinkCreate asks for a sign-in link.
type SignInLinkCreate struct {
	UserID         int64 `json:"user_id,omitempty" rule:"min=1" doc:"Whom it signs in. Default yourself; anyone else takes an instance admin."`
	ForgetPassword bool  `json:"forget_password,omitempty" doc:"Also remove their password and sign them out everywhere, so that they can choose another. Takes an instance admin."`
}

// Invitation names someone to let in.
type Invitation struct {
	Email string `json:"email" rule:"required,format=email,max=254" doc:"Their email address. Cadence sends no mail: pass the link on yourself."`
	Name  string `json:"name" rule:"required,format=line,max=200" doc:"Their name."`
}

// PasswordSet chooses one's own password.
type PasswordSet struct {
	Password        string `json:"password" rule:"required,secret,max=1024" doc:"The new password, of at least 10 characters."`
	CurrentPassword string `json:"current_password,omitempty" rule:"secret,max=1024" doc:"The password that it replaces, if there is one."`
}

// PasswordState says whether a person can sign in without a link.
type PasswordState struct {
	Set bool `json:"set"`
}

// The operations that let people into the web interface.
var (
	SignInLinksCreate = declare[SignInLinkCreate, SignInLink](Decl{
		Name: "sign_in_links_create", Summary: "Make a link that signs one browser in, within 15 minutes.",
		Access: Access{Level: InstanceLevel, Role: RoleWrite}, Routes: create("/sign_in_links"),
	})
	InvitationsCreate = declare[Invitation, SignInLink](Decl{
		Name: "invitations_create", Summary: "Add a person if they are new, and make a link that signs them in, within 7 days.",
		Access: Access{Level: InstanceLevel, Role: RoleAdmin}, Routes: create("/invitations"),
	})
	PasswordsGet = declare[struct{}, PasswordState](Decl{
		Name: "passwords_get", Summary: "Say whether you have a password.",
		Effect: Reads, Access: Access{Level: InstanceLevel, Role: RoleWrite}, Routes: get("/password"),
	})
	PasswordsSet = declare[PasswordSet, PasswordState](Decl{
		Name: "passwords_set", Summary: "Choose your password, which signs you out of every browser.",
		Effect: Unlocked, Access: Access{Level: InstanceLevel, Role: RoleWrite}, Routes: post("/password"),
	})
)
