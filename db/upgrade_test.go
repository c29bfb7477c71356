package db_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/db"
	"cadence/db/dbtest"
	"cadence/internal/testkit"
	"cadence/internal/testkit/needs"
)

var saveFixture = flag.Bool("save-fixture", false, "save a dump of this schema, with data in every table, in testdata")

func connect(t *testing.T, url string) *pgx.Conn {
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })
	return conn
}

// keysByTable gives the primary key of every row. A table that has no key gives its whole rows.
func keysByTable(t *testing.T, url string) map[string][]string {
	conn := connect(t, url)
	rows, _ := conn.Query(t.Context(), `
		SELECT c.relname, coalesce(string_agg(quote_ident(a.attname), ', ' ORDER BY a.attnum), 't.*')
		FROM pg_class c
		LEFT JOIN pg_index i ON i.indrelid = c.oid AND i.indisprimary
		LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = ANY(i.indkey)
		WHERE c.relkind = 'r' AND c.relnamespace = 'public'::regnamespace GROUP BY c.relname`)
	tables, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ Name, Key string }])
	require.NoError(t, err)
	keys := map[string][]string{}
	for _, table := range tables {
		rows, _ := conn.Query(t.Context(), fmt.Sprintf("SELECT row(%s)::text FROM %s t", table.Key, pgx.Identifier{table.Name}.Sanitize()))
		keys[table.Name], err = pgx.CollectRows(rows, pgx.RowTo[string])
		require.NoError(t, err)
	}
	return keys
}

func restore(t *testing.T, dump []byte) (url string) {
	url = dbtest.Empty(t)
	_, err := connect(t, url).Exec(t.Context(), string(dump))
	require.NoError(t, err)
	return url
}

func requireNoEmptyTable(t *testing.T, keys map[string][]string) {
	var empty []string
	for table, rows := range keys {
		if len(rows) == 0 {
			empty = append(empty, table)
		}
	}
	require.Empty(t, empty, "fillEveryTable must put rows in these")
}

func TestEverySavedDumpMigratesWhole(t *testing.T) {
	files, err := filepath.Glob("testdata/schema-*.sql")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			dump, err := os.ReadFile(file)
			require.NoError(t, err)
			url := restore(t, dump)
			before := keysByTable(t, url)
			requireNoEmptyTable(t, before)

			require.NoError(t, db.Migrate(t.Context(), url))
			after := keysByTable(t, url)
			for table, rows := range before {
				assert.Subset(t, after[table], rows, table)
			}
			for table := range keysByTable(t, dbtest.New(t)) {
				assert.Contains(t, after, table)
			}
		})
	}
}

// psqlOnly matches what pg_dump writes for people and for psql, rather than for the server.
var psqlOnly = regexp.MustCompile(`(?m)^(--.*|\\(un)?restrict .*|SET transaction_timeout.*|)\n`)

func TestAFullDatabaseSurvivesBeingDumped(t *testing.T) {
	k := testkit.New(t)
	fillEveryTable(k)
	url := k.Engine.Store.Reads.Config().ConnString()
	keys := keysByTable(t, url)
	dump, err := exec.Command(needs.Program(t, "pg_dump"), "--no-owner", "--no-privileges", "--rows-per-insert=100", url).Output()
	require.NoError(t, err)
	dump = psqlOnly.ReplaceAll(dump, nil)

	for table, rows := range keysByTable(t, restore(t, dump)) {
		assert.ElementsMatch(t, keys[table], rows, table)
	}
	if *saveFixture {
		requireNoEmptyTable(t, keys)
		version := k.Scalar[int]("SELECT max(version_id) FROM goose_db_version")
		require.NoError(t, os.WriteFile(fmt.Sprintf("testdata/schema-%03d.sql", version), dump, 0o644))
	}
}

func TestADatabaseThatIsAheadIsRefused(t *testing.T) {
	url := dbtest.New(t)
	_, err := connect(t, url).Exec(t.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)")
	require.NoError(t, err)
	before := keysByTable(t, url)

	assert.Regexp(t, `schema version 9999 .* run a newer cadenced`, db.Migrate(t.Context(), url))
	assert.Equal(t, before, keysByTable(t, url))
}
