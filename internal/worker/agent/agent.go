// Package agent is the built-in harness for agents: it runs a coding CLI on a lease's task, and
// turns what the CLI does into a transcript, usage reports and an outcome.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"cadence/api/op"
	"cadence/internal/worker/agent/gateway"
	"cadence/internal/worker/agent/lines"
)

const maxQuoteRunes = 400

// Job is a claimed lease, and the supervisor's means of working it.
type Job struct {
	Payload op.Payload
	// Env is the work's environment, as NAME=value.
	Env []string
	// Dir is an empty, private directory outside WorkDir.
	Dir     string
	WorkDir string
	// Mask hides the lease's secrets in a text.
	Mask func(string) string
	Log  io.Writer
	Host
}

// Host is what the supervisor does for a run. Its calls to the server keep trying until they are
// answered or their context ends.
type Host interface {
	// Exec runs a program, and leaves none of its processes behind.
	Exec(context.Context, Program) error
	// Paused reports whether the lease's processes are stopped.
	Paused() bool
	// ReportUsage gives a reason to stop if the lease has ended, as it does when a budget is spent.
	ReportUsage(context.Context, op.TokenCounts) (stop, err error)
	AppendTranscript(context.Context, op.TranscriptBatch) error
}

// Program is a CLI, ready to run.
type Program struct {
	// Title names it in reasons.
	Title     string
	Dir       string
	Args, Env []string
	// InputFile is its standard input, and ErrorFile takes its standard error.
	InputFile, ErrorFile string
	Output               io.Writer
}

// Details are what a run that succeeded reports.
type Details struct {
	CLI string `json:"cli"`
	// Message is the last thing that the agent said.
	Message string `json:"message"`
}

// Run has the version's CLI do the task. The work stops when ctx ends, and what is still to be
// reported is given up when reporting does. An error is the reason for a failure: a
// *gateway.Refusal is for the caller to report.
func Run(ctx, reporting context.Context, job Job) (json.RawMessage, error) {
	s, err := newSetup(job)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &run{setup: s, stop: stop, transcript: newTranscript(reporting, job), idle: newIdleWatch(s.idleLimit, job.Paused)}
	defer r.transcript.close()

	if s.gateway, err = gateway.Open(ctx, r.gatewayConfig(ctx)); err != nil {
		return nil, fmt.Errorf("the worker could not listen on loopback for the agent's model calls: %w", err)
	}
	r.meter = newMeter(job.Host, s.gateway.Used, stop)
	err = r.execute(ctx)
	s.gateway.Close()
	r.meter.report(reporting, ifChanged)
	if err != nil {
		return nil, err
	}
	return json.Marshal(Details{CLI: s.cli.about().program, Message: r.transcript.lastMessage()})
}

// run is a CLI at work.
type run struct {
	*setup
	// stop ends the run for a reason. The first reason stands.
	stop       context.CancelCauseFunc
	transcript *transcript
	meter      *meter
	idle       *idleWatch

	// What the CLI has said of its turn.
	finished bool
	failure  string
}

func (r *run) gatewayConfig(ctx context.Context) gateway.Config {
	return gateway.Config{
		API: r.cli.about().api, URL: r.baseURL, Key: r.key, Proxy: r.proxy(),
		// A call waits to hear that the lease goes on, so none follows a question or a spent budget.
		Admit: func() error {
			r.checkMCP()
			r.meter.tryReport(ctx, always)
			return ctx.Err()
		},
		Called: func() { r.meter.tryReport(ctx, ifChanged) },
		Active: r.idle.touch,
		Failed: r.transcript.warn,
		Stop: func(err error) {
			if refusal, refused := errors.AsType[*gateway.Refusal](err); refused {
				refusal.Message = r.quote(refusal.Message)
			}
			r.stop(err)
		},
	}
}

func (r *run) execute(ctx context.Context) error {
	program, err := r.prepare()
	if err != nil {
		return err
	}
	r.transcript.add(op.TranscriptEntry{Kind: op.TranscriptPrompt, Text: r.prompt})
	output := &lines.Writer{
		Line: func(line []byte) {
			r.idle.touch()
			r.cli.read(line, r)
		},
		TooLong: func(length int) {
			r.transcript.warn(fmt.Sprintf("an event of %d bytes is left out of the transcript", length))
		},
	}
	program.Output = output
	go r.idle.watch(ctx, func() {
		r.stop(fmt.Errorf("%s did nothing for %s and was stopped; if its commands take longer than that, raise %s in the version's env",
			program.Title, r.idleLimit, envIdleTimeout))
	})

	exit := r.Exec(ctx, program)
	output.Flush()
	r.checkMCP()
	err = r.outcome(ctx, exit)
	if said := r.stderr(); said != "" && (r.Payload.Debug || (err != nil && ctx.Err() == nil)) {
		fmt.Fprintf(r.Log, "[cadence] %s wrote to standard error:\n%s\n", program.Title, clip(r.Mask(said), maxEntryBytes))
	}
	return err
}

// outcome does not trust the exit status alone, since each CLI has failures that exit 0.
func (r *run) outcome(ctx context.Context, exit error) error {
	title := r.cli.about().title
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case r.failure != "":
		return fmt.Errorf("%s failed: %s; see the lease's transcript, then clear the hold", title, r.quote(r.failure))
	case exit != nil:
		return fmt.Errorf("%w; see the lease's log, then clear the hold", exit)
	case !r.finished:
		return fmt.Errorf("%s exited before the model had finished; see the lease's log, then clear the hold", title)
	default:
		return nil
	}
}

// stderr returns the start of what the CLI has written there, which is where it speaks of its set-up.
func (r *run) stderr() string {
	file, err := os.Open(r.path(errorFile))
	if err != nil {
		return ""
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, 1<<20)) // Part of it is better than none.
	return string(text)
}

func (r *run) checkMCP() {
	if complaint := r.cli.about().mcpComplaint; complaint != nil {
		if said := complaint.FindString(r.stderr()); said != "" {
			r.lacksMCP(said)
		}
	}
}

// lacksMCP stops a run that would go on without some of its tools.
func (r *run) lacksMCP(said string) {
	r.stop(fmt.Errorf("an MCP server did not connect (%s); check its address, command and headers in the version's mcp_servers", r.quote(said)))
}

// fail notes that the CLI has given up on its turn.
func (r *run) fail(said string) {
	r.failure = cmp.Or(said, "it gave no reason")
	r.transcript.warn(r.failure)
}

// quote makes another program's words fit for a reason.
func (r *run) quote(said string) string { return oneLine(r.Mask(said), maxQuoteRunes) }
