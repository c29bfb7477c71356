package fleet_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api/op"
)

func TestAPageOfLongVersionsEndsEarly(t *testing.T) {
	k := newInstall(t)
	long := strings.Repeat("x", 1<<20)
	k.Admin.Do(op.AgentSkillsRegister, op.SkillRegister{Key: "style", Name: "Style"})
	for range 5 {
		k.Draft(op.Runner, "build", func(in *op.VersionFields) { in.Command = op.Set(long) })
		k.Admin.Do(op.AgentSkillVersionsCreateDraft, op.SkillVersionCreate{
			AgentSkillID: "style", Content: &long,
		})
	}
	for _, list := range []string{"worker_versions_list", "agent_skill_versions_list"} {
		first := as[op.List[op.VersionLife]](k.mcp(list, `{"space_key": "OPS"}`))
		assert.Len(t, first.Items, 4, list)
		k.mcp(list, `{"space_key": "OPS", "cursor": %q}`, op.Value(first.NextCursor)).lists("number", 1)
	}
}
