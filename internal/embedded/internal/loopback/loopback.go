// Package loopback finds ports for servers that cannot be handed a listener.
package loopback

import (
	"context"
	"fmt"
	"net"
	"strconv"
)

// Host is the only address on which embedded servers listen.
const Host = "127.0.0.1"

// Address joins Host and a port.
func Address(port int) string {
	return net.JoinHostPort(Host, strconv.Itoa(port))
}

// FreePorts returns n different ports that were free a moment ago.
func FreePorts(ctx context.Context, n int) ([]int, error) {
	ports := make([]int, n)
	for i := range ports {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", Address(0))
		if err != nil {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
		defer listener.Close() // Held until all are chosen, so that none repeats.
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}
