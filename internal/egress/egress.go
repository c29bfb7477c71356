// Package egress makes the HTTP client for URLs that users choose. It keeps them from turning the
// server against its own machine and network.
package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"
)

// ErrRefused is wrapped by the error of a request to an address that is not allowed.
var ErrRefused = errors.New("the address is not public, and CADENCE_OUTBOUND_ALLOW does not allow it")

var (
	// internal has the ranges that are not on the public internet, but for IPv6 outside globalIPv6.
	internal = prefixes(
		"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24",
		"192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3",
		"168.63.129.16/32",       // Azure's host agent.
		"2001::/32", "2002::/16", // Teredo and 6to4 tunnel to any IPv4 address.
	)
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
)

func prefixes(texts ...string) (all Ranges) {
	for _, text := range texts {
		all = append(all, netip.MustParsePrefix(text))
	}
	return all
}

// Ranges is a list of address ranges. As text it is comma-separated CIDRs.
type Ranges []netip.Prefix

// UnmarshalText reads comma-separated CIDRs.
func (r *Ranges) UnmarshalText(text []byte) error {
	*r = nil
	for field := range strings.FieldsSeq(strings.ReplaceAll(string(text), ",", " ")) {
		prefix, err := netip.ParsePrefix(field)
		if err != nil {
			return fmt.Errorf("%q is not a CIDR, such as 10.1.0.0/16", field)
		}
		*r = append(*r, prefix)
	}
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (r Ranges) MarshalText() ([]byte, error) {
	texts := make([]string, len(r))
	for i, prefix := range r {
		texts[i] = prefix.String()
	}
	return []byte(strings.Join(texts, ",")), nil
}

func (r Ranges) contains(address netip.Addr) bool {
	return slices.ContainsFunc(r, func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// Permits reports whether the address is public or in one of the allowed ranges.
func Permits(allowed Ranges, address netip.Addr) bool {
	address = address.WithZone("") // No prefix contains an address that has one.
	switch {
	case allowed.contains(address.Unmap()):
		return true
	case nat64.Contains(address):
		return Permits(allowed, netip.AddrFrom4([4]byte(address.AsSlice()[12:])))
	default:
		return (address.Is4() || globalIPv6.Contains(address)) && !internal.contains(address)
	}
}

// Client returns a client that connects only where Permits says, and follows no redirect. It uses
// no proxy, behind which the target's address could not be seen. Callers bound each request's time.
func Client(allowed Ranges) *http.Client {
	return client(func(address netip.Addr) bool { return Permits(allowed, address) })
}

func client(permits func(netip.Addr) bool) *http.Client {
	// Control sees each address that a name resolves to, just before it is connected to.
	dialer := net.Dialer{Timeout: 10 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); err != nil || !permits(target.Addr()) {
			return ErrRefused
		}
		return nil
	}}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		// By the time that Control sees an IPv4-mapped address, it has been unmapped.
		if literal, err := netip.ParseAddrPort(address); err == nil && !permits(literal.Addr()) {
			return nil, ErrRefused
		}
		return dialer.DialContext(ctx, network, address)
	}
	return &http.Client{
		Transport: &http.Transport{
			DialContext: dial, ForceAttemptHTTP2: true, TLSHandshakeTimeout: 10 * time.Second,
			MaxIdleConns: 100, IdleConnTimeout: 90 * time.Second, MaxResponseHeaderBytes: 256 << 10,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}
