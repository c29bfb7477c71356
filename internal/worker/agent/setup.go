package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"cadence/api/op"
	"cadence/internal/worker/agent/gateway"
)

// The version's variables that the harness reads.
const (
	envCLI         = "AGENT_CLI"
	envIdleTimeout = "AGENT_IDLE_TIMEOUT"
	envKey         = "LLM_TOKEN"
)

const (
	// ownServer is the name under which the agent finds Cadence's tools.
	ownServer  = "cadence"
	promptFile = "prompt.md"
	errorFile  = "stderr"
	// maxSkillDescription is the most that every CLI accepts.
	maxSkillDescription = 1000
)

// setup is what a CLI is handed, checked and in one form for all of them.
type setup struct {
	Job
	cli        cli
	executable string
	baseURL    *url.URL
	key        string
	idleLimit  time.Duration
	// input is the prompt as the CLI must be given it, if that differs.
	prompt, input string
	// servers include Cadence's own, and have their headers filled in.
	servers []op.MCPServer
	gateway *gateway.Gateway

	// env is the CLI's environment.
	env map[string]string
	// unwritten holds the errors in writing the CLI's files.
	unwritten error
}

func newSetup(job Job) (s *setup, err error) {
	s = &setup{Job: job, env: map[string]string{}, idleLimit: defaultIdleLimit}
	for _, variable := range job.Env {
		name, value, _ := strings.Cut(variable, "=")
		s.env[name] = value
	}
	vendor := op.Value(job.Payload.Version.LLMVendor)
	if s.cli, err = chooseCLI(s.env[envCLI], vendor); err != nil {
		return nil, err
	}
	if s.executable, err = s.findExecutable(); err != nil {
		return nil, err
	}
	s.baseURL, err = url.Parse(cmp.Or(job.Payload.LLMBaseURL, vendors[vendor].baseURL))
	if err != nil || s.baseURL.Host == "" {
		return nil, fmt.Errorf("this worker has no address for the vendor %s; set base_url on its provider", vendor)
	}
	if text := s.env[envIdleTimeout]; text != "" {
		if s.idleLimit, err = time.ParseDuration(text); err != nil || s.idleLimit < time.Second {
			return nil, fmt.Errorf("%s is %q; set it to a duration of a second or more, such as 30m", envIdleTimeout, text)
		}
	}
	if s.servers, err = s.mcpServers(); err != nil {
		return nil, err
	}
	if s.prompt, err = composePrompt(job.Payload, s.env["CADENCE_WORKSPACE_NOTES"]); err != nil {
		return nil, err
	}
	s.key = strings.TrimSpace(s.env[envKey])
	// The payload holds the key too.
	delete(s.env, envKey)
	delete(s.env, "CADENCE_PAYLOAD_FILE")
	return s, nil
}

// findExecutable searches the work's PATH, but for its relative entries, which lead into the checkout.
func (s *setup) findExecutable() (string, error) {
	about := s.cli.about()
	for _, dir := range filepath.SplitList(s.env["PATH"]) {
		if path, err := exec.LookPath(filepath.Join(dir, about.program)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	remedy := "install it where `cadence worker run` runs"
	if s.Payload.Lease.Runtime == op.RuntimeContainer {
		remedy = "give the version an image made by `cadence image build`"
	}
	return "", fmt.Errorf("%s is not installed: there is no %s on the PATH; %s", about.title, about.program, remedy)
}

var variableReference = regexp.MustCompile(`\$\{\w+\}`)

func (s *setup) mcpServers() (servers []op.MCPServer, err error) {
	for _, server := range s.Payload.Version.MCPServers {
		if server.Name == ownServer {
			return nil, fmt.Errorf("the name %s is taken by Cadence's own MCP server; rename the one in the version's mcp_servers", ownServer)
		}
		server.Headers = maps.Clone(server.Headers)
		for header, value := range server.Headers {
			server.Headers[header] = variableReference.ReplaceAllStringFunc(value, func(reference string) string {
				value, set := s.env[strings.Trim(reference, "${}")]
				if !set {
					err = fmt.Errorf("the MCP server %s has a header with %s, which is not set; add it to the version's env", server.Name, reference)
				}
				return value
			})
		}
		servers = append(servers, server)
	}
	return append(servers, op.MCPServer{
		Name: ownServer, URL: strings.TrimRight(s.env["CADENCE_URL"], "/") + "/mcp?tools=agent",
		Headers: map[string]string{"Authorization": "Bearer " + s.env["CADENCE_TOKEN"]},
	}), err
}

// either reads a variable that may be spelled in upper or lower case.
func (s *setup) either(name string) string { return cmp.Or(s.env[name], s.env[strings.ToLower(name)]) }

// proxy follows the work's variables, which a version can set, and not the supervisor's.
func (s *setup) proxy() func(*url.URL) (*url.URL, error) {
	config := httpproxy.Config{HTTPProxy: s.either("HTTP_PROXY"), HTTPSProxy: s.either("HTTPS_PROXY"), NoProxy: s.either("NO_PROXY")}
	return config.ProxyFunc()
}

// prepare writes all that the CLI needs. The gateway must be open.
func (s *setup) prepare() (Program, error) {
	direct := strings.TrimPrefix(s.either("NO_PROXY")+",127.0.0.1,localhost", ",")
	s.set(map[string]string{"NO_PROXY": direct, "no_proxy": direct, "NO_COLOR": "1"})
	args := s.cli.configure(s)
	program := Program{
		Title: s.cli.about().title, Dir: s.WorkDir, Args: append([]string{s.executable}, args...),
		InputFile: s.write(promptFile, cmp.Or(s.input, s.prompt)), ErrorFile: s.path(errorFile),
	}
	for _, name := range slices.Sorted(maps.Keys(s.env)) {
		program.Env = append(program.Env, name+"="+s.env[name])
	}
	if s.unwritten != nil {
		return program, fmt.Errorf("the files for %s could not be written: %w", program.Title, s.unwritten)
	}
	return program, nil
}

func (s *setup) set(variables map[string]string) { maps.Copy(s.env, variables) }

func (s *setup) path(name string) string { return filepath.Join(s.Dir, name) }

// write makes a file, with its directories, and returns its path.
func (s *setup) write(name, content string) string {
	path := s.path(name)
	s.unwritten = errors.Join(s.unwritten, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (s *setup) writeAs(marshal func(any) ([]byte, error), name string, content any) string {
	text, err := marshal(content)
	s.unwritten = errors.Join(s.unwritten, err)
	return s.write(name, string(text))
}

func (s *setup) writeJSON(name string, content any) string {
	return s.writeAs(json.Marshal, name, content)
}

// writeSkills lays the pinned skills out under dir, in the format that all the CLIs share.
func (s *setup) writeSkills(dir string) {
	for _, skill := range s.Payload.Skills {
		// Go's quoting is also YAML's.
		s.write(filepath.Join(dir, skill.Key, "SKILL.md"), fmt.Sprintf("---\nname: %q\ndescription: %q\n---\n\n%s\n",
			skill.Key, cmp.Or(oneLine(skill.Description, maxSkillDescription), skill.Key), skill.Content))
	}
}

// systemPrompt returns the version's system prompt if it has one in that mode.
func (s *setup) systemPrompt(mode op.PromptMode) (text string, has bool) {
	version := s.Payload.Version
	text = op.Value(version.SystemPrompt)
	return text, strings.TrimSpace(text) != "" && cmp.Or(op.Value(version.SystemPromptMode), op.PromptAppend) == mode
}

// versionVariables names the version's own variables, for CLIs that start MCP servers without them.
func (s *setup) versionVariables() (names []string) {
	for _, variable := range s.Payload.Version.Env {
		names = append(names, variable.Name)
	}
	return names
}

// toolName turns a CLI's name for an MCP tool into server.tool. The CLI puts the server's name
// between before and after.
func (s *setup) toolName(name, before, after string) string {
	server := ""
	for _, candidate := range s.servers {
		if strings.HasPrefix(name, before+candidate.Name+after) && len(candidate.Name) > len(server) {
			server = candidate.Name
		}
	}
	if server == "" {
		return name
	}
	return server + "." + strings.TrimPrefix(name, before+server+after)
}
