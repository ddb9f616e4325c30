package search

import (
	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
)

// A note is what the analysis found out about an event.
type note struct {
	// hash stands for the event and all that happens before it. It is the same
	// in any execution that orders conflicting steps alike, and 0 for a mere
	// change of turn.
	hash  uint64
	clock int32 // the place in analysis.clocks of its goroutine's vector clock
	// decider is the event before which a preemption delays this one: the
	// select for one of its cases, the acquisition for a release, else itself.
	decider int32
	flags   uint8
}

const (
	racy      = 1 << iota // a later step of another goroutine conflicts, and could have come first
	timed                 // likewise, had time passed
	overtaken             // it starts a call, and a call of another goroutine returns later
	yielded               // it is a change of turn at runtime.Gosched
)

// An analysis works out the happens-before order of an execution, in which each
// step follows those that it conflicts with.
type analysis struct {
	events     []sim.Event
	notes      []note
	exhaustive bool

	// A vector clock has, for each goroutine, the number of events up to its
	// last that is known to happen before. A goroutine gets a new one only when
	// it learns something, which is rare.
	clocks     []int32
	width      int32
	goroutines []progress
	memory     memory
	advanced   int32 // the last move of the clock
}

type progress struct {
	clock   int32
	hash    uint64
	step    int32   // its last event that was a step
	holding []int32 // its acquisitions that have not been released
}

// maxClocks bounds the memory for an execution with very many goroutines.
const maxClocks = 1 << 22

// run fills in notes, and reports whether it could for every event.
func (a *analysis) run(r *sim.Run, opts Options) (complete bool) {
	a.reset(r, opts)
	complete = true
	var returned, now uint64
	byTimer := false
	for i := range a.events {
		if len(a.clocks) > maxClocks {
			return false
		}
		i := int32(i)
		e := &a.events[i]
		g := &a.goroutines[e.G]
		a.notes = append(a.notes, note{decider: i})
		n := &a.notes[i]
		if e.Kind >= sim.Preempt && e.Kind <= sim.Stall {
			byTimer = byTimer && e.G != sim.Root
			continue
		}
		hash := g.hash + uint64(e.Site) + now
		switch e.Kind {
		case sim.Start:
			hash += returned
		case sim.Return:
			returned += sim.Mix(uint64(e.Arg), 0)
		case sim.Advance:
			a.advanced, byTimer, now = i, true, uint64(e.Arg)
		case sim.Wake:
			if e.G == sim.Root && !byTimer {
				a.learnAll(g, i) // the root starts goroutines when all is quiet
			}
			n.clock = g.clock
			a.learn(&a.goroutines[e.Arg], i)
		case hook.Choose:
			hash += uint64(e.Arg)
		case hook.Case, hook.Acquired:
			n.decider = g.step
			hash += a.touch(i, e.Addr)
		case hook.Read, hook.Write:
			first, last := e.Addr>>3, (e.Addr+uintptr(e.Arg)-1)>>3
			if last-first > maxWords {
				last, complete = first+maxWords, false
			}
			for word := first; word <= last; word++ {
				hash += a.touch(i, word<<3)
			}
		default:
			a.pairLocks(g, i)
			if g.step = i; e.Addr != 0 {
				hash += a.touch(i, e.Addr)
			}
		}
		g.hash = sim.Mix(hash, uint64(e.Kind))
		n.hash, n.clock = g.hash, g.clock
		if e.Kind == sim.Wake {
			woken := &a.goroutines[e.Arg]
			woken.hash = sim.Mix(woken.hash, g.hash)
		}
	}
	a.lookBack()
	return complete
}

// maxWords is how much of a large copy is looked at.
const maxWords = 512

func (a *analysis) reset(r *sim.Run, opts Options) {
	a.events, a.notes, a.exhaustive = r.Events, a.notes[:0], opts.Exhaustive
	a.width, a.advanced = int32(r.Goroutines()), -1
	a.clocks = append(a.clocks[:0], make([]int32, a.width)...)
	for len(a.goroutines) < int(a.width) {
		a.goroutines = append(a.goroutines, progress{})
	}
	for i := range a.goroutines[:a.width] {
		a.goroutines[i] = progress{holding: a.goroutines[i].holding[:0]}
	}
	a.memory.reset()
}

// lookBack sets the flags that depend on what a goroutine does next.
func (a *analysis) lookBack() {
	for i := range a.goroutines[:a.width] {
		a.goroutines[i].step = -1
	}
	returner, several := sim.Root, false
	for i := len(a.notes) - 1; i >= 0; i-- {
		e := &a.events[i]
		g := &a.goroutines[e.G]
		switch {
		case e.Kind == sim.Wake && e.G == sim.Root && int32(i) > a.advanced:
			returner, several = sim.Root, false
		case e.Kind == sim.Return:
			several = several || returner != sim.Root && returner != e.G
			returner = e.G
		case e.Kind == sim.Start && (several || returner != sim.Root && returner != e.G):
			a.notes[i].flags |= overtaken
		case e.Kind == sim.Pass && g.step >= 0 && a.events[g.step].Kind == hook.Yield:
			a.notes[i].flags |= yielded
		}
		g.step = int32(i)
	}
}

// pairLocks makes the acquisition the decider of a release. Preempting inside a
// critical section would only make the other goroutine wait.
func (a *analysis) pairLocks(g *progress, i int32) {
	switch e := &a.events[i]; e.Kind {
	case hook.Lock, hook.RLock:
		g.holding = append(g.holding, i)
	case hook.Unlock, hook.RUnlock:
		for at := len(g.holding) - 1; at >= 0; at-- {
			if acquired := g.holding[at]; a.events[acquired].Addr == e.Addr {
				a.notes[i].decider = acquired
				g.holding = append(g.holding[:at], g.holding[at+1:]...)
				return
			}
		}
	}
}

// touch orders event i after those that it conflicts with at addr, and returns a
// hash of them.
func (a *analysis) touch(i int32, addr uintptr) (hash uint64) {
	e := &a.events[i]
	c := a.memory.cell(addr >> 3)
	if c.write >= 0 && c.write != i {
		hash = a.notes[c.write].hash
		a.conflict(c.write, i)
	}
	g := &a.goroutines[e.G]
	if !a.writes(i) {
		if c.write >= 0 {
			a.learn(g, c.write)
		}
		a.memory.addRead(c, i)
		return hash * 3
	}
	for r := c.reads; r >= 0; r = a.memory.reads[r].next {
		a.conflict(a.memory.reads[r].event, i)
	}
	for r := c.reads; r >= 0; r = a.memory.reads[r].next {
		read := a.memory.reads[r].event
		hash += a.notes[read].hash
		a.learn(g, read)
	}
	if c.write >= 0 {
		a.learn(g, c.write)
	}
	c.write, c.reads = i, -1
	return hash * 3
}

func (a *analysis) writes(i int32) bool {
	switch e := &a.events[i]; e.Kind {
	case hook.Lock, hook.Unlock:
		return true
	case hook.Acquired:
		return a.events[a.notes[i].decider].Kind == hook.Lock
	default:
		return e.Wrote
	}
}

// conflict flags the earlier of two conflicting events, if the later could have
// come first.
func (a *analysis) conflict(earlier, later int32) {
	e, l := &a.events[earlier], &a.events[later]
	g := &a.goroutines[l.G]
	if e.G == l.G || a.knows(g, earlier) {
		return
	}
	flag := uint8(racy)
	if a.advanced > earlier {
		flag = timed
	}
	if l.Kind == hook.TryLock || e.Kind == hook.TryLock || a.exhaustive {
		a.notes[earlier].flags |= flag
	} else if l.Kind == hook.Unlock || l.Kind == hook.RUnlock || l.Kind == hook.Acquired {
		return // the other would just not have had to wait
	}
	if decider := a.notes[earlier].decider; !a.knows(g, decider) {
		a.notes[decider].flags |= flag
	}
}

// knows reports whether event i happens before what g does next.
func (a *analysis) knows(g *progress, i int32) bool {
	return a.clocks[g.clock+int32(a.events[i].G)] > i
}

// learn makes event i happen before what g does next.
func (a *analysis) learn(g *progress, i int32) {
	source := a.events[i].G
	if g == &a.goroutines[source] || a.knows(g, i) {
		return
	}
	mine, theirs := g.clock, a.notes[i].clock
	g.clock = int32(len(a.clocks))
	for k := range a.width {
		a.clocks = append(a.clocks, max(a.clocks[mine+k], a.clocks[theirs+k]))
	}
	a.clocks[g.clock+int32(source)] = i + 1
}

func (a *analysis) learnAll(g *progress, i int32) {
	g.clock = int32(len(a.clocks))
	for range a.width {
		a.clocks = append(a.clocks, i)
	}
}
