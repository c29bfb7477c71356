package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
	"cadence/e2e/rig"
	"cadence/internal/testkit/needs"
	"cadence/internal/worker/agent/llmtest"
)

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// TestTheTutorial runs each sh block as a new user would. Each line of a text block must be among
// what the block before it printed.
func TestTheTutorial(t *testing.T) {
	needs.Program(t, claudeCode.program)
	busy.enter(t)
	const note = "You can export as CSV."
	mock := llmtest.New(t, llmtest.Steps(
		llmtest.Call(op.CommentsCreate, op.CommentCreate{Body: note}),
		llmtest.SetCheck("written", op.CheckPassed, "Two sentences."),
	))
	page, err := os.ReadFile("../docs/tutorial.md")
	require.NoError(t, err)
	const register = "cadence llm-providers register --vendor anthropic"
	require.Contains(t, string(page), register, "or the agent would call the real vendor")
	blocks := fencedBlock.FindAllStringSubmatch(strings.ReplaceAll(string(page), register, register+" --base-url "+mock.URL), -1)

	require.Equal(t, "cadenced serve\n", blocks[0][2])
	server := rig.Own(t)
	home, dir := server.DataDir, t.TempDir()
	server.Env = []string{"HOME=" + home, "CADENCE_DATA_DIR=", "XDG_DATA_HOME="}
	require.NoError(t, server.Start())

	var printed, everything string
	for _, block := range blocks[1:] {
		language, text := block[1], block[2]
		if language != "sh" {
			assert.Subset(t, strings.Split(printed, "\n"), strings.Split(text, "\n"))
			continue
		}
		ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
		shell := exec.CommandContext(ctx, "sh", "-ec", text)
		shell.Dir, shell.WaitDelay, shell.Env = dir, time.Second, []string{
			"HOME=" + home, "CADENCE_URL=" + server.URL, "ANTHROPIC_API_KEY=" + llmKey,
			"PATH=" + filepath.Dir(rig.Binary("cadence")) + string(os.PathListSeparator) + os.Getenv("PATH"),
		}
		output, err := shell.CombinedOutput()
		cancel()
		printed, everything = string(output), everything+string(output)
		t.Logf("%s\n%s", text, printed)
		require.NoError(t, err)
	}
	assert.NotContains(t, everything, "warning")
	assert.Regexp(t, `pool:\d+ .*`+note, everything, "the agent's comment is listed")
	assert.True(t, mock.Requests()[0].Has("Exports can now be CSV"))
}
