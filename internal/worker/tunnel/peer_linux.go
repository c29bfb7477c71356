package tunnel

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"syscall"
)

// startedByEngine reports whether the process at the other end has its parent outside the
// container. Nothing that the work starts has, so the work cannot pose as the server.
func startedByEngine(conn *net.UnixConn) bool {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	var peer *syscall.Ucred
	controlErr := raw.Control(func(fd uintptr) {
		peer, err = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	})
	if controlErr != nil || err != nil {
		return false
	}
	// The kernel escapes newlines in the process's name, the one part of this file that it controls.
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", peer.Pid))
	return err == nil && bytes.Contains(status, []byte("\nPPid:\t0\n"))
}
