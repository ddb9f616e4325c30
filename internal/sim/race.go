package sim

import (
	"slices"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// A Race is two goroutines that stood before conflicting accesses at the same
// moment, at least one of them plain. Nothing orders such accesses, so a Race is
// never a false alarm. See peek.go for the one other way in which they are certain to be unordered.
type Race struct {
	// Accesses holds the one that was waiting, then the one that came to it.
	Accesses [2]Access
	// At is the position of the race among the events.
	At int
	// Channel says that it is a send against the close of its channel, which is a race
	// only if the panic that follows is recovered.
	Channel bool
}

// An Access is one side of a race.
type Access struct {
	G      ID
	Write  bool
	Atomic bool
	Stack  Stack
}

// races has what it takes to see a race.
type races struct {
	// paused has the goroutines that stand before a step which another could race with.
	paused []*goroutine
	// touched has the memory that they stand before, and that of resumed more which have gone on since.
	touched footprint
	resumed int
	// closes has those that were made while a goroutine was paused before a send or a select.
	closes []closing
	// collections is [Collections] when the execution began.
	collections uint32
}

type closing struct {
	channel uintptr
	access  Access
	// before has the steps that the paused goroutines stood before.
	before []Point
}

// racesAsWrite says which kinds of step race with a plain read. A compare-and-swap does
// only once it has succeeded.
var racesAsWrite = [256]bool{
	hook.Write: true, hook.Store: true, hook.Lock: true, hook.Unlock: true, hook.RLock: true, hook.RUnlock: true,
}

// TouchesMemory reports whether e is an access, an atomic operation or an operation on a lock.
func (e *Event) TouchesMemory() bool { return e.Kind <= hook.TryLock }

// Size is the number of bytes that e is known to touch. The compiler gives only
// the address of a scalar.
func (e *Event) Size() uintptr {
	if e.Kind <= hook.Write {
		return uintptr(e.Arg)
	}
	return 1
}

// Overlaps reports whether two steps touch the same memory, and at least one without synchronization.
func (e *Event) Overlaps(other *Event) bool {
	return (e.Plain() || other.Plain()) && e.TouchesMemory() && other.TouchesMemory() &&
		e.Addr < other.Addr+other.Size() && other.Addr < e.Addr+e.Size()
}

// pause notes that g stands before its step while others run.
func (r *Run) pause(g *goroutine) {
	e := &g.next
	if r.config.IgnoreRaces || r.config.SyncOnly {
		return
	}
	if e.TouchesMemory() || e.Kind == hook.Send || e.Kind == hook.Select {
		r.races.paused = append(r.races.paused, g)
		r.races.touched.add(e)
	}
}

func (s *races) resume(g *goroutine) {
	at := slices.Index(s.paused, g)
	if at < 0 {
		return
	}
	s.paused = slices.Delete(s.paused, at, at+1)
	s.resumed++
	if s.resumed > len(s.paused) {
		s.touched, s.resumed = footprint{}, 0
		for _, other := range s.paused {
			s.touched.add(&other.next)
		}
	}
}

// checkRace compares the step e of g with those that paused goroutines stand before.
func (r *Run) checkRace(g *goroutine, e *Event, write bool) {
	if r.Race != nil && !r.Race.Channel || !r.races.touched.mayOverlap(e) {
		return
	}
	for _, other := range r.races.paused {
		o := &other.next
		if !e.Overlaps(o) || !write && !racesAsWrite[o.Kind] {
			continue
		}
		r.Race = &Race{At: r.Position(), Accesses: [2]Access{
			{G: other.id, Write: racesAsWrite[o.Kind], Atomic: !o.Plain(), Stack: r.stack(other)},
			{G: g.id, Write: write, Atomic: !e.Plain(), Stack: r.stack(g)},
		}}
		// What follows is of no interest, and might take long.
		r.stopped = r.stopped || other.state == held
		return
	}
}

// noteClose remembers who stands before a send or a select as g closes a channel.
func (r *Run) noteClose(g *goroutine) {
	const most = 64
	var before []Point
	for _, other := range r.races.paused {
		if o := &other.next; o.Kind == hook.Select || o.Kind == hook.Send && o.Addr == g.next.Addr {
			before = append(before, r.PointOf(o))
		}
	}
	if len(before) > 0 && len(r.races.closes) < most {
		access := Access{G: g.id, Write: true, Stack: r.stack(g)}
		r.races.closes = append(r.races.closes, closing{channel: g.next.Addr, access: access, before: before})
	}
}

// checkSend looks for a close of the channel that came while g stood before this send.
func (r *Run) checkSend(g *goroutine, channel uintptr) {
	for _, c := range r.races.closes {
		if c.channel == channel && slices.Contains(c.before, r.PointOf(&g.next)) && r.Race == nil {
			r.Race = &Race{At: r.Position(), Channel: true, Accesses: [2]Access{c.access, {G: g.id, Stack: r.stack(g)}}}
		}
	}
}
