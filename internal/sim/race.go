package sim

import "github.com/unravel-go/unravel/internal/instrument/hook"

// A Race is two goroutines that stood before conflicting accesses at the same
// moment, at least one of them plain. Nothing orders such accesses, so a Race is
// never a false alarm.
type Race struct {
	// Accesses holds the one that was waiting, then the one that came to it.
	Accesses [2]Access
	// At is the number of events before the race.
	At int
}

// An Access is one side of a race.
type Access struct {
	G      ID
	Write  bool
	Atomic bool
	Stack  Stack
}

// checkRace compares the access e of g with those that paused goroutines stand
// before. A compare-and-swap counts as a write only once it has succeeded.
func (r *Run) checkRace(g *goroutine, e *Event, write bool) {
	if r.Race != nil {
		return
	}
	for _, other := range r.paused {
		o := &other.next
		if e.Addr < o.Addr+o.size() && o.Addr < e.Addr+e.size() && (e.Plain() || o.Plain()) && (write || writes[o.Kind]) {
			r.Race = &Race{At: len(r.Events), Accesses: [2]Access{
				{G: other.id, Write: writes[o.Kind], Atomic: !o.Plain(), Stack: r.stack(other)},
				{G: g.id, Write: write, Atomic: !e.Plain(), Stack: r.stack(g)},
			}}
			return
		}
	}
}

// size is the number of bytes that e is known to touch. The compiler gives only
// the address of a scalar.
func (e *Event) size() uintptr {
	if e.Kind <= hook.Write {
		return uintptr(e.Arg)
	}
	return 1
}
