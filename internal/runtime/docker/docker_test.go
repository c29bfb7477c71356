package docker_test

import (
	"net/http"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"cadence/internal/runtime/docker"
)

func TestEngineIDTellsEnginesApart(t *testing.T) {
	for address, shared := range map[string]bool{
		"unix:///run/docker.sock":      false,
		"tcp://127.0.0.1:2375":         false,
		"tcp://[::1]:2375":             false,
		"tcp://localhost:2375":         false,
		"tcp://build.example.com:2376": true,
	} {
		assert.Equal(t, shared, docker.EngineID(address, "one") == docker.EngineID(address, "two"), address)
		assert.NotEqual(t, docker.EngineID("unix:///other.sock", "one"), docker.EngineID(address, "one"))
	}
}

func TestNewRefusesABadConfiguration(t *testing.T) {
	handler := http.NotFoundHandler()
	for want, config := range map[string]docker.Config{
		"container's name":   {Install: "a b", Handler: handler},
		"a handler or a URL": {Install: "a"},
		"not 10.0.0.0/29":    {Install: "a", Handler: handler, Subnets: netip.MustParsePrefix("10.0.0.0/29")},
		"not fd00::/8":       {Install: "a", Handler: handler, Subnets: netip.MustParsePrefix("fd00::/8")},
		"Docker client":      {Install: "a", Handler: handler, Host: "nonsense"},
	} {
		_, err := docker.New(config)
		assert.ErrorContains(t, err, want)
	}
}
