package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"cadence/api/client"
	"cadence/api/op"
	"cadence/api/op/spacefile"
)

func (a *app) applyCommand() *cobra.Command {
	var in op.SpaceApply
	command := &cobra.Command{
		Use: "apply -f FILE", Short: "Configure a whole space from a YAML file.", Args: cobra.NoArgs,
		Long: `Configure a whole space from a YAML file, all of it or none.

The space is the one that --space names, else the file's, else your default. If it is missing and
you are an instance admin, it is created. 'cadence init' and 'cadence export' write such a file.`,
		Example: "  cadence apply -f cadence.yaml --dry-run",
		RunE: func(command *cobra.Command, _ []string) error {
			if command.Flags().Changed("space") && a.space == "" {
				return usagef("--space is empty")
			}
			return a.apply(command.Context(), in)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&in.FileName, "file", "f", "", "The `file`; - is standard input.")
	flags.BoolVar(&in.DryRun, "dry-run", false, "Print the difference and the lint findings, and change nothing.")
	flags.BoolVar(&in.Prune, "prune", false, "Remove what the space has and the file does not.")
	_ = command.MarkFlagRequired("file") // The flag exists.
	return command
}

func (a *app) apply(ctx context.Context, in op.SpaceApply) error {
	resolved, err := a.settings()
	if err != nil {
		return err
	}
	text, err := a.readFile(in.FileName, int64(*op.SpacesApply.InputShape().Field("yaml").Rules.Max))
	if err != nil {
		return err
	}
	if in.YAML, _, err = transform.String(unicode.BOMOverride(encoding.Nop.NewDecoder()), text); err != nil {
		return usageError{err}
	}
	if in.FileName == "-" {
		in.FileName = "standard input"
	}
	file, _, err := spacefile.Read(in.FileName, in.YAML)
	if err != nil {
		return err
	}
	if in.SpaceKey = cmp.Or(a.space, file.Space.Key, resolved.Space); in.SpaceKey == "" {
		return op.Invalid(spaceField, "%s gives no space.key", in.FileName)
	}
	applied, err := applyOrCreate(ctx, resolved.client(), in)
	if err != nil {
		return err
	}
	if a.json {
		return a.printAsJSON(applied)
	}
	_, err = io.WriteString(a.stdout, printable(describeApplied(applied, in.FileName)))
	return err
}

// applyOrCreate tries again on the instance if the space is missing. Nothing else is ever "not
// found" to an apply: a name that the file gets wrong is a fault in the file.
func applyOrCreate(ctx context.Context, c *client.Client, in op.SpaceApply) (op.Applied, error) {
	applied, missing := c.Call(ctx, op.SpacesApply, in)
	if !op.HasCode(missing, op.CodeNotFound) {
		return applied, missing
	}
	in.SpaceKey, in.NewSpaceKey = "", in.SpaceKey
	applied, err := c.Call(ctx, op.SpacesApply, in)
	if op.HasCode(err, op.CodeForbidden) {
		err = fmt.Errorf("%w, and only an instance admin can create it", missing)
	}
	return applied, err
}

func describeApplied(applied op.Applied, fileName string) string {
	var text strings.Builder
	for _, change := range applied.Changes {
		fmt.Fprintf(&text, "%s %s%s\n", change.Action, change.What, aside(change.Note))
		if applied.DryRun {
			for line := range strings.Lines(change.Diff) {
				text.WriteString("    " + line[:1] + " " + line[1:])
			}
		}
	}
	for _, kept := range applied.Kept {
		fmt.Fprintf(&text, "keep %s%s\n", kept.What, aside(cmp.Or(kept.Reason, new("not in the file"))))
	}
	for _, finding := range applied.Findings {
		fmt.Fprintf(&text, "%s:%d: warning: %s\n", fileName, finding.Line, finding.Message)
	}
	switch {
	case len(applied.Changes) == 0:
		fmt.Fprintf(&text, "Nothing to change in space %s.\n", applied.SpaceKey)
	case applied.DryRun:
		fmt.Fprintf(&text, "This was a dry run: space %s is as it was.\n", applied.SpaceKey)
	default:
		fmt.Fprintf(&text, "Applied to space %s.\n", applied.SpaceKey)
	}
	return text.String()
}

func aside(remark *string) string {
	if remark == nil {
		return ""
	}
	return " (" + *remark + ")"
}

func (a *app) printAsJSON(result any) error {
	reply, err := op.Marshal(result)
	if err != nil {
		return err
	}
	return a.printJSON(reply)
}
