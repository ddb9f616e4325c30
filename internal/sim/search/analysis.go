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
	suspect               // it would be a data race with a later step, if it waited for that
)

// An analysis works out the happens-before order of an execution, in which each
// step follows those that it conflicts with.
type analysis struct {
	events     []sim.Event
	notes      []note
	exhaustive bool
	// twins is as in Options, if they are to be told apart only by what they have done.
	twins []int

	// A vector clock has, for each goroutine, the number of events up to its
	// last that is known to happen before. A goroutine gets a new one only when
	// it learns something, which is rare.
	clocks     []int32
	width      int32
	goroutines []progress
	memory     memory
	advanced   int32 // the last move of the clock
	now        int64
	// large has the accesses that are too long to note word by word.
	large []int32
	// suspectUntil has the time of the later step, for each event that is suspect.
	suspectUntil map[int32]int64
}

type progress struct {
	clock   int32
	hash    uint64
	step    int32   // its last event that was a step of synchronization
	free    int32   // its last step before which it could give up the turn
	holding []int32 // its acquisitions that have not been released
}

// maxClocks bounds the memory for an execution with very many goroutines.
const maxClocks = 1 << 24

// run fills in notes, and reports whether it could for every event.
func (a *analysis) run(r *sim.Run, opts Options) bool {
	a.reset(r, opts)
	var returned, now uint64
	byTimer := false
	for i := range a.events {
		if len(a.clocks) > maxClocks || len(a.large) > maxLarge {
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
			hash += returned + a.twin(e.Arg)
		case sim.Return:
			returned += sim.Mix(a.twin(e.Arg), 0)
		case sim.Advance:
			a.advanced, byTimer, a.now, now = i, true, e.Arg, uint64(e.Arg-r.Start)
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
			g.free = i
			hash += a.access(i)
		default:
			if e.Pinned {
				n.decider = g.free
			} else {
				g.free = i
			}
			a.pairLocks(g, i)
			g.step = i
			if e.Addr != 0 {
				hash += a.touch(i, e.Addr)
			}
		}
		if len(a.large) > 0 && e.TouchesMemory() {
			hash += a.meetLarge(i)
		}
		g.hash = sim.Mix(hash, uint64(e.Kind))
		n.hash, n.clock = g.hash, g.clock
		if e.Kind == sim.Wake {
			if call, ok := a.firstCall(i); ok {
				n.hash = sim.Mix(a.twin(call), 1)
			}
			woken := &a.goroutines[e.Arg]
			woken.hash = sim.Mix(woken.hash, n.hash)
		}
	}
	a.lookBack()
	return true
}

// twin returns the number that a call shares with its twins.
func (a *analysis) twin(call int64) uint64 {
	if a.twins == nil {
		return uint64(call)
	}
	return uint64(a.twins[call])
}

// firstCall returns the call with which a goroutine begins, if there are twins and event i starts it.
// That then stands for the goroutine, in place of the order in which the root started it.
func (a *analysis) firstCall(i int32) (call int64, ok bool) {
	start := &a.events[i]
	if a.twins == nil || start.G != sim.Root || !start.Wrote {
		return 0, false
	}
	for later := range a.events[i:] {
		if e := &a.events[int(i)+later]; int64(e.G) == start.Arg {
			return e.Arg, e.Kind == sim.Start
		}
	}
	return 0, false
}

// An access of more than maxWords is large, and an execution may have maxLarge of those.
const (
	maxWords = 512
	maxLarge = 256
)

// access orders a plain access after the events that it conflicts with, and returns a hash of them.
func (a *analysis) access(i int32) (hash uint64) {
	e := &a.events[i]
	first, last := e.Addr>>3, (e.Addr+uintptr(e.Arg)-1)>>3
	if last-first <= maxWords {
		for word := first; word <= last; word++ {
			hash += a.touch(i, word<<3)
		}
		return hash
	}
	for earlier := range i {
		hash += a.meet(earlier, i)
	}
	a.large = append(a.large, i)
	return hash
}

func (a *analysis) meetLarge(i int32) (hash uint64) {
	for _, earlier := range a.large {
		hash += a.meet(earlier, i)
	}
	return hash
}

// meet orders two events if they conflict, and then returns the hash of the earlier.
func (a *analysis) meet(earlier, later int32) uint64 {
	if earlier == later || !a.events[earlier].Overlaps(&a.events[later]) || !a.writes(earlier) && !a.writes(later) {
		return 0
	}
	a.conflict(earlier, later)
	a.learn(&a.goroutines[a.events[later].G], earlier)
	return a.notes[earlier].hash
}

func (a *analysis) reset(r *sim.Run, opts Options) {
	a.events, a.notes, a.exhaustive = r.Events, a.notes[:0], opts.Exhaustive
	a.width, a.advanced, a.now, a.large = int32(r.Goroutines()), -1, r.Start, a.large[:0]
	a.suspectUntil, a.twins = nil, nil
	if opts.Shallow {
		a.twins = opts.Twins
	}
	a.clocks = append(a.clocks[:0], make([]int32, a.width)...)
	for len(a.goroutines) < int(a.width) {
		a.goroutines = append(a.goroutines, progress{})
	}
	for i := range a.goroutines[:a.width] {
		a.goroutines[i] = progress{holding: a.goroutines[i].holding[:0]}
	}
	a.memory.reset()
}

// lookBack flags the calls that are overtaken.
func (a *analysis) lookBack() {
	returner, several := sim.Root, false
	for i := len(a.notes) - 1; i >= 0; i-- {
		e := &a.events[i]
		switch {
		case e.Kind == sim.Wake && e.G == sim.Root && int32(i) > a.advanced:
			returner, several = sim.Root, false
		case e.Kind == sim.Return:
			several = several || returner != sim.Root && returner != e.G
			returner = e.G
		case e.Kind == sim.Start && (several || returner != sim.Root && returner != e.G):
			a.notes[i].flags |= overtaken
		}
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
	sends := e.Kind == hook.Send || e.Kind == hook.Case && e.Arg&hook.CaseSends != 0
	if e.Overlaps(l) || sends && l.Kind == hook.Close {
		a.suspect(earlier)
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

func (a *analysis) suspect(i int32) {
	if a.events[i].Kind == hook.Case {
		i = a.notes[i].decider
	}
	if a.notes[i].flags&suspect != 0 {
		return
	}
	a.notes[i].flags |= suspect
	if a.suspectUntil == nil {
		a.suspectUntil = map[int32]int64{}
	}
	a.suspectUntil[i] = a.now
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
