package db

import "context"

// AnalyseGrown analyses each table that is over four times the size that the planner last measured.
//
// A connection keeps a plan until a table in it is analysed, and for a table that is nearly empty
// any index looks as good as another. Autovacuum comes by only once a minute, which is long enough
// to import a great deal. Under ten pages, no plan can cost much.
//
// The growth must be committed. Analysing sees no other rows, and would record a large table as empty.
func (s *Store) AnalyseGrown(ctx context.Context) error {
	var tables string
	err := s.Reads.QueryRow(ctx, `
		SELECT coalesce(string_agg(oid::regclass::text, ', '), '')
		FROM pg_class, LATERAL (SELECT pg_relation_size(oid) / current_setting('block_size')::bigint AS pages) present
		WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace AND pg_has_role(relowner, 'USAGE')
			AND pages > greatest(4 * relpages::bigint, 9) AND pg_stat_get_mod_since_analyze(oid) >= pages / 2`).Scan(&tables)
	if err == nil && tables != "" {
		_, err = s.Reads.Exec(ctx, "ANALYZE (SKIP_LOCKED) "+tables)
	}
	return err
}
