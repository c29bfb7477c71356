package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// StartScratch runs a server for tests, which trades durability for speed. The
// server and its files go when it is closed or this process ends.
func StartScratch(ctx context.Context, log *slog.Logger) (*Server, error) {
	dir, err := os.MkdirTemp("", "cadence-postgres-")
	if err != nil {
		return nil, err
	}
	inUse, err := removeWhenUnused(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("arrange to remove %s: %w", dir, err)
	}
	s, err := start(ctx, &cluster{dir: filepath.Join(dir, "postgres"), log: log, scratch: inUse})
	if err != nil {
		_ = inUse.Close()
	}
	return s, err
}

// removeWhenUnused removes dir once the returned file has been closed by this
// process and by every process that inherited it.
func removeWhenUnused(ctx context.Context, dir string) (*os.File, error) {
	unused, inUse, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer unused.Close()

	janitor := exec.CommandContext(context.WithoutCancel(ctx), "/bin/sh", "-c", `read -r _; rm -rf -- "$0"`, dir)
	janitor.Stdin = unused
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := janitor.Start(); err != nil {
		_ = inUse.Close()
		return nil, err
	}
	go func() { _ = janitor.Wait() }()
	return inUse, nil
}
