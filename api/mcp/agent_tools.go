package mcp

import (
	"net/http"
	"slices"

	"cadence/api/op"
)

// agentTools are the tools listed at /mcp?tools=agent. A model reads every tool's description on
// every call, so the supervisor's operations and the rarely useful ones are left out. They can
// still be called: the list is no guard.
var agentTools = []*op.Decl{
	op.TasksGet.Decl, op.TasksList.Decl, op.TasksExplain.Decl, op.TasksCreate.Decl, op.TasksUpdate.Decl, op.TasksTransition.Decl,
	op.CommentsList.Decl, op.CommentsCreate.Decl,
	op.CheckResultsSet.Decl,
	op.LeaseAsk.Decl, op.LeaseDefer.Decl, op.LeaseComplete.Decl,
}

// offered returns the test of whether the request asks to have a tool listed.
func offered(r *http.Request) (func(*op.Decl) bool, error) {
	switch r.URL.Query().Get("tools") {
	case "":
		return func(*op.Decl) bool { return true }, nil
	case "agent":
		return func(decl *op.Decl) bool { return slices.Contains(agentTools, decl) }, nil
	default:
		return nil, op.Refuse(http.StatusBadRequest, op.CodeMalformed, "tools must be agent, or be left out")
	}
}
