package gitmirror

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"cadence/internal/redact"
)

// Error is a failure of git's, in words that are safe to show to the repository's users.
type Error struct {
	Message string
	status  int
}

func (e *Error) Error() string { return e.Message }

// saidNo reports whether git exited with 1, by which it answers a question in the negative.
func saidNo(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.status == 1
}

const maxErrorBytes = 1000

// inherited are the server's variables that git gets: how to find programs and reach the network.
var inherited = []string{
	"PATH", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO",
}

var fixedEnv = []string{
	"LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_TERMINAL_PROMPT=0",
	"GIT_NO_REPLACE_OBJECTS=1", "GIT_LITERAL_PATHSPECS=1",
	"GIT_AUTHOR_NAME=Cadence", "GIT_AUTHOR_EMAIL=cadence@localhost", "GIT_COMMITTER_NAME=Cadence", "GIT_COMMITTER_EMAIL=cadence@localhost",
}

var fixedConfig = []string{
	"-c", "core.hooksPath=/dev/null", "-c", "core.quotePath=false", "-c", "maintenance.auto=false",
	// A redirect would take the credential to another host.
	"-c", "http.followRedirects=false",
	"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60",
	// A pack arrives whole or not at all, so a commit that is in the mirror has all its history there.
	"-c", "fetch.unpackLimit=1",
}

// command is one run of git in a mirror.
type command struct {
	args, env []string
	stdin     io.Reader
	stdout    io.Writer
}

func (m *Mirror) run(ctx context.Context, c command) error {
	cmd := exec.CommandContext(ctx, "git", slices.Concat(fixedConfig, c.args)...)
	cmd.Env = slices.Concat(fixedEnv, c.env, []string{"GIT_DIR=.", "HOME=/dev/null"})
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	stderr := &firstBytes{limit: 64 << 10}
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = m.dir, c.stdin, c.stdout, stderr
	// git's own children, such as ssh, must get no terminal and must end with it. On TERM it removes its lock files.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, 2*time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }

	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return &Error{Message: "git is not installed on the server; install version 2.38 or later"}
	case err != nil && ctx.Err() != nil:
		return ctx.Err()
	case exited:
		return &Error{Message: cmp.Or(m.shown(stderr.String()), "git ended with "+exit.String()), status: exit.ExitCode()}
	default:
		return err
	}
}

// shown makes one short line of git's complaint. A remote can echo the secret that it was sent.
func (m *Mirror) shown(complaint string) string {
	if secret := strings.TrimSpace(m.remote.Secret); secret != "" {
		complaint = redact.New(secret, m.remote.basic()).String(complaint)
	}
	if strings.Contains(complaint, "terminal prompts disabled") {
		return "the repository refused the credential, or needs one"
	}
	line := strings.Join(strings.Fields(complaint), " ")
	return text(line[:min(len(line), maxErrorBytes)])
}

// git runs a command whose output is short, and gives that without its last newline.
func (m *Mirror) git(ctx context.Context, args ...string) (string, error) {
	var stdout bytes.Buffer
	err := m.run(ctx, command{args: args, stdout: &stdout})
	return strings.TrimSuffix(stdout.String(), "\n"), err
}

// head gives no more than limit bytes of a command's output, and stops the command there.
func (m *Mirror) head(ctx context.Context, limit int, args ...string) (output string, cut bool, err error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	stdout := &firstBytes{limit: limit, overflow: stop}
	if err = m.run(running, command{args: args, stdout: stdout}); stdout.cut {
		err = ctx.Err()
	}
	return stdout.String(), stdout.cut, err
}

// firstBytes keeps the start of what is written to it.
type firstBytes struct {
	kept     []byte
	limit    int
	cut      bool
	overflow func()
}

func (f *firstBytes) Write(p []byte) (int, error) {
	room := f.limit - len(f.kept)
	f.kept = append(f.kept, p[:min(len(p), room)]...)
	if f.cut = f.cut || len(p) > room; f.cut && f.overflow != nil {
		f.overflow()
	}
	return len(p), nil
}

func (f *firstBytes) String() string { return string(f.kept) }

// text makes a repository's bytes fit for JSON and Postgres.
func text(raw string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(raw, "\uFFFD"), "\x00", "\uFFFD")
}
