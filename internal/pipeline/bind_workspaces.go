package pipeline

import (
	"context"
	"io"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/ops/workspaces"
)

func init() {
	bind(op.RepositoriesSet, workspaces.SetRepository)
	bind(op.RepositoriesGet, workspaces.GetRepository)
	bind(op.RepositoriesDelete, workspaces.DeleteRepository)
	bind(op.TasksBranch, workspaces.Refusing(workspaces.Branch))
	bind(op.TasksDiff, workspaces.Refusing(workspaces.Diff))
	bind(op.LeaseCheckout, workspaces.Refusing(workspaces.Checkout))
	bind(op.LeaseMerge, workspaces.Refusing(workspaces.Merge))
}

// Checkout is the holder of the token that opened a checkout. Its methods' errors are *op.Error.
type Checkout struct {
	pipeline *Pipeline
	tx       *engine.Tx
	row      engine.Checkout
}

// Checkout finds the checkout that a token opened.
func (p *Pipeline) Checkout(ctx context.Context, token string) (Checkout, error) {
	tx, row, err := p.engine.AuthenticateCheckout(ctx, token)
	return Checkout{pipeline: p, tx: tx, row: row}, p.Refusal(ctx, "authenticate", err)
}

// History gives the function that writes a pack of all that the checkout starts from.
func (c Checkout) History(ctx context.Context) (func(context.Context, io.Writer) error, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	write, err := workspaces.History(ctx, c.tx, c.row)
	return write, c.pipeline.Refusal(ctx, "serve a checkout", err)
}

// Keep stores a pack of the work so far.
func (c Checkout) Keep(ctx context.Context, commit string, pack []byte) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	return c.pipeline.Refusal(ctx, "keep work", workspaces.Keep(ctx, c.tx, c.row, commit, pack))
}

// Save closes the checkout. It is seen through even if the worker is killed meanwhile.
func (c Checkout) Save(ctx context.Context, save op.Save) (op.Saved, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	saved, err := workspaces.Save(ctx, c.tx, c.row, save)
	return saved, c.pipeline.Refusal(ctx, "save work", err)
}
