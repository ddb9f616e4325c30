package network

// This file is syscall.RawConn, which lends out a descriptor for raw system calls.

import (
	"syscall"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// descriptors has the sockets that have lent out a descriptor, from [hook.FirstDescriptor]
// on. The numbers start again with each execution.
var descriptors []*socket

func (simulator) Socket(descriptor int) any {
	if at := descriptor - hook.FirstDescriptor; at < len(descriptors) && descriptors[at] != nil {
		return descriptors[at]
	}
	return nil
}

func (s *socket) hasDescriptor() bool {
	return s.descriptor < len(descriptors) && descriptors[s.descriptor] == s
}

func (s *socket) releaseDescriptor() {
	if s.hasDescriptor() {
		descriptors[s.descriptor] = nil
	}
}

// lend calls f, unmuted, with the descriptor, which stays valid until f returns.
func (s *socket) lend(f func(descriptor uintptr)) {
	if !s.hasDescriptor() {
		s.descriptor = len(descriptors)
		descriptors = append(descriptors, s)
	}
	s.borrowers++
	unmute()
	defer func() {
		mute()
		s.borrowers--
		if s.closed {
			s.reading.rouse()
		}
	}()
	f(uintptr(hook.FirstDescriptor + s.descriptor))
}

func (s *socket) Control(f func(descriptor uintptr)) error {
	s.enter(true, false)
	defer unmute()
	if s.closed {
		return syscall.EBADF
	}
	s.lend(f)
	return nil
}

func (s *socket) Read(f func(descriptor uintptr) bool) error {
	s.enter(true, false)
	defer unmute()
	return s.retry(&s.reading, s.readable, f)
}

func (s *socket) Write(f func(descriptor uintptr) bool) error {
	s.enter(false, true)
	defer unmute()
	return s.retry(&s.writing, s.writable, f)
}

// retry calls f until it returns true, and waits between calls for something new, as epoll
// does. If the side is ready after the first call, that counts as new: some callers return
// false at first, only to wait until it is.
func (s *socket) retry(d *side, ready func() bool, f func(descriptor uintptr) bool) error {
	seen := d.wakes - 1
	for calls := 0; ; calls++ {
		err := s.await(d, false, func() bool { return d.wakes != seen || calls == 1 && ready() })
		if err != nil {
			return err
		}
		seen = d.wakes
		if s.attempt(d, f) {
			return nil
		}
	}
}

func (s *socket) attempt(d *side, f func(descriptor uintptr) bool) (done bool) {
	d.busy = true
	defer d.leave()
	s.lend(func(descriptor uintptr) { done = f(descriptor) })
	return done
}
