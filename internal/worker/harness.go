package worker

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"cadence/api/op"
	"cadence/internal/worker/classifier"
)

// harness does a lease's work between the hooks, and returns the report's details. An error is
// the reason for a failure; once ctx has ended, it must be ctx's cause.
type harness func(ctx context.Context, j *job) (details json.RawMessage, err error)

func harnessFor(version op.PayloadVersion) harness {
	switch {
	case strings.TrimSpace(version.Hooks.Run) != "":
		return shell("run", "the run hook", version.Hooks.Run)
	case version.Kind == op.Runner:
		return shell("command", "the command", op.Value(version.Command))
	case version.Kind == op.Classifier:
		return classify
	default:
		return noHarness
	}
}

func shell(file, title, text string) harness {
	return func(ctx context.Context, j *job) (json.RawMessage, error) {
		work := j.script(file, title, text)
		defer work.stop(j.timing.term)
		return nil, work.run(ctx)
	}
}

func classify(ctx context.Context, j *job) (json.RawMessage, error) {
	fetch := func(ctx context.Context, id int64) ([]byte, error) {
		attachment, err := insist(ctx, j.server, op.AttachmentsGet, op.ByID{ID: op.ID(id)})
		return attachment.Content, err
	}
	answers, err := classifier.Run(ctx, classifier.Job{Payload: j.payload, Fetch: fetch, Logf: j.notef})
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return answers, err
}

func noHarness(context.Context, *job) (json.RawMessage, error) {
	return nil, errors.New("this worker has no built-in agent harness; give the version a run hook that starts the agent")
}
