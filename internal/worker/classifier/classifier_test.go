package classifier

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	mock "cadence/internal/worker/classifier/classifiertest"
)

func init() { firstWait = time.Millisecond }

const (
	allTypes = `[
		{"key": "why", "type": "text", "question": "What is it about?"},
		{"key": "urgent", "type": "yes_no", "question": "Is it urgent?"},
		{"key": "verdict", "type": "choice", "question": "Is it spam?", "choices": ["spam", "ham"]},
		{"key": "confidence", "type": "number", "question": "How sure?", "min": 0, "max": 1}]`
	goodAnswers = `{"why": "pills", "urgent": false, "verdict": "spam", "confidence": 0.98}`
)

func newJob(t *testing.T, env map[string]string, questions string) Job {
	job := Job{Logf: t.Logf, Payload: op.Payload{
		Env: env, Task: &op.Task{Key: "OPS-1", Title: "Cheap <pills>", Description: new("100% off")},
	}}
	require.NoError(t, json.Unmarshal([]byte(questions), &job.Payload.Questions))
	return job
}

func (j *Job) attach(files ...[2]string) {
	j.Payload.Version.Input = &op.ClassifierInput{}
	for i, file := range files {
		j.Payload.Attachments = append(j.Payload.Attachments, op.PayloadAttachment{ID: int64(i), Name: file[0], Size: int64(len(file[1]))})
		j.Payload.Version.Input.Attachments = append(j.Payload.Version.Input.Attachments, op.AttachmentName{Name: file[0]})
	}
	j.Fetch = func(_ context.Context, id int64) ([]byte, error) { return []byte(files[id][1]), nil }
}

func TestAnswersAreKeyedByQuestionAndHoldNothingElse(t *testing.T) {
	provider := mock.New(t, mock.Answer(strings.Replace(goodAnswers, "{", `{"unasked": 1,`, 1)))
	answers, err := Run(t.Context(), newJob(t, provider.Env(), allTypes))
	require.NoError(t, err)
	assert.JSONEq(t, goodAnswers, string(answers))

	request := provider.Requests()[0]
	assert.Contains(t, request.Body, `"properties":{"why":{"type":"string","description":"What is it about?"},"urgent":{"type":"boolean"`,
		"the schema keeps the author's order")
	assert.Contains(t, request.Body, `"enum":["spam","ham"]`)
	assert.Contains(t, request.System, "confidence (number): How sure? The answer is at least 0. The answer is at most 1.")
	assert.NotContains(t, request.System, "pills", "the task is never part of the instructions")
	assert.JSONEq(t, `{"key":"OPS-1","title":"Cheap <pills>","description":"100% off"}`, request.Parts[0].Text)
	assert.Contains(t, request.Parts[0].Text, "<pills>")
}

func TestAttachmentsAreShownByWhatTheyHold(t *testing.T) {
	provider := mock.New(t, mock.Answer(goodAnswers))
	job := newJob(t, provider.Env(), allTypes)
	job.attach([2]string{"mail.eml", "Héllo"}, [2]string{"shot", "\x89PNG\r\n\x1a\n"}, [2]string{"bill.pdf", "%PDF-1"})
	job.Payload.Version.Input.Attachments = append(job.Payload.Version.Input.Attachments, op.AttachmentName{Name: "absent"})
	_, err := Run(t.Context(), job)
	require.NoError(t, err)

	parts := provider.Requests()[0].Parts
	require.Len(t, parts, 7)
	assert.Equal(t, "Attachment \"mail.eml\":\nHéllo", parts[1].Text)
	assert.Equal(t, "image_url", parts[3].Type)
	assert.Equal(t, "data:image/png;base64,iVBORw0KGgo=", parts[3].ImageURL.URL)
	assert.Equal(t, "file", parts[5].Type)
	assert.Equal(t, "bill.pdf", parts[5].File.Filename)
	assert.Equal(t, "data:application/pdf;base64,JVBERi0x", parts[5].File.FileData)
	assert.Equal(t, `The task has no attachment named "absent".`, parts[6].Text)
}

func TestBadQuestionsAreNamed(t *testing.T) {
	const ok = `"key": "a", "question": "Q?"`
	for questions, want := range map[string]string{
		`[]`:                                "there are none",
		`["Is it spam?"]`:                   "question 1: it must be an object",
		`[{"key": 1}]`:                      "key cannot take a JSON number",
		`[{"key": "a b"}]`:                  "key must be a letter",
		`[{"key": "a", "prompt": "x"}]`:     `unknown field "prompt" (known: key,`,
		`[{"key": "a", "type": "text"}]`:    "question must say what to ask",
		`[{` + ok + `, "type": "boolean"}]`: `type "boolean" is not one of`,
		`[{` + ok + `, "type": "choice"}]`:  "choices must list two or more",
		`[{` + ok + `, "type": "choice", "choices": ["x", "y", "x"]}]`:   "each once",
		`[{` + ok + `, "type": "text", "choices": ["x", "y"]}]`:          "only for type choice",
		`[{` + ok + `, "type": "text", "max": 3}]`:                       "only for type number",
		`[{` + ok + `, "type": "number", "min": 4, "max": 3}]`:           "min is greater than max",
		`[{` + ok + `, "type": "text"}, {` + ok + `, "type": "yes_no"}]`: `question 2: key "a" is used twice`,
	} {
		_, err := Run(t.Context(), newJob(t, nil, questions))
		assert.ErrorContains(t, err, want, questions)
	}
}

func TestWhatCannotBeAskedSaysWhatToChange(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	setting := func(name, value string) func(*Job) { return func(j *Job) { j.Payload.Env[name] = value } }
	for want, spoil := range map[string]func(*Job){
		"set CLASSIFIER_URL":                           setting(envURL, ""),
		"set CLASSIFIER_MODEL":                         setting(envModel, " "),
		"named other); check CLASSIFIER_MODEL":         setting(envModel, "other"),
		"provided: [REDACTED]); check CLASSIFIER_API_": setting(envAPIKey, "sk-a-wrong-key"),
		"could not be reached":                         setting(envURL, closed.URL+"/v1?key=sk-a-wrong-key"),
		"needs a task":                                 func(j *Job) { j.Payload.Task = nil },
		`"a.zip" is not UTF-8 text`:                    func(j *Job) { j.attach([2]string{"a.zip", "PK\x03\x04\x00"}) },
		"more than 32 MiB":                             func(j *Job) { j.Payload.Attachments = []op.PayloadAttachment{{Size: 20 << 20}, {Size: 20 << 20}} },
		`"a" could not be fetched: gone`: func(j *Job) {
			j.attach([2]string{"a", "a"})
			j.Fetch = func(context.Context, int64) ([]byte, error) { return nil, errors.New("gone") }
		},
	} {
		provider := mock.New(t, mock.Answer(goodAnswers))
		job := newJob(t, provider.Env(), allTypes)
		spoil(&job)
		_, err := Run(t.Context(), job)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "sk-a-wrong-key")
		assert.Empty(t, provider.Requests())
	}
}

func TestBadRepliesFailWithAReason(t *testing.T) {
	answer := func(old, wrong string) mock.Reply { return mock.Answer(strings.Replace(goodAnswers, old, wrong, 1)) }
	for _, c := range []struct {
		reply    mock.Reply
		want     string
		requests int
	}{
		{mock.Refusal("I cannot help"), "refused to answer (I cannot help)", 1},
		{mock.Truncated(`{"why": "pi`), "cut off at its token limit", 1},
		{mock.Filtered(), "content filter", 1},
		{mock.OutOfCredit(), "out of credit", 1},
		{mock.Error(http.StatusPaymentRequired, "", "pay"), "out of credit", 1},
		{mock.Error(http.StatusBadRequest, "context_length_exceeded", "long"), "too long for the model", 1},
		{mock.Error(http.StatusBadRequest, "", "no json_schema here"), "no json_schema here); check that", 1},
		{mock.RateLimited("3600"), "asks for a wait of 1h0m0s", 1},
		{mock.RateLimited(time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)), "asks for a wait of", 1},
		{mock.RateLimited("soon"), "rate limiting", maxTries},
		{mock.Reply{Status: http.StatusBadGateway, Body: "<html>"}, "the provider failed (502 Bad Gateway)", maxTries},
		{mock.Error(http.StatusOK, "", "upstream broke"), "the provider failed (upstream broke)", maxTries},
		{mock.Reply{Status: http.StatusOK, Body: "<html>"}, "not a chat completion", 1},
		{mock.Answer("It is spam."), "not a JSON object", asks},
		{answer(`"urgent": false,`, ""), "the answer to urgent is missing", asks},
		{answer("false", `"no"`), "the answer to urgent is not a boolean", asks},
		{answer(`"pills"`, "[]"), "the answer to why is not a string", asks},
		{answer(`"spam"`, `"eggs"`), `is "eggs", which is not one of its choices`, asks},
		{answer("0.98", "98"), "is 98, which is outside its range", asks},
	} {
		provider := mock.New(t, c.reply)
		_, err := Run(t.Context(), newJob(t, provider.Env(), allTypes))
		assert.ErrorContains(t, err, c.want)
		assert.Len(t, provider.Requests(), c.requests, c.want)
	}
}

func TestPassingFailuresAreWaitedOut(t *testing.T) {
	provider := mock.New(t, mock.RateLimited("1"), mock.Error(http.StatusServiceUnavailable, "", "busy"), mock.Answer("{}"), mock.Answer(goodAnswers))
	job := newJob(t, provider.Env(), allTypes)
	job.Payload.Env[envURL] += "/chat/completions/"
	began := time.Now()
	answers, err := Run(t.Context(), job)
	require.NoError(t, err)
	assert.JSONEq(t, goodAnswers, string(answers))
	assert.GreaterOrEqual(t, time.Since(began), time.Second, "Retry-After is honoured")
}

func TestCancellingEndsAWait(t *testing.T) {
	provider := mock.New(t, mock.RateLimited("100"))
	ctx, cancel := context.WithCancel(t.Context())
	job := newJob(t, provider.Env(), allTypes)
	job.Logf = func(format string, _ ...any) {
		if strings.Contains(format, "trying again") {
			cancel()
		}
	}
	_, err := Run(ctx, job)
	assert.ErrorIs(t, err, context.Canceled)
}
