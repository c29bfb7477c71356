package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"cadence/internal/worker/agent/gateway"
)

// cli is one coding agent's program.
type cli interface {
	about() about
	// configure writes the CLI's files, sets its variables and returns its arguments.
	configure(s *setup) []string
	// read takes one line of its standard output.
	read(line []byte, r *run)
}

type about struct {
	// program is the executable, and the CLI's name in AGENT_CLI.
	program, title string
	api            gateway.API
	// mcpComplaint finds, in standard error, that an MCP server did not connect.
	mcpComplaint *regexp.Regexp
}

var clis = []cli{claudeCode{}, codex{}, geminiCLI{}, openCode{}}

// vendors gives each vendor's usual CLI and address.
var vendors = map[string]struct {
	cli     cli
	baseURL string
}{
	"anthropic": {claudeCode{}, "https://api.anthropic.com"},
	"openai":    {codex{}, "https://api.openai.com/v1"},
	"google":    {geminiCLI{}, "https://generativelanguage.googleapis.com"},
	"eurouter":  {openCode{}, "https://api.eurouter.ai/api/v1"},
	"tensorx":   {openCode{}, "https://api.tensorx.ai/v1"},
}

// chooseCLI returns the CLI of that name or, given none, the vendor's.
func chooseCLI(name, vendor string) (cli, error) {
	if name == "" {
		return cmp.Or[cli](vendors[vendor].cli, openCode{}), nil
	}
	var names []string
	for _, candidate := range clis {
		if candidate.about().program == name {
			return candidate, nil
		}
		names = append(names, candidate.about().program)
	}
	return nil, fmt.Errorf("%s is %q; set it to one of %s, or leave it out", envCLI, name, strings.Join(names, ", "))
}

// decode gives what it can of an event: a field of another type costs that field alone.
func decode[T any](line []byte) (event T) {
	_ = json.Unmarshal(line, &event)
	return event
}

// textOf reads content that is either text or a list of blocks, as tools' results are.
func textOf(content json.RawMessage) string {
	var parts []string
	for _, block := range decode[[]struct{ Type, Text string }](content) {
		parts = append(parts, cmp.Or(block.Text, "["+block.Type+"]"))
	}
	return cmp.Or(decode[string](content), strings.Join(parts, "\n"))
}
