// Package proctree runs a program so that it, and everything that it starts, can be paused and
// ended together, and none of it outlives this process.
//
// Each program runs under a keeper: this same executable, started again under another name. On
// Linux the keeper adopts the program's orphans, so a daemon that leaves its process group is
// still found. Elsewhere a tree is the program's process group.
package proctree

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// drainTime bounds the wait for output that a process beyond the keeper's reach holds open.
	drainTime = 2 * time.Second
	// killTime bounds the wait for a process that cannot be killed, such as another user's.
	killTime = 5 * time.Second
)

// Program says what to run.
type Program struct {
	// Args begins with the program's path.
	Args []string
	Env  []string
	// Dir is the working directory. Empty means this process's.
	Dir string
	// Output receives standard output and standard error, in the order written.
	Output io.Writer
}

// Tree is a started program with its descendants.
type Tree struct {
	// lifeline carries signals to the keeper, which kills the tree when it closes.
	lifeline *os.File
	status   syscall.WaitStatus
	exited   chan struct{}
	gone     chan struct{}
}

// Start starts a program, with no terminal and nothing on standard input.
func Start(program Program) (*Tree, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	keeperOrders, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer keeperOrders.Close()
	news, keeperNews, err := os.Pipe()
	if err != nil {
		lifeline.Close()
		return nil, err
	}
	defer keeperNews.Close()

	keeper := &exec.Cmd{
		Path: self, Args: append([]string{keeperName}, program.Args...),
		Env: append([]string{}, program.Env...), // nil would inherit ours
		Dir: program.Dir, Stdout: program.Output, Stderr: program.Output,
		ExtraFiles:  []*os.File{keeperOrders, keeperNews},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		WaitDelay:   drainTime,
	}
	if err := keeper.Start(); err != nil {
		lifeline.Close()
		news.Close()
		return nil, err
	}
	tree := &Tree{lifeline: lifeline, exited: make(chan struct{}), gone: make(chan struct{})}
	go tree.follow(keeper, news)
	return tree, nil
}

// follow reads the program's process id and then its status, and waits for the keeper.
func (t *Tree) follow(keeper *exec.Cmd, news *os.File) {
	defer close(t.gone)
	defer news.Close()
	var leader int
	if _, err := fmt.Fscan(news, &leader, &t.status); err == nil {
		close(t.exited)
		_ = keeper.Wait() // only the program's status matters
		return
	}
	// The keeper failed or was killed, so its status stands for the program's.
	if leader > 0 {
		_ = syscall.Kill(-leader, syscall.SIGKILL)
	}
	_ = keeper.Wait()
	t.status, _ = keeper.ProcessState.Sys().(syscall.WaitStatus)
	close(t.exited)
}

// Exited is closed when the program itself has ended. What it started may still be running.
func (t *Tree) Exited() <-chan struct{} { return t.exited }

// Gone is closed when every process has ended and all of their output has been written.
func (t *Tree) Gone() <-chan struct{} { return t.gone }

// Status waits for the program to end, and says how it did.
func (t *Tree) Status() syscall.WaitStatus {
	<-t.exited
	return t.status
}

// Pause stops every process until Resume.
func (t *Tree) Pause() { t.signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (t *Tree) Resume() { t.signal(syscall.SIGCONT) }

// Stop sends every process TERM, then KILL once the grace has passed, and waits for them.
// Every tree must be stopped, even one that is gone.
func (t *Tree) Stop(grace time.Duration) {
	t.signal(syscall.SIGTERM)
	t.Resume()
	t.waitGone(grace)
	t.lifeline.Close()
	t.waitGone(killTime)
}

func (t *Tree) signal(signal syscall.Signal) {
	_, _ = t.lifeline.Write([]byte{byte(signal)}) // fails only if nothing is left to signal
}

func (t *Tree) waitGone(limit time.Duration) {
	select {
	case <-t.gone:
	case <-time.After(limit):
	}
}
