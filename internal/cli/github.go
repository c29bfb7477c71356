package cli

import (
	"cmp"
	_ "embed"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"cadence/api/op"
)

//go:embed github.yaml.tmpl
var githubFile string

var githubTemplate = template.Must(template.New("").Funcs(template.FuncMap{"quote": strconv.Quote}).Parse(githubFile))

const githubHelp = `Set up a workflow that takes a repository's labelled issues to pull requests.

It stores the token or the App's key as a credential, and applies a small file, which --print shows.
It takes no issue until the server has reached the repository, and the agents have an LLM token.
Run it again for a new token, after a disconnect, or with --workflow after the repository is renamed. That keeps
the settings that you do not give. Only --pool, --image, --llm-vendor and --model apply the file's stages again.`

// githubSetup is what the file is made from.
type githubSetup struct {
	op.GitHubSettings
	Workflow, BaseBranch, Pool, Image, Vendor, Model string
	// Existing means that the workflow was connected before, so that the file leaves out its repository and connection.
	Existing bool
}

func (a *app) githubCommand() *cobra.Command {
	var setup githubSetup
	var tokenFile, keyFile string
	var printOnly bool
	setup.CICheck, setup.ReviewCheck, setup.ReworkStage, setup.MergedStage = "github-ci", "github-review", "implement", "done"
	connect := &cobra.Command{
		Use: "connect OWNER/REPO", Short: "Set up a workflow for a GitHub repository.", Long: githubHelp, Args: cobra.ExactArgs(1),
		Example: "  cadence github connect example/app --label agent --token-file token.txt",
		RunE: func(command *cobra.Command, args []string) error {
			if setup.AppID != 0 && tokenFile != "" || setup.AppID == 0 && keyFile != "" {
				return usagef("give either --token-file, or --app-id with --key-file")
			}
			if err := setup.complete(args[0]); err != nil {
				return err
			}
			if printOnly {
				return githubTemplate.Execute(a.stdout, setup)
			}
			return a.connectGitHub(command.Context(), setup, command.Flags().Changed, cmp.Or(tokenFile, keyFile))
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

// CloneURL is the repository's address for git.
func (s githubSetup) CloneURL() string { return s.URL + "/" + s.Repository + ".git" }
