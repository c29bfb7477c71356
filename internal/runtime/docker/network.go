package docker

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"
	"net/netip"
	"slices"

	"github.com/cenkalti/backoff/v7"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"cadence/internal/retry"
	"cadence/internal/runtime"
)

const (
	// smallestSubnetBits gives room for 13 containers.
	smallestSubnetBits = 28
	// reservedAddresses are a subnet's own, its gateway's and its broadcast address.
	reservedAddresses = 3
)

// ensureNetwork returns the id of the worker's own network.
//
// Older engines will make two networks of one name, but never two on one subnet. So the subnet
// follows from the name: of two calls that race, the engine refuses one, which then finds the
// other's network.
func (r *Runtime) ensureNetwork(ctx context.Context, worker runtime.Worker, containers int) (string, error) {
	name := r.name(worker)
	id, err := retry.Do(ctx, func() (string, error) {
		networks, err := r.engine.NetworkList(ctx, client.NetworkListOptions{})
		if err != nil {
			return "", backoff.Permanent(err)
		}
		var taken []netip.Prefix
		for _, existing := range networks.Items {
			if existing.Name == name {
				return existing.ID, nil
			}
			for _, pool := range existing.IPAM.Config {
				taken = append(taken, pool.Subnet)
			}
		}
		subnet, ok := freeSubnet(r.config.Subnets, containers, name, taken)
		if !ok {
			return "", backoff.Permanent(fmt.Errorf("no subnet of %s is free: give workers a larger range, or one that "+
				"no other Docker network overlaps", r.config.Subnets))
		}
		created, err := r.engine.NetworkCreate(ctx, name, client.NetworkCreateOptions{
			Driver: "bridge",
			IPAM:   &network.IPAM{Config: []network.IPAMConfig{{Subnet: subnet}}},
			Labels: r.labels(worker),
		})
		return created.ID, err
	}, patiently()...)
	if err != nil {
		return "", fmt.Errorf("create the network %s: %w", name, err)
	}
	return id, nil
}

// freeSubnet finds a subnet with room for the containers, searching on from a place set by the name.
func freeSubnet(within netip.Prefix, containers int, name string, taken []netip.Prefix) (netip.Prefix, bool) {
	hostBits := max(32-smallestSubnetBits, bits.Len(uint(containers+reservedAddresses-1)))
	if 32-hostBits < within.Bits() {
		return netip.Prefix{}, false
	}
	count := uint32(1) << (32 - hostBits - within.Bits())
	base := binary.BigEndian.Uint32(within.Addr().AsSlice())
	first := crc32.ChecksumIEEE([]byte(name))
	for step := range count {
		var address [4]byte
		binary.BigEndian.PutUint32(address[:], base+((first+step)%count)<<hostBits)
		subnet := netip.PrefixFrom(netip.AddrFrom4(address), 32-hostBits)
		if !slices.ContainsFunc(taken, subnet.Overlaps) {
			return subnet, true
		}
	}
	return netip.Prefix{}, false
}
