package server

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/keyring"
)

// errOtherKey means that the last server to start on this database had a key that this one lacks.
var errOtherKey = errors.New("the database is sealed under an encryption key that this server does not have")

func loadKeys(settings Settings) (*keyring.Ring, error) {
	if settings.EncryptionKeys == "" {
		return keyring.LoadOrCreate(filepath.Join(settings.DataDir, KeyFile))
	}
	keys, err := keyring.Parse(settings.EncryptionKeys)
	if err != nil {
		return nil, fmt.Errorf("CADENCE_ENCRYPTION_KEYS: %w", err)
	}
	return keys, nil
}

// mayChangeKey lets a server go on without the database's key only if that key seems to be lost. A
// replica that was merely not given it would make secrets that the others cannot read.
func mayChangeKey(ctx context.Context, e *engine.Engine, config Config) error {
	if config.EmbeddedDatabase {
		return nil
	}
	if config.EncryptionKeys == "" {
		return fmt.Errorf("%w: set CADENCE_ENCRYPTION_KEYS as on the other servers, or to what the first one's %s file holds; "+
			"if that key is lost, set it to a new one, and enter the secrets again", errOtherKey, KeyFile)
	}
	running, err := anotherServerRuns(ctx, e)
	if err == nil && running {
		return fmt.Errorf("%w, and another server is using it: give every server the same CADENCE_ENCRYPTION_KEYS", errOtherKey)
	}
	return err
}

// anotherServerRuns watches for a pulse, since a recent one may be this server's own last.
func anotherServerRuns(ctx context.Context, e *engine.Engine) (bool, error) {
	before, err := e.Reader().InstanceGet(ctx)
	if err != nil {
		return false, err
	}
	select {
	case <-time.After(3 * e.PulseInterval()):
	case <-ctx.Done():
	}
	after, err := e.Reader().InstanceGet(ctx)
	return !op.Value(after.AliveAt).Equal(op.Value(before.AliveAt)), err
}
