// Package dbtest gives each test a PostgreSQL database of its own.
//
// The databases are made on the server that CADENCE_TEST_DATABASE_URL names. If
// that is not set, the test process starts a server, which ends when it does.
package dbtest

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"cadence/db"
	"cadence/internal/embedded/postgres"
)

// ServerVariable names the environment variable that holds the URL of a server
// to share. Its user must be able to create databases.
const ServerVariable = "CADENCE_TEST_DATABASE_URL"

// New returns the URL of a new, migrated database, which is dropped when the
// test ends.
func New(t testing.TB) string {
	t.Helper()
	template, err := migratedTemplate()
	require.NoError(t, err, "build the template database")
	return clone(t, template)
}

// Empty is like New, but the database has not been migrated.
func Empty(t testing.TB) string {
	t.Helper()
	return clone(t, "template0")
}

// ServerURL returns the URL of the server on which the databases are made,
// starting one if need be.
func ServerURL() (string, error) {
	return serverURL()
}

var serverURL = sync.OnceValues(func() (string, error) {
	if shared := os.Getenv(ServerVariable); shared != "" {
		return shared, nil
	}
	ctx := context.Background()
	server, err := postgres.StartScratch(ctx, slog.Default())
	if err != nil {
		return "", err
	}
	return server.Database(ctx, "postgres")
})

func clone(t testing.TB, template string) string {
	t.Helper()
	name := "cadence_test_" + strings.ToLower(rand.Text())
	databaseURL, err := urlOf(name)
	require.NoError(t, err)
	require.NoError(t, execute("CREATE DATABASE "+name+" TEMPLATE "+template))
	t.Cleanup(func() { require.NoError(t, execute("DROP DATABASE IF EXISTS "+name+" WITH (FORCE)")) })
	return databaseURL
}

// migratedTemplate returns the name of a database that has today's migrations.
// The name comes from their content, so checkouts that differ can share a server.
var migratedTemplate = sync.OnceValues(func() (string, error) {
	digest, err := hashFiles(db.Migrations)
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("cadence_template_%x", digest[:12])
	return name, withServer(func(ctx context.Context, conn *pgx.Conn) error {
		// Held until the connection closes: one process builds while the rest wait.
		if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock(hashtext($1))", name); err != nil {
			return err
		}
		var exists bool
		err := conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", name).Scan(&exists)
		if err != nil || exists {
			return err
		}
		return buildTemplate(ctx, name)
	})
})

// buildTemplate names the database last, so that a half-built one is never used.
func buildTemplate(ctx context.Context, name string) error {
	draft := name + "_draft"
	draftURL, err := urlOf(draft)
	if err != nil {
		return err
	}
	if err := execute("DROP DATABASE IF EXISTS "+draft+" WITH (FORCE)", "CREATE DATABASE "+draft+" TEMPLATE template0"); err != nil {
		return err
	}
	if err := db.Migrate(ctx, draftURL); err != nil {
		return err
	}
	// A database cannot be cloned while anyone is connected to it.
	return execute("ALTER DATABASE "+draft+" ALLOW_CONNECTIONS false", "ALTER DATABASE "+draft+" RENAME TO "+name)
}

func hashFiles(files fs.FS) ([]byte, error) {
	hash := sha256.New()
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, path)
		fmt.Fprintf(hash, "%q %q\n", path, content)
		return err
	})
	return hash.Sum(nil), err
}

func urlOf(database string) (string, error) {
	server, err := serverURL()
	if err != nil {
		return "", err
	}
	parsed, err := url.Parse(server)
	if err != nil || parsed.Scheme == "" {
		return "", fmt.Errorf("%s must be a postgres:// URL", ServerVariable)
	}
	parsed.Path = "/" + database
	return parsed.String(), nil
}

func execute(statements ...string) error {
	return withServer(func(ctx context.Context, conn *pgx.Conn) error {
		for _, statement := range statements {
			if _, err := conn.Exec(ctx, statement); err != nil {
				return fmt.Errorf("%s: %w", statement, err)
			}
		}
		return nil
	})
}

// withServer does not take the test's context, which ends before its cleanup.
func withServer(use func(context.Context, *pgx.Conn) error) error {
	server, err := serverURL()
	if err != nil {
		return err
	}
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return use(ctx, conn)
}
