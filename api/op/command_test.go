package op

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCommand(t *testing.T) {
	for name, want := range map[string][2]string{
		"tasks_clear_holds":            {"tasks", "clear-holds"},
		"worker_versions_create_draft": {"worker-versions", "create-draft"},
		"agent_skill_versions_fork":    {"agent-skill-versions", "fork"},
		"leases_logs":                  {"leases", "logs"},
		"lease_claim":                  {"worker", "claim"},
		"llm_usage_list":               {"llm-usage", "list"},
		"search":                       {"search", ""},
	} {
		noun, verb := (&Decl{Name: name}).Command()
		assert.Equal(t, want, [2]string{noun, verb})
	}
}

func TestCommandLine(t *testing.T) {
	for want, action := range map[string]Action{
		`cadence tasks clear-hold OPS-12 --space OPS`:      {"tasks_clear_hold", map[string]string{"id": "OPS-12"}},
		`cadence leases cancel 7 --hold=false --space OPS`: {"leases_cancel", map[string]string{"id": "7", "hold": "false"}},
		`cadence pools acquire --space OPS -- -x`:          {"pools_acquire", map[string]string{"id": "-x"}},
		`cadence tasks set-hold --locked --reason 'it'\''s $(late)' --space OPS`: {
			"tasks_set_hold", map[string]string{"locked": "true", "reason": "it's $(late)"},
		},
	} {
		assert.Equal(t, want, action.CommandLine("OPS"))
	}
}
