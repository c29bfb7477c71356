package cli

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"cadence/internal/worker/agent"
)

func (a *app) imageCommand() *cobra.Command {
	var (
		image     agent.Image
		tag       string
		printOnly bool
	)
	build := &cobra.Command{
		Use: "build", Short: "Build an image for agents on top of your own.", Args: cobra.NoArgs,
		Long: `Build an image that adds Claude Code, Codex, Gemini CLI, OpenCode and git to your own, with the docker command.

The base needs glibc, as Debian, Ubuntu and Fedora have and Alpine has not.`,
		Example: "  cadence image build --from golang:1 --tag agents:1\n  cadence images register --ref agents:1 --name agents",
		RunE: func(command *cobra.Command, _ []string) error {
			if image.Base == "" || image.Node == "" || (tag == "") != printOnly {
				return usagef("name the base with --from, and give either --tag or --print")
			}
			dockerfile, err := image.Dockerfile()
			if err != nil {
				return usageError{err}
			}
			if printOnly {
				_, err := io.WriteString(a.stdout, dockerfile)
				return err
			}
			return a.buildImage(command.Context(), image, tag)
		},
	}
	flags := build.Flags()
	flags.StringVar(&image.Base, "from", "", "The base `image`, with the tools that your work needs.")
	flags.StringVar(&tag, "tag", "", "The new image's `name`.")
	flags.BoolVar(&printOnly, "print", false, "Print the Dockerfile, and build nothing.")
	flags.StringVar(&image.User, "user", "", "Who the image runs as. Default: the base's user or, with --print, root.")
	flags.StringVar(&image.Node, "node-image", agent.DefaultNodeImage, "The `image` whose npm installs the CLIs.")

	command := &cobra.Command{Use: "image VERB", Short: "Build an image for agents.", RunE: suggestVerb, SuggestionsMinimumDistance: 2}
	command.AddCommand(build)
	return command
}

func (a *app) buildImage(ctx context.Context, image agent.Image, tag string) (err error) {
	if image.User == "" {
		if image.User, err = a.userOf(ctx, image.Base); err != nil {
			return err
		}
	}
	dockerfile, err := image.Dockerfile()
	if err != nil {
		return err
	}
	return a.docker(ctx, dockerfile, "build", "--tag="+tag, "-")
}

// userOf asks the engine, because a Dockerfile cannot go back to its base's user by itself.
func (a *app) userOf(ctx context.Context, image string) (string, error) {
	inspect := func() ([]byte, error) {
		return exec.CommandContext(ctx, "docker", "image", "inspect", "--format={{.Config.User}}", image).Output()
	}
	user, err := inspect()
	if err != nil {
		if err = a.docker(ctx, "", "pull", image); err == nil {
			user, err = inspect()
		}
	}
	return strings.TrimSpace(string(user)), err
}

func (a *app) docker(ctx context.Context, input string, args ...string) error {
	command := exec.CommandContext(ctx, "docker", args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), a.stdout, a.stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("docker %s: %w", args[0], err)
	}
	return nil
}
