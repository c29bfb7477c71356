// Package cli is the cadence command. Each operation's command, with its flags, help and tables,
// is derived from the operation's declaration.
package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"cadence/api/op"
	"cadence/internal/worker"
	"cadence/internal/worker/tunnel"
)

const (
	operationsGroup = "operations"
	workerNoun      = "worker"
)

const rootHelp = `Cadence is a task board whose stages are staffed by machines.

  cadence login
  cadence tasks create --workflow-id build --title 'Fix the footer'
  cadence tasks explain OPS-12
  cadence leases logs 7 -f

CADENCE_URL, CADENCE_TOKEN and CADENCE_SPACE take the place of what login stored.

` + exitCodesHelp

// app is one run of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	// The flags that every command has.
	server, space string
	json          bool

	stdinRead bool
	// started tells a command's own failure from cobra's complaints about the command line.
	started bool
}

// Run carries out a command line and returns the exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.rootCommand(args)
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read the process's arguments.
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	if !a.started {
		err = usageError{err}
	}
	return a.report(command, err)
}

// Commands returns the whole tree of commands, for a reference to describe.
func Commands() *cobra.Command {
	var nouns []string
	for _, decl := range op.All() {
		noun, _ := decl.Command()
		nouns = append(nouns, noun)
	}
	return new(app).rootCommand(nouns)
}

func (a *app) rootCommand(args []string) *cobra.Command {
	root := &cobra.Command{
		Use: "cadence", Long: rootHelp, Version: op.BuildVersion(),
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			err := command.ValidateRequiredFlags()
			a.started = err == nil
			return err
		},
	}
	root.SetVersionTemplate("cadence {{.Version}}\n")
	root.SetUsageTemplate(strings.NewReplacer(
		".FlagUsages ", ".FlagUsagesWrapped 110 ",
		"if .Runnable", "if not .HasSubCommands", // A noun runs only to say that its verb is wrong.
	).Replace(root.UsageTemplate()))
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name = op.FlagName(name); name == "space-key" {
			name = "space"
		}
		return pflag.NormalizedName(name)
	})
	flags := root.PersistentFlags()
	flags.StringVar(&a.server, "server", "", "The server's `URL`, in place of CADENCE_URL.")
	flags.StringVar(&a.space, "space", "", "The space's `key`, in place of CADENCE_SPACE.")
	flags.BoolVar(&a.json, "json", false, "Print JSON.")
	_ = root.RegisterFlagCompletionFunc("space", a.completeSpace) // The flag exists.

	root.AddGroup(&cobra.Group{ID: operationsGroup, Title: "Operations:"})
	root.AddCommand(a.loginCommand(), a.logoutCommand(), a.versionCommand(), a.imageCommand())
	root.AddCommand(a.initCommand(), a.applyCommand(), a.exportCommand(), a.githubCommand())
	root.AddCommand(tunnel.Command())
	nouns := map[string][]*op.Decl{}
	for _, decl := range op.All() {
		noun, _ := decl.Command()
		nouns[noun] = append(nouns[noun], decl)
	}
	for _, noun := range slices.Sorted(maps.Keys(nouns)) {
		root.AddCommand(a.nounCommand(noun, nouns[noun], slices.Contains(args, noun)))
	}
	return root
}

// nounCommand gives a noun its verbs only if the command line mentions it, so that the time to
// start does not grow with the number of operations.
func (a *app) nounCommand(noun string, decls []*op.Decl, mentioned bool) *cobra.Command {
	command := &cobra.Command{Use: noun, RunE: suggestVerb, SuggestionsMinimumDistance: 2}
	var verbs []string
	for _, decl := range decls {
		_, verb := decl.Command()
		if verb == "" {
			command = a.operationCommand(decl, noun)
			continue
		}
		verbs = append(verbs, verb)
		if mentioned {
			command.AddCommand(a.operationCommand(decl, verb))
		}
	}
	switch {
	case noun == workerNoun:
		command.Short = "run, " + listVerbs(verbs)
		command.Long = "Work an external pool's leases, or speak the worker protocol from inside a lease."
		command.AddCommand(worker.Commands(a.workerSettings)...)
	case verbs != nil:
		command.Short = listVerbs(verbs)
		command.Long = "The operations on " + strings.ReplaceAll(noun, "-", " ") + "."
	}
	// With a mistyped verb, the flags that follow are not what is wrong.
	command.FParseErrWhitelist.UnknownFlags = command.HasSubCommands()
	command.GroupID = operationsGroup
	return command
}

// listVerbs names as many as fit on a line, the everyday ones first.
func listVerbs(verbs []string) string {
	const most = 8
	lastToFirst := []string{"explain", "update", "register", "create-draft", "create", "get", "list"}
	slices.SortStableFunc(verbs, func(a, b string) int { return slices.Index(lastToFirst, b) - slices.Index(lastToFirst, a) })
	if len(verbs) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(verbs[:most], ", "), len(verbs)-most)
	}
	return strings.Join(verbs, ", ")
}

func suggestVerb(noun *cobra.Command, args []string) error {
	if len(args) == 0 {
		return noun.Help()
	}
	if near := noun.SuggestionsFor(args[0]); len(near) > 0 {
		return usagef("%s has no verb %q; did you mean %s?", noun.Name(), args[0], strings.Join(near, " or "))
	}
	return usagef("%s has no verb %q", noun.Name(), args[0])
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print this program's version.", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			format := "cadence %s\n"
			if a.json {
				format = "{\"version\": %q}\n"
			}
			_, err := fmt.Fprintf(a.stdout, format, op.BuildVersion())
			return err
		},
	}
}
