package network

// This file has the life of a connection: TCP, or a Unix socket for a stream or for packets.

import "syscall"

// room returns how many more bytes the buffers between s and its peer hold.
func (s *socket) room() int {
	capacity := s.options.sendBuffer
	if s.tcp() {
		capacity += s.peer.options.receiveBuffer
	}
	return capacity - s.peer.inbox.size() - s.sent.bytes
}

// writable reports whether a write would return at once, if only with an error.
func (s *socket) writable() bool { return s.peer == nil || s.writing.shut || s.room() > 0 }

func (s *socket) sendToPeer(p []byte, raw bool) (int, error) {
	s.enter(false, true)
	defer unmute()
	s.announceToPeer(p, false)
	n, err := s.transmitAll(p, raw)
	s.takeHarm() // in case nothing was sent
	s.announceToPeer(p[:n], true)
	return n, err
}

// transmitAll sends p, and unless the call is raw waits for room.
func (s *socket) transmitAll(p []byte, raw bool) (int, error) {
	if err := s.await(&s.writing, raw, s.writable); err != nil {
		return 0, err
	}
	sent, err := s.transmit(p)
	if err != nil || sent == len(p) || raw {
		return sent, err
	}
	s.writing.busy = true
	defer s.writing.leave()
	for sent < len(p) {
		if err := s.waitFor(&s.writing, s.writable); err != nil {
			return sent, err
		}
		n, err := s.transmit(p[sent:])
		if err != nil {
			return sent, err
		}
		sent += n
	}
	return sent, nil
}

// transmit sends what there is room for.
func (s *socket) transmit(p []byte) (int, error) {
	packets := s.kind == syscall.SOCK_SEQPACKET
	switch {
	case s.failure != nil && (s.tcp() || packets):
		return 0, s.takeFailure()
	case s.peer == nil || s.writing.shut:
		return 0, syscall.EPIPE
	case packets && len(p) > s.options.sendBuffer:
		return 0, syscall.EMSGSIZE
	case packets:
		s.peer.inbox.addMessage(p, s.local)
		s.peer.reading.wake()
		return len(p), nil
	}
	p = p[:min(len(p), s.room())]
	if len(p) > 0 {
		s.postBytes(p)
	}
	return len(p), nil
}

// arrive takes bytes from the peer. TCP answers with a reset if nothing can read them,
// so the first write to a peer that has closed succeeds, and the second fails.
func (s *socket) arrive(p []byte, from *socket) {
	if s.gone || s.reading.shut && s.writing.shut {
		s.post(packet{kind: resetPacket, to: from}, 0)
		if s.peer != nil {
			s.reset()
		}
		return
	}
	s.inbox.addBytes(p)
	s.reading.wake()
}

// finish takes the peer's word that it will send no more.
func (s *socket) finish() {
	s.eof = true
	s.reading.wake()
}

// reset breaks this end of the connection. What has arrived can still be read.
func (s *socket) reset() {
	s.failure = syscall.ECONNRESET
	if s.tcp() && s.eof {
		s.failure = syscall.EPIPE
	}
	s.peer = nil
	s.shut(true, true)
}

func (s *socket) shut(read, write bool) {
	if read {
		s.reading.shut = true
		s.reading.wake()
	}
	if write {
		s.writing.shut = true
		s.writing.wake()
	}
}

// over reports whether a connection of TCP has been reset, or finished from both ends.
func (s *socket) over() bool { return s.peer == nil || s.eof && s.writing.shut }

// hangUp tells the peer that s has closed, with a reset if abort is set.
func (s *socket) hangUp(abort bool) {
	switch {
	case s.peer == nil || s.tcp() && s.over():
	case abort:
		s.post(packet{kind: resetPacket, to: s.peer}, 0)
	case s.unix():
		s.peer.shut(true, true)
	default:
		s.writing.shut = true
		s.post(packet{kind: finishPacket, to: s.peer}, 0)
	}
}

func (s *socket) Shutdown(read, write bool) error {
	s.enter(read, write)
	defer unmute()
	if s.closed {
		return syscall.EBADF
	}
	over := s.tcp() && !s.listening && s.over()
	s.shut(read, write)
	switch {
	case over:
		return syscall.ENOTCONN
	case s.peer == nil:
	case s.unix():
		s.peer.shut(write, read)
	case write:
		s.post(packet{kind: finishPacket, to: s.peer}, 0)
	}
	return nil
}
