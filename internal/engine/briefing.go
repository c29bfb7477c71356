package engine

import (
	"context"
	"math"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/db"
)

// The bounds of a briefing, which a model has to read whole.
const (
	briefedTextBytes     = 16 << 10
	briefedPropertyBytes = 2 << 10
	briefedCommentBytes  = 128 << 10
	briefedLogBytes      = 8 << 10
	briefedComments      = 50
	briefedAttachments   = 100
	briefedQuestions     = 10
	briefedSetbacks      = 5
	// briefedEntries is how far back in the timeline a failed check is looked for.
	briefedEntries = 2000
)

// Briefing gathers what a worker of the pool is told about a task. A pool id of zero briefs a pool
// that no check names.
func (tx *Tx) Briefing(ctx context.Context, view op.Task, poolID int64) (briefing op.Briefing, err error) {
	if briefing.Task, err = tx.briefedTask(ctx, view); err != nil {
		return briefing, err
	}
	if briefing.Setbacks, err = tx.setbacks(ctx, view.ID); err != nil {
		return briefing, err
	}
	briefing.Questions, err = tx.Questions(ctx, db.QuestionViewsParams{TaskID: view.ID, BeforeID: math.MaxInt64, MaxRows: briefedQuestions})
	if err != nil {
		return briefing, err
	}
	slices.Reverse(briefing.Questions)
	if briefing.Comments, briefing.CommentsOmitted, err = tx.briefedComments(ctx, view.ID); err != nil {
		return briefing, err
	}
	briefing.Checks, err = tx.briefedChecks(ctx, view.ID, poolID)
	return briefing, err
}

func (tx *Tx) briefedTask(ctx context.Context, view op.Task) (op.BriefedTask, error) {
	task := op.BriefedTask{
		Key: view.Key, Title: view.Title, Description: op.Value(view.Description), Stage: view.Stage.Key,
		Type: op.Value(view.Type), Labels: view.Labels, Properties: map[string]string{},
	}
	for key, value := range view.Properties {
		task.Properties[key] = abridge(value, briefedPropertyBytes)
	}
	files, err := tx.DB.BriefingAttachments(ctx, view.ID, briefedAttachments)
	for _, file := range files {
		task.Attachments = append(task.Attachments, op.PayloadAttachment{ID: file.ID, Name: file.Name, ContentType: file.ContentType, Size: file.Size})
	}
	return task, err
}

func (tx *Tx) briefedComments(ctx context.Context, taskID int64) (comments []op.BriefedComment, omitted bool, err error) {
	rows, err := tx.DB.BriefingComments(ctx, db.BriefingCommentsParams{TaskID: taskID, MaxChars: briefedTextBytes + 1, MaxRows: briefedComments + 1})
	room, names := briefedCommentBytes, map[string]string{}
	for _, row := range rows[:min(len(rows), briefedComments)] {
		body := abridge(row.Body, briefedTextBytes)
		if room -= len(body); room < 0 {
			break
		}
		if names[row.Actor] == "" {
			if names[row.Actor], err = tx.actorName(ctx, row.Actor); err != nil {
				return nil, false, err
			}
		}
		comments = append(comments, op.BriefedComment{By: names[row.Actor], At: row.CreatedAt, Body: body})
	}
	slices.Reverse(comments)
	return comments, len(comments) < len(rows), err
}

func (tx *Tx) briefedChecks(ctx context.Context, taskID, poolID int64) (checks []op.BriefedCheck, err error) {
	task, err := tx.task(ctx, taskID)
	if err != nil {
		return nil, err
	}
	stage, err := tx.stage(ctx, task.StageID)
	if err != nil {
		return nil, err
	}
	facts, err := tx.gateFacts(ctx, task)
	if err != nil {
		return nil, err
	}
	created := stage.ChecksFor(facts, op.CheckCreate)
	for _, code := range stage.ChecksFor(facts, op.CheckCreate, op.CheckRequire) {
		check, err := tx.Check(ctx, op.Ref(code))
		if err != nil {
			return nil, err
		}
		allowed := !check.PeopleOnly && (len(check.PoolIDs) == 0 || slices.Contains(check.PoolIDs, poolID))
		checks = append(checks, op.BriefedCheck{Code: code, Name: check.Name, State: facts.Check(code), Yours: allowed && slices.Contains(created, code)})
	}
	return checks, nil
}

// actorName names an actor so that a worker cannot be taken for a person.
func (tx *Tx) actorName(ctx context.Context, actor string) (string, error) {
	switch kind, id, _ := strings.Cut(actor, ":"); kind {
	case "pool":
		pool, err := tx.pool(ctx, op.Ref(id).ID())
		return "pool " + op.Value(pool).Name, err
	case "user":
		user, err := tx.DB.UserGet(ctx, op.Ref(id).ID())
		return "person " + user.Name, err
	default:
		return actor, nil
	}
}

func abridge(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "… [cut short]"
}
