package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cadence/api/op"
)

func TestALoginServesItsOwnServerAlone(t *testing.T) {
	other := serve(t)
	home := serve(t, struct{}{}, op.List[op.Named]{Items: []op.Named{{Key: "OPS"}}})
	t.Setenv("CADENCE_URL", "")
	t.Setenv("CADENCE_TOKEN", "")
	require.Equal(t, exitOK, runWithInput(t, "stored\n", "login "+home.url+"/").code)
	assert.Equal(t, call{"users_me", "stored", "{}"}, home.calls[0])

	path, err := loginPath()
	require.NoError(t, err)
	file, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), file.Mode())

	run(t, "tasks list")
	assert.Equal(t, call{"tasks_list", "stored", `{"space_key":"OPS"}`}, home.last())

	t.Setenv("CADENCE_URL", other.url)
	run(t, "tasks list")
	assert.Equal(t, call{"tasks_list", "", `{}`}, other.last())

	require.Equal(t, exitOK, run(t, "logout").code)
	assert.NoFileExists(t, path)
}

func TestARefusedTokenIsNotStored(t *testing.T) {
	serve(t, op.Unauthorized("unknown token"))
	assert.Equal(t, exitDenied, run(t, "login").code)
	stored, err := readLogin()
	require.NoError(t, err)
	assert.Zero(t, stored)
}

func TestWithNoSpaceAThingIsTheInstances(t *testing.T) {
	server := serve(t)
	const create = "credentials create --name KEY --value-file -"
	assert.Equal(t, exitInvalid, runWithInput(t, "hunter2\n", create+" --instance --space OPS").code)
	assert.Empty(t, server.calls)

	assert.Contains(t, runWithInput(t, "hunter2\n", create).stderr, "the whole instance")
	assert.JSONEq(t, `{"name":"KEY","value":"hunter2"}`, server.last().body)

	t.Setenv("CADENCE_SPACE", "OPS")
	runWithInput(t, "hunter2\n", create)
	assert.JSONEq(t, `{"name":"KEY","value":"hunter2","space_key":"OPS"}`, server.last().body)
	runWithInput(t, "hunter2\n", create+" --instance")
	assert.JSONEq(t, `{"name":"KEY","value":"hunter2"}`, server.last().body)
}

func TestLoginChangesTheDefaultSpaceWithoutAToken(t *testing.T) {
	server := serve(t)
	t.Setenv("CADENCE_TOKEN", "")
	require.Equal(t, exitOK, runWithInput(t, "first\n", "login").code)
	require.Equal(t, exitOK, run(t, "login --space WEB").code)
	stored, err := readLogin()
	require.NoError(t, err)
	assert.Equal(t, settings{URL: server.url, Token: "first", Space: "WEB"}, stored)

	require.Equal(t, exitOK, runWithInput(t, "second\n", "login --space WEB").code)
	assert.Equal(t, "second", server.last().token)

	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token went to another server") }))
	defer other.Close()
	assert.Equal(t, exitInvalid, run(t, "login --space WEB "+other.URL).code)
}
