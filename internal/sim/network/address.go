package network

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// An ip is an IPv6 address, or an IPv4 address mapped to one.
type ip [16]byte

func ipv4(a, b, c, d byte) ip { return ip{10: 0xff, 11: 0xff, 12: a, 13: b, 14: c, 15: d} }

func loopback4() ip { return ipv4(127, 0, 0, 1) }
func loopback6() ip { return ip{15: 1} }

func (p ip) is4() bool      { return [12]byte(p[:]) == [12]byte{10: 0xff, 11: 0xff} }
func (p ip) wildcard() bool { return p == ip{} || p == ipv4(0, 0, 0, 0) }
func (p ip) loopback() bool { return p == loopback6() || p.is4() && p[12] == 127 }

func (p ip) multicast() bool { return p[0] == 0xff || p.is4() && p[12]>>4 == 0xe }

func (p ip) String() string {
	switch {
	case p.is4():
		return fmt.Sprintf("%d.%d.%d.%d", p[12], p[13], p[14], p[15])
	case p == loopback6():
		return "[::1]"
	}
	var groups []string
	for i := 0; i < len(p); i += 2 {
		groups = append(groups, fmt.Sprintf("%x", int(p[i])<<8|int(p[i+1])))
	}
	return "[" + strings.Join(groups, ":") + "]"
}

// An address is an ip and a port, or the path of a Unix socket.
type address struct {
	ip   ip
	port int
	path string
}

func toAddress(a hook.Address) address { return address{a.IP, a.Port, a.Path} }

// in returns the address as a socket of the family shows it.
func (a address) in(family int) hook.Address {
	return hook.Address{Family: family, IP: a.ip, Port: a.port, Path: a.path}
}

// abstract reports whether a is the address of a Unix socket that has no file.
func (a address) abstract() bool { return a.path == "" || a.path[0] == '@' || a.path[0] == 0 }

// destination returns where something that is sent to a goes: a wildcard stands for loopback.
func (a address) destination() address {
	switch {
	case a.path != "" || !a.ip.wildcard():
	case a.ip.is4():
		a.ip = loopback4()
	default:
		a.ip = loopback6()
	}
	return a
}

func (a address) String() string {
	if a.path != "" {
		return a.path
	}
	return a.ip.String() + ":" + strconv.Itoa(a.port)
}
