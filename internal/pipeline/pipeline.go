// Package pipeline is the one path from any surface to a handler: validate, authorise, transact.
package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"cadence/api/op"
	"cadence/internal/engine"
)

// callTimeout bounds every call. It is longer than the longest wait that a caller can ask for.
const callTimeout = 2 * time.Minute

// Caller is who presented a token. The zero Caller presented none.
type Caller = engine.Caller

// Pipeline runs operations.
type Pipeline struct {
	engine *engine.Engine
	// spaceIDs holds the id of each space's key that has been looked up.
	spaceIDs sync.Map
}

// New makes a pipeline over the engine.
func New(e *engine.Engine) *Pipeline { return &Pipeline{engine: e} }

type handler func(ctx context.Context, tx *engine.Tx, in any) (any, error)

// handlers is filled by the bind_*.go files, one for each area.
var handlers = map[*op.Decl]handler{}

func bind[In, Out any](o op.Op[In, Out], handle func(context.Context, *engine.Tx, In) (Out, error)) {
	handlers[o.Decl] = func(ctx context.Context, tx *engine.Tx, in any) (any, error) {
		return handle(ctx, tx, *in.(*In))
	}
}

// Authenticate finds who holds a token. No token gives the zero Caller. Errors are *op.Error.
func (p *Pipeline) Authenticate(ctx context.Context, token string) (Caller, error) {
	return p.AuthenticateFor(ctx, nil, token)
}

// AuthenticateFor is Authenticate for a caller who makes just that one call.
func (p *Pipeline) AuthenticateFor(ctx context.Context, decl *op.Decl, token string) (Caller, error) {
	if token == "" {
		return Caller{}, nil
	}
	authenticate := p.engine.Authenticate
	if decl == op.LeaseHeartbeat.Decl {
		authenticate = p.engine.AuthenticateBeat
	}
	caller, err := authenticate(ctx, token)
	caller.Again = func(ctx context.Context) (Caller, error) { return p.Authenticate(ctx, token) }
	return caller, p.Refusal(ctx, "authenticate", err)
}

// Call runs an operation for a caller. Errors are *op.Error.
func (p *Pipeline) Call(ctx context.Context, caller Caller, decl *op.Decl, input op.Input) (out any, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if err != nil {
			out, err = nil, p.Refusal(ctx, decl.Name, err)
		}
	}()

	if err := admit(caller, decl); err != nil {
		return nil, err
	}
	if lease := caller.Lease; lease != nil {
		input.OwnLease, input.OwnTask = lease.ID, op.Value(lease.TaskID)
	}
	in, invalid := decl.Decode(input)
	field := func(name string) string { return op.Text(in, name) }
	if invalid != nil {
		field = func(name string) string { return peek(input, name) }
	}
	if decl.Effect == op.Reads && !decl.Waits {
		var end func()
		if ctx, end, err = p.Snapshot(ctx); err != nil {
			return nil, err
		}
		defer end()
	}
	call, err := p.authorise(ctx, caller, decl, field)
	// Someone who may not make the call at all hears that, rather than what is wrong with it.
	// But a call whose space cannot be read must not be taken for one on the instance.
	spaceUnknown := decl.Access.Level == op.EitherLevel && call.Space.ID == 0
	if invalid != nil && (spaceUnknown || !op.HasCode(err, op.CodeForbidden)) {
		return nil, invalid
	}
	if err != nil {
		return nil, err
	}
	if err := p.maskSecrets(ctx, call, decl, in); err != nil {
		return nil, err
	}
	if call.Once, err = once(decl, input.IdempotencyKey, in); err != nil {
		return nil, err
	}
	call.StillAllowed = func(ctx context.Context) error { return p.reauthorise(ctx, caller, decl, call.Space) }
	if out, err = p.transact(ctx, call, decl, in); err == nil && decl.Waits {
		err = call.StillAllowed(ctx)
	}
	return out, err
}

// Snapshot gives a context in which several reads see the same moment. It must end before one that waits.
func (p *Pipeline) Snapshot(ctx context.Context) (_ context.Context, end func(), err error) {
	ctx, end, err = p.engine.Store.Snapshot(ctx)
	return ctx, end, p.Refusal(ctx, "read", err)
}

// Do runs an operation with typed input, for callers inside the server.
func (p *Pipeline) Do[In, Out any](ctx context.Context, caller Caller, o op.Op[In, Out], in In) (Out, error) {
	return p.DoOnce(ctx, caller, "", o, in)
}

// DoOnce is Do with an Idempotency-Key, or with none if key is empty.
func (p *Pipeline) DoOnce[In, Out any](ctx context.Context, caller Caller, key string, o op.Op[In, Out], in In) (Out, error) {
	var none Out
	body, err := op.MarshalInput(in)
	if err != nil {
		return none, p.Refusal(ctx, o.Name, err)
	}
	out, err := p.Call(ctx, caller, o.Decl, op.Input{Body: body, IdempotencyKey: key})
	if err != nil {
		return none, err
	}
	if earlier, repeated := out.(json.RawMessage); repeated && key != "" {
		var result Out
		err := json.Unmarshal(earlier, &result)
		return result, p.Refusal(ctx, o.Name, err)
	}
	return out.(Out), nil
}
