package op_test

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

func BenchmarkInputs(b *testing.B) {
	lease := op.LeaseRef{ID: 1234}
	details := json.RawMessage(`[` + strings.Repeat(`{"file": "main.go", "line": 12, "ok": true},`, 100) + `null]`)
	benchmarkInput(b, "heartbeat", op.LeaseHeartbeat.Decl, op.Heartbeat{LeaseRef: lease, Progress: "compiling"})
	benchmarkInput(b, "report", op.LeaseComplete.Decl, op.Report{LeaseRef: lease, Details: details})
	benchmarkInput(b, "task", op.TasksCreate.Decl, op.TaskCreate{
		WorkflowID: "dev", Title: "Mend the exporter", Description: strings.Repeat("It drops the \"last\" row.\n", 40), Labels: []string{"bug", "ui"},
	})
	benchmarkInput(b, "attachment", op.AttachmentsCreate.Decl, op.AttachmentCreate{
		TaskID: "OPS-1", Name: "core", Content: make([]byte, op.MaxAttachmentBytes),
	})
	b.Run("heartbeat/REST", func(b *testing.B) {
		in := op.Input{Route: &op.LeaseHeartbeat.Routes[0], Params: url.Values{"id": {"1234"}}, Body: []byte(`{}`)}
		measure(b, func() (any, error) { return op.LeaseHeartbeat.Decode(in) })
	})
}

func benchmarkInput(b *testing.B, name string, decl *op.Decl, in any) {
	body, err := op.MarshalInput(in)
	require.NoError(b, err)
	b.Run(name+"/marshal", func(b *testing.B) { measure(b, func() ([]byte, error) { return op.MarshalInput(in) }) })
	b.Run(name+"/decode", func(b *testing.B) { measure(b, func() (any, error) { return decl.Decode(op.Input{Body: body}) }) })
	b.Run(name+"/canonical", func(b *testing.B) { measure(b, func() ([]byte, error) { return op.Canonical(body), nil }) })
}

func BenchmarkResults(b *testing.B) {
	task := op.Task{ID: 1234, Key: "OPS-12", Title: "Mend the exporter", Labels: []string{"bug"}, CreatedAt: time.Now()}
	for name, result := range map[string]any{
		"heartbeat": op.HeartbeatReply{Control: "continue"}, "task": task, "page": op.List[op.Task]{Items: slices.Repeat([]op.Task{task}, 50)},
		"attachment": op.AttachmentContent{Content: make([]byte, op.MaxAttachmentBytes)},
	} {
		b.Run(name, func(b *testing.B) { measure(b, func() ([]byte, error) { return op.Marshal(result) }) })
	}
}

func measure[T any](b *testing.B, do func() (T, error)) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := do(); err != nil {
			b.Fatal(err)
		}
	}
}
