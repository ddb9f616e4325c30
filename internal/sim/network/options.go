package network

import (
	"encoding/binary"
	"slices"
	"syscall"
)

// The sizes of buffers, as on Linux. TCP's send buffer is the most that it would grow to.
const (
	tcpSendBuffer    = 4 << 20
	tcpReceiveBuffer = 128 << 10
	defaultBuffer    = 208 << 10

	minSendBuffer    = 4608
	minReceiveBuffer = 2304
	maxBuffer        = 8 << 20
)

// options has the options of a socket that take effect, and remembers the others.
type options struct {
	sendBuffer, receiveBuffer int
	resetOnClose              bool
	set                       []option
}

// An option keeps the start of its value, which is enough for an int or a linger.
type option struct {
	level, name int32
	value       [8]byte
}

func (o *options) index(level, name int) int {
	return slices.IndexFunc(o.set, func(set option) bool { return int(set.level) == level && int(set.name) == name })
}

// isSet reports whether an option of level SOL_SOCKET is on.
func (o *options) isSet(name int) bool {
	at := o.index(syscall.SOL_SOCKET, name)
	return at >= 0 && o.set[at].value != [8]byte{}
}

func (o *options) inherit(listener *options) {
	*o = *listener
	o.set = slices.Clone(listener.set)
}

func (s *socket) SetOption(level, name int, value []byte) error {
	resizes := level == syscall.SOL_SOCKET && (name == syscall.SO_SNDBUF || name == syscall.SO_RCVBUF)
	s.enter(resizes, resizes) // no other goroutine can tell when the rest are set
	defer unmute()
	if s.closed && s.borrowers == 0 {
		return syscall.EBADF
	}
	o := &s.options
	set := option{level: int32(level), name: int32(name)}
	copy(set.value[:], value)
	first, second := int(binary.NativeEndian.Uint32(set.value[:])), binary.NativeEndian.Uint32(set.value[4:])
	switch {
	case level != syscall.SOL_SOCKET:
	case name == syscall.SO_SNDBUF:
		// Linux doubles what it is given, to allow for its own bookkeeping.
		o.sendBuffer = min(max(2*first, minSendBuffer), maxBuffer)
		s.writing.wake()
	case name == syscall.SO_RCVBUF:
		o.receiveBuffer = min(max(2*first, minReceiveBuffer), maxBuffer)
		s.wakeSenders()
	case name == syscall.SO_LINGER:
		o.resetOnClose = first != 0 && second == 0
	}
	if at := o.index(level, name); at >= 0 {
		o.set[at] = set
		return nil
	}
	// Package net sets five on each connection of TCP.
	o.set = append(slices.Grow(o.set, max(5-len(o.set), 1)), set)
	return nil
}

// Option gives zeros for an option that was never set, and that the simulation knows nothing of.
func (s *socket) Option(level, name int, value []byte) (int, error) {
	s.enter(level == syscall.SOL_SOCKET && name == optionError, false)
	defer unmute()
	if s.closed && s.borrowers == 0 {
		return 0, syscall.EBADF
	}
	clear(value)
	if at := s.options.index(level, name); at >= 0 {
		copy(value, s.options.set[at].value[:])
	}
	if level == syscall.SOL_SOCKET {
		var known []byte
		for _, number := range s.knownOption(name) {
			known = binary.NativeEndian.AppendUint32(known, uint32(number))
		}
		copy(value, known)
	}
	return len(value), nil
}

// knownOption returns the value of an option of level SOL_SOCKET that is not simply what was set.
func (s *socket) knownOption(name int) []int32 {
	switch name {
	case syscall.SO_SNDBUF:
		return []int32{int32(s.options.sendBuffer)}
	case syscall.SO_RCVBUF:
		return []int32{int32(s.options.receiveBuffer)}
	case optionType:
		return []int32{int32(s.kind)}
	case optionError:
		errno, _ := s.takeFailure().(syscall.Errno) //nolint:errorlint // a failure is never wrapped
		return []int32{int32(errno)}
	}
	return systemOption(name)
}
