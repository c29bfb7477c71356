package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"cadence/api"
	"cadence/api/op"
	"cadence/api/web/ui"
	"cadence/e2e/rig"
	"cadence/internal/testkit"
	"cadence/internal/testkit/samples"
)

// way is an interface through which operations are called.
type way struct {
	name   string
	offers func(*op.Decl) bool
	// call returns the time from sending the call to having all of its answer.
	call func(e *estate, caller testkit.Actor, decl *op.Decl, in samples.Object) (time.Duration, error)
}

var interfaces = []way{
	{"REST", func(decl *op.Decl) bool { return len(decl.Routes) > 0 }, (*estate).throughREST},
	{"MCP", func(*op.Decl) bool { return true }, (*estate).throughMCP},
	{"CLI", func(*op.Decl) bool { return true }, (*estate).throughCLI},
	{"Web forms", func(decl *op.Decl) bool { return !forWorkers(decl) }, (*estate).throughForm},
}

func forWorkers(decl *op.Decl) bool { return decl.Access.Role == "" }

// takenBy leaves out the fields that a route, or with nil the flat form, does not take.
func takenBy(decl *op.Decl, route *op.Route, in samples.Object) samples.Object {
	taken := samples.Object{}
	for _, field := range decl.InputFields(route) {
		if value, given := in[field.Name]; given {
			taken[field.Name] = value
		}
	}
	return taken
}

// spell gives a value as a query or a command line would.
func spell(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	encoded, _ := json.Marshal(value) // It is made of JSON's own types.
	return string(encoded)
}

func (e *estate) throughREST(caller testkit.Actor, decl *op.Decl, in samples.Object) (time.Duration, error) {
	if caller.Token == e.worker.Token {
		in = in.With("id", e.worker.Lease.ID)
	}
	i := slices.IndexFunc(decl.Routes, func(route op.Route) bool {
		params := route.PathParams()
		named := !slices.ContainsFunc(params, func(name string) bool { return in[name] == nil })
		return named && (decl.Access.Via != nil || in["space_key"] == nil || slices.Contains(params, "space_key"))
	})
	route := &decl.Routes[max(i, 0)]
	in, path := takenBy(decl, route, in), route.Path
	for _, name := range route.PathParams() {
		path = strings.Replace(path, ":"+name, url.PathEscape(spell(in[name])), 1)
		delete(in, name)
	}
	body, query := in.JSON(), url.Values{}
	if route.Method == http.MethodGet || route.Method == http.MethodDelete {
		for name, value := range in {
			query.Set(name, spell(value))
		}
		body = nil
	}
	took, _, err := e.exchange(http.DefaultClient, route.Method, api.Prefix+path+"?"+query.Encode(), caller.Token, body)
	return took, err
}

func (e *estate) throughMCP(caller testkit.Actor, decl *op.Decl, in samples.Object) (time.Duration, error) {
	message := samples.Object{
		"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": samples.Object{"name": decl.Name, "arguments": takenBy(decl, nil, in)},
	}
	took, reply, err := e.exchange(http.DefaultClient, http.MethodPost, "/mcp", caller.Token, message.JSON())
	var answer struct{ Result *struct{ IsError bool } }
	if err == nil && (json.Unmarshal(reply, &answer) != nil || answer.Result == nil || answer.Result.IsError) {
		err = fmt.Errorf("refused: %.300s", reply)
	}
	return took, err
}

func (e *estate) throughCLI(caller testkit.Actor, decl *op.Decl, in samples.Object) (time.Duration, error) {
	noun, verb := decl.Command()
	args := strings.Fields(noun + " " + verb)
	for name, value := range takenBy(decl, nil, in) {
		args = append(args, e.flags(name, value)...)
	}
	cmd := rig.Space{Kit: testkit.Remote(e.T, e.URL, caller.Token, e.Kit.Space)}.Cmd(args...)
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = io.Discard, &stderr
	var err error
	took := timed(func() { err = cmd.Run() })
	if err != nil {
		err = fmt.Errorf("%w: %.300s", err, &stderr)
	}
	return took, err
}

func (e *estate) flags(field string, value any) (args []string) {
	const longestArgument = 10_000
	flag := "--" + op.FlagName(strings.TrimSuffix(field, "_base64"))
	switch value := value.(type) {
	case []any:
		for _, entry := range value {
			args = append(args, flag+"="+spell(entry))
		}
		return args
	case []byte:
		file := filepath.Join(e.scratch, field)
		require.NoError(e.T, os.WriteFile(file, value, 0o600))
		return []string{flag + "-file=" + file}
	}
	text := spell(value)
	if len(text) > longestArgument {
		return e.flags(field, []byte(text))
	}
	return []string{flag + "=" + text}
}

func (e *estate) throughForm(caller testkit.Actor, decl *op.Decl, in samples.Object) (time.Duration, error) {
	took, _, err := e.exchange(e.browserOf(caller), http.MethodPost, ui.CallPath+decl.Name, "", takenBy(decl, nil, in).JSON())
	return took, err
}

// browserOf returns a client that is signed in as the person.
func (e *estate) browserOf(person testkit.Actor) *http.Client {
	if e.browsers[person.Token] == nil {
		jar, _ := cookiejar.New(nil) // It never fails.
		e.browsers[person.Token] = &http.Client{Jar: jar}
		link := strings.TrimPrefix(person.Do(op.SignInLinksCreate, op.SignInLinkCreate{}).URL, e.URL)
		_, _, err := e.exchange(e.browsers[person.Token], http.MethodPost, link, "", nil)
		require.NoError(e.T, err)
	}
	return e.browsers[person.Token]
}

// exchange makes one request, which must succeed.
func (e *estate) exchange(client *http.Client, method, path, token string, body []byte) (time.Duration, []byte, error) {
	request, err := http.NewRequest(method, e.URL+path, bytes.NewReader(body))
	require.NoError(e.T, err)
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	began := time.Now()
	response, err := client.Do(request)
	require.NoError(e.T, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	took := time.Since(began)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s gave %s: %.300s", method, path, response.Status, reply)
	}
	return took, reply, err
}
