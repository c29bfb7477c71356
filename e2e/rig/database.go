package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"
)

// Database connects to the running server's embedded PostgreSQL, for what no operation can do.
func (s *Server) Database(t testing.TB) *pgxpool.Pool {
	t.Helper()
	password, err := os.ReadFile(filepath.Join(s.DataDir, "postgres", "password"))
	require.NoError(t, err)
	pid, err := os.ReadFile(filepath.Join(s.DataDir, "postgres", "data", "postmaster.pid"))
	require.NoError(t, err)
	port := strings.Split(string(pid), "\n")[3]
	pool, err := pgxpool.New(t.Context(), fmt.Sprintf("postgres://cadence:%s@127.0.0.1:%s/cadence?sslmode=disable", password, port))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return pool
}
