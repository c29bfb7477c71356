package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"path"

	"github.com/moby/moby/client"
)

// file is a file to put into a container.
type file struct {
	path    string
	mode    int64
	content []byte
}

// copyTo writes the file under a passing name and then links it to its own, so that a file which is
// there is whole, even if the copy is cut short or another is under way.
func (f file) copyTo(ctx context.Context, engine *client.Client, containerID string) error {
	dir, name := path.Split(f.path)
	passing := "." + rand.Text()

	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	headerErr := writer.WriteHeader(&tar.Header{Name: passing, Mode: f.mode, Size: int64(len(f.content))})
	_, contentErr := writer.Write(f.content)
	linkErr := writer.WriteHeader(&tar.Header{Typeflag: tar.TypeLink, Name: name, Linkname: passing, Mode: f.mode})
	if err := errors.Join(headerErr, contentErr, linkErr, writer.Close()); err != nil {
		return err
	}
	_, err := engine.CopyToContainer(ctx, containerID, client.CopyToContainerOptions{DestinationPath: dir, Content: &archive})
	return err
}
