package network

// This file gives each node of an execution a host of its own.

import (
	"slices"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// MaxNodes is the most that an execution can have. They count from 1, since host 0 is the test's own.
// It is also the mask that takes the number of a host out of a [hook.Lineage].
const MaxNodes = 63

// nodes has the hosts of this execution's nodes.
var nodes []*host

// currentHost returns the host of the calling goroutine.
func currentHost() *host {
	if len(nodes) == 0 {
		return &localhost
	}
	link := hook.Runtime
	return hostNumbered(int(link.State(link.Self()).Lineage.Node & MaxNodes))
}

func hostNumbered(number int) *host {
	if number <= 0 || number > len(nodes) {
		return &localhost
	}
	return nodes[number-1]
}

// hostAt returns the host that others reach at an address, or nil.
func hostAt(address ip) *host {
	if h := hostNumbered(int(address[15]) - 1); h.ip() == address {
		return h
	}
	return nil
}

// nodeNamed returns the host of the node that has a canonical name, or nil.
func nodeNamed(name string) *host {
	if at := slices.IndexFunc(nodes, func(h *host) bool { return h.name == name && name != "" }); at >= 0 {
		return nodes[at]
	}
	return nil
}

// AddNode adds the host of the next node.
func AddNode(name string) {
	h := &host{number: len(nodes) + 1, name: canonical(name)}
	nodes = append(nodes, h)
	withdraw(namePort(h.name))
}

// Unname frees the name of a node that has stopped.
func Unname(node int) { hostNumbered(node).name = "" }

// adopt lists a socket of a node, so that a crash can close it.
func (h *host) adopt(s *socket) {
	if len(h.sockets) == cap(h.sockets) {
		h.sockets = slices.DeleteFunc(h.sockets, func(s *socket) bool { return s.gone })
		h.sockets = slices.Grow(h.sockets, len(h.sockets))
	}
	h.sockets = append(h.sockets, s)
}

// Crash closes the sockets of a node, and resets its connections.
func Crash(node int) {
	h := hostNumbered(node)
	for _, s := range h.sockets {
		if !s.gone {
			s.closed = true
			s.reading.wake()
			s.writing.wake()
			s.release(true)
		}
	}
	h.sockets = nil
}

// ResetAll breaks the connections of TCP between a node and other hosts.
func ResetAll(node int) {
	for _, s := range hostNumbered(node).sockets {
		if s.tcp() && !s.gone && s.peer != nil && s.peer.host != s.host {
			s.sever()
		}
	}
}

func forgetNodes() {
	for _, h := range nodes {
		h.forgetFiles()
	}
	clear(nodes)
	nodes = nodes[:0]
}
