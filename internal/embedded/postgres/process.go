package postgres

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// tether becomes the program in its arguments, and leaves behind a watcher that
// interrupts it when standard input closes. We hold the other end, so the
// program stops when we do, even if we are killed outright.
const tether = `exec 9<&0 </dev/null
( { read -r _ <&9; kill -INT $$; } >/dev/null 2>&1 3<&- & )
exec "$@" 9<&-`

// keptLines is how much of a program's output explains its failure.
const keptLines = 10

// process is one run of a PostgreSQL program.
type process struct {
	name   string
	cmd    *exec.Cmd
	exited chan struct{}

	// Set before exited is closed.
	lastOutput []string
}

// spawn starts one of the cluster's programs, which inherits lock as descriptor 3.
func (c *cluster) spawn(lock *os.File, name string, args []string) (*process, error) {
	args = append([]string{"-c", tether, "cadence-" + name, filepath.Join(c.bin, name)}, args...)
	cmd := c.account.command(context.Background(), "/bin/sh", args...)
	cmd.ExtraFiles = []*os.File{lock, c.scratch}
	output, sink := io.Pipe()
	cmd.Stderr = sink
	cmd.WaitDelay = time.Second // A killed postmaster's children may hold the output open.
	// cmd keeps our end of the tether open until the program has exited.
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("run %s: %w", name, err)
	}

	p := &process{name: name, cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // The outcome is in cmd.ProcessState.
		_ = sink.Close()
	}()
	go func() {
		defer close(p.exited)
		p.relay(output, c.log)
	}()
	return p, nil
}

// relay logs the program's output until it ends, and keeps the last lines.
func (p *process) relay(output io.Reader, log *slog.Logger) {
	lines := bufio.NewReader(output)
	for {
		line, err := lines.ReadString('\n')
		if line = strings.TrimSpace(line); line != "" {
			log.Debug(p.name, "output", line)
			p.lastOutput = append(p.lastOutput, line)
			p.lastOutput = p.lastOutput[max(0, len(p.lastOutput)-keptLines):]
		}
		if err != nil {
			return
		}
	}
}

// wait waits for the program to finish, and stops it if ctx ends first.
func (p *process) wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		_ = p.stop()
		return ctx.Err()
	case <-p.exited:
	}
	if !p.cmd.ProcessState.Success() {
		return p.failure()
	}
	return nil
}

// stop interrupts the program, which to PostgreSQL means a fast, clean shutdown.
func (p *process) stop() error {
	_ = p.cmd.Process.Signal(os.Interrupt)
	return p.wait(context.Background())
}

// failure says why a program that has exited did so.
func (p *process) failure() error {
	return fmt.Errorf("%s ended (%v): %s", p.name, p.cmd.ProcessState, strings.Join(p.lastOutput, "; "))
}
