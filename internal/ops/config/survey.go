package config

import (
	"context"
	"fmt"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/engine"
	"cadence/internal/ops/fleet"
)

// The nouns by which a report names the parts of a file.
const (
	nounWorkflow    = "workflow"
	nounStage       = "stage"
	nounCheck       = "check"
	nounPool        = "pool"
	nounWorker      = "worker"
	nounSkill       = "skill"
	nounImage       = "image"
	nounSchedule    = "schedule"
	nounSource      = "inbound source"
	nounInboundRule = "inbound rule"
	nounWebhook     = "webhook"
)

func partName(noun, key string) string { return noun + " " + key }

// survey is a space as a file, with the ids and versions that a file does not have.
type survey struct {
	tx   *engine.Tx
	file spacefile.File
	// caveats say where the file cannot describe the space exactly.
	caveats []string

	ids  map[string]int64
	keys map[string]string
	// pools are all of them, archived ones too.
	pools []op.Pool
	// webhooks are all of them, even those that no file can list.
	webhooks []op.Webhook
	// workerVersions has each worker's current version, then its newest if that is another.
	workerVersions map[string][]op.WorkerVersion
	skillVersions  map[string]op.AgentSkillVersion
	rules          map[int64][]storedRule
	wips           map[int64][]op.WIPConstraint
}

func takeSurvey(ctx context.Context, tx *engine.Tx) (*survey, error) {
	s := &survey{
		tx: tx, ids: map[string]int64{}, keys: map[string]string{}, workerVersions: map[string][]op.WorkerVersion{},
		skillVersions: map[string]op.AgentSkillVersion{}, rules: map[int64][]storedRule{}, wips: map[int64][]op.WIPConstraint{},
	}
	// Nearly every step names pools, yet which of them the file lists is known only at the end.
	for _, archived := range []bool{false, true} {
		pools, err := fleet.ListPools(ctx, tx, op.PoolFilter{Page: everything.Page, Archived: archived})
		if err != nil {
			return nil, err
		}
		for _, pool := range pools.Items {
			if s.id(nounPool, pool.Name) == 0 {
				s.pools = append(s.pools, pool)
				s.remember(nounPool, pool.Name, pool.ID)
			}
		}
	}
	for _, step := range surveySteps {
		if err := step(s, ctx); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *survey) remember(noun, key string, id int64) {
	s.ids[partName(noun, key)], s.keys[fmt.Sprint(noun, id)] = id, key
}

// id is zero if the space has no such thing.
func (s *survey) id(noun, key string) int64 { return s.ids[partName(noun, key)] }

// ref names a thing by its key or, if it was deleted, by the id that it had. Nil gives nothing.
func (s *survey) ref(noun string, id *int64) op.Ref {
	if id == nil {
		return ""
	}
	if key, known := s.keys[fmt.Sprint(noun, *id)]; known {
		return op.Ref(key)
	}
	return op.ID(*id)
}

// unlisted returns the keys that are to be pruned: those that the space had and the file lacks.
func (a *applier) unlisted[T any](had, listed spacefile.Map[T]) (keys []string) {
	for _, entry := range had {
		if a.prune && !listed.Has(entry.Key) {
			keys = append(keys, entry.Key)
		}
	}
	return keys
}
