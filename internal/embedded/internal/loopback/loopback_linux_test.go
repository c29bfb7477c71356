package loopback

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFreePortGoesOnlyToAServerThatNamesIt(t *testing.T) {
	listen := func(port int) int {
		listener, err := net.Listen("tcp", Address(port))
		require.NoError(t, err)
		defer listener.Close()
		return listener.Addr().(*net.TCPAddr).Port
	}
	reserved, err := FreePorts(t.Context(), 50)
	require.NoError(t, err)

	for range 2000 {
		require.NotContains(t, reserved, listen(0))
	}
	for _, port := range reserved {
		listen(port)
	}
}
