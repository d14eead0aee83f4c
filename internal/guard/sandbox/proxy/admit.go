package proxy

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// A refusal is a destination that the rules keep out of reach.
type refusal struct {
	to  destination
	why string
}

func (r refusal) Error() string { return r.to.String() + " (" + r.why + ")" }

// admit judges a destination, and returns the addresses that may be dialled for
// it, so that a second lookup cannot give others. Nothing is looked up for a
// refused name: the query itself could carry data out.
func (p *Proxy) admit(ctx context.Context, to destination, hasUpstream bool) ([]netip.Addr, error) {
	allowed, denied := p.config.Lists()
	if to.in(denied) {
		return nil, refusal{to, "denied"}
	}
	if !to.in(allowed) {
		return nil, refusal{to, "not an allowed domain"}
	}
	addresses, err := p.resolve(ctx, to.host)
	if err != nil && !hasUpstream { // behind a proxy, often only that can resolve
		return nil, err
	}
	byName := slices.DeleteFunc(slices.Clone(allowed), func(rule string) bool { return strings.HasPrefix(rule, "*") })
	for _, address := range addresses {
		address = address.Unmap().WithZone("")
		at, localhost := destination{address.String(), to.port}, destination{"localhost", to.port}
		isLoopback := address.IsLoopback() || address.IsUnspecified()
		switch {
		case at.in(denied), isLoopback && localhost.in(denied):
			return nil, refusal{to, "its address is denied"}
		case isLocal(address) && !at.in(byName) && (!isLoopback || !localhost.in(byName)):
			return nil, refusal{to, "its address, " + at.host + ", is local and not itself allowed"}
		}
	}
	return addresses, nil
}

func (p *Proxy) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	if p.config.Resolve != nil {
		return p.config.Resolve(ctx, host)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// isLocal reports whether an address belongs to this machine or its own networks.
func isLocal(address netip.Addr) bool {
	if netip.MustParsePrefix("64:ff9b::/96").Contains(address) { // IPv4 through a translator
		bytes := address.As16()
		address = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	if !address.IsGlobalUnicast() || address.IsPrivate() ||
		netip.MustParsePrefix("0.0.0.0/8").Contains(address) || netip.MustParsePrefix("100.64.0.0/10").Contains(address) {
		return true
	}
	own, _ := net.InterfaceAddrs() // a server's own address may be a public one
	return slices.ContainsFunc(own, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(address.AsSlice())
	})
}
