package pipeline

import (
	"context"
	"encoding/json"
	"reflect"
	"unicode/utf8"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/redact"
)

// maskSecrets masks a worker's secrets, and its own token, in all that its call would write.
func (p *Pipeline) maskSecrets(ctx context.Context, call engine.Call, decl *op.Decl, in any) (err error) {
	lease := call.Caller.Lease
	// A secret can straddle two chunks of a log, so its handler masks it as a stream.
	if lease == nil || decl.Effect == op.Reads || decl == op.LeaseLog.Decl {
		return nil
	}
	masker := masker{load: func() *redact.Redactor {
		var secrets []string
		secrets, err = p.engine.Open(call).SecretsOf(ctx, lease)
		return redact.New(secrets...)
	}}
	masker.mask(reflect.ValueOf(in).Elem(), decl.InputShape())
	return err
}

// masker edits an input in place. It loads the secrets at the first text that it meets, so that a
// call with none, such as a plain heartbeat, costs no query.
type masker struct {
	load   func() *redact.Redactor
	loaded *redact.Redactor
}

func (m *masker) redactor() *redact.Redactor {
	if m.loaded == nil {
		m.loaded = m.load()
	}
	return m.loaded
}

func (m *masker) mask(value reflect.Value, shape *op.Shape) {
	if value = shape.Unwrap(value); !value.IsValid() || value.IsZero() {
		return
	}
	switch {
	case shape.Kind == op.TextShape && shape.Enum == nil:
		value.SetString(m.redactor().String(value.String()))
	case shape.Type == reflect.TypeFor[json.RawMessage]():
		value.SetBytes(m.redactor().JSON(value.Bytes()))
	case shape.Kind == op.BytesShape && utf8.Valid(value.Bytes()):
		// Any other file would be ruined by a change of length.
		value.SetBytes([]byte(m.redactor().String(string(value.Bytes()))))
	case shape.Kind == op.ListShape:
		for _, entry := range value.Seq2() {
			m.mask(entry, shape.Elem)
		}
	case shape.Kind == op.MapShape:
		m.maskMap(value, shape)
	default:
		for _, field := range shape.Fields() {
			// Text that is stored has a limit on its length. Text without one only names something.
			if field.Shape.Kind != op.TextShape || field.Rules.Max != nil {
				m.mask(field.Of(value), field.Shape)
			}
		}
	}
}

func (m *masker) maskMap(value reflect.Value, shape *op.Shape) {
	masked := reflect.MakeMapWithSize(shape.Type, value.Len())
	for key, entry := range value.Seq2() {
		settable := reflect.New(entry.Type()).Elem()
		settable.Set(entry)
		m.mask(settable, shape.Elem)
		masked.SetMapIndex(reflect.ValueOf(m.redactor().String(key.String())).Convert(key.Type()), settable)
	}
	value.Set(masked)
}
