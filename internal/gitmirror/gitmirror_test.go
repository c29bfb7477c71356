package gitmirror_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/internal/gitmirror"
	"cadence/internal/gitmirror/gittest"
	"cadence/internal/testkit/needs"
)

const (
	mainRef = "refs/heads/main"
	token   = "made-up-token-1234"
)

func TestAddresses(t *testing.T) {
	for address, want := range map[string]gitmirror.Transport{
		"https://example.com/team/app.git":       gitmirror.HTTPS,
		"http://example.com:8080/app":            gitmirror.HTTP,
		"git@example.com:team/app.git":           gitmirror.SSH,
		"ssh://git@example.com:2222/~ada/a.git":  gitmirror.SSH,
		"/srv/git/app.git":                       gitmirror.Local,
		"https://ada:secret@example.com/app.git": "",
		"https://example.com/app.git?x=secret":   "",
		"https:///app.git":                       "",
		"HTTPS://example.com/app.git":            "",
		"--upload-pack=true":                     "",
		"ext::true":                              "",
		"git@example.com::app":                   "",
		"ssh://-oOption=x/app.git":               "",
		"ssh://-x@example.com/app.git":           "",
		"git@example.com:-app.git":               "",
		"git@example.com:a'b":                    "",
		"file:///srv/git/app.git":                "",
		"git://example.com/app.git":              "",
		"../app.git":                             "",
	} {
		got, err := gitmirror.TransportOf(address)
		assert.Equal(t, want, got, address)
		if want == "" {
			require.Error(t, err, address)
			assert.NotContains(t, err.Error(), "secret")
		}
	}
}

func TestBranchNames(t *testing.T) {
	for _, name := range []string{"main", "release/2.0", "a_b+c", "größe"} {
		assert.True(t, gitmirror.IsBranchName(name), name)
	}
	for _, name := range []string{"", "HEAD", "-f", "+main", "a:b", "a b", "a/", "a//b", "a..b", "a.lock", "a.", ".a", "a*", "a@{1}", "a^", "a\n"} {
		assert.False(t, gitmirror.IsBranchName(name), name)
	}
}

func open(t *testing.T, dir string, remote gitmirror.Remote) *gitmirror.Mirror {
	mirror, err := gitmirror.NewCache(dir).Open(t.Context(), 1, remote)
	require.NoError(t, err)
	return mirror
}

// landsOnMain fetches a branch from the remote, and pushes it back onto main.
func landsOnMain(t *testing.T, repository gittest.Repository, remote gitmirror.Remote) {
	commit, dir := repository.Push("topic", "echo new > file"), t.TempDir()
	mirror := open(t, dir, remote)
	tips, err := mirror.Sync(t.Context(), "refs/heads/topic", "refs/heads/absent")
	require.NoError(t, err)
	require.Equal(t, map[string]string{"refs/heads/topic": commit}, tips)
	_, err = mirror.Land(t.Context(), commit, mainRef, "Merge")
	require.NoError(t, err)
	assert.Equal(t, commit, repository.Tip("main"))

	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); remote.Secret != "" {
			assert.NotContains(t, string(content), remote.Secret, path)
		}
		return err
	}))
}

func TestOverHTTP(t *testing.T) {
	t.Parallel()
	repository := gittest.New(t)
	forge := repository.ServeHTTP(token)
	remote := gitmirror.Remote{URL: forge.URL, Username: "ada", Secret: token}
	landsOnMain(t, repository, remote)

	_, err := open(t, t.TempDir(), gitmirror.Remote{URL: forge.URL, Secret: "another-token"}).Sync(t.Context(), mainRef)
	assert.EqualError(t, err, "the repository refused the credential, or needs one")

	forge.Down.Store(true)
	_, err = open(t, t.TempDir(), remote).Sync(t.Context(), mainRef)
	require.ErrorContains(t, err, "cannot serve [REDACTED] Basic [REDACTED]")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the credential was sent on") }))
	defer elsewhere.Close()
	moved := httptest.NewServer(http.RedirectHandler(elsewhere.URL+"/app.git/info/refs?service=git-upload-pack", http.StatusFound))
	defer moved.Close()
	_, err := open(t, t.TempDir(), gitmirror.Remote{URL: moved.URL + "/app.git", Secret: token}).Sync(t.Context(), mainRef)
	assert.ErrorContains(t, err, "302")
}

func TestOverSSH(t *testing.T) {
	t.Parallel()
	needs.Program(t, "ssh")
	repository := gittest.New(t)
	server := repository.ServeSSH()
	remote := gitmirror.Remote{URL: server.URL, Secret: server.PrivateKey, KnownHosts: server.KnownHosts}
	landsOnMain(t, repository, remote)

	remote.KnownHosts = repository.ServeSSH().KnownHosts
	_, err := open(t, filepath.Join(t.TempDir(), "a space"), remote).Sync(t.Context(), mainRef)
	assert.ErrorContains(t, err, "Host key verification failed")
}

func TestALocalRepositorysHooksDoNotRun(t *testing.T) {
	t.Parallel()
	repository := gittest.New(t)
	// The hook lets the person's push to topic through, and would refuse one to main.
	gittest.Sh(t, repository.Dir, `mkdir hooks; printf '#!/bin/sh\n[ "$1" != refs/heads/main ]\n' > hooks/update; chmod +x hooks/update`)
	landsOnMain(t, repository, gitmirror.Remote{URL: repository.Dir})
}

func TestWhatIsShownIsBounded(t *testing.T) {
	t.Parallel()
	repository := gittest.New(t)
	base := repository.Tip("main")
	repository.Push("topic", `mkdir many; for i in $(seq 1001); do : > many/$i; done; seq 400000 > large; printf '\0\1' > binary; printf 'caf\351\n' > :latin`)
	gittest.Sh(t, repository.Dir, `{ from='from refs/heads/topic^0\n'; for i in $(seq 251); do
		printf "commit refs/heads/topic\ncommitter A <a@example.com> 99999999999999 +0000\ndata 2\nx\n$from"; from=; done; } | git fast-import --quiet`)
	mirror, head := open(t, t.TempDir(), gitmirror.Remote{URL: repository.Dir}), repository.Tip("topic")
	_, err := mirror.Sync(t.Context(), "refs/heads/topic")
	require.NoError(t, err)

	commits, more, err := mirror.Commits(t.Context(), base, head)
	require.NoError(t, err)
	assert.Len(t, commits, op.MaxCommits)
	assert.True(t, more)
	_, err = op.Marshal(commits[0])
	assert.NoError(t, err)

	diff, err := mirror.Diff(t.Context(), base, head, "")
	require.NoError(t, err)
	assert.True(t, diff.Truncated)
	assert.Len(t, diff.Files, op.MaxDiffFiles)
	assert.Equal(t, []op.ChangedFile{{Path: ":latin", Added: 1}, {Path: "binary", Binary: true}, {Path: "large", Added: 400000}}, diff.Files[:3])
	assert.InDelta(t, op.MaxPatchBytes, len(diff.Patch), 100)

	diff, err = mirror.Diff(t.Context(), base, head, ":latin")
	require.NoError(t, err)
	assert.False(t, diff.Truncated)
	assert.True(t, strings.HasSuffix(diff.Patch, "+caf\uFFFD\n"), diff.Patch)
}

func TestAnIdleMirrorIsRemovedAndMadeAgain(t *testing.T) {
	t.Parallel()
	dir, remote := t.TempDir(), gitmirror.Remote{URL: gittest.New(t).Dir}
	cache := gitmirror.NewCache(dir)
	for range 2 {
		mirror, err := cache.Open(t.Context(), 1, remote)
		require.NoError(t, err)
		_, err = mirror.Sync(t.Context(), mainRef)
		require.NoError(t, err)
		for hours, want := range []int{1, 0} {
			require.NoError(t, cache.Tidy(t.Context(), time.Now().Add(time.Duration(hours)*25*time.Hour)))
			mirrors, _ := os.ReadDir(dir)
			assert.Len(t, mirrors, want)
		}
	}
}
