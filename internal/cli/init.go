package cli

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"cadence/api/op"
	"cadence/api/op/spacefile"
)

//go:embed starter.yaml
var starter string

// schemaFile is the name by which the starter's first line finds its schema.
const schemaFile = "cadence.schema.json"

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init [FILE]", Short: "Write a starter file for a space, and its schema for your editor.", Args: cobra.MaximumNArgs(1),
		Long:    "Write a starter file for a space, by default cadence.yaml, and beside it " + schemaFile + " for your editor.",
		Example: "  cadence init --space OPS",
		RunE: func(_ *cobra.Command, args []string) error {
			return a.writeStarter(append(args, "cadence.yaml")[0], strings.ToUpper(cmp.Or(a.space, "OPS")))
		},
	}
}

func (a *app) writeStarter(path, key string) error {
	if err := op.Validate(op.SpaceCreate{Key: key, Name: key}); err != nil {
		return usagef("--space: %v", err)
	}
	schema, err := spacefile.Schema()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return usagef("%s already exists; name another file", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.ReplaceAll(starter, "OPS", key))
	if err := errors.Join(err, file.Close(), os.WriteFile(filepath.Join(filepath.Dir(path), schemaFile), schema, 0o666)); err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.stdout, "Wrote %s and %s. Its first lines say what to run next.\n", printable(path), schemaFile)
	return err
}
