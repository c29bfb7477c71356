package cli

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/spf13/cobra"

	"cadence/api/client"
	"cadence/api/op"
)

//go:embed github.yaml.tmpl
var githubFile string

var githubTemplate = template.Must(template.New("").Funcs(template.FuncMap{"quote": strconv.Quote}).Parse(githubFile))

const githubHelp = `Set up a workflow that takes a repository's labelled issues to pull requests.

It stores the token or the App's key as a credential, and applies a small file, which --print shows.
It takes no issue until the server has reached the repository, and the agents have an LLM token.
Running it again applies that file again, over any change that you have made to what it lists.`

// noLLMToken is the code of what lint says of a pool whose agents cannot start.
const noLLMToken = "no_llm_token"

// githubSetup is what the file is made from.
type githubSetup struct {
	op.GitHubSettings
	Workflow, BaseBranch, Pool, Image, Vendor, Model string
}

func (a *app) githubCommand() *cobra.Command {
	var setup githubSetup
	var tokenFile, keyFile string
	var printOnly bool
	connect := &cobra.Command{
		Use: "connect OWNER/REPO", Short: "Set up a workflow for a GitHub repository.", Long: githubHelp, Args: cobra.ExactArgs(1),
		Example: "  cadence github connect example/app --label agent --token-file token.txt",
		RunE: func(command *cobra.Command, args []string) error {
			if setup.AppID != 0 && tokenFile != "" || setup.AppID == 0 && keyFile != "" {
				return usagef("give either --token-file, or --app-id with --key-file")
			}
			named := setup.Workflow != ""
			if err := setup.complete(args[0]); err != nil {
				return err
			}
			if printOnly {
				return githubTemplate.Execute(a.stdout, setup)
			}
			return a.connectGitHub(command.Context(), setup, named, cmp.Or(tokenFile, keyFile))
		},
	}
	flags := connect.Flags()
	flags.StringVar(&setup.Label, "label", op.DefaultGitHubLabel, "Issues with this `label` become tasks.")
	flags.StringVar(&setup.URL, "url", op.DefaultGitHubURL, "The `address` of a GitHub Enterprise Server.")
	flags.StringVar(&tokenFile, "token-file", "", "The `file` that holds a token; - is standard input.")
	flags.Int64Var(&setup.AppID, "app-id", 0, "The `id` of a GitHub App that is installed on the repository.")
	flags.StringVar(&keyFile, "key-file", "", "The `file` that holds the App's private key.")
	flags.StringVar(&setup.Credential, "credential", "", "The `name` of the credential for the token or key. Default: github- and the workflow's key.")
	flags.StringVar(&setup.SecretCredential, "secret-credential", "", "The `name` of a credential that holds the secret of GitHub's webhook.")
	flags.StringVar(&setup.Workflow, "workflow", "", "The workflow's `key`. Default: the repository's name.")
	flags.StringVar(&setup.BaseBranch, "base-branch", "", "The `branch` that pull requests go into. Default: the repository's default branch.")
	flags.StringSliceVar(&setup.TrustCI, "trust-ci", nil, "CI besides GitHub Actions whose failures go to the agent, by `name`.")
	flags.StringVar(&setup.Pool, "pool", "", "The `name` of a pool of yours to do the work. Without it, a pool of agents is made.")
	flags.StringVar(&setup.Image, "image", "agents:1", "The new agents' `image`, from 'cadence image build'.")
	flags.StringVar(&setup.Vendor, "llm-vendor", "anthropic", "The new agents' `vendor`.")
	flags.StringVar(&setup.Model, "model", "claude-sonnet-5-5", "The new agents' `model`.")
	flags.BoolVar(&printOnly, "print", false, "Print the file, and change nothing.")

	command := &cobra.Command{Use: "github VERB", Short: "Connect a GitHub repository.", RunE: suggestVerb, SuggestionsMinimumDistance: 2}
	command.AddCommand(connect)
	return command
}

var notInKeys = regexp.MustCompile(`[^a-z0-9]+`)

// complete fills in the defaults that follow from the repository's name.
func (s *githubSetup) complete(repository string) error {
	owner, name, _ := strings.Cut(repository, "/")
	if owner == "" || name == "" || strings.Contains(name, "/") {
		return usagef("name the repository as OWNER/REPO, such as example/app")
	}
	s.Repository, s.URL = repository, strings.TrimRight(s.URL, "/")
	s.Workflow = cmp.Or(s.Workflow, strings.Trim(notInKeys.ReplaceAllString(strings.ToLower(name), "-"), "-"))
	s.Credential = cmp.Or(s.Credential, "github-"+s.Workflow)
	return nil
}

func (s githubSetup) apply(ctx context.Context, c *client.Client, space string) (op.Applied, error) {
	var file strings.Builder
	if err := githubTemplate.Execute(&file, s); err != nil {
		return op.Applied{}, err
	}
	return client.Call(ctx, c, op.SpacesApply, op.SpaceApply{SpaceKey: space, YAML: file.String(), FileName: "--print"})
}

func (a *app) connectGitHub(ctx context.Context, setup githubSetup, workflowNamed bool, secretFile string) error {
	resolved, err := a.settings()
	if err != nil {
		return err
	}
	c, space := resolved.client(), cmp.Or(a.space, resolved.Space)
	if space == "" {
		return usagef("name a space with --space")
	}
	workflow := op.RepositoryRef{InSpace: op.InSpace{SpaceKey: space}, WorkflowID: op.Ref(setup.Workflow)}
	had, err := client.Call(ctx, c, op.GitHubConnectionsGet, workflow)
	switch {
	case op.HasCode(err, op.CodeNotFound):
		// A workflow that is not connected is someone's own, which the file would overwrite.
		if _, err := client.Call(ctx, c, op.WorkflowsGet, op.ByID{InSpace: workflow.InSpace, ID: workflow.WorkflowID}); err == nil {
			return usagef("workflow %s exists, and is not connected to GitHub; name another with --workflow, or apply what --print shows", setup.Workflow)
		}
	case err != nil:
		return err
	case had.Home() != setup.Home() && had.DefaultBranch != nil && !workflowNamed:
		return usagef("workflow %s is connected to %s; name another with --workflow, or this one to connect it to %s instead",
			setup.Workflow, had.Repository, setup.Repository)
	case had.DefaultBranch != nil && !had.Paused && setup.BaseBranch == "":
		repository, err := client.Call(ctx, c, op.RepositoriesGet, workflow)
		if setup.BaseBranch = repository.BaseBranch; err != nil {
			return err
		}
	}
	if secretFile != "" {
		if err := a.storeCredential(ctx, c, op.Owner{SpaceKey: space}, setup.Credential, secretFile); err != nil {
			return err
		}
	}
	// A new connection starts paused, so that no task is made until its base branch is known.
	setup.Paused = had.DefaultBranch == nil || had.Paused
	applied, err := setup.apply(ctx, c, space)
	if err != nil && secretFile == "" && strings.Contains(err.Error(), strconv.Quote(setup.Credential)) {
		return usagef("there is no usable credential %s; give --token-file, or --app-id with --key-file", setup.Credential)
	}
	if i := slices.IndexFunc(applied.Findings, func(f op.FileFinding) bool { return f.Code == noLLMToken }); i >= 0 && setup.Paused {
		// Every issue would become a task that fails, and a comment that says so.
		return fmt.Errorf("the connection stays paused until you run this again: %s", applied.Findings[i].Message)
	}
	if err == nil && setup.Paused {
		err = setup.start(ctx, c, workflow)
	}
	if err != nil {
		return err
	}
	if a.json {
		return a.printAsJSON(applied)
	}
	text := describeApplied(applied, "--print") +
		fmt.Sprintf("Issues of %s that are labelled %s become tasks, and their pull requests go into %s.\n", setup.Repository, setup.Label, setup.BaseBranch)
	if setup.Pool == "" {
		text += fmt.Sprintf("The agents need the image %s (cadence image build).\n", setup.Image)
	}
	status := op.Action{Operation: op.GitHubConnectionsGet.Name, Args: map[string]string{"workflow_id": setup.Workflow}}
	_, err = io.WriteString(a.stdout, printable(text+"To see how the connection is doing: "+status.CommandLine(space)+"\n"))
	return err
}

// start waits for a paused connection to reach its repository, and then lets it go.
func (s *githubSetup) start(ctx context.Context, c *client.Client, workflow op.RepositoryRef) error {
	const patience, pace = 2 * time.Minute, 250 * time.Millisecond
	// A connection that failed before is tried afresh, since its credential may have changed.
	connection, err := client.Call(ctx, c, op.GitHubConnectionsSet, op.GitHubConnectionSet{RepositoryRef: workflow, GitHubSettings: s.GitHubSettings})
	for deadline := time.Now().Add(patience); err == nil && connection.State == op.GitHubStarting && time.Now().Before(deadline); {
		time.Sleep(pace)
		connection, err = client.Call(ctx, c, op.GitHubConnectionsGet, workflow)
	}
	if err != nil {
		return err
	}
	if connection.State != op.GitHubPaused {
		return fmt.Errorf("the server could not reach %s, so the connection stays paused until you run this again: %s",
			s.Repository, cmp.Or(op.Value(connection.Problem), "it has not had an answer"))
	}
	s.Paused, s.BaseBranch = false, cmp.Or(s.BaseBranch, op.Value(connection.DefaultBranch))
	_, err = s.apply(ctx, c, workflow.SpaceKey)
	return err
}

// storeCredential gives the space's credential of that name the file's content, making it if it is new.
func (a *app) storeCredential(ctx context.Context, c *client.Client, owner op.Owner, name, path string) error {
	value, err := a.readFile(path, int64(*op.CredentialsCreate.InputShape().Field("value").Rules.Max))
	if err != nil {
		return err
	}
	value = strings.TrimSpace(value)
	_, err = client.Call(ctx, c, op.CredentialsCreate, op.CredentialCreate{Owner: owner, Name: name, Value: value})
	if op.Value(op.AsError(err)).Status == http.StatusConflict {
		_, err = client.Call(ctx, c, op.CredentialsUpdate, op.CredentialUpdate{Owned: op.Owned{Owner: owner, ID: op.Ref(name)}, Value: &value})
	}
	return err
}
