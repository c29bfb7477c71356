package tasks

import (
	"context"
	"strings"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/engine"
)

// Assign handles tasks_assign.
func Assign(ctx context.Context, tx *engine.Tx, in op.TaskAssign) (op.Task, error) {
	return change(ctx, tx, in.ID, func(task *db.Task) error {
		switch kind, ref, _ := strings.Cut(in.Assignee, ":"); {
		case in.Assignee == "":
			return setAssignee(ctx, tx, task, "", "nobody")
		case kind == "pool":
			return assignPool(ctx, tx, task, op.Ref(ref))
		case kind == "user":
			return assignUser(ctx, tx, task, op.Ref(ref))
		default:
			return op.Invalid("assignee", "assignee must be pool:<id> or user:<id>")
		}
	})
}

func setAssignee(ctx context.Context, tx *engine.Tx, task *db.Task, assignee, name string) error {
	task.Assignee = op.Optional(assignee)
	tx.Note(task.ID, op.TaskAssigned, op.EntryData{Summary: "assigned to " + name, Assignee: assignee})
	return tx.SaveTask(ctx, task)
}

func assignPool(ctx context.Context, tx *engine.Tx, task *db.Task, ref op.Ref) error {
	pool, err := tx.Pool(ctx, ref)
	if err != nil {
		return err
	}
	if err := setAssignee(ctx, tx, task, "pool:"+string(op.ID(pool.ID)), "pool "+pool.Name); err != nil {
		return err
	}
	_, err = tx.Mint(ctx, engine.Order{PoolID: pool.ID, Subject: engine.TaskSubject(task), Origin: op.OriginAssignment})
	return err
}

func assignUser(ctx context.Context, tx *engine.Tx, task *db.Task, ref op.Ref) error {
	user, err := tx.DB.UserGet(ctx, ref.ID())
	if ref.ID() == 0 {
		user, err = tx.DB.UserGetByEmail(ctx, string(ref))
	}
	if err == nil && !user.InstanceAdmin {
		_, err = tx.DB.MemberRole(ctx, tx.Space.ID, user.ID)
	}
	if db.IsNoRows(err) {
		return op.Invalid("assignee", "assignee user:%s is not a member of this space", ref)
	}
	if err != nil {
		return err
	}
	return setAssignee(ctx, tx, task, engine.Caller{User: &user}.Actor(), user.Name)
}
