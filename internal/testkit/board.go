package testkit

import (
	"crypto/rand"
	"math"
	"sync"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

// Workflow creates a workflow of those stages, with auto-advance on.
func (k *Kit) Workflow(key string, stageKeys ...string) op.Workflow {
	k.T.Helper()
	in := op.WorkflowCreate{Key: key, Name: key, AutoAdvanceEnabled: true}
	for _, stage := range stageKeys {
		in.Stages = append(in.Stages, op.NewStage{Key: stage})
	}
	return k.Admin.Do(op.WorkflowsCreate, in)
}

// Check defines a check that anyone can set, or as adjust says.
func (k *Kit) Check(code string, adjust ...func(*op.CheckDefine)) op.Check {
	k.T.Helper()
	in := op.CheckDefine{Code: code, Name: code}
	for _, change := range adjust {
		change(&in)
	}
	return k.Admin.Do(op.ChecksCreate, in)
}

// Rule adds any stage rule.
func (k *Kit) Rule(in op.StageRuleCreate) op.StageRule {
	k.T.Helper()
	return k.Admin.Do(op.StageRulesCreate, in)
}

// Assign has the pool work the tasks that enter the stage.
func (k *Kit) Assign(stage op.Ref, poolID int64) op.StageRule {
	k.T.Helper()
	return k.Rule(op.StageRuleCreate{StageID: stage, Kind: op.RuleAssignment, PoolID: op.ID(poolID)})
}

// CreateCheck has the stage set a defined check to pending on entry.
func (k *Kit) CreateCheck(stage op.Ref, code string) op.StageRule {
	k.T.Helper()
	return k.Rule(op.StageRuleCreate{StageID: stage, Kind: op.RuleCheck, CheckCode: code, Mode: op.CheckCreate})
}

// RequireCheck gates the stage on a defined check.
func (k *Kit) RequireCheck(stage op.Ref, code string) op.StageRule {
	k.T.Helper()
	return k.Rule(op.StageRuleCreate{StageID: stage, Kind: op.RuleCheck, CheckCode: code, Mode: op.CheckRequire})
}

// Sentinel has the stage move a task on when the predicate is true.
func (k *Kit) Sentinel(stage op.Ref, predicate op.Predicate, to op.Ref) op.StageRule {
	k.T.Helper()
	return k.Rule(op.StageRuleCreate{StageID: stage, Kind: op.RuleSentinel, Predicate: predicate, Action: op.ActionTransition, ToStageID: to})
}

// WIP limits the open tasks in the workflow's stages.
func (k *Kit) WIP(workflow op.Ref, limit int32, stages ...op.Ref) op.WIPConstraint {
	k.T.Helper()
	return k.Admin.Do(op.WIPConstraintsCreate, op.WIPConstraintCreate{WorkflowID: workflow, StageIDs: stages, Limit: limit})
}

// NewSpace creates another space, and returns the instance admin there.
func (k *Kit) NewSpace(key string) Actor {
	k.T.Helper()
	k.Admin.Do(op.SpacesCreate, op.SpaceCreate{Key: key, Name: key})
	return k.Admin.In(key)
}

// User adds a person with that role in the kit's space. An empty role gives none.
func (k *Kit) User(role op.Role) Actor {
	k.T.Helper()
	id := op.ID(k.Admin.Do(op.UsersCreate, op.UserCreate{Email: rand.Text() + "@example.com", Name: "A person"}).ID)
	if role != "" {
		k.Admin.Do(op.MembersSet, op.MemberSet{UserID: id, Role: role})
	}
	return k.token(op.TokenOwner{UserID: id})
}

// PoolToken returns the holder of a new token of the pool.
func (k *Kit) PoolToken(poolID int64) Actor {
	k.T.Helper()
	return k.token(op.TokenOwner{SpaceKey: k.Space, PoolID: op.ID(poolID)})
}

func (k *Kit) token(owner op.TokenOwner) Actor {
	k.T.Helper()
	return k.As(k.Admin.Do(op.APITokensCreate, op.APITokenCreate{Name: "test", TokenOwner: owner}).Token)
}

// Shuttle moves a task to and fro between two stages until the test ends.
func (k *Kit) Shuttle(task op.Task, one, other op.Ref) {
	k.T.Helper()
	for _, stage := range []op.Ref{one, other} {
		k.Admin.Do(op.StagesUpdate, op.StageUpdate{ID: stage, ReentryLimit: new(int32(math.MaxInt32))})
	}
	var moving sync.WaitGroup
	k.T.Cleanup(moving.Wait)
	moving.Go(func() {
		for ; k.T.Context().Err() == nil; one, other = other, one {
			if _, err := k.Admin.Try(op.TasksTransition, op.TaskTransition{TaskRef: TaskRef(task), ToStageID: one}); err != nil {
				assert.Error(k.T, k.T.Context().Err(), "a move was refused: %v", err)
			}
		}
	})
}
