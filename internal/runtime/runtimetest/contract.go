package runtimetest

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"cadence/internal/runtime"
)

// Subject is a kind of runtime under test.
type Subject struct {
	// Install makes a new install whose workers are stand-ins that call the handler. All that it
	// leaves is removed when the test ends.
	Install func(t *testing.T, handler http.Handler) Install
	// Image has busybox, with its commands in /bin and a writable /tmp.
	Image string
	// MissingImage is in a registry that says it has no such image.
	MissingImage string
	// NoIsolation, if set, says why the platform under test cannot keep leases apart.
	NoIsolation string
}

// Install is one install of a Subject.
type Install interface {
	// Server returns the runtime of a newly started server, and a function that ends that server.
	Server(t *testing.T) (rt runtime.Runtime, end func())
	// Leftovers names all that exists for the install's workers.
	Leftovers(t *testing.T) []string
	// Visible is all that the platform shows of the workers: their configuration and their logs.
	Visible(t *testing.T) string
}

// Contract tests what callers rely on in every runtime.
func Contract(t *testing.T, subject Subject) {
	for name, test := range map[string]func(*testing.T, *trial){
		"a worker runs once and leaves nothing":     runsOnce,
		"starts at the same time make one worker":   concurrentStarts,
		"a worker outlives its server":              outlivesServer,
		"sidecars have names and hidden secrets":    sidecars,
		"leases cannot reach each other":            isolation,
		"an interrupted worker can still report":    interrupt,
		"a kept worker stays until it is stopped":   keep,
		"running out of memory is reported":         outOfMemory,
		"a missing image is a refusal":              badImage,
		"a sidecar's missing image is a refusal":    badSidecarImage,
		"a sidecar that fails at once is a refusal": failingSidecar,
		"an install sees none of another's workers": separateInstalls,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newTrial(t, subject))
		})
	}
}

// trial is a new install with one server running.
type trial struct {
	Subject
	runtime.Runtime
	install   Install
	server    *Server
	endServer func()
}

func newTrial(t *testing.T, subject Subject) *trial {
	tr := &trial{Subject: subject, server: &Server{}}
	tr.install = subject.Install(t, tr.server)
	tr.Runtime, tr.endServer = tr.install.Server(t)
	return tr
}

func (tr *trial) start(t *testing.T, sidecars ...runtime.Sidecar) *Worker {
	t.Helper()
	w := tr.server.Worker(tr.Image)
	w.Spec.Sidecars = sidecars
	require.NoError(t, tr.Start(t.Context(), w.Spec))
	return w
}

func (tr *trial) wait(t *testing.T, w *Worker) runtime.Exit {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	exit, err := tr.Wait(ctx, w.Spec.Worker)
	require.NoError(t, err)
	return exit
}

func (tr *trial) list(t *testing.T) []runtime.Worker {
	t.Helper()
	workers, err := tr.List(t.Context())
	require.NoError(t, err)
	return workers
}

// finish stops the workers, and checks that nothing at all is left.
func (tr *trial) finish(t *testing.T, workers ...*Worker) {
	t.Helper()
	for _, w := range workers {
		require.NoError(t, tr.Stop(t.Context(), w.Spec.Worker, runtime.Stop{}))
	}
	assert.Empty(t, tr.install.Leftovers(t))
	assert.Empty(t, tr.list(t))
}

// webSidecar serves the output of a shell command on port 8080.
func webSidecar(image, name, page string) runtime.Sidecar {
	return runtime.Sidecar{
		Container: Small(image),
		Name:      name,
		Command:   page + " >/tmp/index.html && exec httpd -f -p 8080 -h /tmp",
	}
}

// Fetch is a script that prints the page that a host serves on port 8080, once it does.
func Fetch(host string) string {
	return fmt.Sprintf("until wget -qO- http://%s:8080/ 2>/dev/null; do sleep 0.1; done", host)
}

func runsOnce(t *testing.T, tr *trial) {
	w := tr.start(t)
	assert.Equal(t, "hello", w.Run(t, "echo hello"))
	assert.Equal(t, []runtime.Worker{w.Spec.Worker}, tr.list(t))
	require.NoError(t, tr.Start(t.Context(), w.Spec))

	w.Quit(t, 7)
	assert.Equal(t, runtime.Exit{Code: 7}, tr.wait(t, w))
	require.NoError(t, tr.Start(t.Context(), w.Spec))
	assert.Equal(t, runtime.Exit{Code: 7}, tr.wait(t, w))
	assert.Equal(t, 1, w.Begun())

	tr.finish(t, w, w)
	assert.Equal(t, runtime.Exit{Gone: true}, tr.wait(t, w))
}

func concurrentStarts(t *testing.T, tr *trial) {
	w := tr.server.Worker(tr.Image)
	w.Spec.Sidecars = []runtime.Sidecar{webSidecar(tr.Image, "web", "echo up")}
	second, _ := tr.install.Server(t)
	third, _ := tr.install.Server(t)
	all := func(call func(runtime.Runtime) error) {
		var calls errgroup.Group
		for _, rt := range []runtime.Runtime{tr, tr, second, third} {
			calls.Go(func() error { return call(rt) })
		}
		require.NoError(t, calls.Wait())
	}

	all(func(rt runtime.Runtime) error { return rt.Start(t.Context(), w.Spec) })
	assert.Equal(t, "up", w.Run(t, Fetch("web")))
	assert.Equal(t, 1, w.Begun())
	crowded := tr.install.Leftovers(t)

	all(func(rt runtime.Runtime) error { return rt.Stop(t.Context(), w.Spec.Worker, runtime.Stop{}) })
	tr.finish(t)
	tr.start(t, w.Spec.Sidecars...)
	assert.Len(t, crowded, len(tr.install.Leftovers(t)), "no more than one start makes")
}

func outlivesServer(t *testing.T, tr *trial) {
	w := tr.start(t, webSidecar(tr.Image, "web", "echo up"))
	for range 3 {
		w.Run(t, "echo -n x >>/tmp/tally")
		tr.endServer()
		tr.Runtime, tr.endServer = tr.install.Server(t)
	}
	assert.Equal(t, "xxxup", w.Run(t, "cat /tmp/tally;"+Fetch("web")))
	assert.Equal(t, 1, w.Begun())
	tr.finish(t, w)
}

func sidecars(t *testing.T, tr *trial) {
	const secret = "s3cret 'with\" $quotes\nand lines"
	db := webSidecar(tr.Image, "db", `echo "$PLAIN/$PASSWORD/"'$(PLAIN) $$'`)
	db.Env, db.Secrets = map[string]string{"A": "a", "PLAIN": "$(A) $$"}, map[string]string{"PASSWORD": secret}
	setUp := runtime.Sidecar{Container: Small(tr.Image), Name: "set-up", Command: "true"}
	w := tr.start(t, db, setUp)
	assert.Equal(t, "$(A) $$/"+secret+"/$(PLAIN) $$", w.Run(t, Fetch("db")), "nothing is expanded on the way")

	visible := tr.install.Visible(t)
	assert.Contains(t, visible, "standing in for lease 1", "the supervisor's own messages are shown")
	assert.NotContains(t, visible, "s3cret")
	assert.NotContains(t, visible, w.Spec.Token)
	tr.finish(t, w)
}

func isolation(t *testing.T, tr *trial) {
	if tr.NoIsolation != "" {
		t.Skip(tr.NoIsolation)
	}
	owner := tr.start(t, webSidecar(tr.Image, "web", "hostname -i"))
	stranger := tr.start(t)
	address := owner.Run(t, Fetch("web"))
	probe := fmt.Sprintf("nc -w 1 %s 8080 </dev/null >/dev/null 2>&1 && echo reached || echo unreachable", address)
	assert.Equal(t, "reached", owner.Run(t, probe))
	assert.Equal(t, "unreachable", stranger.Run(t, probe))
	tr.finish(t, owner, stranger)
}

func interrupt(t *testing.T, tr *trial) {
	w := tr.start(t, webSidecar(tr.Image, "web", "echo up"))
	w.Run(t, "true")
	var stop errgroup.Group
	stop.Go(func() error {
		return tr.Stop(t.Context(), w.Spec.Worker, runtime.Stop{Interrupt: true, Grace: Patience, Keep: true})
	})
	w.AwaitInterrupt(t)
	assert.Equal(t, "up", w.Run(t, Fetch("web")), "the server and sidecars are in reach during the grace")
	w.Quit(t, 3)
	require.NoError(t, stop.Wait())
	assert.Equal(t, runtime.Exit{Code: 3}, tr.wait(t, w))
	tr.finish(t, w)
}

func keep(t *testing.T, tr *trial) {
	w := tr.start(t, webSidecar(tr.Image, "web", "echo up"))
	require.NoError(t, tr.Stop(t.Context(), w.Spec.Worker, runtime.Stop{Keep: true}))
	assert.Equal(t, runtime.Exit{Code: 137}, tr.wait(t, w), "a worker that outstays its grace is killed")
	require.NoError(t, tr.Start(t.Context(), w.Spec))
	assert.Len(t, tr.install.Leftovers(t), 1)
	assert.Equal(t, []runtime.Worker{w.Spec.Worker}, tr.list(t))
	tr.finish(t, w)
}

func outOfMemory(t *testing.T, tr *trial) {
	w := tr.start(t)
	w.Run(t, "tail /dev/zero")
	w.Quit(t, 1)
	assert.Equal(t, runtime.Exit{Code: 1, OutOfMemory: true}, tr.wait(t, w))
	tr.finish(t, w)
}

// refused returns why a worker is refused once it has been changed, and checks that it leaves nothing.
func (tr *trial) refused(t *testing.T, change func(*runtime.Spec)) string {
	t.Helper()
	w := tr.server.Worker(tr.Image)
	change(&w.Spec)
	reason := RequireRefusal(t, tr.Start(t.Context(), w.Spec))
	assert.Zero(t, w.Begun())
	tr.finish(t, w)
	return reason
}

func badImage(t *testing.T, tr *trial) {
	assert.Contains(t, tr.refused(t, func(s *runtime.Spec) { s.Image = tr.MissingImage }), tr.MissingImage+" was not found")
	assert.Contains(t, tr.refused(t, func(s *runtime.Spec) { s.Image = "Not An Image" }), "is not an image reference")
}

func badSidecarImage(t *testing.T, tr *trial) {
	assert.Contains(t, tr.refused(t, func(s *runtime.Spec) {
		s.Sidecars = []runtime.Sidecar{webSidecar(tr.MissingImage, "web", "true")}
	}), tr.MissingImage+" was not found")
}

func failingSidecar(t *testing.T, tr *trial) {
	reason := tr.refused(t, func(s *runtime.Spec) {
		s.Sidecars = []runtime.Sidecar{{
			Container: Small(tr.Image), Name: "db", Command: `echo "bad password $PASSWORD"; exit 3`,
			Secrets: map[string]string{"PASSWORD": "hunter2hunter2"},
		}}
	})
	assert.Contains(t, reason, `The service "db" exited with code 3`)
	assert.Contains(t, reason, "bad password")
	assert.NotContains(t, reason, "hunter2")
}

// RequireRefusal returns the reason of the refusal that err must be.
func RequireRefusal(t testing.TB, err error) string {
	t.Helper()
	var refusal *runtime.Refusal
	require.ErrorAs(t, err, &refusal)
	return refusal.Reason
}

func separateInstalls(t *testing.T, tr *trial) {
	w := tr.start(t)
	other := newTrial(t, tr.Subject)
	assert.Equal(t, runtime.Exit{Gone: true}, other.wait(t, w))
	other.finish(t, w)
	assert.Equal(t, "alive", w.Run(t, "echo alive"))
	tr.finish(t, w)
}
