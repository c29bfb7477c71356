package datadir_test

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"cadence/internal/embedded/datadir"
)

func TestOnePrivateDirectoryForOneServer(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "data")
	first, err := datadir.Open(path)
	require.NoError(t, err)
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o700), info.Mode().Perm())

	_, err = datadir.Open(path)
	require.ErrorIs(t, err, datadir.ErrInUse)
	require.ErrorContains(t, err, path)

	require.NoError(t, first.Close())
	second, err := datadir.Open(path)
	require.NoError(t, err)
	require.NoError(t, second.Close())
}

func TestClaimOutlivesItsHandle(t *testing.T) {
	path := t.TempDir()
	_, err := datadir.Open(path)
	require.NoError(t, err)

	for range 10 {
		runtime.GC()
		_, err = datadir.Open(path)
		require.ErrorIs(t, err, datadir.ErrInUse)
	}
}
