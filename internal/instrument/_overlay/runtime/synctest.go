package runtime

// This file gives controlled goroutines the bubbles of testing/synctest. They are in the
// scheduler's bubble already, so theirs is a number that they inherit, and an offset
// that starts their clock where package synctest promises.

const unravelSynctestEpoch = 946684800e9 // midnight UTC on 1 January 2000

var unravelLastBubble int32

func unravelSynctestRun(f func()) {
	gp := getg()
	outer := gp.unravel.Lineage
	if outer.Bubble != 0 {
		panic("synctest.Run called from within a synctest bubble")
	}
	unravelLastBubble++
	bubble := unravelLastBubble
	gp.unravel.Lineage.Bubble = bubble
	gp.unravel.Lineage.ClockOffset = unravelSynctestEpoch - unravelBubble.now
	unravel.Bubbles++
	defer func() { unravel.Bubbles-- }()
	main := new(unravelBubbleMain)
	main.f, main.done = f, make(chan struct{})
	unravelGoControlled(main.run)
	gp.unravel.Lineage = outer
	<-main.done

	unravel.Quiet()
	left := false
	forEachGRace(func(other *g) { left = left || other.unravel.Lineage.Bubble == bubble })
	if left {
		panic(errorString("deadlock: main bubble goroutine has exited but blocked goroutines remain"))
	}
}

// An unravelBubbleMain stands in for a closure, which the runtime may not allocate.
type unravelBubbleMain struct {
	f    func()
	done chan struct{}
}

func (m *unravelBubbleMain) run() {
	defer close(m.done)
	m.f()
}
