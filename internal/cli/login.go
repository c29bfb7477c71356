package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"cadence/api/client"
	"cadence/api/op"
)

const loginHelp = `Check an API token and store it, with the server's URL and a default space, in your
configuration directory. A stored token is sent to that URL alone.

The token comes from --token-file, else CADENCE_TOKEN, else standard input. A new server
has one in the file admin-token in its data directory. If you can see just one space,
it becomes the default. Once you are signed in, --space alone changes the default.`

func (a *app) loginCommand() *cobra.Command {
	var tokenFile string
	command := &cobra.Command{
		Use: "login [URL]", Short: "Store a server's URL, a token and a default space.", Long: loginHelp,
		Example: "  cadence login https://cadence.example.com --space OPS\n  cadence login --token-file admin-token",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) (err error) {
			stored, _ := readLogin() // A login that cannot be read is about to be replaced.
			login := settings{Space: cmp.Or(a.space, os.Getenv("CADENCE_SPACE"))}
			if login.URL, err = serverURL(cmp.Or(strings.Join(args, ""), a.server, os.Getenv("CADENCE_URL"), stored.URL, defaultURL)); err != nil {
				return err
			}
			var current string
			if a.space != "" && login.URL == stored.URL {
				current = stored.Token
			}
			if login.Token, err = a.tokenToStore(tokenFile, login.URL, current); err != nil {
				return err
			}
			return a.login(command.Context(), login)
		},
	}
	command.Flags().StringVar(&tokenFile, "token-file", "", "Read the token from this `file`; - is standard input.")
	return command
}

// tokenToStore keeps the current token, if there is one, unless it is handed another.
func (a *app) tokenToStore(file, server, current string) (token string, err error) {
	switch token = os.Getenv("CADENCE_TOKEN"); {
	case file == "" && token != "":
	case file == "" && a.interactive() && current != "":
	case file == "" && a.interactive():
		token, err = a.askSecret("API token for " + server)
	default:
		token, err = a.readFile(cmp.Or(file, "-"), op.MaxRequestBytes)
	}
	if file == "" {
		token = cmp.Or(token, current)
	}
	if token = strings.TrimSpace(token); err == nil && len(strings.Fields(token)) != 1 {
		err = usagef("that is not a token")
	}
	return token, err
}

func (a *app) login(ctx context.Context, login settings) error {
	c := login.client()
	me, err := c.Call(ctx, op.UsersMe, struct{}{})
	if err != nil {
		return err
	}
	if login.Space != "" {
		if _, err := c.Call(ctx, op.SpacesGet, op.InSpace{SpaceKey: login.Space}); err != nil {
			return err
		}
	} else if keys := spaceKeys(ctx, c); len(keys) == 1 {
		login.Space = keys[0]
	}
	path, err := writeLogin(login)
	if err != nil {
		return fmt.Errorf("store the login: %w", err)
	}
	a.notef("Signed in to %s as %s. The token is stored in %s.", login.URL, me.Email, path)
	if login.Space != "" {
		a.notef("The default space is %s.", login.Space)
	}
	return nil
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use: "logout", Short: "Forget the stored login. Its token stays valid until it is revoked.", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			path, err := loginPath()
			if err == nil {
				err = os.Remove(path)
			}
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		},
	}
}

// spaceKeys lists the caller's spaces as a convenience, so a failure only means that there are none.
func spaceKeys(ctx context.Context, c *client.Client) (keys []string) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	spaces, _ := c.Call(ctx, op.SpacesList, op.Page{})
	for _, space := range spaces.Items {
		keys = append(keys, space.Key)
	}
	return keys
}

func (a *app) completeSpace(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	resolved, err := a.settings()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return spaceKeys(command.Context(), resolved.client()), cobra.ShellCompDirectiveNoFileComp
}
