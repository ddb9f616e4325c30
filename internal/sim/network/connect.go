package network

// This file binds sockets, and joins them in connections.

import (
	"syscall"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

func (s *socket) Bind(local hook.Address) error {
	step(stepAt(local.Port))
	mute()
	defer unmute()
	return s.bind(toAddress(local), serverRange)
}

func (s *socket) bind(local address, portRange int) (err error) {
	if s.unix() {
		err = s.host.bindPath(s, local)
	} else {
		err = s.host.bind(s, local, portRange)
	}
	if err == nil {
		s.reading.stepAt = stepAt(s.local.port)
	}
	return err
}

// Listen takes no step. It always follows Bind, and no dial can tell the two apart.
func (s *socket) Listen() error {
	if !s.bound {
		if err := s.Bind(s.local.in(s.family)); err != nil {
			return err
		}
	}
	s.listening = true
	return nil
}

func (s *socket) covers(to ip) bool { return covers(s.local.ip, s.ipv6only, to) }

// takes reports whether s, which has the right port, takes a connection or a datagram.
func (s *socket) takes(from, to address) bool {
	if !s.unix() && !s.covers(to.ip) {
		return false
	}
	if s.kind == syscall.SOCK_DGRAM {
		return s.unix() || !s.connected || s.remote == from
	}
	return s.listening
}

// specificity ranks the sockets that take the same thing. The highest gets it.
func (s *socket) specificity() int {
	switch {
	case s.connected:
		return 2
	case !s.local.ip.wildcard():
		return 1
	}
	return 0
}

// sharesPortWith reports whether the options of two sockets let both have one address.
func (s *socket) sharesPortWith(other *socket) bool {
	both := func(name int) bool { return s.options.isSet(name) && other.options.isSet(name) }
	return !s.unix() && (both(optionReusePort) || both(syscall.SO_REUSEADDR) && !other.listening)
}

func (s *socket) Connect(remote hook.Address) error {
	step(stepAt(remote.Port))
	mute()
	defer unmute()
	to := toAddress(remote)
	if !s.unix() {
		to = to.destination()
		if s.ipv6only && to.ip.is4() {
			return syscall.ENETUNREACH
		}
	}
	if s.kind == syscall.SOCK_DGRAM {
		return s.associate(to)
	}
	target := s.host.route(to.ip)
	if target != nil && !s.unix() && (!s.host.reaches(target) || !target.reaches(s.host)) {
		return syscall.EINPROGRESS
	}
	listener, err := s.host.find(s.kind, s.family, s.local, to)
	if err != nil {
		return err
	}
	if s.unix() {
		to = listener.local
	} else if err := s.pickSource(to.ip); err != nil {
		return err
	}

	server := newSocket(listener.host, listener.family, s.kind)
	server.options.inherit(&listener.options)
	s.remote, server.local, server.remote = to, to, s.local
	s.connected, server.connected = true, true
	s.peer, server.peer = server, s
	s.reading.stepAt, s.writing.stepAt = server.writing.stepAt, server.reading.stepAt
	listener.backlog = append(listener.backlog, server)
	listener.reading.wake()
	track(s)
	return nil
}

// pickSource fills in what the local address of a client lacks.
func (s *socket) pickSource(to ip) (err error) {
	if s.local.ip.wildcard() {
		s.local.ip = s.host.source(to)
	}
	if s.local.port == 0 {
		s.local.port, err = s.host.pick(s.kind, clientRange)
	}
	return err
}

func (s *socket) Accept() (any, error) {
	s.enter(true, false)
	defer unmute()
	if err := s.await(&s.reading, false, s.readable); err != nil {
		return nil, err
	}
	if len(s.backlog) == 0 {
		return nil, syscall.EINVAL // it has been shut down
	}
	server := s.backlog[0]
	s.backlog[0] = nil
	s.backlog = s.backlog[1:]
	if s.execution == 0 && server.peer != nil {
		// The server outlasts the execution, so a pool may keep the connection, as in plain Go.
		server.lasting, server.peer.lasting = true, true
	}
	track(server)
	return server, nil
}
