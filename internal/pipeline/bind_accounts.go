package pipeline

import (
	"cadence/api/op"
	"cadence/internal/ops/accounts"
)

func init() {
	bind(op.SpacesCreate, accounts.CreateSpace)
	bind(op.SpacesGet, accounts.GetSpace)
	bind(op.SpacesList, accounts.ListSpaces)
	bind(op.SpacesUpdate, accounts.UpdateSpace)
	bind(op.SpacesArchive, accounts.ArchiveSpace)
	bind(op.SpacesUnarchive, accounts.UnarchiveSpace)
	bind(op.MembersSet, accounts.SetMember)
	bind(op.MembersList, accounts.ListMembers)
	bind(op.MembersDelete, accounts.DeleteMember)

	bind(op.UsersCreate, accounts.CreateUser)
	bind(op.UsersMe, accounts.Me)
	bind(op.UsersGet, accounts.GetUser)
	bind(op.UsersList, accounts.ListUsers)
	bind(op.UsersUpdate, accounts.UpdateUser)
	bind(op.UsersDeactivate, accounts.DeactivateUser)
	bind(op.UsersReactivate, accounts.ReactivateUser)
	bind(op.APITokensCreate, accounts.CreateToken)
	bind(op.APITokensList, accounts.ListTokens)
	bind(op.APITokensDelete, accounts.DeleteToken)
}
