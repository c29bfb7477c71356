package tunnel

import (
	"context"
	"io"
	"net"
	"time"

	"github.com/cenkalti/backoff/v7"

	"cadence/internal/retry"
)

// linkSocket is where links join the tunnel. An abstract socket needs no writable directory, and is
// private to the container's network namespace.
const linkSocket = "@cadence-tunnel"

// link relays between the server's stream and the tunnel, until either ends.
func link(ctx context.Context, fromServer io.Reader, toServer io.Writer) error {
	// The server may be quicker than the container's main process.
	tunnel, err := retry.Do(ctx, func() (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", linkSocket)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(5*time.Millisecond)), backoff.WithMaxElapsedTime(10*time.Second))
	if err != nil {
		return err
	}
	defer tunnel.Close()
	go func() {
		_, _ = io.Copy(tunnel, fromServer)
		_ = tunnel.Close()
	}()
	_, err = io.Copy(toServer, tunnel)
	return err
}
