package config

import (
	"context"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/ops/forges"
)

func (s *survey) readGitHub(ctx context.Context) error {
	for i, entry := range s.file.Workflows {
		view, err := forges.GetGitHub(ctx, s.tx, op.RepositoryRef{WorkflowID: op.Ref(entry.Key)})
		if err == nil {
			s.file.Workflows[i].Value.GitHub = new(spacefile.GitHub(view.GitHubSettings))
		} else if !op.HasCode(err, op.CodeNotFound) {
			return err
		}
	}
	return nil
}

// applyGitHub sets only the connections that have changed, for the same reason as applyRepositories.
func (a *applier) applyGitHub(ctx context.Context) (err error) {
	for _, entry := range a.file.Workflows {
		had, _ := a.before.file.Workflows.Get(entry.Key)
		at, workflow := a.top.In("workflows", entry.Key, "github"), op.RepositoryRef{WorkflowID: op.Ref(entry.Key)}
		switch github := entry.Value.GitHub; {
		case github != nil && (had.GitHub == nil || ownText("", *had.GitHub) != ownText("", *github)):
			err = a.do(ctx, at, forges.SetGitHub, op.GitHubConnectionSet{RepositoryRef: workflow, GitHubSettings: op.GitHubSettings(*github)})
		case github == nil && had.GitHub != nil && a.prune:
			err = a.do(ctx, at, forges.DeleteGitHub, workflow)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
