package sim

import (
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

type state uint8

const (
	runnable  state = iota // it has the turn, or is in the ready queue
	blocked                // the runtime has parked it
	quiet                  // in WaitQuiet
	held                   // by a choice
	suspended              // by a fault, or for a model's sake; see suspend.go
	crashed                // it ended the execution
	exited
)

type goroutine struct {
	id     ID
	name   Name
	handle hook.G
	state  state
	reason string // why it is blocked
	rand   uint64
	visits visits
	// since is Run.Steps when it joined the ready queue, and lastTick is Run.Ticks when it last got the turn.
	since, lastTick int
	lastChild       ID

	// node is the one that it runs on, if any, and life is that node's as it started. A fault sets paused.
	node   *Node
	life   uint32
	paused bool
	// wokenByClient says that it is suspended with work from the test's host, and not from a timer or a node.
	wokenByClient bool

	// The package comment defines these three kinds of goroutine.
	ours, resident, lasting bool
	// suspendWhenWoken is set by [Run.SuspendWhenWoken].
	suspendWhenWoken bool
	calling          bool // between Call and Returned
	// readClock says that its call has read the clock or set a timer.
	readClock bool
	// readClockAgain says that it had done so before the last such step too.
	readClockAgain bool
	setTimer       bool // its call has set or stopped a timer
	stalled        bool // a stall fell within its call after that call had read the clock
	spawned        bool // its call has started a goroutine

	// next is the step that it stands before if pending, and otherwise its last.
	next    Event
	pending bool
	spin    spin
	grace   int // steps left for which it is not taken to spin
	// synchronized is the last position at which it may have synchronized with no event to show for it.
	synchronized int
	// unordered has the accesses of others that its next plain steps would race with. See peek.go.
	unordered []unorderedAccess
}

func (r *Run) newGoroutine(handle hook.G, name Name, seed uint64) *goroutine {
	id := len(r.goroutines)
	if last := len(r.free) - 1; last >= 0 {
		id, r.free = int(r.free[last]), r.free[:last]
	} else {
		r.goroutines = slices.Grow(r.goroutines, 1)[:id+1]
	}
	if r.goroutines[id] == nil {
		r.goroutines[id] = new(goroutine)
	}
	g := r.goroutines[id]
	*g = goroutine{id: ID(id), name: name, handle: handle, rand: seed, visits: g.visits.emptied()}
	return g
}

// wake is called by the runtime when a goroutine is started or made runnable.
func (r *Run) wake(handle hook.G, state *hook.State) {
	g := r.blockedAs(handle, ID(state.ID))
	isNew := g == nil
	if isNew {
		g = r.admit(handle, state)
	} else if g.reason == hook.Outside {
		r.outside.waiting--
	}
	r.running = link.Turn
	r.notAlone()
	r.maySynchronize(g)
	r.enqueue(g)
	r.show(&Event{Kind: Wake, G: r.current.id, Arg: int64(g.id), Addr: uintptr(link.Firing), Wrote: isNew})
}

// blockedAs returns the goroutine with this handle and ID, if it has blocked in this execution.
func (r *Run) blockedAs(handle hook.G, id ID) *goroutine {
	if id <= Root || int(id) >= len(r.goroutines) {
		return nil
	}
	if g := r.goroutines[id]; g.handle == handle && g.state == blocked {
		return g
	}
	return nil
}

// admit adds a goroutine that is new, or that was there before this execution.
func (r *Run) admit(handle hook.G, state *hook.State) *goroutine {
	parent := r.current
	resident := state.Name != 0 || state.Lasting
	if state.Name == 0 {
		state.Name = uint32(parent.childName(handle))
	}
	var seed uint64
	if resident {
		seed = Mix(r.config.Seed, uint64(state.Name)) // the others' random numbers do not depend on it
	} else {
		parent.rand = Mix(parent.rand, 0)
		seed = Mix(parent.rand, 1)
		parent.spawned = true
		r.Forked = r.Forked || parent.id != Root && link.State(link.Turn).Muted == 0
		r.liveStarted++
	}
	g := r.newGoroutine(handle, Name(state.Name), seed)
	g.resident, g.lasting = resident, state.Lasting
	r.joinNode(g, state.Lineage.Node)
	state.ID, state.Execution, parent.lastChild = int32(g.id), link.Execution, g.id
	r.live++
	r.Started++
	return g
}

// childName names a goroutine that g starts, or that a timer does while g has the turn.
func (g *goroutine) childName(child hook.G) Name {
	if link.Firing != 0 {
		return Name(link.Firing)
	}
	var place Place
	if origin := link.Origin(child); origin != 0 {
		if at := locate(origin); at.owner != Machinery {
			place = at.place
		}
	}
	return Point{g.name, place, g.visits.add(place)}.name()
}

// name returns a name for what is started at a point. It is never 0.
func (p Point) name() Name {
	return Name(Mix(uint64(p.Goroutine)<<32|uint64(p.Place), uint64(p.Visit))) | 1
}

func (r *Run) notAlone() {
	if r.alone {
		r.alone = false
		r.endSkip()
	}
}

// enqueue makes g runnable. If it stands before a step, it has lost the turn.
func (r *Run) enqueue(g *goroutine) {
	if g.suspendWhenWoken || g.isPaused() {
		g.state = suspended
		g.wokenByClient = r.current.node == nil && r.current.id != Root && link.Firing == 0
		return
	}
	g.state, g.since = runnable, r.Steps
	r.ready.add(g.id, g.pending)
}

// block is called by the runtime when the current goroutine blocks or exits.
func (r *Run) block(reason string) {
	g := r.current
	r.running, g.reason = link.Turn, reason
	if reason == "" {
		r.exit(g)
	} else {
		r.leave(g, blocked)
	}
	switch reason {
	case "sleep":
		r.slept = r.Ticks
	case hook.Outside:
		r.outside.waiting++
	}
	r.passOn()
}

func (r *Run) exit(g *goroutine) {
	r.leave(g, exited)
	r.live--
	if !g.resident {
		r.liveStarted--
	}
	if !g.ours && r.recorder.stopped {
		r.free = append(r.free, g.id)
	}
}

func (r *Run) leave(g *goroutine, s state) {
	g.handle, g.state = r.running, s
	r.endSkip()
}

// hand gives the turn to g, which then takes the step that it stands before.
func (r *Run) hand(g *goroutine) {
	if g.id != Root {
		r.ready.remove(g.id)
	}
	r.current, r.running = g, g.handle
	g.lastTick, r.fairness.turnStart = r.Ticks, r.Steps
	link.Turn, link.Rand = g.handle, &g.rand
	if g.pending {
		g.pending, link.Frame = false, 0 // the frame in hand is another goroutine's
		r.races.resume(g)
		r.take(g)
	}
}

// coroutine is called by the runtime when a coroutine is made or has ended.
func (r *Run) coroutine(handle hook.G, alive bool) {
	if alive && link.Executing {
		r.coroutines = append(r.coroutines, handle)
	} else if at := slices.Index(r.coroutines, handle); at >= 0 {
		r.coroutines = slices.Delete(r.coroutines, at, at+1)
	}
}

// A Goroutine describes a goroutine that has not exited.
type Goroutine struct {
	ID ID
	// Ours says that the root started it.
	Ours bool
	// Reason is what it is blocked on, in the runtime's words, or "" if it is
	// runnable.
	Reason string
	// Polling says that timers have kept waking it up to the end of the last wait.
	Polling bool
	// Origin is the go statement that started it, and Started is the place of that.
	Origin  uintptr
	Started Place
	// Stack is set if the execution is traced or patient, and Waits if it is traced.
	Stack Stack
	Waits []Wait
}

// OnMutex reports whether the goroutine waits for a Mutex or RWMutex.
func (g Goroutine) OnMutex() bool { return strings.Contains(g.Reason, "Mutex") }

// Outside reports whether the goroutine waits for real I/O or for another process.
func (g Goroutine) Outside() bool { return g.Reason == hook.Outside }

// Left returns how many goroutines [Run.Remaining] would describe.
func (r *Run) Left() int { return r.liveStarted + len(r.coroutines) }

// maxStacks is how many of the remaining goroutines get a stack.
const maxStacks = 256

// Remaining describes the goroutines that were started in this execution and have
// not exited. A coroutine that was never stopped is one too.
func (r *Run) Remaining() []Goroutine {
	var remaining []Goroutine
	add := func(d Goroutine, handle hook.G) {
		d.Origin = link.Origin(handle)
		d.Started = locate(d.Origin + 1).place
		if (r.config.Trace || r.config.Patient) && len(remaining) < maxStacks {
			d.Stack = stackOf(handle)
		}
		if r.config.Trace && len(remaining) < maxStacks {
			d.Waits = r.waitsOf(d.ID)
		}
		remaining = append(remaining, d)
	}
	idle := slices.Clone(r.coroutines)
	for _, g := range r.goroutines[1:] {
		if g.state != exited && !g.resident {
			add(r.Describe(g.id), g.handle)
			idle = slices.DeleteFunc(idle, func(handle hook.G) bool { return handle == g.handle })
		}
	}
	for i, handle := range idle {
		add(Goroutine{ID: ID(len(r.goroutines) + i), Reason: "an iter.Pull that was never stopped"}, handle)
	}
	return remaining
}

// Describe describes a goroutine that has not exited, without its stack.
func (r *Run) Describe(id ID) Goroutine {
	g := r.goroutines[id]
	d := Goroutine{ID: g.id, Ours: g.ours, Polling: 2*g.lastTick > r.Ticks}
	if g.state == blocked {
		d.Reason = strings.TrimSuffix(g.reason, " (durable)")
	}
	return d
}

// A Mark says where a goroutine is in an execution.
type Mark struct {
	G        ID
	Position int
	// Spawned says that its last call started a goroutine.
	Spawned bool
}

// Mark returns where the calling goroutine is.
func (r *Run) Mark() Mark { return Mark{r.current.id, r.Position(), r.current.spawned} }

// Self returns the calling goroutine.
func (r *Run) Self() ID { return r.current.id }

// Name returns the name of a goroutine.
func (r *Run) Name(id ID) Name { return r.goroutines[id].name }

// Goroutines returns a number above every ID, the root's included.
func (r *Run) Goroutines() int { return len(r.goroutines) }

// Working reports whether a goroutine is runnable and is not spinning.
func (r *Run) Working(id ID) bool {
	g := r.goroutines[id]
	return !r.stopped && g.state == runnable && !r.spinning(g)
}

// Exited reports whether a goroutine has ended.
func (r *Run) Exited(id ID) bool { return r.goroutines[id].state == exited }
