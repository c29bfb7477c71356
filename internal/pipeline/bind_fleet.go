package pipeline

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/ops/fleet"
)

func init() {
	owners[op.NounWorkerVersion] = func(ctx context.Context, q *db.Queries, id int64) (*int64, error) {
		spaceID, err := q.WorkerVersionSpace(ctx, id)
		return &spaceID, err
	}
	owners[op.NounSkillVersion] = func(ctx context.Context, q *db.Queries, id int64) (*int64, error) {
		spaceID, err := q.AgentSkillVersionSpace(ctx, id)
		return &spaceID, err
	}

	bind(op.PoolsCreate, fleet.CreatePool)
	bind(op.PoolsGet, fleet.GetPool)
	bind(op.PoolsList, narrowedForWorkers(fleet.ListPools, op.Pool.ForWorkers))
	bind(op.PoolsUpdate, fleet.UpdatePool)
	bind(op.PoolsRepin, fleet.RepinPool)
	bind(op.PoolsArchive, fleet.ArchivePool)
	bind(op.PoolsUnarchive, fleet.UnarchivePool)
	bind(op.PoolsDelete, fleet.DeletePool)

	bind(op.WorkersRegister, fleet.RegisterWorker)
	bind(op.WorkersGet, fleet.GetWorker)
	bind(op.WorkersList, fleet.ListWorkers)
	bind(op.WorkersUpdate, fleet.UpdateWorker)
	bind(op.WorkersDelete, fleet.DeleteWorker)

	bind(op.WorkerVersionsCreateDraft, fleet.CreateVersion)
	bind(op.WorkerVersionsUpdateDraft, fleet.UpdateVersion)
	bind(op.WorkerVersionsPublish, fleet.PublishVersion)
	bind(op.WorkerVersionsFork, fleet.ForkVersion)
	bind(op.WorkerVersionsArchive, fleet.ArchiveVersion)
	bind(op.WorkerVersionsDiscard, fleet.DiscardVersion)
	bind(op.WorkerVersionsGet, fleet.GetVersion)
	bind(op.WorkerVersionsList, fleet.ListVersions)

	bind(op.AgentSkillsRegister, fleet.RegisterSkill)
	bind(op.AgentSkillsGet, fleet.GetSkill)
	bind(op.AgentSkillsList, fleet.ListSkills)
	bind(op.AgentSkillsUpdate, fleet.UpdateSkill)
	bind(op.AgentSkillsDelete, fleet.DeleteSkill)

	bind(op.AgentSkillVersionsCreateDraft, fleet.CreateSkillVersion)
	bind(op.AgentSkillVersionsUpdateDraft, fleet.UpdateSkillVersion)
	bind(op.AgentSkillVersionsPublish, fleet.PublishSkillVersion)
	bind(op.AgentSkillVersionsFork, fleet.ForkSkillVersion)
	bind(op.AgentSkillVersionsArchive, fleet.ArchiveSkillVersion)
	bind(op.AgentSkillVersionsDiscard, fleet.DiscardSkillVersion)
	bind(op.AgentSkillVersionsGet, fleet.GetSkillVersion)
	bind(op.AgentSkillVersionsList, fleet.ListSkillVersions)

	bind(op.ImagesRegister, fleet.RegisterImage)
	bind(op.ImagesGet, fleet.GetImage)
	bind(op.ImagesList, fleet.ListImages)
	bind(op.ImagesUpdate, fleet.UpdateImage)
	bind(op.ImagesDelete, fleet.DeleteImage)

	bind(op.LLMModelsList, fleet.ListModels)
	bind(op.LLMModelsSet, fleet.SetModel)
	bind(op.LLMModelsDelete, fleet.DeleteModel)
}
