package cli

import (
	"io"

	"github.com/spf13/cobra"

	"cadence/api/op"
)

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "export", Short: "Print a space's configuration as a YAML file.", Args: cobra.NoArgs,
		Example: "  cadence export --space OPS > cadence.yaml",
		RunE: func(command *cobra.Command, _ []string) error {
			resolved, err := a.settings()
			if err != nil {
				return err
			}
			exported, err := resolved.client().Call(command.Context(), op.SpacesExport, op.InSpace{SpaceKey: resolved.Space})
			if err != nil {
				return err
			}
			if a.json {
				return a.printAsJSON(exported)
			}
			// The file spells as escapes whatever a terminal would obey.
			_, err = io.WriteString(a.stdout, exported.YAML)
			return err
		},
	}
}
