package engine

import (
	"context"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// cache spares a transaction reading a row twice.
type cache struct {
	// tasks are shared by every part of the transaction, so that none can overwrite another's change.
	tasks map[int64]*db.Task
	// leasing holds what is known of each subject's leases, until it gets another.
	leasing map[subjectKey]leasing
	setup   *setup
	reach   *Reach
}

type leasing int

const (
	perhapsActive leasing = iota
	noneActive
	neverLeased
)

func newCache() cache { return cache{tasks: map[int64]*db.Task{}, leasing: map[subjectKey]leasing{}} }

// OrNotFound turns "no rows" into the refusal that names what was asked for.
func OrNotFound(err error, noun string, ref any) error {
	if db.IsNoRows(err) {
		return op.NotFound(noun, ref)
	}
	return err
}

func (tx *Tx) task(ctx context.Context, id int64) (*db.Task, error) {
	if task := tx.tasks[id]; task != nil {
		return task, nil
	}
	task, err := tx.DB.TaskGet(ctx, tx.Space.ID, id)
	if err != nil {
		return nil, err
	}
	tx.tasks[id] = &task
	return &task, nil
}

// Task returns the task that a caller names. A worker must have it in reach.
func (tx *Tx) Task(ctx context.Context, ref op.Ref) (*db.Task, error) {
	id := ref.ID()
	if id == 0 {
		row, err := tx.DB.TaskGetByKey(ctx, tx.Space.ID, string(ref))
		if err != nil {
			return nil, OrNotFound(err, "task", ref)
		}
		if id = row.ID; tx.tasks[id] == nil {
			tx.tasks[id] = &row
		}
	}
	task, err := tx.task(ctx, id)
	if err != nil {
		return nil, OrNotFound(err, "task", ref)
	}
	return task, tx.requireReach(ctx, task)
}

// SaveTask writes a task that Task or ActOn gave, and has the rules look at it again.
func (tx *Tx) SaveTask(ctx context.Context, task *db.Task) error {
	tx.Follow(task.ID)
	return tx.storeTask(ctx, task)
}

func (tx *Tx) storeTask(ctx context.Context, task *db.Task) error {
	return tx.conn.Saving(db.Tasks, task.ID).TaskSave(ctx, db.TaskSaveParams(*task))
}

// Workflow returns the space's workflow of that id or key.
func (tx *Tx) Workflow(ctx context.Context, ref op.Ref) (db.Workflow, error) {
	find := db.WorkflowFindParams{SpaceID: tx.Space.ID, ID: ref.ID(), Key: string(ref)}
	workflow, err := tx.ofSetup(find, func() (db.Workflow, error) { return tx.DB.WorkflowFind(ctx, find) })
	return workflow, OrNotFound(err, "workflow", ref)
}

// Check returns the space's check of that id or code.
func (tx *Tx) Check(ctx context.Context, ref op.Ref) (db.Check, error) {
	check, err := tx.DB.CheckFind(ctx, db.CheckFindParams{SpaceID: tx.Space.ID, ID: ref.ID(), Code: string(ref)})
	return check, OrNotFound(err, "check", ref)
}

// Pool returns the space's pool of that id or name.
func (tx *Tx) Pool(ctx context.Context, ref op.Ref) (db.Pool, error) {
	find := db.PoolFindParams{SpaceID: tx.Space.ID, ID: ref.ID(), Name: string(ref)}
	pool, err := tx.ofSetup(find, func() (db.Pool, error) { return tx.DB.PoolFind(ctx, find) })
	return pool, OrNotFound(err, "pool", ref)
}

func (tx *Tx) pool(ctx context.Context, id int64) (*db.Pool, error) {
	pool, err := tx.Pool(ctx, op.ID(id))
	return &pool, err
}

// Stage returns the stage of that id or key, with its rules. A workflow id narrows it to that
// workflow's stages; without one, a key must be unique in the space.
func (tx *Tx) Stage(ctx context.Context, workflowID *int64, ref op.Ref) (*rules.Stage, error) {
	id := ref.ID()
	if id == 0 {
		ids, err := tx.DB.StageIDsByKey(ctx, db.StageIDsByKeyParams{SpaceID: tx.Space.ID, Key: string(ref), WorkflowID: workflowID})
		if err != nil {
			return nil, err
		}
		if len(ids) > 1 {
			return nil, op.Invalid("stage_id", "%d workflows have a stage %q: give the stage's id", len(ids), ref)
		}
		if len(ids) == 1 {
			id = ids[0]
		}
	}
	stage, err := tx.stage(ctx, id)
	if err != nil {
		return nil, OrNotFound(err, "stage", ref)
	}
	if workflowID != nil && stage.WorkflowID != *workflowID {
		return nil, op.Invalid("stage_id", "stage %s belongs to another workflow, %s", ref, stage.WorkflowKey)
	}
	return stage, nil
}

// EntryStage returns the workflow's stage that ref names or, if ref is empty, its first.
func (tx *Tx) EntryStage(ctx context.Context, workflowRef, ref op.Ref) (*rules.Stage, error) {
	workflow, err := tx.Workflow(ctx, workflowRef)
	if err != nil {
		return nil, err
	}
	if ref != "" {
		return tx.Stage(ctx, &workflow.ID, ref)
	}
	type firstStageOf int64
	id, err := tx.ofSetup(firstStageOf(workflow.ID), func() (int64, error) { return tx.DB.StageFirstID(ctx, workflow.ID) })
	if db.IsNoRows(err) {
		return nil, op.Invalid("workflow_id", "workflow %s has no stage for a task to enter", workflow.Key)
	}
	if err != nil {
		return nil, err
	}
	return tx.stage(ctx, id)
}

func (tx *Tx) stage(ctx context.Context, id int64) (*rules.Stage, error) {
	stage, err := tx.ofSetup(id, func() (rules.Stage, error) {
		row, err := tx.DB.StageGet(ctx, tx.Space.ID, id)
		if err != nil {
			return rules.Stage{}, err
		}
		ruleRows, err := tx.DB.StageRulesAt(ctx, id)
		return rules.Stage{
			ID: id, Key: row.Stage.Key, Position: row.Stage.Position, Archived: row.Stage.ArchivedAt != nil,
			WorkflowID: row.Stage.WorkflowID, WorkflowKey: row.WorkflowKey, AutoAdvance: row.AutoAdvanceEnabled,
			DetectsAbandonedWork: row.Stage.AbandonedWorkDetection, ReentryLimit: row.Stage.ReentryLimit,
			HasRepository: row.HasRepository, Rules: rulesOf(ruleRows),
		}, err
	})
	return &stage, err
}

func rulesOf(rows []db.StageRule) []rules.Rule {
	converted := make([]rules.Rule, len(rows))
	for i, r := range rows {
		converted[i] = rules.Rule{
			ID: r.ID, Kind: r.Kind, Scope: r.Scope, PoolID: op.Value(r.PoolID), Target: op.Value(r.Target),
			CheckCode: op.Value(r.CheckCode), Mode: op.Value(r.Mode), Predicate: op.Value(r.Predicate),
			Action: op.Value(r.Action), ToStageID: op.Value(r.ToStageID), HoldReason: op.Value(r.HoldReason),
			Resolution: op.Value(r.Resolution),
		}
	}
	return converted
}

// Lease returns the space's lease of that id.
func (tx *Tx) Lease(ctx context.Context, id int64) (*db.Lease, error) {
	lease, err := tx.DB.LeaseGet(ctx, id)
	if err == nil && lease.SpaceID != tx.Space.ID {
		return nil, op.NotFound("lease", id)
	}
	return &lease, OrNotFound(err, "lease", id)
}
