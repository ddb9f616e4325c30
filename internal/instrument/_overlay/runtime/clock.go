package runtime

// This file gives the scheduler the virtual clock and its timers.

import "unsafe"

// unravelSetTimer takes the step of setting or stopping t. A timer with a channel
// goes by the channel's address, so that it conflicts with a receive.
func unravelSetTimer(t *timeTimer, when int64) {
	addr := uintptr(unsafe.Pointer(t))
	if t.isChan {
		addr = uintptr(unsafe.Pointer(t.hchan()))
	}
	unravelPoint(unravelTimer, addr, when)
}

func unravelNewTimer(when int64, c *hchan) {
	if unravelInside() {
		if c != nil {
			c.bubble = &unravelBubble
		}
		unravelPoint(unravelTimer, uintptr(unsafe.Pointer(c)), when)
	}
}

func unravelFire() {
	b := &unravelBubble
	systemstack(func() { b.timers.check(b.now, b) })
}

func unravelNext() (when int64) {
	ts := &unravelBubble.timers
	if ts.len.Load() == 0 {
		return 0
	}
	systemstack(func() {
		ts.lock()
		ts.adjust(unravelBubble.now, true) // drops those that were stopped
		when = ts.wakeTime()
		ts.unlock()
	})
	return when
}

func unravelReset() {
	b := &unravelBubble
	for _, tw := range b.timers.heap {
		t := tw.timer
		t.lock()
		t.state &^= timerHeaped | timerModified | timerZombie
		t.ts, t.when = nil, 0
		t.unlock()
	}
	clear(b.timers.heap)
	b.timers = timers{heap: b.timers.heap[:0]}
	// Which small objects share a word must not depend on earlier executions.
	mp := acquirem()
	c := getMCache(mp)
	c.tiny, c.tinyoffset = 0, 0
	releasem(mp)
}

// nanotime is what libraries reach by linkname. The runtime keeps the real one.
//
//go:nosplit
func nanotime() int64 {
	if unravelLive() {
		unravelPoint(unravelClock, 0, 0)
		return unravelBubble.now
	}
	return unravelRealnanotime()
}
