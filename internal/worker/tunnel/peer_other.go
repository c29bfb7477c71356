//go:build !linux

package tunnel

import "net"

// startedByEngine is never true outside Linux, where the binary is in no container.
func startedByEngine(*net.UnixConn) bool { return false }
