package dockertest

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/require"

	"cadence/internal/testkit/needs"
)

// Image says how a test image differs from plain busybox.
type Image struct {
	// Changes are Dockerfile instructions, such as "USER 1000".
	Changes []string
	// Without names paths to leave out, such as "bin/sh" or "tmp/".
	Without []string
}

// importing keeps parallel tests from making one image twice.
var importing sync.Mutex

// Busybox returns the name of an image made from this machine's static busybox.
func (e Engine) Busybox(t testing.TB) string {
	t.Helper()
	return e.Import(t, Image{})
}

// Import returns the name of a variant of the Busybox image. The name follows from the content, and
// the image stays on the engine for later runs.
func (e Engine) Import(t testing.TB, image Image) string {
	t.Helper()
	files := Layer(t, image.Without...)
	sum := sha256.Sum256(fmt.Appendf(slices.Clip(files), "%q", image.Changes))
	name := fmt.Sprintf("cadence.invalid/busybox:%x", sum[:6]) // No registry can have this name.

	importing.Lock()
	defer importing.Unlock()
	if _, err := e.ImageInspect(t.Context(), name); err == nil {
		return name
	}
	progress, err := e.ImageImport(t.Context(), client.ImageImportSource{Source: bytes.NewReader(files), SourceName: "-"},
		name, client.ImageImportOptions{Changes: image.Changes})
	require.NoError(t, err)
	defer progress.Close()
	said, err := io.ReadAll(progress)
	require.NoError(t, err)
	_, err = e.ImageInspect(t.Context(), name)
	require.NoError(t, err, "the import said: %s", said)
	return name
}

// Layer is a tar archive of the Busybox image's files, without the paths named.
func Layer(t testing.TB, without ...string) []byte {
	t.Helper()
	program, commands, err := staticBusybox(t.Context())
	if err != nil {
		needs.Have(t, "a static Linux busybox on the PATH (Debian's package is busybox-static)", err)
	}

	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	add := func(header tar.Header, content []byte) {
		if !slices.Contains(without, header.Name) {
			header.Size = int64(len(content))
			require.NoError(t, writer.WriteHeader(&header))
			_, err := writer.Write(content)
			require.NoError(t, err)
		}
	}
	add(tar.Header{Name: "bin/", Typeflag: tar.TypeDir, Mode: 0o755}, nil)
	add(tar.Header{Name: "tmp/", Typeflag: tar.TypeDir, Mode: 0o1777}, nil)
	add(tar.Header{Name: "bin/busybox", Mode: 0o755}, program)
	for _, command := range commands {
		if command != "busybox" {
			add(tar.Header{Name: "bin/" + command, Typeflag: tar.TypeSymlink, Linkname: "busybox"}, nil)
		}
	}
	require.NoError(t, writer.Close())
	return archive.Bytes()
}

func staticBusybox(ctx context.Context) (program []byte, commands []string, err error) {
	path, err := exec.LookPath("busybox")
	if err != nil {
		return nil, nil, err
	}
	if program, err = os.ReadFile(path); err != nil {
		return nil, nil, err
	}
	if parsed, err := elf.NewFile(bytes.NewReader(program)); err != nil || parsed.Section(".interp") != nil {
		return nil, nil, errors.New(path + " is not a static Linux program")
	}
	list, err := exec.CommandContext(ctx, path, "--list").Output()
	return program, strings.Fields(string(list)), err
}
