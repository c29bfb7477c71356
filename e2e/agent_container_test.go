package e2e

import (
	"archive/tar"
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/runtime/docker/dockertest"
	"cadence/internal/testkit"
	"cadence/internal/testkit/needs"
	"cadence/internal/worker/agent/llmtest"
)

// importImage returns the name of an image of busybox and the programs, which go into /bin. The name
// follows from the content, and the image stays on the engine for later runs.
func importImage(t *testing.T, engine dockertest.Engine, user string, programs ...string) string {
	t.Helper()
	layer := dockertest.Layer(t)
	identity := fmt.Append(nil, user, sha256.Sum256(layer))
	for _, path := range programs {
		info, err := os.Stat(path)
		require.NoError(t, err)
		identity = fmt.Append(identity, info.Name(), info.Size())
	}
	name := fmt.Sprintf("cadence.invalid/agents:%.6x", sha256.Sum256(identity)) // No registry can have this name.
	if _, err := engine.ImageInspect(t.Context(), name); err == nil {
		return name
	}

	const trailer = 1024 // The empty blocks that end an archive.
	parts := []io.Reader{bytes.NewReader(layer[:len(layer)-trailer])}
	for _, path := range programs {
		file, err := os.Open(path)
		require.NoError(t, err)
		t.Cleanup(func() { _ = file.Close() })
		info, err := file.Stat()
		require.NoError(t, err)
		var header bytes.Buffer
		require.NoError(t, tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "bin/" + info.Name(), Mode: 0o755, Size: info.Size()}))
		parts = append(parts, &header, file, bytes.NewReader(make([]byte, -info.Size()&511)))
	}
	progress, err := engine.ImageImport(t.Context(),
		client.ImageImportSource{Source: io.MultiReader(append(parts, bytes.NewReader(make([]byte, trailer)))...), SourceName: "-"},
		name, client.ImageImportOptions{Changes: []string{"USER " + user, "WORKDIR /tmp", "ENV PATH=/bin"}})
	require.NoError(t, err)
	defer progress.Close()
	said, err := io.ReadAll(progress)
	require.NoError(t, err)
	require.NotContains(t, string(said), "errorDetail")
	return name
}

// staticCodex finds the programs that Codex's npm package starts. They need no libc.
func staticCodex(t *testing.T) []string {
	script, err := filepath.EvalSymlinks(needs.Program(t, codex.program))
	require.NoError(t, err)
	programs, err := filepath.Glob(filepath.Join(script, "../../../codex-linux-*/vendor/*/bin/codex*"))
	require.NoError(t, err)
	if programs == nil {
		needs.Have(t, "Codex for Linux, installed as docs/agents.md says", os.ErrNotExist)
	}
	return programs
}

// hostAddress returns an address of this machine that only the engine's containers share: the
// gateway of a network made for the test.
func hostAddress(t *testing.T, engine dockertest.Engine) string {
	created, err := engine.NetworkCreate(t.Context(), "cadence-test-"+rand.Text(), client.NetworkCreateOptions{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, exec.Command("docker", "network", "rm", created.ID).Run()) })
	inspected, err := engine.NetworkInspect(t.Context(), created.ID, client.NetworkInspectOptions{})
	require.NoError(t, err)
	return inspected.Network.IPAM.Config[0].Gateway.String()
}

func inImage(image op.Ref) func(*op.VersionFields) {
	return func(v *op.VersionFields) { v.ImageID, v.Size = op.Set(image), &op.Size{CPU: 1, Memory: "1Gi"} }
}

func TestAnAgentWorksInAContainer(t *testing.T) {
	programs := staticCodex(t)
	s := space(t)
	engine, _ := busybox(s)
	s.CLI("images", "register", "--ref", importImage(t, engine, "1000", programs...), "--name", "agents")
	mock := llmtest.NewAt(t, hostAddress(t, engine), llmtest.Steps(
		llmtest.Shell(`echo "user $(id -u) in $(ls -d /.cadence)"`),
		llmtest.SetCheck("tests", op.CheckPassed, "All pass."),
	))
	staffed(s, codex.version(s, mock, inImage("agents"), withSkill(s)), testkit.InContainers)
	s.CreateCheck("work", s.Check("tests").Code)
	task := s.NewTask("dev")

	lease := awaitEnd(s, task)
	require.Equal(t, op.LeaseSucceeded, lease.State, op.Value(lease.Reason))
	assert.Equal(t, op.CheckPassed, s.Task(task).Checks["tests"])
	last := mock.Requests()[2]
	assert.Equal(t, []string{llmKey, codex.model, "low"}, []string{last.Key, last.Model, last.Effort})
	assert.True(t, last.Has("house-style"), "the model should see the skill")
	assert.Contains(t, s.CLI("leases", "transcript", fmt.Sprint(lease.ID)), "user 1000 in /.cadence")
	assertCalls(s, lease, 3)
	awaitNothingLeft(t, engine, shared, lease)
}

func TestAnImageWithoutTheCLISaysHowToGetOne(t *testing.T) {
	s := space(t)
	_, image := busybox(s)
	staffed(s, claudeCode.version(s, llmtest.New(t, llmtest.Steps()), inImage(image)), testkit.InContainers)
	assert.Regexp(t, "Claude Code is not installed.*cadence image build", s.AwaitHold(s.NewTask("dev")).Reason)
}

// The recipe is real, and so is the engine. Node.js, npm and git are scripts, so that nothing is fetched.
func TestImageBuildAddsTheCLIsAndKeepsTheBasesUser(t *testing.T) {
	busy.enter(t)
	engine := dockertest.Connect(t)
	var standIns []string
	for _, program := range [][2]string{
		{"node", `echo "$0 runs"; exec sh "$@"`}, {"git", "true"}, {"bash", "true"},
		{"npm", `mkdir -p node_modules/.bin && for cli in claude codex gemini opencode; do
			grep -q $cli package.json && printf '#!/bin/sh\necho %s "$@"\n' $cli > node_modules/.bin/$cli && chmod 755 node_modules/.bin/$cli
		done && ripgrep=node_modules/@openai/codex-linux-x64/vendor/any/codex-path && mkdir -p $ripgrep && touch $ripgrep/rg`},
	} {
		standIns = append(standIns, filepath.Join(t.TempDir(), program[0]))
		require.NoError(t, os.WriteFile(standIns[len(standIns)-1], []byte("#!/bin/sh\n"+program[1]+"\n"), 0o600))
	}
	node, base := importImage(t, engine, "0", standIns...), importImage(t, engine, "1234", standIns[1:3]...)
	tag := "cadence.invalid/built:" + rand.Text()
	t.Cleanup(func() { _ = exec.Command("docker", "rmi", tag).Run() })

	said, err := exec.Command(rig.Binary("cadence"), "image", "build", "--from", base, "--node-image", node, "--tag", tag).CombinedOutput()
	require.NoError(t, err, "%s", said)
	said, err = exec.Command("docker", "run", "--rm", "--network=none", tag, "sh", "-c", "id -u; claude a; gemini b").Output()
	require.NoError(t, err)
	assert.Equal(t, "1234\nclaude a\n/opt/cadence-agents/node runs\ngemini b\n", string(said))
}
