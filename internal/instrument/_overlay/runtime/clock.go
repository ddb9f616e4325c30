package runtime

// This file gives the scheduler the virtual clock and its timers.

import "unsafe"

// unravelTimerState is the part of a timer that belongs to the scheduler.
type unravelTimerState struct {
	name uint32
	// lasting says that it outlives executions, as one that init made does.
	lasting bool
	lineage unravelLineage
}

// unravelFiring is the state of the timer whose function is running.
var unravelFiring unravelTimerState

// unravelInTimer reports whether the caller is the function of a virtual timer, for
// which the runtime puts the system stack into the bubble.
func unravelInTimer() bool {
	gp := getg()
	return gp == gp.m.g0 && gp.bubble == &unravelBubble
}

// unravelOwnTimer notes who sets t.
func unravelOwnTimer(t *timer) {
	if unravelInside() {
		owner := &getg().unravel
		lasting := t.unravel.lasting || owner.Lasting || !unravel.Executing
		t.unravel = unravelTimerState{name: unravel.TimerName, lasting: lasting, lineage: owner.Lineage}
	}
}

// unravelSetTimer takes the step of setting or stopping t, and returns when it is to
// go off. A timer with a channel goes by the channel's address, so that it conflicts
// with a receive.
func unravelSetTimer(t *timeTimer, when int64) int64 {
	if t.isChan {
		unravelPoint(unravelTimer, uintptr(unsafe.Pointer(t.hchan())), when)
		return when
	}
	unravelPoint(unravelTimer, uintptr(unsafe.Pointer(t)), when)
	return unravelMaybeLate(when)
}

func unravelNewTimer(when int64, c *hchan) int64 {
	if !unravelInside() {
		return when
	}
	unravelPoint(unravelTimer, uintptr(unsafe.Pointer(c)), when)
	if c == nil {
		return unravelMaybeLate(when)
	}
	c.bubble = &unravelBubble
	return when
}

// unravelMaybeLate may put off a function that is due already. A bubble would start
// it at once, whereas on real threads it can nearly always still be stopped.
func unravelMaybeLate(when int64) int64 {
	if when > 0 && when <= unravelBubble.now && unravelChooseRare() {
		return unravelBubble.now + 1
	}
	return when
}

// unravelFirstTick puts off a ticker that is due as it is set, as it is after a stall. A bubble would
// run it at once and leave it out of the heap, so that it never ticked again.
func unravelFirstTick(t *timer, when, period int64) int64 {
	if t.isFake && period > 0 && unravelInside() {
		return max(when, unravelBubble.now+1)
	}
	return when
}

// unravelNow is what time.Now returns in the bubble.
func unravelNow() (sec int64, nsec int32, mono int64) {
	unravelPoint(unravelClock, 0, 0)
	now := unravelBubble.now + getg().unravel.Lineage.ClockOffset
	return now / 1e9, int32(now % 1e9), 0
}

// time_now is what libraries reach by linkname to time.now. The runtime keeps the real one.
func time_now() (sec int64, nsec int32, mono int64) {
	if !unravelInside() {
		return unravelRealtime_now()
	}
	sec, nsec, _ = unravelNow()
	return sec, nsec, unravelBubble.now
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

func unravelReset(now int64) {
	b := &unravelBubble
	unravelNext() // so that each timer's place in the heap is up to date
	all := b.timers.heap
	kept := all[:0]
	for _, tw := range all {
		t := tw.timer
		t.lock()
		if t.unravel.lasting && t.state&timerZombie == 0 {
			if t.when < maxWhen/2 {
				t.when += now - b.now
			}
			t.state &^= timerModified
			kept = append(kept, timerWhen{t, t.when})
		} else {
			t.state &^= timerHeaped | timerModified | timerZombie
			t.ts, t.when = nil, 0
		}
		t.unlock()
	}
	clear(all[len(kept):])
	b.now, b.timers = now, timers{heap: kept}
	if len(kept) > 0 {
		b.timers.len.Store(uint32(len(kept)))
		b.timers.initHeap()
		b.timers.minWhenHeap.Store(kept[0].when)
	}
	unravelForgetFinalizers()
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
