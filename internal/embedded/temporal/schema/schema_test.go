package schema

import (
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	v12 "go.temporal.io/server/schema/postgresql/v12"

	"cadence/db/dbtest"
)

func TestUpgradeIsAllOrNothing(t *testing.T) {
	for store, newest := range map[Store]string{Main: v12.Version, Visibility: v12.VisibilityVersion} {
		t.Run(string(store), func(t *testing.T) {
			ctx, url := t.Context(), dbtest.Empty(t)
			conn, err := pgx.Connect(ctx, url)
			require.NoError(t, err)
			defer conn.Close(ctx)
			version := func() (version string) {
				require.NoError(t, conn.QueryRow(ctx, readVersion).Scan(&version))
				return version
			}
			steps, err := stepsOf(store)
			require.NoError(t, err)

			require.NoError(t, apply(ctx, url, steps[:3]))
			require.Equal(t, "1.2", version())

			broken := append(slices.Clone(steps), step{Version: "99.0", Files: []string{"missing.sql"}})
			require.ErrorContains(t, apply(ctx, url, broken), "version 99.0")
			require.Equal(t, "1.2", version())

			for range 2 {
				require.NoError(t, Migrate(ctx, url, store))
				require.Equal(t, newest, version())
			}
		})
	}
}

func TestOnlyTheUsefulVisibilityIndexesAreWrittenForEveryWorkflow(t *testing.T) {
	ctx, url := t.Context(), dbtest.Empty(t)
	require.NoError(t, Migrate(ctx, url, Visibility))
	conn, err := pgx.Connect(ctx, url)
	require.NoError(t, err)
	defer conn.Close(ctx)

	var whole, partial []string
	require.NoError(t, conn.QueryRow(ctx, `
		SELECT array_agg(indexname::text) FILTER (WHERE indexdef NOT LIKE '%WHERE%'), array_agg(indexname::text) FILTER (WHERE indexdef LIKE '%WHERE%')
		FROM pg_indexes WHERE tablename = 'executions_visibility'`).Scan(&whole, &partial))
	require.ElementsMatch(t, []string{"executions_visibility_pkey", "default_idx", "by_workflow_id", "by_status"}, whole)
	require.Subset(t, partial, []string{"with_keyword01", "with_keyword10", "with_temporalnamespacedivision"})
}
