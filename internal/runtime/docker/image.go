package docker

import (
	"context"
	"fmt"

	"github.com/containerd/errdefs"
	"github.com/distribution/reference"
	dockerconfig "github.com/docker/cli/cli/config"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/client"

	"cadence/internal/runtime"
)

// ensureImage pulls an image unless the engine has it.
func (r *Runtime) ensureImage(ctx context.Context, image string) error {
	ref, err := reference.ParseAnyReference(image)
	if err != nil {
		return runtime.Refuse("%q is not an image reference (%v). Write it as registry/name:tag.", image, err)
	}
	switch _, err := r.engine.ImageInspect(ctx, image); {
	case err == nil:
		return nil
	case !errdefs.IsNotFound(err):
		return fmt.Errorf("inspect the image %s: %w", image, err)
	}
	named, ok := ref.(reference.Named)
	if !ok {
		return runtime.Refuse("The Docker host has no image with the id %s. Name the image as registry/name:tag, so that it can be pulled.", image)
	}

	host := reference.Domain(named)
	switch err := r.pull(ctx, image, host); {
	case err == nil:
		return nil
	case client.IsErrConnectionFailed(err):
		return fmt.Errorf("pull the image %s: %w", image, err)
	case errdefs.IsUnauthorized(err) || errdefs.IsPermissionDenied(err) ||
		mentions(err, "unauthorized", "access denied", "denied:", "no basic auth credentials"):
		return runtime.Refuse("The registry refused the image %s. Check its name and, if it is private, run `docker login %s` "+
			"as the server's user. Docker said: %v", image, host, err)
	case errdefs.IsNotFound(err) || mentions(err, "manifest unknown", "no matching manifest"):
		return runtime.Refuse("The image %s was not found. Check its name, tag and platform, or build it on the Docker host. "+
			"Docker said: %v", image, err)
	default:
		return fmt.Errorf("pull the image %s: %w", image, err)
	}
}

func (r *Runtime) pull(ctx context.Context, image, host string) error {
	auth, err := registryAuth(host)
	if err != nil {
		// A locked or missing credential store must not stand in the way of public images.
		r.config.Logger.Warn("pulling without credentials", "registry", host, "error", err)
	}
	progress, err := r.engine.ImagePull(ctx, image, client.ImagePullOptions{RegistryAuth: auth})
	if err != nil {
		return err
	}
	return progress.Wait(ctx)
}

// registryAuth finds what `docker login` stored, which the engine does not read by itself. It looks
// each time, so that a new login needs no restart.
func registryAuth(host string) (string, error) {
	config, err := dockerconfig.Load(dockerconfig.Dir())
	if err != nil {
		return "", err
	}
	stored, err := config.GetAuthConfig(host)
	if err != nil {
		return "", err
	}
	return authconfig.Encode(registry.AuthConfig{
		Username:      stored.Username,
		Password:      stored.Password,
		ServerAddress: stored.ServerAddress,
		IdentityToken: stored.IdentityToken,
		RegistryToken: stored.RegistryToken,
	})
}
