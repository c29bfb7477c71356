// Package demo runs a sample space beside a server. It is a client like any other: it applies a
// file, creates tasks and starts `cadence worker run`.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cadence/api/client"
	"cadence/api/op"
)

//go:embed demo.yaml
var spaceFile string

// These are as the file has them.
const (
	spaceKey    = "DEMO"
	workflowKey = "notes"
)

var (
	poolNames = []string{"sorters", "builders", "reviewers"}
	inSpace   = op.InSpace{SpaceKey: spaceKey}
)

// sampleLabel marks the sample tasks, and as a property numbers them, so that a later start knows them.
const sampleLabel = "sample"

// The samples that do not go straight through.
const misspelt, incomplete = 1, 2

var samples = []op.TaskFields{
	{Title: "Describe dark mode", Description: "The board now follows your system's theme, and remembers it if you choose the other."},
	{Title: "Fix the digest email", Description: "You now recieve one digest a day, in place of a seperate email for each comment."},
	{Title: "Announce the release", Description: "Version {version} is out, with dark mode, quicker search and a calmer inbox."},
	{Title: "Describe quicker search", Description: "Search answers as you type, even in projects with years of history."},
	{Title: "Fix the export of large tables", Description: "An export no longer stops at the ten thousandth row."},
	{Title: "Describe keyboard shortcuts", Description: "Press the question mark on any page to see what the keyboard can do there."},
}

const welcome = `The space DEMO is at work: scripts take release notes through triage, build and review.
%[2]s is sent back once for its spelling, and %[3]s fails and waits for you.

Open the sign-in link to watch the board. Or log in with the CLI, as above, and try:

  export PATH=%[1]q:"$PATH" CADENCE_SPACE=DEMO
  cadence tasks list
  cadence tasks explain %[3]s      # why it is held, and what to do
  cadence tasks timeline %[2]s     # all that happened to it
  cadence tasks create --workflow-id notes --title 'Fix the footer'
  cadence export                    # the whole space, as a file that you can edit and apply

Ctrl-C stops the demo. Everything is still here when you start it again.

`

// Beside returns what runs the demo against a server until its context ends. cli is the path of
// the cadence program.
func Beside(cli string) func(ctx context.Context, url, adminTokenFile string, out io.Writer) error {
	return func(ctx context.Context, url, adminTokenFile string, out io.Writer) error {
		if _, err := os.Stat(cli); err != nil {
			return fmt.Errorf("the demo's workers need the cadence program beside this one: %w", err)
		}
		token, err := os.ReadFile(adminTokenFile)
		if err != nil {
			return err
		}
		d := demo{cli: cli, url: url, dataDir: filepath.Dir(adminTokenFile), admin: client.New(url, strings.TrimSpace(string(token))), out: out}
		return d.run(ctx)
	}
}

type demo struct {
	cli, url, dataDir string
	admin             *client.Client
	out               io.Writer
}

func (d demo) run(interrupted context.Context) error {
	// Setting up and winding down are short, and are seen through.
	ctx := context.WithoutCancel(interrupted)
	keys, err := d.furnish(ctx)
	if err != nil {
		return fmt.Errorf("prepare the sample space: %w", err)
	}
	crew, err := newCrew(filepath.Join(d.dataDir, "demo-workers.log"))
	if err != nil {
		return err
	}
	defer crew.close()
	pools, err := d.pools(ctx)
	if err != nil {
		return err
	}
	for _, pool := range pools {
		if err := d.staff(ctx, crew, pool); err != nil {
			return fmt.Errorf("start the worker of pool %s: %w", pool.Name, err)
		}
	}
	fmt.Fprintf(d.out, welcome, filepath.Dir(d.cli), keys[misspelt], keys[incomplete])

	<-interrupted.Done()
	fmt.Fprintln(d.out, "\nLetting the work in flight finish.")
	defer crew.stop()
	return d.drain(ctx)
}

// furnish returns the samples' keys, in order. It leaves a space that exists as its user has
// changed it, and adds only the samples that an earlier start did not get to.
func (d demo) furnish(ctx context.Context) ([]string, error) {
	_, err := d.admin.Call(ctx, op.SpacesGet, inSpace)
	if op.HasCode(err, op.CodeNotFound) {
		_, err = d.admin.Call(ctx, op.SpacesApply, op.SpaceApply{YAML: spaceFile, FileName: "demo.yaml"})
	}
	if err != nil {
		return nil, err
	}
	created := map[string]string{}
	for _, archived := range []bool{false, true} {
		tasks, err := d.admin.Call(ctx, op.TasksList, op.TaskFilter{InSpace: inSpace, Label: sampleLabel, Archived: archived})
		if err != nil {
			return nil, err
		}
		for _, task := range tasks.Items {
			created[task.Properties[sampleLabel]] = task.Key
		}
	}
	keys := make([]string, len(samples))
	for i, sample := range samples {
		number := strconv.Itoa(i + 1)
		if keys[i] = created[number]; keys[i] != "" {
			continue
		}
		sample.Labels, sample.Properties = []string{sampleLabel}, map[string]string{sampleLabel: number}
		task, err := d.admin.Call(ctx, op.TasksCreate, op.TaskCreate{InSpace: inSpace, WorkflowID: workflowKey, TaskFields: sample})
		if err != nil {
			return nil, err
		}
		keys[i] = task.Key
	}
	return keys, nil
}

// pools returns those of the demo's pools that the space still has.
func (d demo) pools(ctx context.Context) ([]op.Pool, error) {
	pools, err := d.admin.Call(ctx, op.PoolsList, op.PoolFilter{InSpace: inSpace})
	return slices.DeleteFunc(pools.Items, func(pool op.Pool) bool { return !slices.Contains(poolNames, pool.Name) }), err
}
