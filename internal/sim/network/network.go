// Package network is the simulated network that lies under package net for
// controlled goroutines. It behaves as loopback does on Linux.
//
// An operation takes a step, then runs muted on the caller's stack. Only one controlled
// goroutine runs at a time, so nothing here has a lock. The address of a step is that
// of a direction of a connection, or of a port, so that the operations whose order
// matters conflict.
//
// The package is linked into tests that do not import it, where another package's init
// may call it first. So it has no initializer, and imports only standard packages that
// every test binary has.
package network

import (
	"syscall"
	_ "unsafe" // for go:linkname

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// linked is where the patched packages find the network. The linker fills it in.
//
//go:linkname linked unravel.network
var linked any = simulator{}

var (
	// execution numbers the execution that is under way, and is 0 outside any.
	execution  int
	executions int
)

// Begin starts an execution, in which nothing reaches a real socket.
func Begin() {
	forget()
	executions++
	execution = executions
	notes, unknownCall = notes[:0], 0
}

// End ends the execution, and forgets the sockets that it made. Those that were made
// outside any execution stay, as do the connections that their listeners have accepted.
func End() {
	forget()
	execution = 0
}

func forget() {
	localhost.forget()
	forgetNodes()
	forgetTransit()
	clear(descriptors)
	clear(ends)
	descriptors, ends = descriptors[:0], ends[:0]
}

// simulator implements [hook.Network].
type simulator struct{}

var _ hook.Network = simulator{}

func (simulator) Executing() bool { return execution != 0 }

func (simulator) Simulates(kind int, remote hook.Address) bool {
	switch {
	case execution != 0:
		return true
	case kind == syscall.SOCK_RAW:
		return false
	case remote.Family == 0:
		return true
	}
	mute()
	defer unmute()
	server, _ := currentHost().find(kind, remote.Family, address{}, toAddress(remote).destination())
	return server != nil
}

func (n simulator) Open(family, kind int, ipv6only bool) (any, error) {
	if kind == syscall.SOCK_RAW {
		return nil, n.Refuse("a raw IP socket")
	}
	s := newSocket(currentHost(), family, kind)
	s.ipv6only = ipv6only
	return s, nil
}

func mute()   { hook.Runtime.Mute(1) }
func unmute() { hook.Runtime.Mute(-1) }
