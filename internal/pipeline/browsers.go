package pipeline

import (
	"context"

	"cadence/internal/ops/signin"
)

// Signing in comes before there is a caller, so like Authenticate it is no operation. A browser's
// token is good only as the web interface's cookie. Errors are *op.Error.

// SignInWithPassword returns a token for a browser.
func (p *Pipeline) SignInWithPassword(ctx context.Context, email, password string) (string, error) {
	token, err := signin.WithPassword(ctx, p.engine, email, password)
	return token, p.Refusal(ctx, "sign in", err)
}

// SignInWithLink uses up a link's token, and returns a token for a browser.
func (p *Pipeline) SignInWithLink(ctx context.Context, link string) (string, error) {
	token, err := signin.WithLink(ctx, p.engine, link)
	return token, p.Refusal(ctx, "sign in", err)
}

// LinkHolder says whom a link's token would sign in.
func (p *Pipeline) LinkHolder(ctx context.Context, link string) (Caller, error) {
	caller, err := signin.LinkHolder(ctx, p.engine, link)
	return caller, p.Refusal(ctx, "read a sign-in link", err)
}

// AuthenticateBrowser finds who is signed in with a browser's token.
func (p *Pipeline) AuthenticateBrowser(ctx context.Context, token string) (Caller, error) {
	caller, err := signin.Resume(ctx, p.engine, token)
	caller.Again = func(ctx context.Context) (Caller, error) { return p.AuthenticateBrowser(ctx, token) }
	return caller, p.Refusal(ctx, "authenticate", err)
}

// SignOut ends a browser's token.
func (p *Pipeline) SignOut(ctx context.Context, token string) error {
	return p.Refusal(ctx, "sign out", signin.End(ctx, p.engine, token))
}
