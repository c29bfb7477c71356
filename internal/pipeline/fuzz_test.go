package pipeline_test

import (
	"encoding/json"
	"testing"

	"cadence/api/op"
)

// FuzzCall puts any text or JSON in one field of a call that is otherwise good, so that most calls
// get through to the database. No answer may be a 500.
func FuzzCall(f *testing.F) {
	w := newWorld(f)
	// Not those that wait, or that reach out to an address in their input.
	decls := []*op.Decl{
		op.TasksCreate.Decl, op.TasksUpdate.Decl, op.TasksList.Decl, op.TasksSetHold.Decl, op.CommentsCreate.Decl, op.AttachmentsCreate.Decl,
		op.WorkflowsCreate.Decl, op.StageRulesCreate.Decl, op.PoolsCreate.Decl, op.WorkerVersionsUpdateDraft.Decl, op.ScheduledRulesCreate.Decl,
		op.InboundRulesCreate.Decl, op.LeaseHeartbeat.Decl, op.LeaseLog.Decl, op.LeaseDefer.Decl, op.LeaseComplete.Decl,
	}
	for i := range decls {
		f.Add(uint8(i), uint8(2), `a\u0000 {{ b }} 100%`)
		f.Add(uint8(i), uint8(3), `{"a":[-1.5e3,null,"\ud800"]}`)
	}
	f.Fuzz(func(t *testing.T, operation, field uint8, text string) {
		w.T = t
		decl := decls[int(operation)%len(decls)]
		slots := w.home.slots(decl, usualCaller(decl))
		var value any = text
		if json.Valid([]byte(text)) {
			value = json.RawMessage(text)
		}
		if w.call(usualCaller(decl), decl, slots[int(field)%len(slots)].fill(value)) == nil {
			w.reset()
		}
	})
}
