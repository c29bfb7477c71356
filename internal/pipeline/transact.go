package pipeline

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"

	"cadence/api/op"
	"cadence/internal/engine"
)

var keyForm = regexp.MustCompile(`^[ -~]{1,255}$`)

// once reads a call's Idempotency-Key. Reads need none, nor does the worker protocol, whose calls
// can all be repeated as they are.
func once(decl *op.Decl, key string, in any) (*engine.Once, error) {
	if key == "" || decl.Effect == op.Reads || decl.Access.EndedWorkers {
		return nil, nil
	}
	if !keyForm.MatchString(key) {
		return nil, op.Invalid(op.IdempotencyHeader, "%s must be 1 to 255 printable ASCII characters", op.IdempotencyHeader)
	}
	input, err := op.MarshalInput(in)
	digest := sha256.Sum256(fmt.Append(op.Canonical(input), decl.Name))
	return &engine.Once{Key: key, Digest: digest[:]}, err
}

// transact runs the handler. A call that has already taken effect gets its first result instead.
func (p *Pipeline) transact(ctx context.Context, call engine.Call, decl *op.Decl, in any) (any, error) {
	// A transaction finds out for itself, by failing to store the key, so it need not look first.
	if decl.Effect != op.Writes {
		if earlier, err := p.engine.Recall(ctx, call); err != nil || earlier != nil {
			return earlier, err
		}
	}
	out, failure := p.handle(ctx, call, decl, in)
	if failure == nil {
		return out, nil
	}
	if earlier, err := p.engine.Recall(ctx, call); err != nil || earlier != nil {
		return earlier, err
	}
	return nil, failure
}

func (p *Pipeline) handle(ctx context.Context, call engine.Call, decl *op.Decl, in any) (out any, err error) {
	handle := handlers[decl]
	if decl.Effect != op.Writes {
		return handle(ctx, p.engine.Open(call), in)
	}
	err = p.engine.Write(ctx, call, func(tx *engine.Tx) (err error) {
		if out, err = handle(ctx, tx, in); err != nil {
			return err
		}
		return tx.Remember(ctx, out)
	})
	return out, err
}
