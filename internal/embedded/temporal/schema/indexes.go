package schema

import "regexp"

// Temporal indexes each of some seventy search attributes, and writes every index for every change
// to a workflow. Any search gives the same answer without them. These remain: the UI's order, its
// searches by id and status, and small indexes of the attributes that Cadence and schedules set.
const pruneIndexes = `DO $$
DECLARE name text;
BEGIN
	FOR name IN SELECT indexname FROM pg_indexes WHERE schemaname = current_schema() AND tablename = 'executions_visibility'
		AND indexname LIKE 'by\_%' AND indexname NOT IN ('by_workflow_id', 'by_status')
	LOOP
		EXECUTE format('DROP INDEX %I', name);
	END LOOP;
	FOR name IN SELECT column_name FROM information_schema.columns WHERE table_schema = current_schema()
		AND table_name = 'executions_visibility' AND column_name ~ '^(keyword\d+|temporalscheduledbyid|temporalnamespacedivision)$'
	LOOP
		EXECUTE format('CREATE INDEX IF NOT EXISTS %I ON executions_visibility (%2$I) WHERE %2$I IS NOT NULL', 'with_' || name, name);
	END LOOP;
END $$`

var dropIndex = regexp.MustCompile(`DROP INDEX (IF EXISTS )?`)

// tolerantOfPruning lets a later version drop an index that is already gone.
func tolerantOfPruning(sql string) string {
	return dropIndex.ReplaceAllString(sql, "DROP INDEX IF EXISTS ")
}
