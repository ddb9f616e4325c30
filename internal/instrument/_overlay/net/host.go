package net

// This file gives an execution the names and interfaces of the simulated host, in place
// of the machine's. Lookups go through Go's own resolver, so Resolver.Dial works.

import (
	"net/netip"
	"syscall"
	"time"
)

// unravelDNSConfig stands in for /etc/resolv.conf.
//
//go:norace
func unravelDNSConfig() *dnsConfig {
	return &dnsConfig{servers: []string{"127.0.0.1:53"}, ndots: 1, timeout: 5 * time.Second, attempts: 2}
}

// unravelLookupHost and unravelLookupAddr stand in for /etc/hosts.
func unravelLookupHost(host string) (addrs []string, canonical string) {
	unravelMute(1)
	defer unravelMute(-1)
	for _, ip := range syscall.UnravelNetwork().Lookup(host) {
		addrs = append(addrs, IP(ip[:]).String())
	}
	if addrs == nil {
		return nil, ""
	}
	return addrs, absDomainName(host)
}

func unravelLookupAddr(addr string) []string {
	ip, err := netip.ParseAddr(addr)
	if err != nil {
		return nil
	}
	return syscall.UnravelNetwork().Names(ip.As16())
}

// unravelNoSuchHost is the answer of the name server that the simulation does not have.
func unravelNoSuchHost(name string) error {
	syscall.UnravelNetwork().Unresolved(name)
	return newDNSError(errNoSuchHost, name, "")
}

const (
	unravelLoopbackIndex = 1
	unravelEthernetIndex = 2
)

// unravelInterfaces returns the interface with the index, or all if that is 0.
func unravelInterfaces(index int) []Interface {
	ip := syscall.UnravelNetwork().HostIP()
	all := []Interface{
		{Index: unravelLoopbackIndex, MTU: 65536, Name: "lo", Flags: FlagUp | FlagRunning | FlagLoopback},
		{
			Index: unravelEthernetIndex, MTU: 1500, Name: "eth0", Flags: FlagUp | FlagRunning,
			HardwareAddr: append(HardwareAddr{2, 0}, ip[12:]...),
		},
	}
	switch {
	case index == 0:
		return all
	case index < 0 || index > len(all):
		return nil
	}
	return all[index-1 : index]
}

// unravelInterfaceAddrs returns the addresses of an interface, or of all if that is nil.
func unravelInterfaceAddrs(ifi *Interface) []Addr {
	var addrs []Addr
	if ifi == nil || ifi.Index == unravelLoopbackIndex {
		addrs = append(addrs,
			&IPNet{IP: IPv4(127, 0, 0, 1), Mask: CIDRMask(8, 32)},
			&IPNet{IP: ParseIP("::1"), Mask: CIDRMask(128, 128)})
	}
	if ifi == nil || ifi.Index == unravelEthernetIndex {
		ip := syscall.UnravelNetwork().HostIP()
		addrs = append(addrs, &IPNet{IP: ip[:], Mask: CIDRMask(16, 32)})
	}
	return addrs
}
