package network

import (
	"math"
	"os"
	"syscall"
	"time"
	"unsafe"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// A side is the reading or the writing of a socket.
type side struct {
	// stepAt is the address of its steps. The writing side of one end of a
	// connection shares it with the reading side of the other.
	stepAt unsafe.Pointer
	// deadline is on the virtual clock, and 0 if there is none.
	deadline int64
	shut     bool
	// busy keeps other calls out while one is midway, so that writes stay whole.
	busy bool

	// wakes counts the calls of wake.
	wakes   int
	waiters int
	changed chan struct{}
	// timer is a spare one, which no waiter is using.
	timer *time.Timer
}

func step(at unsafe.Pointer) { hook.Runtime.Point(hook.IO, uintptr(at), 0) }

func now() int64 { return *hook.Runtime.Now }

// wake tells those that wait that data, room or an error has come.
func (d *side) wake() {
	d.wakes++
	d.rouse()
}

// rouse has all that wait look again. None can run, and wait anew, before it returns.
func (d *side) rouse() {
	for d.changed != nil {
		select {
		case d.changed <- struct{}{}:
		default:
			return
		}
	}
}

// wait blocks until it is roused or, if timed is set, the deadline. The caller is
// muted. It takes a new step on waking, since others may have come first.
func (d *side) wait(timed bool) {
	if d.changed == nil {
		d.changed = make(chan struct{})
	}
	d.waiters++
	if timed && d.deadline != 0 {
		d.waitUntilDeadline()
	} else {
		<-d.changed
	}
	d.waiters--
	unmute()
	step(d.stepAt)
	mute()
}

// makeTimer makes the spare timer. That can block, since the first timer of a process reads a setting
// under a sync.Once. So it must come before the look at the socket, or a wake in between would be lost.
func (d *side) makeTimer() {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	d.timer = timer
}

// waitUntilDeadline needs the spare timer.
func (d *side) waitUntilDeadline() {
	timer := d.timer
	d.timer = nil
	timer.Reset(time.Duration(d.deadline - now()))
	select {
	case <-d.changed:
	case <-timer.C:
	}
	timer.Stop()
	d.timer = timer
}

// leave ends a stretch in which the side was busy.
func (d *side) leave() {
	d.busy = false
	d.rouse()
}

// await waits until the side is free and ready reports true. A raw call does not wait,
// and heeds neither Close nor deadlines, which the kernel knows nothing of.
func (s *socket) await(d *side, raw bool, ready func() bool) error {
	if !raw {
		return s.waitFor(d, func() bool { return !d.busy && ready() })
	}
	if !ready() {
		return syscall.EAGAIN
	}
	return nil
}

func (s *socket) waitFor(d *side, ready func() bool) error {
	for {
		switch {
		case s.closed:
			return syscall.EBADF
		case d.deadline != 0 && d.deadline <= now():
			return os.ErrDeadlineExceeded
		case ready():
			return nil
		case d.deadline != 0 && d.timer == nil:
			d.makeTimer()
		default:
			d.wait(true)
		}
	}
}

func (s *socket) SetDeadline(after int64, read, write bool) error {
	// No timer is set until a call has to wait. The step is that of a timer all the
	// same, so that the scheduler knows of an instant at which things change.
	kind, deadline := hook.IO, int64(0)
	switch {
	case after < 0:
		deadline = math.MinInt64
	case after > 0 && after < math.MaxInt64-now():
		kind, deadline = hook.Timer, now()+after
	}
	sides := make([]*side, 0, 2)
	if read {
		sides = append(sides, &s.reading)
	}
	if write {
		sides = append(sides, &s.writing)
	}
	for _, d := range sides {
		hook.Runtime.Point(kind, uintptr(d.stepAt), max(deadline, 0))
	}
	s.enter(false, false)
	defer unmute()
	if s.closed {
		return syscall.EBADF
	}
	for _, d := range sides {
		d.deadline = deadline
		d.rouse()
	}
	return nil
}
