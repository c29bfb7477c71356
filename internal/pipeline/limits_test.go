package pipeline_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
)

func TestTextIsTakenUpToItsLimitAndNoFurther(t *testing.T) {
	k := testkit.New(t)
	pool := k.Pool("crew")
	task := k.NewTask(k.Staff(pool))
	worker, agent := k.Start(pool.ID), k.Draft(op.Agent, "coder")
	k.Admin.Do(op.AgentSkillsRegister, op.SkillRegister{Key: "style", Name: "Style"})
	update := func(in op.TaskUpdate) error {
		in.TaskRef = testkit.TaskRef(task)
		return errorOf(k.Admin.Try(op.TasksUpdate, in))
	}
	edit := func(fields op.VersionFields) error {
		return errorOf(k.Admin.Try(op.WorkerVersionsUpdateDraft, op.VersionEdit{ID: agent.ID, VersionFields: fields}))
	}

	for field, limit := range map[string]struct {
		bytes int
		named string
		send  func(string) error
	}{
		"description":    {1 << 20, "1 MiB", func(text string) error { return update(op.TaskUpdate{Description: &text}) }},
		"properties":     {64 << 10, "64 KiB", func(text string) error { return update(op.TaskUpdate{Properties: map[string]*string{"a": &text}}) }},
		"initial_prompt": {1 << 20, "1 MiB", func(text string) error { return edit(op.VersionFields{InitialPrompt: op.Set(text)}) }},
		"system_prompt":  {1 << 20, "1 MiB", func(text string) error { return edit(op.VersionFields{SystemPrompt: op.Set(text)}) }},
		"content": {1 << 20, "1 MiB", func(text string) error {
			return errorOf(k.Admin.Try(op.AgentSkillVersionsCreateDraft, op.SkillVersionCreate{
				AgentSkillID: "style", Content: &text,
			}))
		}},
		"details": {1 << 20, "1 MiB", func(text string) error {
			return errorOf(worker.Try(op.LeaseComplete, op.Report{Details: json.RawMessage(`"` + text[2:] + `"`)}))
		}},
	} {
		refusal := op.AsError(limit.send(strings.Repeat("x", limit.bytes+1)))
		require.NotNil(t, refusal, field)
		assert.Contains(t, []int{http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, refusal.Status, field)
		assert.Regexp(t, field+".*"+limit.named, refusal.Message)
		assert.NoError(t, limit.send(strings.Repeat("x", limit.bytes)), field)
	}
}

func TestAPageHasFiftyRowsUnlessAskedForUpToFiveHundred(t *testing.T) {
	k := testkit.New(t)
	k.Workflow("dev", "work")
	for range 51 {
		k.NewTask("dev")
	}
	assert.Len(t, k.Admin.Do(op.TasksList, op.TaskFilter{}).Items, 50)
	assert.Len(t, k.Admin.Do(op.TasksList, op.TaskFilter{Limit: 500}).Items, 51)
	assert.Contains(t, k.Admin.Refused(op.TasksList, op.TaskFilter{Limit: 501}, op.CodeInvalid).Message, "500")
}

func errorOf[T any](_ T, err error) error { return err }
