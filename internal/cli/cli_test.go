package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

func TestTheProgramLinksNoServerCode(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", "cadence/cmd/cadence").Output()
	require.NoError(t, err)
	for name := range strings.FieldsSeq(string(packages)) {
		if strings.HasPrefix(name, "cadence/") {
			assert.Regexp(t, `^cadence/(cmd/cadence|api/op(/spacefile)?|api/client|internal/(cli|redact|retry|worker(/.*)?))$`, name)
		}
	}
}

// This also finds a field whose flag would clash with another.
func TestEveryOperationsExampleIsAccepted(t *testing.T) {
	server := serve(t)
	t.Setenv("CADENCE_SPACE", "OPS")
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("FILE", []byte("a-long-enough-secret-value\n"), 0o600))
	for _, decl := range op.All() {
		example := (&app{}).operationCommand(decl, "").Example
		result := run(t, strings.ReplaceAll(strings.TrimPrefix(example, "  cadence"), "'", ""))
		require.Equal(t, exitOK, result.code, "%s\n%s", example, result.stderr)
		assert.Equal(t, decl.Name, server.last().operation)
		for _, global := range []string{"server", "space", "json", "help"} {
			assert.Nil(t, decl.InputShape().Field(global), "%s hides --%s", decl.Name, global)
		}
	}
}

func TestFlagsBecomeFields(t *testing.T) {
	server := serve(t)
	for line, want := range map[string]string{
		`tasks clear-hold OPS-12 --space-key OPS`:                         `{"id":"OPS-12","space_key":"OPS"}`,
		`tasks list --held=false --archived --limit 5 --stage_id review`:  `{"held":false,"archived":true,"limit":5,"stage_id":"review"}`,
		`tasks update --labels a,b --labels c --properties k=v=w`:         `{"labels":["a,b","c"],"properties":{"k":"v=w"}}`,
		`tasks update --properties {"a":"b=c"} --properties d=e`:          `{"properties":{"a":"b=c","d":"e"}}`,
		`pools update 1 --lease-scopes task,parent`:                       `{"id":"1","lease_scopes":["task","parent"]}`,
		`checks update ci --pool-ids ["a,b",2] --pool-ids c,4`:            `{"id":"ci","pool_ids":["a,b",2,"c","4"]}`,
		`tasks update --unset parent-id --unset labels`:                   `{"parent_id":null,"labels":[]}`,
		`tasks update --unset properties.a.b --properties c=`:             `{"properties":{"a.b":null,"c":""}}`,
		`tasks update --type null --priority -3`:                          `{"type":"null","priority":-3}`,
		`tasks update --title-file -`:                                     `{"title":"piped"}`,
		`comments create OPS-1 --body @ada`:                               `{"task_id":"OPS-1","body":"@ada"}`,
		`comments create --body-file -`:                                   `{"body":"piped\n"}`,
		`check-results set --task-id 3 --code tests --state passed`:       `{"task_id":"3","code":"tests","state":"passed"}`,
		`worker complete --outcome failure --reason no --details {"n":1}`: `{"outcome":"failure","reason":"no","details":{"n":1}}`,
	} {
		result := runWithInput(t, "piped\n", line)
		require.Equal(t, exitOK, result.code, "%s\n%s", line, result.stderr)
		assert.JSONEq(t, want, server.last().body, line)
	}
}

func TestMistakesAreExplainedAndNothingIsSent(t *testing.T) {
	server := serve(t)
	big := filepath.Join(t.TempDir(), "big")
	require.NoError(t, os.WriteFile(big, make([]byte, op.MaxRequestBytes+1), 0o600))
	for line, want := range map[string]string{
		`task list`:                                        "tasks",
		`tasks lsit --held`:                                "did you mean list?",
		`tasks list --nope`:                                "unknown flag: --nope",
		`tasks list --held false`:                          "--flag=false",
		`tasks list --limit many`:                          "limit must be an integer",
		`tasks list --space=`:                              "--space is empty",
		`tasks get 1 2`:                                    "too many arguments",
		`tasks create`:                                     "missing --workflow-id, --title",
		`comments delete`:                                  "missing ID",
		`tasks update --properties repo`:                   "takes key=value",
		`tasks update --unset title`:                       "--unset takes one of",
		`tasks update --unset type --type bug`:             "both set and unset",
		`tasks update --title a --title b`:                 "given twice",
		`tasks update --title-file - --description-file -`: "only one flag",
		`tasks update --description-file nowhere`:          "no such file",
		`tasks update --description-file ` + big:           "4 MiB",
		`worker complete --details {`:                      "details must be valid JSON",
		`tasks list --server cadence.example.com`:          "must look like",
	} {
		result := run(t, line)
		assert.Equal(t, exitInvalid, result.code, line)
		assert.Contains(t, result.stderr, want, line)
	}
	assert.Empty(t, server.calls)
}

func TestExitCodes(t *testing.T) {
	for status, want := range map[int]int{400: 2, 401: 3, 403: 3, 404: 4, 409: 5, 413: 2, 422: 2, 500: 1, 503: 6} {
		serve(t, slices.Repeat([]any{op.Refuse(status, "code", "no\x1b[2J")}, 20)...)
		result := run(t, "tasks get 1 --json")
		assert.Equal(t, want, result.code, status)
		assert.JSONEq(t, `{"error":{"code":"code","message":"no\u001b[2J"}}`, result.stdout)
		assert.Contains(t, result.stderr, "cadence: no\n")
	}
}

func TestTheDefaultSpaceIsSentOnlyWhereOneIsNeeded(t *testing.T) {
	server := serve(t)
	t.Setenv("CADENCE_SPACE", "OPS")
	for line, want := range map[string]string{
		`tasks get 1`:                            `{"id":"1","space_key":"OPS"}`,
		`credentials revoke 1`:                   `{"id":"1"}`,
		`credentials revoke key`:                 `{"id":"key","space_key":"OPS"}`,
		`tasks get 1 --space WEB`:                `{"id":"1","space_key":"WEB"}`,
		`api-tokens create --name a`:             `{"name":"a"}`,
		`api-tokens create --name a --pool-id 1`: `{"name":"a","pool_id":"1","space_key":"OPS"}`,
		`spaces stop WEB`:                        `{"space_key":"WEB"}`,
		`leases get 7`:                           `{"id":7}`,
		`leases get 7 --space WEB`:               `{"id":7,"space_key":"WEB"}`,
	} {
		require.Equal(t, exitOK, run(t, line).code, line)
		assert.JSONEq(t, want, server.last().body, line)
	}
}

func TestCompletion(t *testing.T) {
	serve(t)
	assert.Contains(t, run(t, "__complete check-r").stdout, "check-results")
	assert.Contains(t, run(t, "__complete tasks clear-").stdout, "clear-hold\t")
	assert.Contains(t, run(t, "__complete check-results set --state=").stdout, "passed\n")
}
