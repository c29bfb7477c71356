package cli

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"cadence/api/op"
)

// resume takes up what an earlier run left, so that only the flags that are given change anything.
func (c *connector) resume(ctx context.Context) error {
	if !c.given("workflow") {
		if err := c.chooseWorkflow(ctx); err != nil {
			return err
		}
	}
	// A new connection starts paused, so that no task is made until its base branch is known.
	c.Paused, c.git.BaseBranch = true, c.BaseBranch
	_, err := c.client.Call(ctx, op.WorkflowsGet, op.ByID{InSpace: c.space, ID: op.Ref(c.Workflow)})
	if op.HasCode(err, op.CodeNotFound) {
		c.pointGit()
		return nil
	}
	if err != nil {
		return err
	}
	had, used, err := c.earlierSettings(ctx)
	if err != nil {
		return err
	}
	asked := c.GitHubSettings
	c.Existing, c.GitHubSettings = true, had
	c.Repository = asked.Repository
	override(c.given("url"), &c.URL, asked.URL)
	override(c.given("label"), &c.Label, asked.Label)
	override(c.given("credential") || had.Credential == "", &c.Credential, asked.Credential)
	override(c.given("app-id") || c.given("token-file"), &c.AppID, asked.AppID)
	override(c.given("secret-credential"), &c.SecretCredential, asked.SecretCredential)
	override(c.given("trust-ci"), &c.TrustCI, asked.TrustCI)
	switch {
	case c.Home() != had.Home() && !c.given("workflow") && used:
		return usagef("workflow %s is for %s; name another with --workflow, or this one to connect it to %s instead", c.Workflow, c.gitBefore.URL, c.Repository)
	case !strings.EqualFold(c.URL, had.URL) && !slices.ContainsFunc([]string{"credential", "token-file", "key-file"}, c.given):
		return usagef("credential %s is for another host, %s; give --token-file, or --app-id with --key-file", c.Credential, had.URL)
	case had.Credential == "" && !slices.ContainsFunc([]string{"app-id", "token-file"}, c.given):
		return usagef("workflow %s was connected through an App; give --app-id again, or --token-file", c.Workflow)
	}
	c.git = c.gitBefore
	if c.BaseBranch != "" || c.Paused && c.git.BaseBranch == op.DefaultBaseBranch {
		// That of a paused connection may only be standing in for the repository's default.
		c.git.BaseBranch = c.BaseBranch
	}
	if c.Home() != had.Home() || c.AppID != had.AppID || c.Credential != had.Credential {
		c.pointGit()
	}
	return nil
}

func override[T any](given bool, setting *T, value T) {
	if given {
		*setting = value
	}
}

// pointGit has git use the connection's repository, and its token. An App's needs no credential.
func (c *connector) pointGit() {
	if c.git.URL, c.git.Credential = c.CloneURL(), c.Credential; c.AppID != 0 {
		c.git.Credential = ""
	}
}

// chooseWorkflow prefers the one that has the repository already. It does not guess whether a new name is an old repository's.
func (c *connector) chooseWorkflow(ctx context.Context) error {
	list, err := c.client.Call(ctx, op.GitHubConnectionsList, op.SpacePage{InSpace: c.space})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(list.Items, func(other op.GitHubConnection) bool {
		return strings.EqualFold(other.Repository, c.Repository) && (!c.given("url") || strings.EqualFold(other.URL, c.URL))
	})
	known := i >= 0
	if !known {
		i = slices.IndexFunc(list.Items, func(other op.GitHubConnection) bool { return other.State == op.GitHubMoved })
	}
	if i < 0 {
		return nil
	}
	workflow, err := c.client.Call(ctx, op.WorkflowsGet, op.ByID{InSpace: c.space, ID: op.ID(list.Items[i].WorkflowID)})
	if err == nil && !known {
		return usagef("%s has been renamed or transferred; if it is now %s, add --workflow %s, and if not, name another workflow",
			list.Items[i].Repository, c.Repository, workflow.Key)
	}
	c.Workflow = workflow.Key
	return err
}

// earlierSettings gives those of the workflow's connection or, if that was deleted, what its repository shows of them.
// used means that it may have tasks.
func (c *connector) earlierSettings(ctx context.Context) (had op.GitHubSettings, used bool, _ error) {
	git, err := c.client.Call(ctx, op.RepositoriesGet, c.workflow())
	if err != nil && !op.HasCode(err, op.CodeNotFound) {
		return had, false, err
	}
	c.gitBefore = op.RepositorySettings{
		URL: git.URL, BaseBranch: git.BaseBranch, BranchPrefix: git.BranchPrefix, Credential: op.Value(git.Credential),
		Username: git.Username, KnownHosts: op.Value(git.KnownHosts), MergeCheck: op.Value(git.MergeCheck),
	}
	connection, err := c.client.Call(ctx, op.GitHubConnectionsGet, c.workflow())
	if !op.HasCode(err, op.CodeNotFound) {
		return connection.GitHubSettings, connection.DefaultBranch != nil, err
	}
	rules, err := c.client.Call(ctx, op.StageRulesList, op.StageRuleFilter{InSpace: c.space, WorkflowID: op.Ref(c.Workflow)})
	if err != nil {
		return had, false, err
	}
	address := cloneURLForm.FindStringSubmatch(git.URL)
	if address == nil || !slices.ContainsFunc(rules.Items, func(rule op.StageRule) bool { return op.Value(rule.CheckCode) == c.ReviewCheck }) {
		return had, false, usagef("workflow %s exists, and was not made by this command; name another with --workflow, or apply what --print shows", c.Workflow)
	}
	had = c.GitHubSettings
	had.URL, had.Repository, had.Credential, had.AppID = address[1], address[2], c.gitBefore.Credential, 0
	return had, true, nil
}

var cloneURLForm = regexp.MustCompile(`^(https?://[^/]+)/(.+)\.git$`)
