package bench

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/gitmirror/gittest"
	"cadence/internal/testkit"
	"cadence/internal/testkit/samples"
)

// measures say how large an estate's inputs are.
type measures struct {
	// text and file are the most bytes of a text and of an attachment, within a field's own limit.
	text, file int
	// rows is the length of a page, pools what a configuration file has, and files what a branch changes.
	rows, pools, files int
}

var (
	small = measures{text: 200, file: 200, rows: op.DefaultPageSize, pools: 3, files: 1}
	large = measures{text: 1 << 20, file: 25 << 20, rows: 500, pools: 200, files: 300}
)

// estate is a server whose space has one of everything.
type estate struct {
	plant
	measures
	database  *pgxpool.Pool
	furniture samples.Furniture
	// errands, agents and mergers give leases to calls that need one of their own.
	errands, agents, mergers op.Pool
	// worker holds the last such lease.
	worker     testkit.Worker
	repository gittest.Repository
	branched   op.Task
	// elsewhere is a server on loopback, to which webhooks and connections to GitHub go.
	elsewhere string
	scratch   string
	browsers  map[string]*http.Client
	serial    int
	words     string
}

func startEstate(b *testing.B, size measures) *estate {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	b.Cleanup(elsewhere.Close)
	p := newPlant(b, "CADENCE_OUTBOUND_ALLOW=127.0.0.1/32")
	return &estate{
		plant: p, measures: size, database: p.server.Database(b), repository: gittest.New(b),
		elsewhere: elsewhere.URL, scratch: b.TempDir(), browsers: map[string]*http.Client{}, words: prose(size.text),
	}
}

func newEstate(b *testing.B) *estate {
	e := startEstate(b, small)
	e.furnish()
	return e
}

func (e *estate) furnish() {
	e.furniture, _, _ = samples.Furnish(e.Kit, e.Admin, e.database)
	e.errands, e.agents = e.Pool("errands", testkit.Sized(10_000)), e.AgentPool("agents", testkit.Sized(10_000))
	e.Staff(e.errands)
	e.Staff(e.agents)

	e.Credential("github", "a-made-up-token")
	e.Workflow("code", "open")
	e.Check("approved", func(in *op.CheckDefine) { in.PeopleOnly = true })
	e.mergers = e.Pool("mergers", testkit.Sized(10_000), func(in *op.PoolCreate) { in.RequiresCheck = op.Set(op.Ref("approved")) })
	e.Admin.Do(op.RepositoriesSet, op.RepositorySet{
		WorkflowID: "code", URL: e.repository.Dir,
	})
	e.branched = e.approvedBranch()

	s := e.newScene()
	s.make("webhooks", "webhook_deliveries")
	maps.Copy(e.furniture.IDs, s.IDs)
}

// approvedBranch makes a task whose branch is ready to be merged.
func (e *estate) approvedBranch() op.Task {
	task := e.NewTask("code")
	commit := e.repository.Push(op.DefaultBranchPrefix+task.Key,
		fmt.Sprintf(`mkdir %[1]s; for n in $(seq %[2]d); do seq $n $((n + 40)) > %[1]s/$n.txt; done`, task.Key, e.files))
	e.Admin.Do(op.CheckResultsSet, op.CheckResultSet{OfTask: testkit.OfTask(task), Code: "approved", State: op.CheckPassed, Commit: commit})
	return task
}

// newLargeEstate has a long history and a large configuration, and its furniture is the largest of each kind.
func newLargeEstate(b *testing.B) *estate {
	const tasks, oneWaitingIn, comments, children = 50_000, 250, 5000, 500
	e := startEstate(b, large)
	run := func(sql string, args ...any) {
		_, err := e.database.Exec(b.Context(), sql, args...)
		require.NoError(b, err)
	}
	pool := e.line("past", []string{"work", "done"})[0]
	run(testkit.SeedHistory, tasks, oneWaitingIn)
	e.furnish()
	e.Admin.Do(op.SpacesApply, op.SpaceApply{YAML: e.configuration()})
	for i := range 30 {
		e.Admin.Do(op.StagesCreate, op.StageCreate{WorkflowID: "past", Key: fmt.Sprint("later", i)})
	}

	ids := e.furniture.IDs
	task := e.Task(op.Task{ID: ids["tasks"]})
	e.Admin.Do(op.TasksUpdate, op.TaskUpdate{TaskRef: testkit.TaskRef(task), Description: &e.words})
	together(children, func(int) { e.NewTask("code", func(in *op.TaskCreate) { in.ParentID = op.ID(task.ID) }) })
	run(`INSERT INTO comments (task_id, body, actor, created_at)
		SELECT $1, substr($2, n, 400), 'user:1', now() + n * interval '1 ms' FROM generate_series(1, $3::int) n`, task.ID, e.words[:2*comments], comments)
	run(`INSERT INTO timeline_entries (space_id, task_id, kind, actor, at, data)
		SELECT space_id, id, 'task_nudged', 'user:1', now() + n * interval '1 ms', '{"summary": "nudged"}'
		FROM tasks, generate_series(1, $2::int) n WHERE id = $1`, task.ID, comments)

	s := e.newScene()
	s.grow(op.AttachmentsCreate.Decl)
	s.grow(op.WorkerVersionsUpdateDraft.Decl)
	s.grow(op.AgentSkillVersionsUpdateDraft.Decl)
	s.lease(e.errands)
	for seq := range 10 {
		s.must(op.LeaseLog.Decl, s.input(op.LeaseLog.Decl, large).With("seq", seq))
		s.must(op.LeaseTranscript.Decl, s.input(op.LeaseTranscript.Decl, large).With("seq", seq))
	}
	s.end()
	ids["attachments"], ids["leases"] = s.IDs["attachments"], s.IDs["leases"]
	past := e.Admin.Do(op.WorkflowsGet, op.ByID{ID: "past"})
	ids["workflows"], ids["stages"], ids["pools"] = past.ID, past.Stages[0].ID, pool.ID
	run("VACUUM ANALYZE")
	run("CHECKPOINT")
	e.awaitTemporal()
	return e
}

// configuration is a file in which each pool has a worker and a stage of its own, twenty to a workflow.
func (e *estate) configuration() string {
	const perWorkflow = 20
	var workflows, pools, workers strings.Builder
	for i := range e.pools {
		if i%perWorkflow == 0 {
			fmt.Fprintf(&workflows, "  line%d:\n    auto_advance_enabled: true\n    stages:\n", i)
		}
		onward := fmt.Sprint("none_required: step", i+1)
		if (i+1)%perWorkflow == 0 || i+1 == e.pools {
			onward = "resolve: completed"
		}
		fmt.Fprintf(&workflows, "      step%[1]d:\n        rules:\n          - assign: crew%[1]d\n          - %[2]s\n", i, onward)
		fmt.Fprintf(&pools, "  crew%[1]d: {worker: hand%[1]d, runtime: external}\n", i)
		fmt.Fprintf(&workers, "  hand%[1]d: {kind: Runner, command: echo %[1]d}\n", i)
	}
	return fmt.Sprintf("workflows:\n%spools:\n%sworkers:\n%s", &workflows, &pools, &workers)
}

// prose is Markdown of about as many different words as a book has.
func prose(size int) string {
	random := rand.New(rand.NewPCG(1, 2))
	frequency := rand.NewZipf(random, 1.1, 2, 20_000)
	forms := []string{"\n\n## %s\n\n", "\n- %s ", "**%s** ", "`%s` ", "\"%s\", ", "%s.\n\n"}
	var text strings.Builder
	for text.Len() < size {
		spelling, form := rand.New(rand.NewPCG(frequency.Uint64(), 0)), "%s "
		word := make([]byte, 2+spelling.IntN(8))
		for i := range word {
			word[i] = byte('a' + spelling.IntN(26))
		}
		if n := random.IntN(20 * len(forms)); n < len(forms) {
			form = forms[n]
		}
		fmt.Fprintf(&text, form, word)
	}
	return text.String()[:size]
}

// transcript spreads the text over as many entries as a batch takes.
func transcript(text string) (entries []any) {
	for rest := text; rest != ""; {
		n := min(len(rest), 16<<10)
		entry, _ := json.Marshal(op.TranscriptEntry{At: time.Now(), Kind: op.TranscriptMessage, Text: rest[:n]}) // It is text and a time.
		entries, rest = append(entries, json.RawMessage(entry)), rest[n:]
	}
	return entries
}
