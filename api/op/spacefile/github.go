package spacefile

import "cadence/api/op"

// GitHub is a workflow's connection to GitHub.
type GitHub op.GitHubSettings

func (g *GitHub) preset(string) {
	g.URL, g.Label, g.PollSeconds = op.DefaultGitHubURL, op.DefaultGitHubLabel, op.DefaultGitHubPollSeconds
}
