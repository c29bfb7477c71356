package pipeline_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
	"cadence/internal/engine"
	"cadence/internal/testkit"
	"cadence/internal/testkit/samples"
)

// world is an install with one of everything in each of two spaces, and every kind of caller in
// the first. It can be put back as it was, so that no call sees what another did.
type world struct {
	*testkit.Kit
	home, abroad furniture
	actors       map[callers]testkit.Actor
	// The statements that compare the tables with their copies, empty them and fill them again.
	differs, empty, refill string
}

func newWorld(t testing.TB) *world {
	// A fuzz target may not write to the output of the test that made its world.
	k := testkit.New(t, func(config *engine.Config) { config.Log = slog.Default() })
	w := &world{Kit: k, actors: map[callers]testkit.Actor{
		anonymous: k.As(""), nonMember: k.User(""), reader: k.User(op.RoleRead), writer: k.User(op.RoleWrite),
		spaceAdmin: k.User(op.RoleAdmin), instanceAdmin: k.Admin,
	}}
	other := &testkit.Kit{T: t, Space: "WEB", Engine: k.Engine, Pipeline: k.Pipeline, Admin: k.NewSpace("WEB")}
	w.abroad = w.furnish(other, other.Admin)
	w.home = w.furnish(k, w.actors[writer])
	w.remember()
	return w
}

func (w *world) furnish(k *testkit.Kit, author testkit.Actor) furniture {
	f, live, dead := samples.Furnish(k, author, k.Engine.Store.Writes)
	w.actors[liveWorker], w.actors[deadWorker], w.actors[poolToken] = live, dead, k.PoolToken(f.IDs["pools"])
	return furniture{f}
}

// furnishInstance adds the things that the instance itself can own.
func (w *world) furnishInstance() furniture {
	f := furniture{samples.Furniture{IDs: map[string]int64{}}}
	f.AddSecrets(w.Admin)
	w.Exec(`DROP SCHEMA remembered CASCADE`)
	w.remember()
	return f
}

func (w *world) call(kind callers, decl *op.Decl, in object) *op.Error {
	return w.send(kind, decl, in.JSON())
}

// send returns the refusal, if there is one. None may be a 500, which is also what an operation
// with no handler gives.
func (w *world) send(kind callers, decl *op.Decl, body []byte) *op.Error {
	_, err := w.actors[kind].Call(decl, op.Input{Body: body})
	refusal := op.AsError(err)
	assert.Less(w.T, op.Value(refusal).Status, http.StatusInternalServerError, "%s by %s of %.300s", decl.Name, callerNames[kind], body)
	return refusal
}

func (w *world) remember() {
	w.Exec(`CREATE SCHEMA remembered`)
	var differs, empty, refill []string
	for _, table := range w.Scalar[[]string](`SELECT array_agg(tablename::text) FROM pg_tables WHERE schemaname = 'public'`) {
		w.Exec(fmt.Sprintf(`CREATE TABLE remembered.%[1]s AS TABLE %[1]s`, table))
		// Putting a space's setup back gives it a new revision.
		const rows = `ARRAY(SELECT to_jsonb(t) - 'setup_revision' FROM %s t ORDER BY 1)`
		differs = append(differs, fmt.Sprintf(rows+" <> "+rows, table, "remembered."+table))
		empty = append(empty, fmt.Sprintf(`%[1]s_ AS (DELETE FROM %[1]s)`, table))
		columns := w.Scalar[string](`SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
			WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''`, table)
		refill = append(refill, fmt.Sprintf(`%[1]s_ AS (INSERT INTO %[1]s (%[2]s) OVERRIDING SYSTEM VALUE SELECT %[2]s FROM remembered.%[1]s)`, table, columns))
	}
	// Foreign keys are checked at the end of a statement, so within one the tables need no order.
	atOnce := func(steps []string) string { return "WITH " + strings.Join(steps, ", ") + " SELECT true" }
	w.differs, w.empty, w.refill = "SELECT "+strings.Join(differs, " OR "), atOnce(empty), atOnce(refill)
}

// reset puts every table back, and reports whether any had changed.
func (w *world) reset() (changed bool) {
	return w.Scalar[bool](w.differs) && w.Scalar[bool](w.empty) && w.Scalar[bool](w.refill)
}
