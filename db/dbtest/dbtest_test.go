package dbtest_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"cadence/db/dbtest"
)

func countTables(t *testing.T, url string, statements ...string) (count int) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	for _, statement := range statements {
		_, err := conn.Exec(t.Context(), statement)
		require.NoError(t, err)
	}
	require.NoError(t, conn.QueryRow(t.Context(), "SELECT count(*) FROM pg_stat_user_tables").Scan(&count))
	return count
}

func TestDatabasesAreMigratedSeparateAndDropped(t *testing.T) {
	var used string
	t.Run("use", func(t *testing.T) {
		used = dbtest.New(t)
		migrated := countTables(t, used)
		require.Positive(t, migrated)
		require.Equal(t, migrated+1, countTables(t, used, "CREATE TABLE extra ()"))
		require.Equal(t, migrated, countTables(t, dbtest.New(t)))
		require.Zero(t, countTables(t, dbtest.Empty(t)))
	})

	_, err := pgx.Connect(t.Context(), used)
	require.ErrorContains(t, err, "does not exist")
}
