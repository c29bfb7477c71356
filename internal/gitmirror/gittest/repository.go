// Package gittest gives a test a real git repository, on disk or behind a loopback server.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Env keeps git from reading this machine's configuration.
func Env() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_EDITOR=true",
		"GIT_AUTHOR_NAME=Ada", "GIT_AUTHOR_EMAIL=ada@example.com", "GIT_COMMITTER_NAME=Ada", "GIT_COMMITTER_EMAIL=ada@example.com",
	}
}

// Sh runs shell text in a directory, and returns what it printed. It must succeed.
func Sh(t testing.TB, dir, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, Env()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	require.NoError(t, err, "%s: %s", script, &stderr)
	return strings.TrimSpace(string(output))
}

// Repository is a bare repository.
type Repository struct {
	Dir string
	t   testing.TB
}

// New makes a repository whose branch main has one commit, of the file README.
func New(t testing.TB) Repository {
	t.Helper()
	r := Repository{Dir: filepath.Join(t.TempDir(), "app.git"), t: t}
	Sh(t, t.TempDir(), `git init -q --bare --template= -b main '`+r.Dir+`'
		git init -q --template=; echo hello > README; git add .; git commit -qm Begin; git push -q '`+r.Dir+`' HEAD:refs/heads/main`)
	return r
}

// Git runs git in the repository.
func (r Repository) Git(args string) string {
	r.t.Helper()
	return Sh(r.t, r.Dir, "git "+args)
}

// Tip returns a ref's commit.
func (r Repository) Tip(ref string) string {
	r.t.Helper()
	return r.Git("rev-parse --verify " + ref)
}

// Refs lists the repository's refs.
func (r Repository) Refs() []string {
	r.t.Helper()
	return strings.Fields(r.Git("for-each-ref --format='%(refname)'"))
}

// Push is a person who commits what the script changes to a branch, new ones starting from main.
func (r Repository) Push(branch, script string) (commit string) {
	r.t.Helper()
	return Sh(r.t, r.t.TempDir(), `git clone -q --template= '`+r.Dir+`' .; git checkout -q `+branch+` || git checkout -qb `+branch+`
		`+script+`
		git add -A; git commit -q --allow-empty -m 'By a person'; git push -q origin HEAD; git rev-parse HEAD`)
}
