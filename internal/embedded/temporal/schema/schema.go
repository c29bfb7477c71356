// Package schema sets up and upgrades the Temporal server's databases.
//
// It applies Temporal's own SQL, but unlike Temporal's tool it does so in one
// transaction, so that a start that is killed part of the way changes nothing.
package schema

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	temporalschema "go.temporal.io/server/schema"
	"golang.org/x/mod/semver"
)

// Store is one of the two kinds of database that Temporal keeps.
type Store string

// The stores, named as in Temporal's schema files.
const (
	Main       Store = "temporal"
	Visibility Store = "visibility"
)

// The Temporal server checks this table when it starts.
const (
	createVersionTable = `CREATE TABLE IF NOT EXISTS schema_version (
		version_partition int, db_name varchar(255), creation_time timestamp,
		curr_version varchar(64), min_compatible_version varchar(64),
		PRIMARY KEY (version_partition, db_name))`
	readVersion  = `SELECT coalesce((SELECT curr_version FROM schema_version), '0.0')`
	writeVersion = `INSERT INTO schema_version VALUES (0, current_database(), now(), $1, $2)
		ON CONFLICT (version_partition, db_name) DO UPDATE
		SET creation_time = now(), curr_version = $1, min_compatible_version = $2`
)

// step is one version's manifest.
type step struct {
	Version       string   `json:"CurrVersion"`
	MinCompatible string   `json:"MinCompatibleVersion"`
	Files         []string `json:"SchemaUpdateCqlFiles"`

	dir string
}

// Migrate brings the database at url up to the store's newest version.
func Migrate(ctx context.Context, url string, store Store) error {
	steps, err := stepsOf(store)
	if err == nil {
		err = apply(ctx, url, steps)
	}
	if err != nil {
		return fmt.Errorf("migrate Temporal's %s schema: %w", store, err)
	}
	return nil
}

// stepsOf lists a store's versions, oldest first.
func stepsOf(store Store) ([]step, error) {
	manifests, err := fs.Glob(temporalschema.Assets(), path.Join("postgresql/v12", string(store), "versioned/*/manifest.json"))
	if err != nil {
		return nil, err
	}
	steps := make([]step, len(manifests))
	for i, manifest := range manifests {
		content, err := fs.ReadFile(temporalschema.Assets(), manifest)
		if err != nil {
			return nil, err
		}
		steps[i].dir = path.Dir(manifest)
		if err := json.Unmarshal(content, &steps[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", manifest, err)
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return compareVersions(a.Version, b.Version) })
	return steps, nil
}

func apply(ctx context.Context, url string, steps []step) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)

	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, createVersionTable); err != nil {
			return err
		}
		var current string
		if err := tx.QueryRow(ctx, readVersion).Scan(&current); err != nil {
			return err
		}
		for _, step := range steps {
			if compareVersions(step.Version, current) <= 0 {
				continue
			}
			if err := step.apply(ctx, tx); err != nil {
				return fmt.Errorf("version %s: %w", step.Version, err)
			}
		}
		return nil
	})
}

func (s step) apply(ctx context.Context, tx pgx.Tx) error {
	for _, file := range s.Files {
		sql, err := fs.ReadFile(temporalschema.Assets(), path.Join(s.dir, file))
		if err != nil {
			return err
		}
		// A transaction cannot build an index concurrently, and with the server
		// not yet started there are no writers to make way for.
		if _, err := tx.Exec(ctx, tolerantOfPruning(strings.ReplaceAll(string(sql), "INDEX CONCURRENTLY", "INDEX"))); err != nil {
			return err
		}
	}
	// After each version, so that a new install meets all that an upgrade will.
	if _, err := tx.Exec(ctx, pruneIndexes); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, writeVersion, s.Version, s.MinCompatible)
	return err
}

func compareVersions(a, b string) int {
	return semver.Compare("v"+a, "v"+b)
}
