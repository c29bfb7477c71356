package pipeline_test

import (
	"testing"

	"cadence/api/op"
)

// FuzzCall sends any body to an operation, from a caller who may call it, and through to the
// database. No answer may be a 500.
func FuzzCall(f *testing.F) {
	w := newWorld(f)
	// Not those that wait, or that reach out to an address in their input.
	decls := []*op.Decl{
		op.TasksCreate.Decl, op.TasksUpdate.Decl, op.TasksList.Decl, op.TasksSetHold.Decl, op.CommentsCreate.Decl, op.AttachmentsCreate.Decl,
		op.WorkflowsCreate.Decl, op.StageRulesCreate.Decl, op.PoolsCreate.Decl, op.WorkerVersionsUpdateDraft.Decl, op.ScheduledRulesCreate.Decl,
		op.InboundRulesCreate.Decl, op.LeaseHeartbeat.Decl, op.LeaseLog.Decl, op.LeaseDefer.Decl, op.LeaseComplete.Decl,
	}
	for i, decl := range decls {
		for _, s := range w.home.slots(decl, usualCaller(decl)) {
			f.Add(uint8(i), s.fill(w.home.sample(decl, s.Field, s.Shape)).json())
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, body []byte) {
		w.T = t
		defer w.reset()
		decl := decls[int(which)%len(decls)]
		_ = w.send(usualCaller(decl), decl, body)
	})
}
