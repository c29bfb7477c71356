package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"cadence/api/client"
	"cadence/api/op"
)

// noLLMToken is the code of what lint says of a pool whose agents cannot start.
const noLLMToken = "no_llm_token"

// connector is one run of github connect.
type connector struct {
	githubSetup
	client *client.Client
	space  op.InSpace
	// given reports whether a flag was on the command line.
	given func(flag string) bool
	// git is the workflow's repository as it is to be, and gitBefore as it was.
	git, gitBefore op.RepositorySettings
	// isSyncing says that the wait for the first sync ran out.
	isSyncing bool
}

func (a *app) connectGitHub(ctx context.Context, setup githubSetup, given func(string) bool, secretFile string) error {
	resolved, err := a.settings()
	if err != nil {
		return err
	}
	c := &connector{githubSetup: setup, client: resolved.client(), space: op.InSpace{SpaceKey: cmp.Or(a.space, resolved.Space)}, given: given}
	if c.space.SpaceKey == "" {
		return usagef("name a space with --space")
	}
	if err := c.resume(ctx); err != nil {
		return err
	}
	if secretFile != "" {
		if err := a.storeCredential(ctx, c.client, op.Owner{SpaceKey: c.space.SpaceKey}, c.Credential, secretFile); err != nil {
			return err
		}
	}
	applied, err := c.apply(ctx)
	if err == nil {
		err = c.start(ctx)
	}
	switch {
	case op.HasCode(err, op.CodeInvalid) && secretFile == "" && strings.Contains(err.Error(), strconv.Quote(c.Credential)):
		return usagef("there is no usable credential %s; give --token-file, or --app-id with --key-file", c.Credential)
	case err != nil:
		return err
	case a.json:
		return a.printAsJSON(applied)
	}
	var text string
	if len(applied.Changes) > 0 {
		text = describeApplied(applied, "--print")
		if c.Pool == "" {
			text += fmt.Sprintf("The agents need the image %s (cadence image build).\n", c.Image)
		}
	}
	if c.isSyncing {
		text += "The first sync has not ended, so it is not yet known whether the connection works.\n"
	}
	status := op.Action{Operation: op.GitHubConnectionsGet.Name, Args: map[string]string{"workflow_id": c.Workflow}}
	text += fmt.Sprintf("Issues of %s that are labelled %s become tasks, and their pull requests go into %s.\nTo see how the connection is doing: %s\n",
		c.Repository, c.Label, c.git.BaseBranch, status.CommandLine(c.space.SpaceKey))
	_, err = io.WriteString(a.stdout, printable(text))
	return err
}

func (c *connector) workflow() op.RepositoryRef {
	return op.RepositoryRef{InSpace: c.space, WorkflowID: op.Ref(c.Workflow)}
}

// apply makes the workflow and its agents. It leaves one that exists alone, unless it is told how to staff it.
func (c *connector) apply(ctx context.Context) (op.Applied, error) {
	if c.Existing && !slices.ContainsFunc([]string{"pool", "image", "llm-vendor", "model"}, c.given) {
		return op.Applied{SpaceKey: c.space.SpaceKey, Changes: []op.Change{}, Kept: []op.Leftover{}, Findings: []op.FileFinding{}}, nil
	}
	var file strings.Builder
	if err := githubTemplate.Execute(&file, c.githubSetup); err != nil {
		return op.Applied{}, err
	}
	return c.client.Call(ctx, op.SpacesApply, op.SpaceApply{SpaceKey: c.space.SpaceKey, YAML: file.String(), FileName: "--print"})
}

// start sets the connection and sees that it works. One that is paused is then let go.
func (c *connector) start(ctx context.Context) error {
	if c.Paused {
		// Every issue would become a task that fails, and a comment that says so.
		findings, err := c.client.Call(ctx, op.WorkflowsLint, op.ByID{InSpace: c.space, ID: op.Ref(c.Workflow)})
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(findings.Items, func(f op.Finding) bool { return f.Code == noLLMToken }); i >= 0 {
			return fmt.Errorf("the connection stays paused until you run this again: %s", findings.Items[i].Message)
		}
	}
	connection, err := c.try(ctx)
	c.isSyncing = connection.State == op.GitHubStarting
	switch problem := op.Value(connection.Problem); {
	case err != nil:
		return err
	case c.Paused && connection.State != op.GitHubPaused:
		return fmt.Errorf("the server could not reach %s, so the connection stays paused until you run this again: %s",
			c.Repository, cmp.Or(problem, "it has not had an answer"))
	case c.Paused:
		c.Paused, c.git.BaseBranch = false, cmp.Or(c.git.BaseBranch, op.Value(connection.DefaultBranch))
		_, err = c.set(ctx)
	case connection.State == op.GitHubFailing || connection.State == op.GitHubMoved:
		return fmt.Errorf("the server could not sync with %s, and will keep trying: %s", c.Repository, problem)
	}
	return err
}

// try sets the connection, and waits a while for its first sync to end. If that is long, it is taking issues.
func (c *connector) try(ctx context.Context) (op.GitHubConnection, error) {
	patience := 15 * time.Second
	if c.Paused {
		patience = 2 * time.Minute
	}
	connection, err := c.set(ctx)
	for deadline := time.Now().Add(patience); err == nil && connection.State == op.GitHubStarting && time.Now().Before(deadline); {
		time.Sleep(250 * time.Millisecond)
		connection, err = c.client.Call(ctx, op.GitHubConnectionsGet, c.workflow())
	}
	return connection, err
}

func (c *connector) set(ctx context.Context) (op.GitHubConnection, error) {
	// What a repository may do depends on who set it last.
	if c.git != c.gitBefore {
		if _, err := c.client.Call(ctx, op.RepositoriesSet, op.RepositorySet{RepositoryRef: c.workflow(), RepositorySettings: c.git}); err != nil {
			return op.GitHubConnection{}, err
		}
	}
	return c.client.Call(ctx, op.GitHubConnectionsSet, op.GitHubConnectionSet{RepositoryRef: c.workflow(), GitHubSettings: c.GitHubSettings})
}

// storeCredential gives the space's credential of that name the file's content, making it if it is new.
func (a *app) storeCredential(ctx context.Context, c *client.Client, owner op.Owner, name, path string) error {
	value, err := a.readFile(path, int64(*op.CredentialsCreate.InputShape().Field("value").Rules.Max))
	if err != nil {
		return err
	}
	if value, _, err = transform.String(unicode.BOMOverride(encoding.Nop.NewDecoder()), value); err != nil {
		return usageError{err}
	}
	if value = strings.TrimSpace(value); value == "" {
		return usagef("%s is empty", path)
	}
	_, err = c.Call(ctx, op.CredentialsCreate, op.CredentialCreate{Owner: owner, Name: name, Value: value})
	if op.Value(op.AsError(err)).Status == http.StatusConflict {
		_, err = c.Call(ctx, op.CredentialsUpdate, op.CredentialUpdate{Owner: owner, ID: op.Ref(name), Value: &value})
	}
	return err
}
