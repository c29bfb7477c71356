package pipeline_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/redact"
	"cadence/internal/testkit"
)

func TestNothingThatAWorkerWritesKeepsItsSecrets(t *testing.T) {
	t.Parallel()
	const secret = "a-made-up-secret"
	k := testkit.New(t)
	k.Credential("key", secret)
	k.Credential("word", "tests")
	k.Check("tests")
	pool := k.Pool("leaky", testkit.Pinning(k.Runner("leaky", testkit.WithEnv(testkit.SecretEnv("KEY", "key"), testkit.SecretEnv("WORD", "word")))))
	task := k.NewTask(k.Staff(pool))
	worker := k.Start(pool.ID)
	leak, masked := secret+" "+worker.Token, redact.Mask+" "+redact.Mask

	assert.Equal(t, masked, worker.Do(op.CommentsCreate, op.CommentCreate{Body: leak}).Body)
	verdict := worker.Do(op.CheckResultsSet, op.CheckResultSet{Code: "tests", State: op.CheckFailed, Summary: leak})
	assert.Equal(t, masked, *verdict.Summary, "and a code that happens to be a secret still names its check")
	edited := worker.Do(op.TasksUpdate, op.TaskUpdate{
		Title: &leak, Description: &leak, Type: op.Set(leak), Labels: &[]string{leak}, Properties: map[string]*string{secret: &leak, "gone": nil},
	})
	assert.Equal(t, map[string]string{redact.Mask: masked}, edited.Properties)
	worker.Do(op.TasksCreate, op.TaskCreate{
		WorkflowID: "leaky", ParentID: op.ID(task.ID),
		Title: leak, Properties: map[string]string{"note": leak},
	})
	file := worker.Do(op.AttachmentsCreate, op.AttachmentCreate{Name: secret, Content: []byte(leak)})
	assert.Equal(t, masked, string(k.Admin.Do(op.AttachmentsGet, op.ByID{ID: op.ID(file.ID)}).Content))
	worker.Do(op.TasksSetHold, op.HoldSet{Kind: op.HoldAdvisory, Reason: leak})
	worker.Do(op.LeaseHeartbeat, op.Heartbeat{Progress: leak})
	worker.Do(op.LeaseTranscript, op.TranscriptBatch{Entries: []op.TranscriptEntry{{At: time.Now(), Kind: op.TranscriptMessage, Text: leak}}})
	assert.Equal(t, masked, k.Admin.Do(op.LeasesTranscript, op.LogQuery{ID: worker.Lease.ID}).Entries[0].Text)
	worker.Do(op.LeaseAsk, op.Ask{Question: leak})

	child := k.Start(pool.ID)
	reported := child.Do(op.LeaseComplete, op.Report{Details: json.RawMessage(`{"said":"` + secret + `"}`)})
	assert.JSONEq(t, `{"said":"[REDACTED]"}`, string(reported.Details))

	for _, table := range k.Scalar[[]string](`SELECT array_agg(tablename::text) FROM pg_tables WHERE schemaname = 'public'`) {
		assert.Zero(t, k.Scalar[int](`SELECT count(*) FROM `+table+` t WHERE strpos(t::text, $1) + strpos(t::text, $2) > 0`, secret, worker.Token), table)
	}
}
