package postgres

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"strings"

	"cadence/internal/embedded/internal/loopback"
)

// Snapshot copies the running server in dir into an archive, under prefix. All its databases are
// taken at one moment, and the files, put back in a directory, are a server that Start can run.
func Snapshot(ctx context.Context, dir string, archive *tar.Writer, prefix string, log *slog.Logger) error {
	c := &cluster{dir: dir, log: log}
	pid, err := os.ReadFile(c.pidFile())
	const portLine = 3
	lines := strings.Split(string(pid), "\n")
	if err != nil || len(lines) <= portLine {
		return fmt.Errorf("no PostgreSQL is running in %s", dir)
	}
	if err := c.prepare(ctx); err != nil {
		return err
	}
	password := &tar.Header{Name: path.Join(prefix, passwordFile), Mode: 0o600, Size: int64(len(c.password))}
	if err := archive.WriteHeader(password); err != nil {
		return err
	}
	if _, err := io.WriteString(archive, c.password); err != nil {
		return err
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd := c.account.command(ctx, filepath.Join(c.bin, "pg_basebackup"),
		"--host", loopback.Host, "--port", lines[portLine], "--username", superuser, "--no-password",
		"--pgdata", "-", "--format", "tar", "--wal-method", "fetch", "--checkpoint", "fast", "--no-manifest")
	cmd.Env = append(cmd.Env, "PGPASSWORD="+c.password)
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	if err = copyEntries(archive, tar.NewReader(output), path.Join(prefix, dataDir)); err != nil {
		stop()
	}
	_, _ = io.Copy(io.Discard, output)
	if err = errors.Join(err, cmd.Wait()); err != nil {
		return fmt.Errorf("pg_basebackup: %w: %s", err, &complaint)
	}
	return nil
}

func copyEntries(to *tar.Writer, from *tar.Reader, prefix string) error {
	for {
		header, err := from.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		header.Name = path.Join(prefix, header.Name)
		if err := to.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.Copy(to, from); err != nil {
			return err
		}
	}
}
