package api_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/api"
)

func TestAnAgentIsOfferedFewTools(t *testing.T) {
	s := newServer(t, api.Config{})
	pool := s.Pool("crew")
	s.NewTask(s.Staff(pool))
	asWorker := header("Authorization", "Bearer "+s.Start(pool.ID).Token)
	const list = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`

	var names []string
	body := s.send("POST", "/mcp?tools=agent", list, asWorker).body
	for _, tool := range parse[struct {
		Result struct{ Tools []struct{ Name string } }
	}](t, body).Result.Tools {
		names = append(names, tool.Name)
	}
	assert.Equal(t, []string{
		"check_results_set", "comments_create", "comments_list", "lease_ask", "lease_complete", "lease_defer",
		"tasks_create", "tasks_explain", "tasks_get", "tasks_list", "tasks_transition", "tasks_update",
	}, names)
	assert.Less(t, len(body), 16<<10, "a model reads this on every call")
	assert.Equal(t, http.StatusBadRequest, s.send("POST", "/mcp?tools=most", list, asWorker).status)
}
