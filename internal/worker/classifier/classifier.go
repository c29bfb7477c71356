// Package classifier is the built-in harness for classifiers. It puts a version's questions about
// a task to an OpenAI-compatible chat completions endpoint, and checks the answers.
package classifier

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"cadence/api/op"
)

// asks is how often the model is asked before its invalid answers fail the lease.
const asks = 2

// Job is one lease's classification.
type Job struct {
	Payload op.Payload
	// Fetch returns an attachment's content.
	Fetch func(ctx context.Context, id int64) ([]byte, error)
	// Logf adds a line to the lease's log.
	Logf func(format string, args ...any)
}

// Run returns the answers as a JSON object keyed by question. An error says what a person can
// do about it.
func Run(ctx context.Context, job Job) (json.RawMessage, error) {
	questions, err := parseQuestions(job.Payload.Questions)
	if err != nil {
		return nil, fmt.Errorf("the version's input.questions cannot be asked: %w", err)
	}
	provider, err := newProvider(job.Payload.Env, job.Logf)
	if err != nil {
		return nil, err
	}
	material, err := gather(ctx, job)
	if err != nil {
		return nil, err
	}
	request, err := json.Marshal(newRequest(provider.model, questions, material))
	if err != nil {
		return nil, err
	}

	for ask := 1; ; ask++ {
		job.Logf("asking %s at %s", provider.model, provider.url.Host)
		content, err := provider.complete(ctx, request)
		if err != nil {
			return nil, err
		}
		answers, err := questions.readAnswers(content)
		if err == nil {
			job.Logf("answers: %s", answers)
			return answers, nil
		}
		job.Logf("the model's reply is not valid (%v): %s", err, excerpt(content))
		if ask == asks {
			return nil, fmt.Errorf("the model's reply is not valid: %w; set %s to a model that supports structured output", err, envModel)
		}
	}
}

var errNoTask = errors.New("the built-in classifier needs a task, and this lease has none; dispatch the pool on a task, or give the version a run hook")

// excerpt shortens text that came from the provider.
func excerpt(text string) string { return fmt.Sprintf("%.500s", text) }
