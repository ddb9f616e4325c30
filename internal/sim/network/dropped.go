package network

import "slices"

// ends has the ends of connections that this execution has been given. Some may be closed.
var ends []*socket

func track(s *socket) {
	if execution == 0 {
		return
	}
	if len(ends) == cap(ends) {
		ends = slices.DeleteFunc(ends, func(s *socket) bool { return s.closed })
		ends = slices.Grow(ends, len(ends))
	}
	ends = append(ends, s)
}

// CloseDropped does what finalizers would once the subject is garbage: it hangs up each end of
// a connection that no goroutine waits on, if one waits on the other end. That goroutine
// is then no leak. CloseDropped reports whether it woke any, and is for an execution's last moments.
//
// A goroutine that uses such an end later shows that it was not garbage. It blocks for good,
// so that the leak is still found.
func CloseDropped() (woke bool) {
	waitedOn := func(s *socket) bool { return s.reading.waiters+s.writing.waiters > 0 }
	for _, s := range ends {
		if s.closed || s.dropped || s.lasting || waitedOn(s) || s.peer == nil || !waitedOn(s.peer) {
			continue
		}
		s.dropped, s.gone, woke = true, true, true
		s.hangUp(!s.inbox.empty())
	}
	return woke
}
