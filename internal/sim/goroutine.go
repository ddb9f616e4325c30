package sim

import (
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim/network"
)

type state uint8

const (
	runnable state = iota // it has the turn, or is in the ready queue
	blocked
	quiet // in WaitQuiet
	held  // runnable, but kept out of the ready queue
	exited
)

type goroutine struct {
	id     ID
	handle hook.G
	state  state
	reason string // why it is blocked
	steps  int32  // decisions that it has come to
	rand   uint64
	since  int // Run.Steps when it joined the ready queue

	ours     bool // started by the root
	resident bool // left by an earlier execution
	demoted  bool // it lost the turn while runnable, and waits behind those that did not
	onHold   bool
	calling  bool // between Call and Returned
	// readClock says that its call has read the clock or set a timer.
	readClock bool
	stalled   bool // a stall has fallen within its call since
	spawned   bool // its call has started a goroutine

	// next is the step that it stands before, if pending.
	next    Event
	pending bool
	spin    spin
}

func (r *Run) newGoroutine(handle hook.G, seed uint64) *goroutine {
	id := len(r.goroutines)
	r.goroutines = slices.Grow(r.goroutines, 1)[:id+1]
	if r.goroutines[id] == nil {
		r.goroutines[id] = new(goroutine)
	}
	g := r.goroutines[id]
	*g = goroutine{id: ID(id), handle: handle, rand: seed}
	return g
}

// wake is called by the runtime when a goroutine is started or made runnable.
func (r *Run) wake(handle hook.G, id int32) int32 {
	var g *goroutine
	if id > 0 && int(id) < len(r.goroutines) && r.goroutines[id].handle == handle && r.goroutines[id].state == blocked {
		g = r.goroutines[id]
	} else {
		r.current.rand = Mix(r.current.rand, 0)
		g = r.newGoroutine(handle, Mix(r.current.rand, 1))
		g.resident, r.current.spawned = id != 0, true
		r.live++
	}
	r.running = link.Turn
	r.notAlone()
	r.enqueue(g)
	if !r.hidden() {
		r.record(&Event{Kind: Wake, G: r.current.id, Arg: int64(g.id)})
	}
	return int32(g.id)
}

func (r *Run) notAlone() {
	if r.alone {
		r.alone = false
		r.endSkip()
	}
}

// enqueue puts g last among those that are demoted, or among those that are not.
func (r *Run) enqueue(g *goroutine) {
	if g.onHold {
		g.state = held
		return
	}
	g.state, g.since = runnable, r.Steps
	at := len(r.ready)
	r.ready = append(r.ready, g.id)
	for ; !g.demoted && at > 0 && r.goroutines[r.ready[at-1]].demoted; at-- {
		r.ready[at-1], r.ready[at] = r.ready[at], r.ready[at-1]
	}
	r.readyChanged = true
}

// block is called by the runtime when the current goroutine blocks or exits.
func (r *Run) block(reason string) {
	g := r.current
	r.running, g.reason = link.Turn, reason
	if reason == "" {
		r.leave(g, exited)
		r.live--
	} else {
		r.leave(g, blocked)
		if reason == "sleep" {
			r.slept = r.ticks
		}
	}
	r.choose()
}

func (r *Run) leave(g *goroutine, s state) {
	g.handle, g.state = r.running, s
	r.endSkip()
}

// hand gives the turn to g, which then takes the step that it stands before.
func (r *Run) hand(g *goroutine) {
	if at := slices.Index(r.ready, g.id); at >= 0 {
		r.ready = slices.Delete(r.ready, at, at+1)
		r.readyChanged = true
	}
	g.demoted = false
	r.current, r.running = g, g.handle
	link.Turn, link.Rand = g.handle, &g.rand
	if g.pending {
		g.pending = false
		if at := slices.Index(r.paused, g); at >= 0 {
			r.paused = slices.Delete(r.paused, at, at+1)
		}
		r.take(&g.next)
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
}

// OnMutex reports whether the goroutine waits for a Mutex or RWMutex.
func (g Goroutine) OnMutex() bool { return strings.Contains(g.Reason, "Mutex") }

// Live returns how many goroutines have not exited.
func (r *Run) Live() int { return r.live }

// Remaining describes the goroutines that were started in this execution and have
// not exited.
func (r *Run) Remaining() []Goroutine {
	var remaining []Goroutine
	for _, g := range r.goroutines[1:] {
		if g.state != exited && !g.resident {
			remaining = append(remaining, g.describe())
		}
	}
	return remaining
}

// Describe describes a goroutine that has not exited.
func (r *Run) Describe(id ID) Goroutine { return r.goroutines[id].describe() }

func (g *goroutine) describe() Goroutine {
	d := Goroutine{ID: g.id, Ours: g.ours}
	if g.state == blocked {
		d.Reason = strings.TrimSuffix(g.reason, " (durable)")
	}
	return d
}

// Where returns the stack of a goroutine that has not exited, and the go statement
// that started it.
func (r *Run) Where(id ID) (stack Stack, origin uintptr) {
	g := r.goroutines[id]
	return r.stack(g), link.Origin(g.handle)
}

// Self returns the calling goroutine.
func (r *Run) Self() ID { return r.current.id }

// Spawned reports whether the caller's last call started a goroutine.
func (r *Run) Spawned() bool { return r.current.spawned }

// Goroutines returns how many goroutines there have been, the root included.
func (r *Run) Goroutines() int { return len(r.goroutines) }

// Working reports whether a goroutine is runnable and is not spinning.
func (r *Run) Working(id ID) bool {
	g := r.goroutines[id]
	return !r.stopped && g.state == runnable && !r.spinning(g)
}

// FireAndHold runs the timers that are due, and keeps the goroutines of the subject
// that they wake from running until Release. It reports whether there are any.
func (r *Run) FireAndHold() bool {
	link.Fire()
	r.fired = nil
	r.ready = slices.DeleteFunc(r.ready, func(id ID) bool {
		g := r.goroutines[id]
		if !g.ours {
			g.state, r.fired = held, append(r.fired, id)
		}
		return !g.ours
	})
	return slices.ContainsFunc(r.goroutines, func(g *goroutine) bool { return g.state == held && !g.ours })
}

// Release undoes FireAndHold.
func (r *Run) Release() {
	for _, g := range r.goroutines {
		if g.state == held {
			r.enqueue(g)
		}
	}
}

// ReleaseOne does so for the n-th goroutine that it held, if there is one.
func (r *Run) ReleaseOne(n int) {
	if n < len(r.fired) && r.goroutines[r.fired[n]].state == held {
		r.enqueue(r.goroutines[r.fired[n]])
	}
}

// Hold says whether a goroutine that is blocked stays put when it is woken.
func (r *Run) Hold(id ID, on bool) {
	g := r.goroutines[id]
	if g.onHold = on; g.state == held {
		r.enqueue(g)
	}
}

// End ends the execution. Goroutines of the subject that wait for another stay,
// since they may be package-level workers; the collector removes those that
// nothing can wake. The rest are disposed of at once, and their locks opened. Their
// deferred calls do not run, so other package-level state may be left broken: see
// [Dirty].
func (r *Run) End() {
	defer r.openLocks()
	network.End()
	if r.live == 0 {
		return
	}
	r.serial, dirty = true, true
	link.Strays()
	for i := 1; i < len(r.goroutines); i++ { // disposing may wake a resident
		switch g := r.goroutines[i]; {
		case g.state == exited:
		case g.state == blocked && !g.ours && g.reason != "sleep" && !r.hasClaim(g.id):
			kept++
		default:
			link.Dispose(g.handle)
			g.state = exited
		}
	}
}

var dirty bool

// Dirty reports whether an execution in this process has left goroutines behind.
func Dirty() bool { return dirty }
