package network

import (
	"slices"
	"syscall"
	"unsafe"
)

// A host is a machine, with addresses and ports of its own.
type host struct {
	// number is 0 for the test's own, and name is set for a node's.
	number int
	name   string
	// sockets has those of a node. Some may be closed.
	sockets []*socket
	// adopted has the addresses of the real machine that were bound outside an execution.
	adopted []ip
	// ports has the sockets that are bound to each port. A port that this execution
	// has used keeps its entry, so that a dial to it is known to be meant for the simulation.
	ports map[port][]*socket
	files []socketFile
	// picked counts the ports that have been picked from each range.
	picked [ranges]int
}

// A port is one of TCP or UDP, or the abstract name of a Unix socket.
type port struct {
	kind   int
	number int
	name   string
}

func portOf(kind int, a address) port { return port{kind, a.port, a.path} }

// localhost is the test's own host.
var localhost host

// ip returns the host's address other than loopback. It is private, as libraries that
// look for one expect, but is none that tests are likely to take for unreachable.
func (h *host) ip() ip { return ipv4(10, 117, 0, byte(1+h.number)) }

func (h *host) owns(p ip) bool { return p.loopback() || p == h.ip() || slices.Contains(h.adopted, p) }

// route returns the host that has an address, or nil if that is outside the simulation.
func (h *host) route(to ip) *host {
	if h.owns(to) {
		return h
	}
	return hostAt(to)
}

// source returns the address that the host sends from, to reach another.
func (h *host) source(to ip) ip {
	switch {
	case to.loopback() && to.is4():
		return loopback4()
	case h.owns(to):
		return to
	case to.is4():
		return h.ip()
	}
	return loopback6()
}

// portSteps gives addresses to the steps on ports. Ports that share one only seem to conflict.
var portSteps [251]uint64

// stepAt returns the address of the steps on a port of any host. All Unix sockets have port 0.
func stepAt(number int) unsafe.Pointer {
	return unsafe.Pointer(&portSteps[uint(number)%uint(len(portSteps))])
}

// Ports are picked from separate ranges, so that those of an execution depend on nothing
// that came before it, and a client never takes the port that a server has just left.
const (
	lastingRange = iota
	serverRange
	clientRange
	ranges

	firstPort = 34000
	rangeSize = 9000
)

// pick returns a port that no socket is bound to.
func (h *host) pick(kind, portRange int) (int, error) {
	if execution == 0 {
		portRange = lastingRange
	}
	for range rangeSize {
		number := firstPort + portRange*rangeSize + h.picked[portRange]%rangeSize
		h.picked[portRange]++
		if len(h.ports[port{kind: kind, number: number}]) == 0 {
			return number, nil
		}
	}
	return 0, syscall.EADDRINUSE
}

// bind gives s an IP address and a port. Port 0 asks for one from the range.
func (h *host) bind(s *socket, local address, portRange int) error {
	if !local.ip.wildcard() && !h.owns(local.ip) {
		switch {
		case local.ip.multicast():
			local.ip = s.wildcard()
		case execution != 0:
			remember(port{}, "listened on "+local.String()+", which is no address of the simulated host")
			return syscall.EADDRNOTAVAIL
		default:
			h.adopted = append(h.adopted, local.ip)
		}
	}
	if local.port == 0 {
		number, err := h.pick(s.kind, portRange)
		if err != nil {
			return err
		}
		local.port = number
	}
	return h.claim(s, local)
}

// claim enters s in the table of ports, unless another socket is in its way.
func (h *host) claim(s *socket, local address) error {
	key := portOf(s.kind, local)
	for _, other := range h.ports[key] {
		overlap := key.name != "" || other.covers(local.ip) || covers(local.ip, s.ipv6only, other.local.ip)
		if overlap && !s.sharesPortWith(other) {
			return syscall.EADDRINUSE
		}
	}
	if h.ports == nil {
		h.ports = map[port][]*socket{}
	}
	h.ports[key] = append(h.ports[key], s)
	s.local, s.bound = local, true
	withdraw(key)
	return nil
}

// covers reports whether a socket that is bound to an address gets what is sent to another.
func covers(bound ip, ipv6only bool, to ip) bool {
	switch {
	case !bound.wildcard():
		return bound == to
	case bound.is4():
		return to.is4()
	}
	return !ipv6only || !to.is4()
}

// release frees the port of s.
func (h *host) release(s *socket) {
	key := portOf(s.kind, s.local)
	if at := slices.Index(h.ports[key], s); at >= 0 {
		h.ports[key] = slices.Delete(h.ports[key], at, at+1)
	}
}

// find returns the socket that takes a connection or a datagram from one of this host, or
// the error that the sender gets.
func (h *host) find(kind, family int, from, to address) (*socket, error) {
	target := h
	switch {
	case family != syscall.AF_UNIX:
		target = h.route(to.ip)
	case !to.abstract():
		return h.findFile(kind, to)
	}
	if target == nil {
		remember(port{}, outside(kind, to))
		return nil, unreachableError{}
	}
	key := portOf(kind, to)
	bound, used := target.ports[key]
	var best *socket
	for _, s := range bound {
		if !s.takes(from, to) {
			continue
		}
		if best == nil || s.specificity() > best.specificity() {
			best = s
		}
	}
	if best != nil {
		return best, nil
	}
	if !used && target == &localhost {
		remember(key, outside(kind, to))
	}
	return nil, syscall.ECONNREFUSED
}

// forget drops what the execution made, and all trace of closed sockets.
func (h *host) forget() {
	ofExecution := func(s *socket) bool { return s.execution != 0 }
	for key, bound := range h.ports {
		bound = slices.DeleteFunc(bound, ofExecution)
		if len(bound) == 0 {
			delete(h.ports, key)
			continue
		}
		h.ports[key] = bound
		for _, s := range bound {
			s.backlog = slices.DeleteFunc(s.backlog, ofExecution)
		}
	}
	h.forgetFiles()
	for _, file := range h.files {
		file.socket.backlog = slices.DeleteFunc(file.socket.backlog, ofExecution)
	}
	h.picked[serverRange], h.picked[clientRange] = 0, 0
}
