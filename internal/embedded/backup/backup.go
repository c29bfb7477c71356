// Package backup copies an embedded install into one file, and back into a data directory.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"

	"cadence/internal/embedded/datadir"
	"cadence/internal/embedded/postgres"
)

// PostgresDir is the embedded PostgreSQL's place in a data directory.
const PostgresDir = "postgres"

// Write backs the data directory up to a new file, whether or not its server is running. Beside
// PostgreSQL, which holds Temporal too, it takes the named files if they exist.
func Write(ctx context.Context, dataDir, file string, files []string, log *slog.Logger) error {
	if _, err := os.Stat(filepath.Join(dataDir, PostgresDir)); err != nil {
		return fmt.Errorf("%s holds no embedded database: %w", dataDir, err)
	}
	if _, err := os.Lstat(file); err == nil {
		return fmt.Errorf("%s exists already", file)
	}
	dir, err := datadir.Open(dataDir)
	if err == nil {
		defer dir.Close()
		pg, err := postgres.Start(ctx, filepath.Join(dataDir, PostgresDir), log)
		if err != nil {
			return err
		}
		defer pg.Close()
	} else if !errors.Is(err, datadir.ErrInUse) {
		return err
	}

	// It gets its name only once it is whole.
	partial, err := os.CreateTemp(filepath.Dir(file), ".partial-backup-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	defer partial.Close()
	compressed, _ := gzip.NewWriterLevel(partial, gzip.BestSpeed)
	archive := tar.NewWriter(compressed)
	for _, name := range files {
		if err := addFile(archive, dataDir, name); err != nil {
			return err
		}
	}
	if err := postgres.Snapshot(ctx, filepath.Join(dataDir, PostgresDir), archive, PostgresDir, log); err != nil {
		return err
	}
	if err := errors.Join(archive.Close(), compressed.Close(), partial.Sync()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), file)
}

func addFile(archive *tar.Writer, dir, name string) error {
	content, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(content))})
	}
	if err == nil {
		_, err = archive.Write(content)
	}
	return err
}

// Restore makes a data directory, which must be missing or empty, from a backup.
func Restore(file, dataDir string) error {
	if entries, _ := os.ReadDir(dataDir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; move it aside, or restore to another --data-dir", dataDir)
	}
	source, err := os.Open(file)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(dataDir, ".restoring-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := unpack(source, staging); err != nil {
		return fmt.Errorf("%s is not a whole backup: %w", file, err)
	}
	if _, err := os.Stat(filepath.Join(staging, PostgresDir)); err != nil {
		return fmt.Errorf("%s is not a backup that cadenced made", file)
	}
	entries, err := os.ReadDir(staging)
	for _, entry := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(staging, entry.Name()), filepath.Join(dataDir, entry.Name())))
	}
	return err
}

func unpack(source io.Reader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	compressed, err := gzip.NewReader(source)
	if err != nil {
		return err
	}
	for archive := tar.NewReader(compressed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The checksum comes last.
			_, err = io.Copy(io.Discard, compressed)
			return err
		}
		if err == nil {
			err = unpackEntry(root, header, archive)
		}
		if err != nil {
			return err
		}
	}
}

func unpackEntry(root *os.Root, header *tar.Header, content io.Reader) error {
	if header.Typeflag == tar.TypeDir {
		return root.MkdirAll(header.Name, 0o700)
	}
	if err := root.MkdirAll(filepath.Dir(header.Name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
