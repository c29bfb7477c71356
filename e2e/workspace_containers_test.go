package e2e

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/gitmirror/gittest"
	"cadence/internal/runtime/docker/dockertest"
	"cadence/internal/testkit"
)

// withGit registers an image of busybox and this machine's git.
func withGit(s rig.Space, engine dockertest.Engine) op.Ref {
	const endOfArchive = 1024
	layer := dockertest.Layer(s.T)
	archive := bytes.NewBuffer(layer[:len(layer)-endOfArchive])
	files := tar.NewWriter(archive)
	for path := range strings.FieldsSeq(gittest.Sh(s.T, "/", `git=$(command -v git); echo $git; ldd $git | grep -o '/[^ ]*'`)) {
		content, err := os.ReadFile(path)
		require.NoError(s.T, err)
		require.NoError(s.T, files.WriteHeader(&tar.Header{Name: path[1:], Mode: 0o755, Size: int64(len(content))}))
		_, err = files.Write(content)
		require.NoError(s.T, err)
	}
	require.NoError(s.T, files.Close())

	name := fmt.Sprintf("cadence.invalid/git:%.6x", sha256.Sum256(archive.Bytes()))
	if _, err := engine.ImageInspect(s.T.Context(), name); err != nil {
		progress, err := engine.ImageImport(s.T.Context(), client.ImageImportSource{Source: archive, SourceName: "-"}, name, client.ImageImportOptions{})
		require.NoError(s.T, err)
		defer progress.Close()
		_, err = io.Copy(io.Discard, progress)
		require.NoError(s.T, err)
	}
	s.CLI("images", "register", "--ref", name, "--name", "git")
	return "git"
}

func TestAContainerSavesThroughTheTunnel(t *testing.T) {
	s := space(t)
	engine, _ := busybox(s)
	staffed(s, s.Runner("edit", runs("cat README > copy; cadence worker complete; sleep 600", withGit(s, engine))), testkit.InContainers)
	repository, _ := onForge(s)

	task := s.AwaitStage(s.NewTask("dev"), "done")
	assert.Equal(t, "hello", repository.Git("show cadence/"+task.Key+":copy"))
	awaitNothingLeft(t, engine, shared, s.Leases(task)[0])
}

func TestAnImageWithoutGitSaysSo(t *testing.T) {
	s := space(t)
	_, image := busybox(s)
	staffed(s, s.Runner("edit", runs("true", image)), testkit.InContainers)
	onForge(s)
	assert.Contains(t, s.AwaitHold(s.NewTask("dev")).Reason, "give the pool's version an image that has git")
}
