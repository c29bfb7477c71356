package testkit

import (
	"reflect"

	"github.com/stretchr/testify/require"

	"cadence/api/client"
	"cadence/api/op"
)

// Actor is the holder of a token, who calls in one space unless the input names another.
type Actor struct {
	Kit   *Kit
	Token string
	Space string
}

// As returns the holder of a token, in the kit's space.
func (k *Kit) As(token string) Actor { return Actor{Kit: k, Token: token, Space: k.Space} }

// In returns the same holder in another space. An empty key names none.
func (a Actor) In(spaceKey string) Actor {
	a.Space = spaceKey
	return a
}

// Call sends input as it stands, as a surface would.
func (a Actor) Call(decl *op.Decl, input op.Input) (any, error) {
	ctx := a.Kit.T.Context()
	caller, err := a.Kit.Pipeline.AuthenticateFor(ctx, decl, a.Token)
	if err != nil {
		return nil, err
	}
	return a.Kit.Pipeline.Call(ctx, caller, decl, input)
}

// Send calls an operation in its flat form, with JSON for its input and its result.
func (a Actor) Send(decl *op.Decl, body []byte) ([]byte, error) {
	if a.Kit.URL != "" {
		return client.New(a.Kit.URL, a.Token).Raw(a.Kit.T.Context(), decl.Name, body)
	}
	out, err := a.Call(decl, op.Input{Body: body})
	if err != nil {
		return nil, err
	}
	return op.Marshal(out)
}

// Try calls an operation in its flat form.
func (a Actor) Try[In, Out any](o op.Op[In, Out], in In) (out Out, err error) {
	if key := reflect.ValueOf(&in).Elem().FieldByName("SpaceKey"); key.IsValid() && key.IsZero() && o.Access.Level != op.InstanceLevel {
		key.SetString(a.Space)
	}
	ctx := a.Kit.T.Context()
	if a.Kit.URL != "" {
		return client.New(a.Kit.URL, a.Token).Call(ctx, o, in)
	}
	caller, err := a.Kit.Pipeline.AuthenticateFor(ctx, o.Decl, a.Token)
	if err != nil {
		return out, err
	}
	return a.Kit.Pipeline.Do(ctx, caller, o, in)
}

// Do calls an operation that must succeed.
func (a Actor) Do[In, Out any](o op.Op[In, Out], in In) Out {
	a.Kit.T.Helper()
	out, err := a.Try(o, in)
	require.NoError(a.Kit.T, err, o.Name)
	return out
}

// Refused calls an operation that must be refused with that code.
func (a Actor) Refused[In, Out any](o op.Op[In, Out], in In, code string) *op.Error {
	a.Kit.T.Helper()
	_, err := a.Try(o, in)
	require.Error(a.Kit.T, err, "%s should be refused with %s", o.Name, code)
	require.Equal(a.Kit.T, code, op.AsError(err).Code, "%s: %v", o.Name, err)
	return op.AsError(err)
}
