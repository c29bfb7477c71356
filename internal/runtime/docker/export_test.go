package docker

// What the tests reach past the interface for.
var (
	EnsureNetwork = (*Runtime).ensureNetwork
	FreeSubnet    = freeSubnet
	EngineID      = engineID
)
