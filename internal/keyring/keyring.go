// Package keyring encrypts secrets at rest with AES-256-GCM, under keys that can be rotated.
//
// A sealed value is a format byte, the id of its key, a random nonce and the ciphertext. The
// first two and the caller's purpose are authenticated, so a value opens only as what it was
// sealed as.
package keyring

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	keySize = 32
	idSize  = 8
	format  = 1
)

// ErrUnreadable means that a value is damaged, was sealed for another purpose, or was sealed
// under a key that the ring does not hold.
var ErrUnreadable = errors.New("the secret cannot be decrypted")

// Ring holds the current key, which seals, and older ones, which only open. It is safe for
// concurrent use.
type Ring struct {
	keys []key
}

type key struct {
	header []byte // what every value sealed under this key starts with
	aead   cipher.AEAD
}

// Generate returns a new random key, in the form that Parse reads.
func Generate() string {
	secret := make([]byte, keySize)
	_, _ = rand.Read(secret) // never fails
	return base64.StdEncoding.EncodeToString(secret)
}

// Parse reads a comma-separated list of base64 keys, the current one first. Its errors name a
// key by position and never quote it.
func Parse(list string) (*Ring, error) {
	ring := &Ring{}
	for i, text := range strings.Split(list, ",") {
		k, err := parseKey(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("encryption key %d %w (make one with `openssl rand -base64 %d`)", i+1, err, keySize)
		}
		ring.keys = append(ring.keys, k)
	}
	return ring, nil
}

func parseKey(text string) (key, error) {
	if text == "" {
		return key{}, errors.New("is empty")
	}
	secret, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	if err != nil {
		return key{}, errors.New("is not base64")
	}
	if len(secret) != keySize {
		return key{}, fmt.Errorf("has %d bytes, not %d", len(secret), keySize)
	}
	block, err := aes.NewCipher(secret)
	if err != nil {
		return key{}, fmt.Errorf("is unusable: %w", err)
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		return key{}, fmt.Errorf("is unusable: %w", err)
	}
	id := sha256.Sum256(append([]byte("cadence key id\x00"), secret...))
	return key{header: append([]byte{format}, id[:idSize]...), aead: aead}, nil
}

// Seal encrypts plaintext under the current key. Open must be given the same purpose.
func (r *Ring) Seal(purpose string, plaintext []byte) []byte {
	current := r.keys[0]
	return current.aead.Seal(slices.Clone(current.header), nil, plaintext, current.associatedData(purpose))
}

// Open decrypts a value from Seal. Every error is an ErrUnreadable.
func (r *Ring) Open(purpose string, sealed []byte) ([]byte, error) {
	for _, k := range r.keys {
		if ciphertext, ok := bytes.CutPrefix(sealed, k.header); ok {
			plaintext, err := k.aead.Open(nil, nil, ciphertext, k.associatedData(purpose))
			if err != nil {
				return nil, fmt.Errorf("%w: it is damaged, or was sealed for another purpose", ErrUnreadable)
			}
			return plaintext, nil
		}
	}
	return nil, fmt.Errorf("%w: the key that sealed it is not among the encryption keys", ErrUnreadable)
}

// Stale reports whether a value needs sealing again because the current key did not seal it.
func (r *Ring) Stale(sealed []byte) bool {
	return !bytes.HasPrefix(sealed, r.keys[0].header)
}

// Prefix returns the bytes that start every value that is not stale, so that a query can find
// the stale ones.
func (r *Ring) Prefix() []byte {
	return slices.Clone(r.keys[0].header)
}

func (k key) associatedData(purpose string) []byte {
	return slices.Concat(k.header, []byte(purpose))
}
