package network

// This file has UDP, and Unix sockets for datagrams.

import (
	"errors"
	"slices"
	"syscall"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// The longest datagrams of UDP.
const (
	maxDatagram4 = 65507
	maxDatagram6 = 65527
)

// associate is Connect for datagrams. It sends nothing, so UDP may name any address:
// programs do that to learn their own.
func (s *socket) associate(to address) error {
	if s.unix() {
		if _, err := s.host.find(s.kind, s.family, s.local, to); err != nil {
			return err
		}
	} else {
		if err := s.bindIfUnbound(); err != nil {
			return err
		}
		if err := s.pickSource(to.ip); err != nil {
			return err
		}
	}
	s.remote, s.connected = to, true
	return nil
}

func (s *socket) bindIfUnbound() error {
	if s.bound {
		return nil
	}
	return s.bind(s.local, clientRange)
}

func (s *socket) sendDatagram(p []byte, receiver hook.Address, raw bool) (int, error) {
	to := toAddress(receiver)
	if receiver.Family == 0 {
		to = s.remote
	}
	step(stepAt(to.port))
	s.enter(false, true)
	defer unmute()
	err := s.await(&s.writing, raw, func() bool { return !s.unix() || s.roomAt(to) })
	switch {
	case err != nil:
	case receiver.Family == 0 && !s.connected && s.unix():
		err = syscall.ENOTCONN
	case receiver.Family == 0 && !s.connected:
		err = syscall.EDESTADDRREQ
	case s.unix():
		err = s.sendUnix(p, to)
	default:
		err = s.sendUDP(p, to.destination())
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

// roomAt reports whether a Unix socket can send to an address without waiting. If not,
// it is woken when that changes.
func (s *socket) roomAt(to address) bool {
	receiver, _ := s.host.find(s.kind, s.family, s.local, to)
	if receiver == nil || receiver.inbox.size() < s.options.sendBuffer {
		return true
	}
	if !slices.Contains(receiver.senders, s) {
		receiver.senders = append(receiver.senders, s)
	}
	return false
}

func (s *socket) sendUnix(p []byte, to address) error {
	receiver, err := s.host.find(s.kind, s.family, s.local, to)
	switch {
	case len(p) > s.options.sendBuffer:
		return syscall.EMSGSIZE
	case s.writing.shut:
		return syscall.EPIPE
	case err != nil && s.connected:
		s.connected = false
		return syscall.ECONNREFUSED
	case err != nil:
		return err
	case receiver.reading.shut:
		return syscall.EPIPE
	}
	receiver.deliver(p, s.local)
	return nil
}

func (s *socket) sendUDP(p []byte, to address) error {
	switch {
	case len(p) > maxDatagram6 || len(p) > maxDatagram4 && to.ip.is4():
		return syscall.EMSGSIZE
	case to.port == 0:
		return syscall.EINVAL
	case s.ipv6only && to.ip.is4():
		return syscall.ENETUNREACH
	case s.failure != nil:
		return s.takeFailure()
	}
	if err := s.bindIfUnbound(); err != nil {
		return err
	}
	from := s.local
	if from.ip.wildcard() {
		from.ip = s.host.source(to.ip)
	}
	target := s.host.route(to.ip)
	if target != nil {
		s.announce(p, target, to.port, false)
	}
	harm := s.takeHarm()
	receiver, err := s.host.find(s.kind, s.family, from, to)
	switch {
	case target != nil && !s.host.reaches(target):
	case receiver != nil:
		s.postDatagram(p, from, receiver, harm)
		s.announce(p, target, to.port, true)
	case !errors.Is(err, syscall.ECONNREFUSED):
		return err
	case s.connected:
		// ICMP brings the news, and only a connected socket hears it.
		s.failure = err
		s.reading.wake()
	}
	return nil
}

func (s *socket) deliver(p []byte, from address) {
	s.inbox.addMessage(p, from)
	s.reading.wake()
}
