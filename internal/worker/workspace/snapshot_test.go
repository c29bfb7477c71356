package workspace_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/internal/gitmirror/gittest"
	"cadence/internal/worker/workspace"
)

// worked checks the branch task out, and runs a script there.
func worked(t *testing.T, repository gittest.Repository, start, base, script string) *workspace.Workspace {
	w := &workspace.Workspace{
		Branch: "task", Commit: start, Base: "main", BaseCommit: base,
		Dir: t.TempDir(), Env: gittest.Env(), Author: "crew", Message: "Save",
	}
	require.NoError(t, w.Create(t.Context(), func(file string) error {
		gittest.Sh(t, repository.Dir, "git pack-objects -q --all --stdout > '"+file+"' < /dev/null")
		return nil
	}))
	gittest.Sh(t, w.Dir, script)
	return w
}

func TestSnapshot(t *testing.T) {
	repository := gittest.New(t)
	start := repository.Push("task", "echo ours > README; echo '*.log' > .gitignore")
	base := repository.Push("main", "echo theirs > README")

	for name, c := range map[string]struct {
		work string
		// changed is the files that differ from the start, and commits how many were added to the branch's own line.
		changed, commits, fault string
	}{
		"nothing":                {"true", "", "0", ""},
		"only ignored files":     {"touch a.log", "", "0", ""},
		"uncommitted":            {"touch new; rm README", "README new", "1", ""},
		"committed":              {"touch new; git add .; git commit -qm New", "new", "1", ""},
		"added against ignore":   {"touch a.log; git add -f a.log", "a.log", "1", ""},
		"an edit of equal size":  {"echo mine > README", "README", "1", ""},
		"a stale lock":           {"touch new .git/index.lock", "new", "1", ""},
		"a refusing hook":        {"touch new; mkdir -p .git/hooks; echo false > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit", "new", "1", ""},
		"a branch of its own":    {"git checkout -qb mine; touch new", "new", "1", ""},
		"a look at the base":     {"touch new; git add .; git commit -qm New; git checkout -q main", "new", "1", ""},
		"amended":                {"touch new; git add .; git commit -q --amend -m Again", "new", "1", ""},
		"reset":                  {"git reset -q --hard origin/main", ".gitignore README", "1", ""},
		"a nested repository":    {"git init -q app; touch app/new app/a.log", "app/new", "1", ""},
		"two of them, committed": {"git init -q app; cd app; touch new; git add .; git commit -qm New; git init -q lib; touch lib/more; cd ..; git add app; git commit -qm App", "app/lib/more app/new", "2", ""},
		"a submodule":            {"git init -q lib; touch lib/new; git -C lib add .; git -C lib commit -qm New; git submodule -q add ./lib", ".gitmodules lib", "1", ""},
		"a mended merge":         {"git merge origin/main || echo both > README", "README", "1", ""},
		"an unresolved merge":    {"git merge origin/main || true", "README", "1", "the work left conflicts unresolved in README"},
		"an unfinished rebase":   {"git rebase origin/main || true", "README", "1", "the work stopped in the middle of a rebase"},
		"work on the wrong line": {"git checkout -q main; touch new", ".gitignore README new", "1", "the work ended away from task, on commits that do not follow from it"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := worked(t, repository, start, base, c.work)
			const look = "git --no-optional-locks status --porcelain --branch; git for-each-ref"
			before := gittest.Sh(t, w.Dir, look)

			save, err := w.Snapshot(t.Context())
			require.NoError(t, err)
			assert.Equal(t, c.fault, save.Fault)
			assert.Equal(t, before, gittest.Sh(t, w.Dir, look), "the work's own view is left alone")
			assert.Equal(t, strings.Fields(c.changed), strings.Fields(gittest.Sh(t, w.Dir, "git diff --name-only "+start+" "+save.Commit)))
			assert.Equal(t, c.commits, gittest.Sh(t, w.Dir, "git rev-list --count --first-parent "+start+".."+save.Commit))
			assert.Equal(t, start, gittest.Sh(t, w.Dir, "git merge-base "+start+" "+save.Commit), "the branch only moves forward")
			if strings.Contains(c.work, "git merge") {
				assert.Equal(t, base, gittest.Sh(t, w.Dir, "git rev-parse "+save.Commit+"^2"))
			}
		})
	}
}

func TestASnapshotHasNoSecret(t *testing.T) {
	const token, key, published, short = "made-up-token-0123456789", "BEGIN MADE-UP KEY\nabcdefgh\nEND", "known-to-every-reader", "postgres"
	repository := gittest.New(t)
	base, start := repository.Tip("main"), repository.Push("task", "echo "+published+" > fixture; echo 'BEGIN MADE-UP KEY' > parser; echo .env > .gitignore")

	for name, c := range map[string]struct{ work, where, file string }{
		"uncommitted":      {"echo token=" + token + " | tee file > 'a copy'", "a copy", "token=[REDACTED]"},
		"of several lines": {"echo '" + key + "' > file", "file", "[REDACTED]"},
		"since removed":    {"echo " + token + " > file; git add .; git commit -qm One; echo safe > file; git commit -qam Two", "file", "safe"},
		"in a message":     {"echo safe > file; git add .; git commit -qm " + token, "a commit's message", "safe"},
		"ignored":          {"echo " + token + " > .env; echo safe > file", "", "safe"},
		"there before":     {"cp fixture file; echo " + short + " >> file", "", published + "\n" + short},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := worked(t, repository, start, base, c.work)
			w.Secrets = []string{token, key + "\n", published, short}
			save, err := w.Snapshot(t.Context())
			require.NoError(t, err)
			if c.where == "" {
				assert.Empty(t, save.Fault)
			} else {
				assert.Contains(t, save.Fault, "left a secret in "+c.where+",")
			}
			assert.Equal(t, c.file, gittest.Sh(t, w.Dir, "git show "+save.Commit+":file"))
			assert.NotRegexp(t, token+"|abcdefgh", gittest.Sh(t, w.Dir, "git log -p "+save.Commit))
		})
	}
}
