package engine

import (
	"context"
	"maps"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

const (
	maxProperties       = 200
	maxPropertyKeyBytes = 200
)

// NewTask is a task to create.
type NewTask struct {
	op.TaskFields
	Stage      *rules.Stage
	Parent     *db.Task
	Blockers   []*db.Task
	ExternalID *string
	Force      bool
}

// CreateTask makes a task and has it enter its stage.
func (tx *Tx) CreateTask(ctx context.Context, in NewTask) (*db.Task, error) {
	if err := tx.requireMayForce(in.Force); err != nil {
		return nil, err
	}
	draft := &db.Task{Type: op.Optional(in.Type), Labels: in.Labels, Properties: in.Properties}
	if in.Parent != nil {
		draft.ParentID = &in.Parent.ID
	}
	if err := tidy(draft); err != nil {
		return nil, err
	}
	if err := tx.passGate(ctx, draft, in.Stage, in.Force); err != nil {
		return nil, err
	}
	task, err := tx.insertTask(ctx, in, draft)
	if err != nil {
		return nil, err
	}
	for _, blocker := range in.Blockers {
		if _, err := tx.AddDependency(ctx, task, blocker, op.UntilResolved, nil); err != nil {
			return nil, err
		}
	}
	tx.reach = nil
	if err := tx.requireReach(ctx, task); op.AsError(err) != nil {
		return nil, op.Forbidden("the new task would be outside this lease's scopes: give it a parent_id that the lease reaches")
	} else if err != nil {
		return nil, err
	}
	if err := tx.chargeCreation(ctx, task); err != nil {
		return nil, err
	}
	return task, tx.enter(ctx, task, in.Stage)
}

func (tx *Tx) insertTask(ctx context.Context, in NewTask, draft *db.Task) (*db.Task, error) {
	task, err := tx.DB.TaskCreate(ctx, db.TaskCreateParams{
		SpaceID: tx.Space.ID, WorkflowID: in.Stage.WorkflowID, StageID: in.Stage.ID,
		Type: draft.Type, Priority: in.Priority, Labels: draft.Labels, Properties: draft.Properties,
		ParentID: draft.ParentID, ExternalID: in.ExternalID, CreatedBy: tx.actor, Now: tx.Now,
	})
	if err != nil {
		return nil, err
	}
	tx.tasks[task.ID] = &task
	tx.Note(task.ID, op.TaskCreated, op.EntryData{
		Summary: "created at " + in.Stage.Key, ToStageID: in.Stage.ID, To: in.Stage.Key, Forced: in.Force,
	})
	return &task, tx.later.TaskTextCreate(ctx, db.TaskTextCreateParams{TaskID: task.ID, Title: in.Title, Description: in.Description})
}

// tidy drops repeated labels and checks the limits that an edit can pass bit by bit.
func tidy(task *db.Task) error {
	labels := []string{}
	for _, label := range task.Labels {
		if strings.TrimSpace(label) == "" {
			return op.Invalid("labels", "labels cannot be blank")
		}
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	task.Labels = labels
	if task.Properties == nil {
		task.Properties = map[string]string{}
	}
	if len(task.Properties) > maxProperties {
		return op.Invalid("properties", "a task can have at most %d properties", maxProperties)
	}
	for key, value := range task.Properties {
		if strings.TrimSpace(key) == "" || len(key) > maxPropertyKeyBytes {
			return op.Invalid("properties", "each key in properties must have 1 to %d bytes", maxPropertyKeyBytes)
		}
		if len(value) > op.MaxPropertyBytes || strings.ContainsRune(value, 0) {
			return op.Invalid("properties", "property %s must be text of at most 64 KiB, with no NUL", key)
		}
	}
	return nil
}

// EditTask changes a task's type, priority, labels, properties or parent through edit.
func (tx *Tx) EditTask(ctx context.Context, task *db.Task, edit func(*db.Task)) error {
	edited := *task
	edited.Properties = maps.Clone(task.Properties)
	edit(&edited)
	if err := tidy(&edited); err != nil {
		return err
	}
	if edited.ParentID != nil && *edited.ParentID != op.Value(task.ParentID) {
		circular, err := tx.DB.TaskHasAncestor(ctx, task.ID, *edited.ParentID)
		if err != nil {
			return err
		}
		if circular {
			return op.Invalid("parent_id", "that parent_id would make a cycle: %s would be its own ancestor", task.Key)
		}
	}
	if err := tx.requireNoEscape(ctx, task, &edited); err != nil {
		return err
	}
	if priority := op.Value(edited.Priority); priority != op.Value(task.Priority) {
		if err := tx.DB.LeasesSetPriority(ctx, task.ID, priority); err != nil {
			return err
		}
	}
	*task = edited
	return tx.SaveTask(ctx, task)
}

// requireNoEscape keeps a worker from editing a task out of a require rule's scope.
func (tx *Tx) requireNoEscape(ctx context.Context, task, edited *db.Task) error {
	if tx.Caller.Lease == nil {
		return nil
	}
	requiring, err := tx.DB.StageRulesRequiring(ctx, task.ID)
	if err != nil {
		return err
	}
	before, err := tx.scopeFacts(ctx, task)
	if err != nil {
		return err
	}
	after, err := tx.scopeFacts(ctx, edited)
	if err != nil {
		return err
	}
	if code, escaped := rules.EscapedCheck(rulesOf(requiring), before, after); escaped {
		return op.Forbidden("a worker cannot take %s out of the scope of the rule that requires check %s", task.Key, code)
	}
	return nil
}

// RequireUnarchived refuses to act on an archived task.
func RequireUnarchived(task *db.Task) error {
	if task.ArchivedAt != nil {
		return op.Conflict("task_archived", "task %s is archived; unarchive it first", task.Key)
	}
	return nil
}
