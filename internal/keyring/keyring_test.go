package keyring

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustParse(t *testing.T, list string) *Ring {
	t.Helper()
	ring, err := Parse(list)
	require.NoError(t, err)
	return ring
}

func TestAValueOpensOnlyWholeAndForItsPurpose(t *testing.T) {
	ring := mustParse(t, Generate())
	sealed := ring.Seal("credential", []byte("hunter2"))
	assert.NotContains(t, string(sealed), "hunter2")
	assert.NotEqual(t, sealed, ring.Seal("credential", []byte("hunter2")))

	opened, err := ring.Open("credential", sealed)
	require.NoError(t, err)
	assert.Equal(t, "hunter2", string(opened))

	_, err = ring.Open("webhook", sealed)
	require.ErrorIs(t, err, ErrUnreadable)
	for i := range sealed {
		damaged := slices.Clone(sealed)
		damaged[i] ^= 1
		_, err = ring.Open("credential", damaged)
		require.ErrorIs(t, err, ErrUnreadable)
		_, err = ring.Open("credential", sealed[:i])
		require.ErrorIs(t, err, ErrUnreadable)
	}
}

func TestRotation(t *testing.T) {
	oldKey, newKey := Generate(), Generate()
	sealed := mustParse(t, oldKey).Seal("token", []byte("secret"))

	both := mustParse(t, newKey+", "+oldKey+"\n")
	assert.True(t, both.Stale(sealed))
	opened, err := both.Open("token", sealed)
	require.NoError(t, err)
	resealed := both.Seal("token", opened)
	assert.False(t, both.Stale(resealed))
	assert.Equal(t, both.Prefix(), resealed[:len(both.Prefix())])

	onlyNew := mustParse(t, newKey)
	opened, err = onlyNew.Open("token", resealed)
	require.NoError(t, err)
	assert.Equal(t, "secret", string(opened))
	_, err = onlyNew.Open("token", sealed)
	require.ErrorIs(t, err, ErrUnreadable)
}

func TestParseNamesABadKeyWithoutQuotingIt(t *testing.T) {
	good := Generate()
	for list, want := range map[string]string{
		"":                 "encryption key 1 is empty",
		good + ",":         "encryption key 2 is empty",
		good + "!":         "encryption key 1 is not base64",
		good + ",c2hvcnQ=": "encryption key 2 has 5 bytes, not 32",
	} {
		_, err := Parse(list)
		require.EqualError(t, err, want+" (make one with `openssl rand -base64 32`)")
	}
}

func TestRacingCreatorsGetOnePrivateKeyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "data", "key")
	rings := make([]*Ring, 8)
	errs := make([]error, len(rings))
	var wg sync.WaitGroup
	for i := range rings {
		wg.Go(func() { rings[i], errs[i] = LoadOrCreate(path) })
	}
	wg.Wait()
	for i, ring := range rings {
		require.NoError(t, errs[i])
		assert.Equal(t, rings[0].Prefix(), ring.Prefix())
	}
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestADamagedKeyFileIsNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	_, err := LoadOrCreate(path)
	require.ErrorContains(t, err, path+": encryption key 1 is empty")
}
