package engine

import (
	"context"
	"crypto/sha256"
	"slices"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// Ask ends the lease with a question, under whose hold its task waits. The same one again changes nothing.
func (tx *Tx) Ask(ctx context.Context, lease *db.Lease, question string) error {
	if lease.TaskID == nil {
		return op.Conflict("no_task", "lease %d is on no task, so a question has nowhere to wait", lease.ID)
	}
	digest := sha256.Sum256([]byte("question " + question))
	if slices.Equal(lease.ReportDigest, digest[:]) {
		return tx.RequireWithinGrace(lease)
	}
	if lease.State != op.LeaseCancelling {
		if err := tx.begin(ctx, lease); err != nil {
			return err
		}
	}
	// A question is the lease's report, so its worker is left to save its work.
	lease.ReportDigest = digest[:]
	if lease.State == op.LeaseCancelling {
		return tx.finishCancel(ctx, lease)
	}
	pool, err := tx.pool(ctx, lease.PoolID)
	if err != nil {
		return err
	}
	err = tx.DB.QuestionCreate(ctx, db.QuestionCreateParams{
		SpaceID: tx.Space.ID, TaskID: *lease.TaskID, LeaseID: lease.ID, PoolID: pool.ID, Question: question, AskedAt: tx.Now,
	})
	if err != nil {
		return err
	}
	tx.noteLease(lease, pool, op.QuestionWasAsked, op.EntryData{Summary: "asked: " + clip(question), Reason: question})
	return tx.EndLease(ctx, lease, op.LeaseCancelled, "it asked a person a question", rules.QuestionHold(pool.ID, pool.Name, clip(question)))
}

// Answer answers one of the task's open questions or, given zero, the oldest. Its pool starts again as
// soon as no blocking hold stands.
func (tx *Tx) Answer(ctx context.Context, task *db.Task, questionID int64, answer string) error {
	if err := RequireUnarchived(task); err != nil {
		return err
	}
	open, err := tx.DB.QuestionsOpenOn(ctx, task.ID)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(open, func(q db.Question) bool { return questionID == 0 || q.ID == questionID })
	if i < 0 {
		return op.Conflict("no_open_question", "task %s has no such open question; it may have been answered already", task.Key)
	}
	question := open[i]
	err = tx.DB.QuestionAnswer(ctx, db.QuestionAnswerParams{ID: question.ID, Answer: &answer, ClosedBy: new(tx.actor), ClosedAt: &tx.Now})
	if err != nil {
		return err
	}
	tx.Note(task.ID, op.QuestionWasAnswered, op.EntryData{
		Summary: "answered: " + clip(answer), Reason: answer, LeaseID: question.LeaseID, PoolID: question.PoolID,
	})
	if task.Hold.Is(op.CauseQuestion) && op.Value(task.Hold.PoolID) == question.PoolID {
		err = tx.dropHold(ctx, task)
	} else if !task.Hold.Blocks() {
		err = tx.resumeQuestions(ctx, task)
	}
	if err != nil {
		return err
	}
	return tx.SaveTask(ctx, task)
}

// afterHold follows the clearing of a hold, or its replacement with an advisory one. Lifting a
// question's own hold dismisses the question; lifting any other lets what waited behind it go on.
func (tx *Tx) afterHold(ctx context.Context, task *db.Task, lifted *op.Hold) error {
	if !lifted.Blocks() || task.Hold.Blocks() {
		return nil
	}
	if lifted.Is(op.CauseQuestion) {
		err := tx.DB.QuestionsDismiss(ctx, db.QuestionsDismissParams{
			TaskID: task.ID, PoolID: op.Value(lifted.PoolID), ClosedBy: new(tx.actor), ClosedAt: &tx.Now,
		})
		if err != nil {
			return err
		}
	}
	return tx.resumeQuestions(ctx, task)
}

// resumeQuestions holds the task for its oldest open question or, if it has none, starts the pools
// whose questions have been answered.
func (tx *Tx) resumeQuestions(ctx context.Context, task *db.Task) error {
	open, err := tx.DB.QuestionsOpenOn(ctx, task.ID)
	if err != nil {
		return err
	}
	if len(open) > 0 {
		pool, err := tx.pool(ctx, open[0].PoolID)
		if err != nil {
			return err
		}
		return tx.holdTask(ctx, task, rules.QuestionHold(pool.ID, pool.Name, clip(open[0].Question)))
	}
	askerIDs, err := tx.DB.QuestionsTakeRestarts(ctx, task.ID)
	for _, id := range askerIDs {
		if err := tx.restartAsker(ctx, task, id); err != nil {
			return err
		}
	}
	return err
}

func (tx *Tx) restartAsker(ctx context.Context, task *db.Task, leaseID int64) error {
	asker, err := tx.Lease(ctx, leaseID)
	if err != nil {
		return err
	}
	pool, err := tx.pool(ctx, asker.PoolID)
	if err != nil {
		return err
	}
	resolvedSince := task.ResolvedAt != nil && task.ResolvedAt.After(*asker.EndedAt)
	if pool.ArchivedAt != nil || resolvedSince {
		return nil
	}
	stay, err := tx.Stay(ctx, task)
	if err != nil {
		return err
	}
	if asker.Stay == task.Stay && stay.Staffs(pool.ID) {
		// The stage's rule starts it, and so waits for dependencies and required checks as usual.
		return tx.oweUndoneWork(ctx, task, asker)
	}
	_, err = tx.Mint(ctx, Order{PoolID: pool.ID, Subject: TaskSubject(task), Origin: op.OriginAssignment})
	return err
}

// Questions returns the questions that match, newest first.
func (tx *Tx) Questions(ctx context.Context, filter db.QuestionViewsParams) ([]op.Question, error) {
	filter.SpaceID = tx.Space.ID
	rows, err := tx.DB.QuestionViews(ctx, filter)
	views := make([]op.Question, len(rows))
	for i, row := range rows {
		q := row.Question
		views[i] = op.Question{
			ID: q.ID, TaskID: q.TaskID, TaskKey: row.TaskKey, LeaseID: q.LeaseID, PoolID: q.PoolID, PoolName: row.PoolName,
			State: op.QuestionState(q.State), Question: q.Question, Answer: q.Answer, AskedAt: q.AskedAt, ClosedBy: q.ClosedBy, ClosedAt: q.ClosedAt,
		}
	}
	return views, err
}
