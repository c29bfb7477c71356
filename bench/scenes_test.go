package bench

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/testkit"
	"cadence/internal/testkit/samples"
)

// scene is the setting of one call: the estate's furniture, with whatever was made for it in place.
type scene struct {
	samples.Furniture
	e          *estate
	caller     testkit.Actor
	afterwards []func()
}

func (e *estate) newScene() *scene {
	return &scene{Space: e.Kit.Space, IDs: maps.Clone(e.furniture.IDs), e: e, caller: e.Admin}
}

// perform prepares a call, times it and tidies up.
func (e *estate) perform(decl *op.Decl, through way) (time.Duration, error) {
	s := e.newScene()
	defer s.end()
	s.prepare(decl)
	in := s.input(decl, e.measures)
	e.awaitRules()
	return through.call(e, s.caller, decl, in)
}

// awaitRules waits until every task that an earlier call touched has been looked at, since that takes the space's lock.
func (e *estate) awaitRules() {
	for {
		var due bool
		require.NoError(e.T, e.database.QueryRow(e.T.Context(), "SELECT EXISTS (SELECT FROM tasks WHERE review_at <= now())").Scan(&due))
		if !due {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func (s *scene) end() {
	for _, tidy := range slices.Backward(s.afterwards) {
		tidy()
	}
}

// freeText names the fields that take any text, and so can be filled to their limits.
var freeText = []string{"description", "body", "content", "initial_prompt", "summary", "reason", "text", "message", "value", "question", "answer"}

// input is a call of that size which will succeed.
func (s *scene) input(decl *op.Decl, size measures) samples.Object {
	s.e.serial++
	s.Suffix = strconv.Itoa(s.e.serial)
	in := s.Whole(decl, forWorkers(decl))
	for _, field := range decl.InputFields(nil) {
		limit := int(op.Value(field.Rules.Max))
		switch {
		case field.Shape.Kind == op.BytesShape:
			content := make([]byte, min(size.file, limit))
			_, _ = rand.NewChaCha8([32]byte{}).Read(content)
			in[field.Name] = content
		case field.Name == "limit" && decl.Effect == op.Reads:
			in[field.Name] = min(size.rows, limit)
		case field.Name == "entries":
			in[field.Name] = transcript(s.e.words[:size.text])
		case slices.Contains(freeText, field.Name) && field.Rules.Format == "" && limit >= small.text:
			in[field.Name] = (s.Suffix + s.e.words)[:min(size.text, limit)]
		}
	}
	maps.Copy(in, s.particulars(decl))
	maps.DeleteFunc(in, func(_ string, value any) bool { return value == nil })
	return in
}

func (s *scene) callerOf(decl *op.Decl) testkit.Actor {
	if forWorkers(decl) {
		return s.e.worker.Actor
	}
	return s.e.Admin
}

func (s *scene) must(decl *op.Decl, in samples.Object) {
	_, err := s.callerOf(decl).Send(decl, takenBy(decl, nil, in).JSON())
	require.NoError(s.e.T, err, decl.Name)
}

// do makes small calls on what the scene has.
func (s *scene) do(decls ...*op.Decl) {
	for _, decl := range decls {
		s.must(decl, s.input(decl, small))
	}
}

// grow makes a large call, and notes what it made or changed.
func (s *scene) grow(decl *op.Decl) { s.Add(s.e.Admin, decl, s.input(decl, large)) }

// later has a small call made once the scene's own is over.
func (s *scene) later(decl *op.Decl) { s.afterwards = append(s.afterwards, func() { s.do(decl) }) }

// make replaces the scene's things of those kinds with new ones.
func (s *scene) make(nouns ...string) {
	for _, noun := range nouns {
		if noun == "webhook_deliveries" {
			s.IDs[noun] = s.e.Admin.Do(op.WebhooksTest, op.ByID{ID: op.ID(s.IDs["webhooks"])}).ID
			continue
		}
		s.Add(s.e.Admin, creatorOf(noun), takenBy(creatorOf(noun), nil, s.input(creatorOf(noun), small)))
	}
}

func creatorOf(noun string) *op.Decl {
	for _, verb := range []string{"_create", "_register", "_create_draft"} {
		if decl := op.Find(noun + verb); decl != nil {
			return decl
		}
	}
	return nil
}

// lease gives the scene a running lease of the pool, on a task of its own.
func (s *scene) lease(pool op.Pool) {
	s.e.NewTask(pool.Name)
	s.hold(s.e.Start(pool.ID))
}

func (s *scene) hold(worker *testkit.Worker) {
	s.e.worker, s.IDs["leases"], s.IDs["tasks"] = *worker, worker.Lease.ID, *worker.Lease.TaskID
	// The scene's own call may have ended it.
	s.afterwards = append(s.afterwards, func() { _, _ = worker.Try(op.LeaseComplete, op.Report{}) })
}
