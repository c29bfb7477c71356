// Package workspace is a worker's copy of its task's branch. It has no remote and no credential:
// history comes from the server as a pack, and work goes back as one.
package workspace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"cadence/api/op"
)

// Workspace is one checkout. It is not safe for concurrent use.
type Workspace struct {
	op.Checkout
	// Dir is the working tree, which starts empty.
	Dir string
	// Env is the work's environment. The work can configure git to run programs, so git gets no more.
	Env []string
	// Author names whoever commits here.
	Author string
	// Message is given to a commit of what the work left uncommitted.
	Message string
	// Secrets are kept out of what is saved.
	Secrets []string

	// made remembers the commits made here, so that the same work gives the same commit.
	made map[string]string
}

// RequireGit says what to do if git is missing.
func RequireGit() error {
	if _, err := exec.LookPath("git"); err != nil {
		return errors.New("the task's workflow has a repository, but this worker has no git; " +
			"give the pool's version an image that has git, or for an external pool put git on the worker's PATH")
	}
	return nil
}

// Create checks the branch out of the pack that download writes to a file.
func (w *Workspace) Create(ctx context.Context, download func(file string) error) error {
	if _, err := w.git(ctx, "init", "--quiet"); err != nil {
		return err
	}
	pack := w.gitPath("objects/pack/pack-history.pack")
	if err := download(pack); err != nil {
		return err
	}
	steps := [][]string{
		{"index-pack", pack},
		{"config", "user.name", w.Author},
		{"config", "user.email", "cadence@localhost"},
		{"update-ref", "refs/remotes/origin/" + w.Base, w.BaseCommit},
		{"update-ref", "refs/heads/" + w.Base, w.BaseCommit},
	}
	for _, rescue := range w.Rescues {
		steps = append(steps, []string{"update-ref", "refs/heads/" + rescueBranch(rescue), rescue.Commit})
	}
	steps = append(steps, []string{"update-ref", w.branchRef(), w.Commit}, []string{"symbolic-ref", "HEAD", w.branchRef()},
		[]string{"reset", "--quiet", "--hard"})
	for _, step := range steps {
		if _, err := w.git(ctx, step...); err != nil {
			return err
		}
	}
	return nil
}

func rescueBranch(rescue op.Rescue) string { return "rescue/" + path.Base(rescue.Ref) }

func (w *Workspace) branchRef() string { return "refs/heads/" + w.Branch }

func (w *Workspace) gitPath(name string) string { return filepath.Join(w.Dir, ".git", name) }

// Notes tells whoever works here what they need to know, in Markdown.
func (w *Workspace) Notes() string {
	var notes strings.Builder
	fmt.Fprintf(&notes, "The working directory is a git checkout of this task's branch, `%s`. The base branch is `origin/%s`.\n", w.Branch, w.Base)
	notes.WriteString("Stay on the branch. When you finish, Cadence commits what is uncommitted and pushes it. There is no remote for you to push to.\n")
	if len(w.Conflicts) > 0 {
		fmt.Fprintf(&notes, "\nThe branch conflicts with the base, and cannot be merged until `git merge origin/%s` is run and these files are resolved:\n\n", w.Base)
		for _, file := range w.Conflicts {
			fmt.Fprintf(&notes, "- %q\n", file)
		}
	}
	if len(w.Rescues) > 0 {
		notes.WriteString("\nEarlier work on this task did not reach the branch, and may be unfinished. It is on these local branches, newest first:\n\n")
		for _, rescue := range w.Rescues {
			fmt.Fprintf(&notes, "- `%s`\n", rescueBranch(rescue))
		}
	}
	return notes.String()
}

// command is one run of git in the workspace.
type command struct {
	args, env []string
	stdin     io.Reader
	stdout    io.Writer
}

// maxErrorBytes is how much of the end of git's complaint is passed on.
const maxErrorBytes = 1000

func (w *Workspace) run(ctx context.Context, c command) error {
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"}, c.args)...)
	// Naming the repository keeps git from finding another above it, if the work has removed this one.
	cmd.Env = slices.Concat(w.Env, []string{"GIT_DIR=" + w.gitPath(""), "GIT_WORK_TREE=" + w.Dir, "GIT_LFS_SKIP_SMUDGE=1", "LC_ALL=C"}, c.env)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = w.Dir, c.stdin, c.stdout, &stderr
	// Ctrl-C at the worker's terminal is when saving matters most, so it must not reach git.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	err := cmd.Run()
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	complaint := strings.Join(strings.Fields(stderr.String()), " ")
	return &gitError{fmt.Sprintf("git %s: %s", c.args[0], cmp.Or(complaint[max(0, len(complaint)-maxErrorBytes):], err.Error())), cmd.ProcessState.ExitCode()}
}

type gitError struct {
	message string
	status  int
}

func (e *gitError) Error() string { return e.message }

// saidNo reports whether git exited with 1, by which it answers a question in the negative.
func saidNo(err error) bool {
	failure, ok := errors.AsType[*gitError](err)
	return ok && failure.status == 1
}

func (w *Workspace) git(ctx context.Context, args ...string) (string, error) {
	return w.ask(ctx, command{args: args})
}

// ask gives a command's output without its last newline.
func (w *Workspace) ask(ctx context.Context, c command) (string, error) {
	var stdout bytes.Buffer
	c.stdout = &stdout
	err := w.run(ctx, c)
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// lookUp is git for a question whose answer may be "none".
func (w *Workspace) lookUp(ctx context.Context, args ...string) (string, error) {
	answer, err := w.git(ctx, args...)
	if saidNo(err) {
		return "", nil
	}
	return answer, err
}

func (w *Workspace) has(name string) bool {
	_, err := os.Lstat(w.gitPath(name))
	return err == nil
}
