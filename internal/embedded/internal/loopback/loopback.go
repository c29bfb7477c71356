// Package loopback finds ports for servers that cannot be handed a listener.
package loopback

import (
	"context"
	"fmt"
	"net"
	"runtime"
	"strconv"
)

// Host is the only address on which embedded servers listen.
const Host = "127.0.0.1"

// Address joins Host and a port.
func Address(port int) string {
	return net.JoinHostPort(Host, strconv.Itoa(port))
}

// FreePorts returns n different ports that were free a moment ago, and on Linux are reserved for a minute.
func FreePorts(ctx context.Context, n int) ([]int, error) {
	ports := make([]int, n)
	for i := range ports {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", Address(0))
		if err != nil {
			return nil, fmt.Errorf("find a free port: %w", err)
		}
		defer listener.Close() // Held until all are chosen, so that none repeats.
		if err := reserve(ctx, listener); err != nil {
			return nil, fmt.Errorf("reserve a port: %w", err)
		}
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}

// reserve leaves a connection on the listener's port in TIME_WAIT, as the side that closes first does.
// Linux then gives the port to no program that asks for any port, though a server can still name it.
func reserve(ctx context.Context, listener net.Listener) error {
	if runtime.GOOS != "linux" {
		return nil
	}
	caller, err := new(net.Dialer).DialContext(ctx, "tcp", listener.Addr().String())
	if err != nil {
		return err
	}
	defer caller.Close()
	answered, err := listener.Accept()
	if err != nil {
		return err
	}
	return answered.Close()
}
