package network

import (
	"syscall"
	"unsafe"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// A socket implements [hook.Socket]. It is a listener, one end of a connection, or a
// socket for datagrams.
type socket struct {
	host         *host
	family, kind int
	ipv6only     bool
	// execution is the one that made the socket, or 0 if it was made outside any.
	execution int
	// lasting says that a connection works in later executions too.
	lasting bool

	local, remote               address
	bound, connected, listening bool
	// closed says that Close has been called. The peer learns of it once borrowers,
	// the calls that have the descriptor, have returned.
	closed    bool
	borrowers int

	reading, writing side
	inbox            inbox
	// failure is an error that the next call is to return, as SO_ERROR does.
	failure error

	// backlog has the connections that a listener has yet to accept.
	backlog []*socket
	// peer is the other end of a connection, or nil once that has been reset.
	peer *socket
	// eof says that the peer will send no more, and gone that this end is fully closed.
	eof, gone bool
	// dropped says that CloseDropped took this end for garbage.
	dropped bool
	// sent counts what is in transit to the peer, and harm is for the next message.
	sent outbox
	harm Harm
	// senders wait for room in the inbox of a socket for datagrams.
	senders []*socket

	options    options
	descriptor int
}

var _ hook.Socket = (*socket)(nil)

func newSocket(h *host, family, kind int) *socket {
	s := &socket{host: h, family: family, kind: kind, execution: execution}
	s.reading.stepAt, s.writing.stepAt = unsafe.Pointer(&s.reading), unsafe.Pointer(&s.writing)
	s.options.sendBuffer, s.options.receiveBuffer = defaultBuffer, defaultBuffer
	if s.tcp() {
		s.options.sendBuffer, s.options.receiveBuffer = tcpSendBuffer, tcpReceiveBuffer
	}
	s.local = address{ip: s.wildcard()}
	if h != &localhost {
		h.adopt(s)
	}
	return s
}

func (s *socket) unix() bool { return s.family == syscall.AF_UNIX }
func (s *socket) tcp() bool  { return s.kind == syscall.SOCK_STREAM && !s.unix() }

func (s *socket) wildcard() ip {
	if s.family == syscall.AF_INET {
		return ipv4(0, 0, 0, 0)
	}
	return ip{}
}

// enter takes a step on each side that is named, and mutes the caller.
func (s *socket) enter(read, write bool) {
	if read {
		step(s.reading.stepAt)
	}
	if write {
		step(s.writing.stepAt)
	}
	mute()
	if s.dropped && s.execution == execution {
		<-make(chan struct{})
	}
	if s.peer != nil && !s.lasting && s.execution != 0 && s.execution != execution {
		// A pool has kept a connection to a server of an earlier execution.
		s.reset()
	}
}

func (s *socket) Addresses() (local, remote hook.Address) {
	if s.connected {
		remote = s.shown(s.remote)
	}
	return s.shown(s.local), remote
}

// shown returns an address as s shows it. Go calls a Unix socket that has no name "@".
func (s *socket) shown(a address) hook.Address {
	if s.unix() && a.path == "" {
		a.path = "@"
	}
	return a.in(s.family)
}

func (s *socket) Receive(p []byte, flags int, raw bool) (n, resultFlags int, from hook.Address, err error) {
	s.enter(true, false)
	defer unmute()
	if err := s.await(&s.reading, raw, s.readable); err != nil {
		return 0, 0, from, err
	}
	// A stream gives up its bytes before its error.
	if s.inbox.empty() || s.failure != nil && s.kind != syscall.SOCK_STREAM {
		if s.tcp() && s.eof {
			return 0, 0, from, nil
		}
		return 0, 0, from, s.takeFailure()
	}
	peek := flags&flagPeek != 0
	if s.kind == syscall.SOCK_STREAM {
		n = s.inbox.takeBytes(p, peek)
	} else {
		m := s.inbox.takeMessage(p, peek)
		n = min(m.size, len(p))
		if n < m.size {
			resultFlags = flagTruncated
		}
		if !s.unix() || m.from.path != "" {
			from = m.from.in(s.family)
		}
	}
	s.wakeSenders()
	return n, resultFlags, from, nil
}

func (s *socket) readable() bool {
	return !s.inbox.empty() || s.failure != nil || s.eof || s.reading.shut || len(s.backlog) > 0
}

func (s *socket) takeFailure() error {
	err := s.failure
	s.failure = nil
	return err
}

// wakeSenders wakes those that wait for room in the inbox.
func (s *socket) wakeSenders() {
	if s.peer != nil {
		s.peer.writing.wake()
	}
	for _, sender := range s.senders {
		sender.writing.wake()
	}
	s.senders = nil
}

func (s *socket) Send(p []byte, to hook.Address, raw bool) (int, error) {
	if s.kind == syscall.SOCK_DGRAM {
		return s.sendDatagram(p, to, raw)
	}
	return s.sendToPeer(p, raw)
}

func (s *socket) Close() error {
	s.enter(true, true)
	defer unmute()
	if s.closed {
		return syscall.EBADF
	}
	s.closed = true
	s.reading.wake()
	s.writing.wake()
	for s.borrowers > 0 {
		s.reading.wait(false)
	}
	s.release(s.tcp() && s.options.resetOnClose)
	return nil
}

// release lets go of all that a closed socket has. It resets the peer if abort is set or data is unread.
func (s *socket) release(abort bool) {
	s.gone = true
	s.releaseDescriptor()
	if s.bound {
		s.host.release(s)
	}
	for _, unaccepted := range s.backlog {
		unaccepted.gone = true
		unaccepted.hangUp(true)
	}
	s.wakeSenders()
	s.hangUp(abort || !s.inbox.empty())
	s.backlog, s.inbox = nil, inbox{}
}
