package pipeline

import (
	"cadence/api/op"
	"cadence/internal/ops/signin"
	"cadence/internal/ops/watch"
)

func init() {
	bind(op.SignInLinksCreate, signin.CreateLink)
	bind(op.InvitationsCreate, signin.Invite)
	bind(op.PasswordsGet, signin.GetPassword)
	bind(op.PasswordsSet, signin.SetPassword)

	bind(op.WorkflowsBoard, watch.Board)
	bind(op.AssigneesList, watch.ListAssignees)
	bind(op.NeedsList, watch.ListNeeds)
	bind(op.NeedsTotal, watch.CountNeeds)
	bind(op.ChangesWait, watch.WaitForChanges)
}
