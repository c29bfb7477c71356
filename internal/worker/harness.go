package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"cadence/api/op"
	"cadence/internal/worker/agent"
	"cadence/internal/worker/agent/gateway"
	"cadence/internal/worker/classifier"
	"cadence/internal/worker/proctree"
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
		return runAgent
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
		attachment, err := j.server.insist(ctx, op.AttachmentsGet, op.ByID{ID: op.ID(id)})
		return attachment.Content, err
	}
	answers, err := classifier.Run(ctx, classifier.Job{Payload: j.payload, Fetch: fetch, Logf: j.notef})
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return answers, err
}

func runAgent(ctx context.Context, j *job) (json.RawMessage, error) {
	workDir, err := filepath.Abs(j.dir.workDir())
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(j.dir.root, "agent-")
	if err != nil {
		return nil, err
	}
	reporting, done := outlast(ctx, j.timing.linger)
	defer done()
	host := agentHost{job: j, ref: op.LeaseRef{ID: j.payload.Lease.ID}}
	details, err := agent.Run(ctx, reporting, agent.Job{
		Payload: j.payload, Env: j.env, Dir: dir, WorkDir: workDir, Mask: j.mask.String, Log: j.log, Host: host,
	})
	if refusal, refused := errors.AsType[*gateway.Refusal](err); refused {
		return nil, host.reportRefusal(reporting, refusal)
	}
	return details, err
}

// agentHost lends a job's processes and connection to the agent harness.
type agentHost struct {
	*job
	ref op.LeaseRef
}

func (h agentHost) Paused() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.paused
}

func (h agentHost) Exec(ctx context.Context, program agent.Program) error {
	const redirect = `exec <"$1" 2>"$2" && shift 2 && exec "$@"`
	kills := h.memoryKills()
	tree, err := proctree.Start(proctree.Program{
		Args: append([]string{"/bin/sh", "-c", redirect, "sh", program.InputFile, program.ErrorFile}, program.Args...),
		Env:  program.Env, Dir: program.Dir, Output: program.Output,
	})
	if err != nil {
		return fmt.Errorf("%s could not be started: %w", program.Title, err)
	}
	h.watch(tree)
	defer tree.Stop(h.timing.term)
	select {
	case <-tree.Exited():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if status := tree.Status(); !status.Exited() || status.ExitStatus() != 0 {
		return (&script{title: program.Title}).failure(status, h.memoryKills() > kills)
	}
	return nil
}

func (h agentHost) ReportUsage(ctx context.Context, used op.TokenCounts) (stop, err error) {
	receipt, err := h.server.insist(ctx, op.LeaseReportUsage, op.UsageReport{LeaseRef: h.ref, TokenCounts: used})
	switch {
	case receipt.LeaseEnded && receipt.Reason != "":
		stop = fmt.Errorf("%w: %s", errOver, receipt.Reason)
	case receipt.LeaseEnded, isOver(err):
		stop = errOver
	}
	return stop, err
}

func (h agentHost) AppendTranscript(ctx context.Context, batch op.TranscriptBatch) error {
	batch.LeaseRef = h.ref
	_, err := h.server.insist(ctx, op.LeaseTranscript, batch)
	return err
}

// reportRefusal has the token held back, and returns how the work ends.
func (h agentHost) reportRefusal(ctx context.Context, refusal *gateway.Refusal) error {
	const longestWait = 7 * 24 * 60 * 60
	receipt, err := h.server.insist(ctx, op.LeaseReportLLMToken, op.LLMTokenReport{
		LeaseRef: h.ref, State: refusal.Verdict, Message: refusal.Message,
		RetryAfterSeconds: int32(min(math.Ceil(refusal.RetryAfter.Seconds()), longestWait)),
	})
	if err == nil && receipt.DeferSeconds > 0 {
		reason := "the vendor is rate limiting the LLM token (" + refusal.Message + ")"
		_, err = h.server.insist(ctx, op.LeaseDefer, op.Deferral{LeaseRef: h.ref, Seconds: receipt.DeferSeconds, Reason: reason})
		if err == nil {
			return fmt.Errorf("%w for now: %s", errOver, reason)
		}
	}
	if err != nil {
		h.notef("the vendor's refusal could not be reported: %v", err)
	}
	return refusal
}
