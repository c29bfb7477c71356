package pipeline

import (
	"cadence/api/op"
	"cadence/internal/ops/signin"
)

func init() {
	bind(op.SignInLinksCreate, signin.CreateLink)
	bind(op.InvitationsCreate, signin.Invite)
	bind(op.PasswordsGet, signin.GetPassword)
	bind(op.PasswordsSet, signin.SetPassword)
}
