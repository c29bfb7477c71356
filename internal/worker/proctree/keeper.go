package proctree

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	keeperName = "cadence-keeper"
	ordersFD   = 3
	newsFD     = 4
	// cannotRun is the status that shells give for a program that they could not start.
	cannotRun = 127
	pollTime  = 50 * time.Millisecond
)

// A keeper takes over before main, so any executable that can start a tree can also keep one.
func init() {
	if len(os.Args) < 2 || os.Args[0] != keeperName {
		return
	}
	if err := keep(os.Args[1:]); err != nil {
		fmt.Fprintf(os.Stderr, "cannot run %s: %v\n", os.Args[1], err)
		os.Exit(cannotRun)
	}
	os.Exit(0)
}

// keep runs a program, and returns when it and all of its descendants have ended.
func keep(args []string) error {
	syscall.CloseOnExec(ordersFD)
	syscall.CloseOnExec(newsFD)
	// Caught and dropped rather than ignored, because the program would inherit the ignoring.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	if err := adoptOrphans(); err != nil {
		return err
	}
	leader, err := syscall.ForkExec(args[0], args, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		return err
	}
	news := os.NewFile(newsFD, "news")
	fmt.Fprintln(news, leader)
	go obey(os.NewFile(ordersFD, "orders"), leader)

	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			break
		}
		if pid == leader {
			fmt.Fprintln(news, uint32(status))
		}
	}
	// Where orphans cannot be adopted, the group can outlast the keeper's last child.
	for syscall.Kill(-leader, 0) == nil {
		time.Sleep(pollTime)
	}
	return nil
}

// obey passes on each signal that it is sent. When the sender hangs up or dies, it kills the
// tree again and again, until nothing is left and the keeper exits.
func obey(orders *os.File, leader int) {
	send := func(signal syscall.Signal) {
		for _, group := range groups(leader) {
			_ = syscall.Kill(-group, signal) // the group may have just ended
		}
	}
	order := make([]byte, 1)
	for {
		if _, err := orders.Read(order); err != nil {
			break
		}
		send(syscall.Signal(order[0]))
	}
	for {
		send(syscall.SIGKILL)
		time.Sleep(pollTime)
	}
}
