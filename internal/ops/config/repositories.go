package config

import (
	"context"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/ops/workspaces"
)

func (s *survey) readRepositories(ctx context.Context) error {
	for i, entry := range s.file.Workflows {
		view, err := workspaces.GetRepository(ctx, s.tx, op.RepositoryRef{WorkflowID: op.Ref(entry.Key)})
		if err == nil {
			s.file.Workflows[i].Value.Repository = new(carried(spacefile.Repository{}, view))
		} else if !op.HasCode(err, op.CodeNotFound) {
			return err
		}
	}
	return nil
}

// applyRepositories sets only those that have changed, because what a repository may do depends on
// who set it last.
func (a *applier) applyRepositories(ctx context.Context) (err error) {
	for _, entry := range a.file.Workflows {
		had, _ := a.before.file.Workflows.Get(entry.Key)
		at, workflow := a.top.In("workflows", entry.Key, "repository"), op.RepositoryRef{WorkflowID: op.Ref(entry.Key)}
		switch repository := entry.Value.Repository; {
		case repository != nil && (had.Repository == nil || *had.Repository != *repository):
			err = a.do(ctx, at, workspaces.SetRepository, carried(op.RepositorySet{RepositoryRef: workflow}, *repository))
		case repository == nil && had.Repository != nil && a.prune:
			err = a.do(ctx, at, workspaces.DeleteRepository, workflow)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
