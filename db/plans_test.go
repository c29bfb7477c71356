package db_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/db"
	"cadence/internal/testkit"
)

const history = 3000

// steadyTables hold configuration, or only what is current. Every other table grows with history.
var steadyTables = strings.Fields(`
	instance log_retention goose_db_version spaces users members api_tokens passwords sign_ins sign_in_links password_guesses
	images workers worker_versions agent_skills agent_skill_versions pools workflows stages stage_rules checks wip_constraints
	credentials llm_models llm_providers llm_tokens llm_token_holds llm_token_waits repositories github_connections github_skips
	scheduled_rules inbound_sources inbound_rules webhooks outbox due_admissions lease_secrets checkout_packs`)

// current matches the condition of an index that holds only unfinished work.
var current = regexp.MustCompile(`state = '(pending|queued|open)'|(ended_at|resolution|closed_at) IS NULL|holds_(room|place)|(review_at|wip_wait_id) IS NOT NULL|due > 0|IS DISTINCT FROM stay`)

// narrowing are the columns of which one value leads to one task, lease or delivery, and what belongs to it.
var narrowing = strings.Fields(`id key token_hash external_id task_id parent_id blocker_id subject_id lease_id attachment_id delivery_id issue_number turn`)

// mayScan gives the reason for each query that reads more than the rules above allow.
var mayScan = map[string]string{
	"OverviewTasks": recent, "OverviewOutcomes": recent, "OverviewQueueWaits": recent, "OverviewPeaks": recent, "DailyUsageList": recent,
	"LLMTokenStandings": recent, "LeaseUsageUnpriced": recent, "LeasesLostLast": recent, "MetricsEndedLeases": recent,

	"IdempotencyKeysExpire": consumed, "RetentionPruneInbound": consumed, "RetentionPruneOutbound": consumed, "TaskIDsHeld": consumed,

	"TaskIDsMatching": replanned, "LeaseIDsMatching": replanned, "WebhookDeliveriesList": replanned, "TaskTextsMatchingByShelf": replanned,

	"GitHubLinksRehome":  "it rewrites the links that it reads, once, when a repository has been renamed",
	"TaskKeysByProperty": "it reads the tasks that have one value of a property, which is meant to name one",
}

const (
	recent    = "it reads a window of time that ends now, by index"
	consumed  = "what it reads is then removed or cleared, and is not read again"
	replanned = "it is planned for each call's values, and is tested with them below"
)

// newInstall makes an install with no history, and gives one of the connections that keep their plans.
func newInstall(t *testing.T) (*testkit.Kit, *pgx.Conn) {
	k := testkit.New(t)
	k.Pool("crew")
	k.Workflow("dev", "work", "done")
	conn, err := k.Engine.Store.Writes.Acquire(t.Context())
	require.NoError(t, err)
	t.Cleanup(conn.Release)
	return k, conn.Conn()
}

// addHistory gives every table that grows thousands of rows.
func addHistory(t *testing.T, k *testkit.Kit) {
	k.Exec(testkit.SeedHistory, history, history/10)
	rest, err := os.ReadFile("testdata/history.sql")
	require.NoError(t, err)
	k.Exec(string(rest))
}

func collect[T any](t *testing.T, conn *pgx.Conn, row pgx.RowToFunc[T], sql string, args ...any) []T {
	rows, _ := conn.Query(t.Context(), sql, args...) // The rows carry its error.
	all, err := pgx.CollectRows(rows, row)
	require.NoError(t, err, sql)
	return all
}

// everyQuery reads sqlc's output, in which the parameters are numbered.
func everyQuery(t *testing.T) map[string]string {
	files, err := filepath.Glob("*.sql.go")
	require.NoError(t, err)
	queries := map[string]string{}
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, found := range regexp.MustCompile("`-- name: (\\w+) :\\w+\n([^`]+)`").FindAllStringSubmatch(string(source), -1) {
			queries[found[1]] = found[2]
		}
	}
	require.NotEmpty(t, queries)
	return queries
}

type index struct {
	Name, Table, Condition string
	Columns                []string
}

// step is a node of a plan.
type step struct {
	Type      string `json:"Node Type"`
	Table     string `json:"Relation Name"`
	Index     string `json:"Index Name"`
	Condition string `json:"Index Cond"`
	Filter    string
	Role      string `json:"Parent Relationship"`
	Plans     []step
}

// scans describes each step whose work can grow with history. limited says that a LIMIT above stops this one early.
func (s step) scans(indexes map[string]index, limited bool) (found []string) {
	limited = limited && s.Filter == "" && s.Role != "SubPlan" && s.Role != "InitPlan"
	used := indexes[s.Index]
	switch {
	case s.Type == "Seq Scan" && !slices.Contains(steadyTables, s.Table):
		found = append(found, "all of "+s.Table)
	case s.Index == "", slices.Contains(steadyTables, used.Table), current.MatchString(used.Condition), limited:
	case !used.narrowedBy(s.Condition):
		found = append(found, fmt.Sprintf("%s by %q", s.Index, s.Condition))
	}
	streams := slices.Contains([]string{"Result", "Append", "Subquery Scan", "Nested Loop", "LockRows"}, s.Type)
	for _, child := range s.Plans {
		found = append(found, child.scans(indexes, s.Type == "Limit" || limited && streams)...)
	}
	return found
}

// narrowedBy reports whether a condition fixes the index's columns from the first up to a narrowing one.
func (i index) narrowedBy(condition string) bool {
	for _, column := range i.Columns {
		if !strings.Contains(condition, "("+column+" = ") {
			return false
		}
		if slices.Contains(narrowing, column) {
			return true
		}
	}
	return false
}

// keptPlans gives each query's plan for any values, which the connection then keeps.
func keptPlans(t *testing.T, conn *pgx.Conn) map[string]step {
	plans := map[string]step{}
	for name, sql := range everyQuery(t) {
		prepared, err := conn.Prepare(t.Context(), strings.ToLower(name), sql)
		require.NoError(t, err, name)
		explain := "EXPLAIN (FORMAT JSON) EXECUTE " + name
		if n := len(prepared.ParamOIDs); n > 0 {
			explain += "(NULL" + strings.Repeat(", NULL", n-1) + ")"
		}
		plans[name] = collect(t, conn, pgx.RowTo[[]struct{ Plan step }], explain, pgx.QueryExecModeSimpleProtocol)[0][0].Plan
	}
	return plans
}

// checkKeptPlans returns how many of them needed their excuse.
func checkKeptPlans(t *testing.T, conn *pgx.Conn) (excused int) {
	indexes := map[string]index{}
	for _, found := range collect(t, conn, pgx.RowToStructByPos[index], `
		SELECT indexrelid::regclass::text, indrelid::regclass::text, coalesce(pg_get_expr(indpred, indrelid), ''),
			ARRAY(SELECT pg_get_indexdef(indexrelid, n, true) FROM generate_series(1, indnkeyatts) n)
		FROM pg_index`) {
		indexes[found.Name] = found
	}
	for name, plan := range keptPlans(t, conn) {
		if scans := plan.scans(indexes, false); len(scans) > 0 && mayScan[name] == "" {
			t.Errorf("%s reads %s", name, strings.Join(scans, ", and "))
		} else if len(scans) > 0 {
			excused++
		}
	}
	return excused
}

func TestPlansMadeForANewInstallDoNotOutlastItsGrowth(t *testing.T) {
	t.Parallel()
	for name, upkeep := range map[string]string{"never analysed": "SELECT", "analysed while tiny": "VACUUM ANALYZE"} {
		t.Run(name, func(t *testing.T) {
			k, conn := newInstall(t)
			k.Exec(upkeep)
			keptPlans(t, conn)
			addHistory(t, k)
			k.FlushStatistics()
			require.NoError(t, k.Engine.Store.AnalyseGrown(t.Context()))
			checkKeptPlans(t, conn)

			const statistics = "SELECT max(xmin::text::bigint) FROM pg_statistic"
			analysed := k.Scalar[int64](statistics)
			require.NoError(t, k.Engine.Store.AnalyseGrown(t.Context()))
			assert.Equal(t, analysed, k.Scalar[int64](statistics), "nothing has grown since")
		})
	}
}

func TestATableIsNotAnalysedForGrowthThatIsNotCommitted(t *testing.T) {
	t.Parallel()
	k, conn := newInstall(t)
	tx, err := conn.Begin(t.Context())
	require.NoError(t, err)
	defer tx.Rollback(t.Context())
	_, err = tx.Exec(t.Context(), testkit.SeedHistory, history, history/10)
	require.NoError(t, err)

	require.NoError(t, k.Engine.Store.AnalyseGrown(t.Context()))
	assert.Zero(t, k.Scalar[int]("SELECT relpages FROM pg_class WHERE oid = 'tasks'::regclass"))
}

func TestNoQueryScansATableThatGrowsWithHistory(t *testing.T) {
	t.Parallel()
	k, conn := newInstall(t)
	addHistory(t, k)
	k.Exec("VACUUM ANALYZE")
	assert.Subset(t, steadyTables, collect(t, conn, pgx.RowTo[string], `SELECT relname::text FROM pg_class
		WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace AND reltuples < $1`, history/2), "history.sql must fill every table that grows")

	t.Run("in the plan that is kept for any values", func(t *testing.T) {
		assert.Len(t, mayScan, checkKeptPlans(t, conn), "a query that scans no more needs no reason")
	})

	t.Run("whichever of a list's filters is given", func(t *testing.T) { checkFilters(t, conn) })

	t.Run("to check a foreign key when a row is deleted", func(t *testing.T) {
		var deletedFrom []string
		for _, sql := range everyQuery(t) {
			for _, found := range regexp.MustCompile(`DELETE FROM (\w+)`).FindAllStringSubmatch(sql, -1) {
				deletedFrom = append(deletedFrom, found[1])
			}
		}
		assert.Empty(t, collect(t, conn, pgx.RowTo[string], `
			WITH RECURSIVE deleted (id) AS (
				SELECT unnest($1::text[])::regclass::oid
				UNION
				SELECT k.conrelid FROM pg_constraint k JOIN deleted ON k.confrelid = deleted.id AND k.confdeltype = 'c')
			SELECT k.conname::text FROM pg_constraint k JOIN deleted ON k.confrelid = deleted.id
			WHERE k.conrelid::regclass::text <> ALL($2::text[])
				AND NOT EXISTS (SELECT FROM pg_index i WHERE i.indrelid = k.conrelid AND i.indkey[0] = k.conkey[1])`, deletedFrom, steadyTables))
	})
}

// checkFilters counts the rows that a page reads when its filter matches few of them, or none.
func checkFilters(t *testing.T, conn *pgx.Conn) {
	ctx, first, none := t.Context(), new(int64(1)), new(int64(-1))
	tx, err := conn.Begin(ctx)
	require.NoError(t, err)
	defer tx.Rollback(ctx)
	// These are the settings of the connections that read.
	_, err = tx.Exec(ctx, `SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_seqscan = on;
		SET LOCAL enable_hashjoin = on; SET LOCAL enable_mergejoin = on`)
	require.NoError(t, err)
	q, before := db.New(tx), int64(0)
	most := int64(history / 10)
	readsLittle := func(filter any, err error) {
		require.NoError(t, err)
		read := collect(t, conn, pgx.RowTo[int64], `SELECT sum(pg_stat_get_xact_tuples_returned(oid))::bigint FROM pg_class
			WHERE relnamespace = 'public'::regnamespace`)[0]
		if filter != nil {
			shown, _ := json.Marshal(filter)
			assert.Less(t, read-before, most, "%s", shown)
		}
		before = read
	}
	readsLittle(nil, nil)

	for _, filter := range []db.TaskIDsMatchingParams{
		{}, {Archived: true}, {Held: new(true)}, {Resolved: new(false)}, {WorkflowID: none}, {StageID: first}, {ParentID: first},
		{StageID: new(int64(2)), Resolved: new(false)}, {Type: "epic"}, {Label: "urgent"}, {Assignee: "user:1"}, {Key: "OPS-1"},
	} {
		filter.SpaceID, filter.BeforeID, filter.MaxRows, filter.ReachAll = 1, math.MaxInt64, 11, true
		_, err := q.TaskIDsMatching(ctx, filter)
		readsLittle(filter, err)
	}
	for _, filter := range []db.LeaseIDsMatchingParams{{}, {State: "failed"}, {Active: true}, {TaskID: first}, {PoolID: none}} {
		filter.SpaceID, filter.BeforeID, filter.MaxRows = 1, math.MaxInt64, 11
		_, err := q.LeaseIDsMatching(ctx, filter)
		readsLittle(filter, err)
	}
	for _, filter := range []db.WebhookDeliveriesListParams{{WebhookID: 1}, {WebhookID: 2}, {WebhookID: 1, State: "pending"}} {
		filter.BeforeID, filter.MaxRows = math.MaxInt64, 11
		_, err := q.WebhookDeliveriesList(ctx, filter)
		readsLittle(filter, err)
	}

	_, err = tx.Exec(ctx, oldTexts)
	readsLittle(nil, err)
	// A search first reads the newest 500 tasks, their texts, and perhaps the other space's tasks between them.
	most += 1500
	for text, want := range map[string]int{
		"exporter": 11, "legacy": 11, "le": 11, "数据": 11, "foreign": 0, "zebra": 0, "zq": 0, "z": 0, "c++": 0, "++": 0, "%%%": 0, "中文": 0, "rarity": 3,
	} {
		search := db.TaskSearch{Text: text}
		search.SpaceID, search.BeforeID, search.MaxRows, search.ReachAll = 1, math.MaxInt64, 11, true
		ids, err := q.SearchTasks(ctx, search)
		readsLittle(text, err)
		assert.Len(t, ids, want, text)
		assert.IsDecreasing(t, ids, text)
	}
}

// oldTexts adds tasks whose ids span many shelves. Only the older half have the word legacy, and
// only another space's have the word foreign.
const oldTexts = `
INSERT INTO spaces (key, name, created_at) VALUES ('WEB', '', now());
WITH made AS (
    INSERT INTO tasks (id, space_id, key, workflow_id, stage_id, labels, properties, created_by, created_at, stage_entered_at)
    OVERRIDING SYSTEM VALUE
    SELECT 10000 + n * 200, 1 + n % 2, 'OLD-' || n, 1, 2, '{}', '{}', '', now(), now() FROM generate_series(1, 8000) n
    RETURNING id, space_id)
INSERT INTO task_texts (task_id, space_id, title, description)
SELECT id, space_id, CASE WHEN space_id = 2 THEN 'foreign' WHEN id < 800000 THEN 'legacy 导出数据库' ELSE 'exporter' END,
    CASE WHEN id % 500000 = 0 THEN 'rarity' ELSE '' END FROM made;
SELECT gin_clean_pending_list('task_texts_search');
ANALYZE tasks, task_texts`
