package signin

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strings"

	"golang.org/x/crypto/argon2"
)

// The cost of a hash.
const (
	memoryKiB = 19 * 1024
	passes    = 2
	lanes     = 1
)

// hashing bounds the memory and the cores that callers who are not signed in can take.
var hashing = make(chan struct{}, 2)

var unpadded = base64.RawStdEncoding

func hashPassword(ctx context.Context, password string) (string, error) {
	return hashWithSalt(ctx, password, []byte(rand.Text()))
}

// hashWithSalt gives the PHC string, which names its own algorithm and cost.
func hashWithSalt(ctx context.Context, password string, salt []byte) (string, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	key := argon2.IDKey([]byte(password), salt, passes, memoryKiB, lanes, 32)
	return fmt.Sprintf("$argon2id$v=%d$m=%d,t=%d,p=%d$%s$%s",
		argon2.Version, memoryKiB, passes, lanes, unpadded.EncodeToString(salt), unpadded.EncodeToString(key)), nil
}

// matches takes as long when nothing is stored, so that its time does not show who has an account.
func matches(ctx context.Context, password, stored string) (bool, error) {
	var salt []byte
	if parts := strings.Split(stored, "$"); len(parts) > 4 {
		salt, _ = unpadded.DecodeString(parts[4]) // A damaged salt matches nothing.
	}
	hash, err := hashWithSalt(ctx, password, salt)
	return err == nil && subtle.ConstantTimeCompare([]byte(hash), []byte(stored)) == 1, err
}
