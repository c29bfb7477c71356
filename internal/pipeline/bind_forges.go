package pipeline

import (
	"cadence/api/op"
	"cadence/internal/ops/forges"
)

func init() {
	bind(op.GitHubConnectionsSet, forges.SetGitHub)
	bind(op.GitHubConnectionsGet, forges.GetGitHub)
	bind(op.GitHubConnectionsList, forges.ListGitHub)
	bind(op.GitHubConnectionsSync, forges.SyncGitHub)
	bind(op.GitHubConnectionsDelete, forges.DeleteGitHub)
	bind(op.TasksGitHub, forges.GitHubLink)
}
