package db_test

import (
	"math"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/db"
)

// The newest tasks and the index find their matches in different ways, so each must agree with a plain reading of every task.
func TestASearchFindsEveryMatchOnceAndInOrder(t *testing.T) {
	t.Parallel()
	k, _ := newInstall(t)
	phrases := []string{
		"the Exporter", "fix(UI)", "«ui»", "rebuild", "snake_ui", "C++", "100%", `C:\temp`, "a b", "x😀", "ДА", "вода", "导出数据库", "数 据", "ส่งออก", "Việt",
	}
	random, titles := rand.New(rand.NewPCG(1, 2)), make([]string, 2400)
	for i := range titles {
		titles[i] = phrases[random.IntN(len(phrases))] + " " + phrases[random.IntN(len(phrases))]
	}
	// Ids span many shelves. Every third task is another space's, and three in four are bugs.
	const spacing = 150
	k.Exec("INSERT INTO spaces (key, name, created_at) VALUES ('WEB', '', now())")
	k.Exec(`WITH made AS (
			INSERT INTO tasks (id, space_id, key, workflow_id, stage_id, type, labels, properties, created_by, created_at, stage_entered_at)
			OVERRIDING SYSTEM VALUE
			SELECT n * $2, 1 + (n % 3 = 0)::int, 'OLD-' || n, 1, 2, CASE n % 4 WHEN 0 THEN NULL ELSE 'bug' END, '{}', '{}', '', now(), now()
			FROM generate_series(1, cardinality($1::text[])) n RETURNING id, space_id)
		INSERT INTO task_texts (task_id, space_id, title, description) SELECT id, space_id, ($1::text[])[id / $2], '' FROM made`, titles, spacing)

	const anywhere, startOfWord = ``, `(^|[^\pL\d])`
	for text, where := range map[string]string{
		"port": anywhere, "E exp": anywhere, "(ui": anywhere, "00%": anywhere, `:\t`: anywhere, "e_u": anywhere, "a b": anywhere, "x😀": anywhere,
		"ОДА": anywhere, "数": anywhere, "数据": anywhere, "数 据": anywhere, "ออ": anywhere, "việ": anywhere, "zebra": anywhere, "数库": anywhere,
		"ui": startOfWord, "b": startOfWord, "10": startOfWord, "c++": startOfWord, "c:": startOfWord, "да": startOfWord, "zq": startOfWord,
	} {
		for _, taskType := range []string{"", "bug"} {
			var want, found []int64
			matches := regexp.MustCompile(where + regexp.QuoteMeta(strings.ToLower(text)))
			for n := len(titles); n > 0; n-- {
				if n%3 != 0 && (taskType == "" || n%4 != 0) && matches.MatchString(strings.ToLower(titles[n-1])) {
					want = append(want, int64(n*spacing))
				}
			}
			search := db.TaskSearch{Text: text, SpaceID: 1, Type: taskType, BeforeID: math.MaxInt64, MaxRows: 100, ReachAll: true}
			for {
				page, err := k.Engine.Reader().SearchTasks(t.Context(), search)
				require.NoError(t, err)
				if found = append(found, page...); len(page) < int(search.MaxRows) {
					break
				}
				search.BeforeID = page[len(page)-1]
			}
			assert.Equal(t, want, found, "%s %s", text, taskType)
		}
	}
}
