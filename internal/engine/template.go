package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cadence/api/op"
	"cadence/internal/rules/liquid"
)

// Renderer renders a rule's Liquid fields one after another, and remembers the first that fails.
type Renderer struct {
	// Names are the variables that the fields may use.
	Names []string
	// Values are theirs. Without them the fields are only checked.
	Values *liquid.Variables

	field string
	err   error
}

// Text renders one field.
func (r *Renderer) Text(field, source string) (text string) {
	if r.err != nil {
		return ""
	}
	template, err := liquid.Parse(source, r.Names...)
	if err == nil && r.Values != nil {
		text, err = template.Execute(*r.Values)
	}
	r.field, r.err = field, err
	return text
}

// Task renders a template's fields.
func (r *Renderer) Task(template op.TaskTemplate) op.TaskFields {
	fields := op.TaskFields{
		Title:       strings.Join(strings.Fields(r.Text("template.title", template.Title)), " "),
		Description: r.Text("template.description", op.Value(template.Description)),
		Type:        r.Text("template.type", op.Value(template.Type)),
		Priority:    template.Priority,
		Properties:  map[string]string{},
	}
	for _, source := range template.Labels {
		if label := r.Text("template.labels", source); label != "" {
			fields.Labels = append(fields.Labels, label)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(template.Properties)) {
		fields.Properties[key] = r.Text("template.properties."+key, template.Properties[key])
	}
	return fields
}

// Err returns the first failure, which is a refusal and also wraps the Liquid error.
func (r *Renderer) Err() error {
	if r.err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", op.Invalid(r.field, "%s: %v", r.field, r.err), r.err)
}

// PinTemplate checks a template that may use the variables, and returns it as a rule stores it,
// with ids in place of keys.
func (tx *Tx) PinTemplate(ctx context.Context, template op.TaskTemplate, variables ...string) ([]byte, error) {
	checker := Renderer{Names: variables}
	if checker.Task(template); checker.Err() != nil {
		return nil, checker.Err()
	}
	stage, err := tx.EntryStage(ctx, template.WorkflowID, op.Value(template.StageID))
	if err != nil {
		return nil, err
	}
	template.WorkflowID = op.ID(stage.WorkflowID)
	if op.Value(template.StageID) != "" {
		template.StageID = new(op.ID(stage.ID))
	}
	return json.Marshal(template)
}

// Stored decodes a JSON column that may be null.
func Stored[T any](column []byte) (value *T, err error) {
	if column != nil {
		err = json.Unmarshal(column, &value)
	}
	return value, err
}

// createFromTemplate creates the task that a template rendered as.
func (tx *Tx) createFromTemplate(ctx context.Context, template op.TaskTemplate, draft NewTask) (id int64, err error) {
	if err := op.Validate(draft.TaskFields); err != nil {
		return 0, err
	}
	if draft.Stage, err = tx.EntryStage(ctx, template.WorkflowID, op.Value(template.StageID)); err != nil {
		return 0, err
	}
	task, err := tx.CreateTask(ctx, draft)
	if err != nil {
		return 0, err
	}
	return task.ID, nil
}

// errPoolDeleted is what a rule that has outlived its pool fails with.
var errPoolDeleted = op.Conflict(op.CodeNotFound, "the rule's pool was deleted")

// reasonFor words a rule's failure for the record. The cause of anything but a refusal goes to the log.
func (tx *Tx) reasonFor(ctx context.Context, failure error) *string {
	if refusal := op.AsError(failure); refusal != nil {
		return new(clip(Storable(refusal.Message)))
	}
	tx.Engine.Log.ErrorContext(ctx, "a scheduled or inbound rule failed", "space", tx.Space.Key, "error", failure)
	return new("something went wrong in the server; its log has the cause")
}

// Storable replaces what Postgres would refuse in a text, NUL and bad UTF-8, with U+FFFD.
func Storable(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}
