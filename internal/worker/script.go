package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"cadence/api/op"
	"cadence/internal/redact"
	"cadence/internal/worker/proctree"
)

// lastWordsTime is how long a failed script's output is awaited while a child holds it open.
const lastWordsTime = time.Second

// script is one piece of a version's shell text, and the processes that it starts.
type script struct {
	job *job
	// file names it on disk, and title in reasons.
	file, title string
	text        string
	// grace is the time between TERM and KILL when it is cut short.
	grace time.Duration

	tree   *proctree.Tree
	output *redact.Writer
	tail   tail
}

func (j *job) script(file, title, text string) *script {
	return &script{job: j, file: file, title: title, text: text, grace: j.timing.term}
}

// run returns when the shell exits, leaving what it started for stop. If ctx ends first, it stops
// them all and returns the cause. Blank text succeeds at once.
func (s *script) run(ctx context.Context) error {
	if strings.TrimSpace(s.text) == "" {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	began, kills := time.Now(), s.job.memoryKills()
	s.job.debugf("starting %s", s.title)
	if err := s.start(); err != nil {
		return fmt.Errorf("%s could not be started: %w", s.title, err)
	}
	select {
	case <-s.tree.Exited():
	case <-ctx.Done():
		s.stop(s.grace)
		return context.Cause(ctx)
	}
	status := s.tree.Status()
	s.job.debugf("%s %s after %s", s.title, describe(status), time.Since(began).Round(time.Millisecond))
	if status.Exited() && status.ExitStatus() == 0 {
		return nil
	}
	waitFor(s.tree.Gone(), lastWordsTime)
	select {
	case <-s.tree.Gone():
		_ = s.output.Flush() // neither the log nor the tail ever fails
	default:
	}
	return s.failure(status, s.job.memoryKills() > kills)
}

// start hands the text to the shell as a file, because it can be longer than an argument may be.
func (s *script) start() error {
	// An earlier script may have removed the directories, and the down hook must run regardless.
	if err := os.MkdirAll(s.job.dir.path(workDir), 0o700); err != nil {
		return err
	}
	path, err := s.job.dir.write(s.file+".sh", []byte(s.text))
	if err != nil {
		return err
	}
	s.output = s.job.mask.Writer(io.MultiWriter(&s.tail, s.job.log)) // The log may wait for the disk.
	s.tree, err = proctree.Start(proctree.Program{
		Args: []string{"/bin/sh", path}, Env: s.job.env, Dir: s.job.dir.workDir(), Output: s.output,
	})
	if errors.Is(err, syscall.E2BIG) {
		return errors.New("the version's env is larger than the system allows; keep each value under 128 KiB and all of them under 2 MiB")
	}
	if err == nil {
		s.job.watch(s.tree)
	}
	return err
}

// stop ends whatever the script left running. It can be called more than once.
func (s *script) stop(grace time.Duration) {
	if s.tree != nil {
		s.tree.Stop(grace)
		_ = s.output.Flush()
	}
}

func (s *script) failure(status syscall.WaitStatus, outOfMemory bool) error {
	reason := s.title + " " + describe(status)
	if outOfMemory {
		reason = "out of memory (raise the version's size.memory): " + reason
	}
	if line := s.tail.lastLine(); line != "" {
		reason += ": " + line
	}
	return errors.New(reason)
}

func describe(status syscall.WaitStatus) string {
	if status.Signaled() {
		return fmt.Sprintf("was ended by signal %d (%s)", status.Signal(), unix.SignalName(status.Signal()))
	}
	return fmt.Sprintf("exited with status %d", status.ExitStatus())
}

// memoryKills counts the processes that the kernel has killed for this container's memory.
// Outside a container the counter covers other programs too, so it says nothing about the work.
func (j *job) memoryKills() int {
	if j.payload.Lease.Runtime != op.RuntimeContainer {
		return 0
	}
	return oomKills(cgroups)
}
