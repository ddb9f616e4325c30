package sim

// This file sees the data races that no schedule can put side by side. In
//
//	go func() { v = 1; c <- 1 }()
//	for len(c) == 0 {}
//	v = 2
//
// the second write always comes after the first, yet by Go's memory model nothing orders them: len is no
// synchronization, and nor is a send that is refused or a close that panics. Such a step is a peek here.
// Whatever orders two accesses ends with the later one's goroutine synchronizing. So if that has taken
// only plain steps and peeks since the earlier access, the race is certain.

import (
	"slices"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// peekReach is how many events are looked back over.
const peekReach = 256

// An unorderedAccess is one that nothing orders before the next steps of a goroutine that has peeked.
type unorderedAccess struct {
	event Event
	stack Stack
}

// mayPeek says which kinds of step can be one.
var mayPeek = [256]bool{hook.Len: true, hook.Send: true, hook.Close: true}

// isPeek reports whether the last of some events is one.
func isPeek(events []Event) bool {
	e := &events[len(events)-1]
	switch e.Kind {
	case hook.Len:
		return true
	case hook.Send:
		return !e.Wrote
	case hook.Close:
		closes := func(other Event) bool { return other.Kind == hook.Close && other.Addr == e.Addr }
		return slices.ContainsFunc(events[:len(events)-1], closes)
	}
	return false
}

// afterPeek finds the accesses that other goroutines made just before they used the channel at which g
// may have peeked, and that nothing orders before what g does next.
func (r *Run) afterPeek(g *goroutine, channel uintptr) {
	g.unordered = nil
	if r.hidden() || r.recorder.stopped || r.config.IgnoreRaces {
		return
	}
	first := max(len(r.Events)-min(r.Position()-g.synchronized, peekReach), 0)
	var leading []ID // the goroutines whose next step of synchronization was on the channel
	for i := len(r.Events) - 1; i >= first; i-- {
		switch e := &r.Events[i]; {
		case e.Kind == Wake && ID(e.Arg) == g.id:
			return
		case e.Kind == Wake || e.Kind == hook.Yield || e.ChangesTurn():
		case e.Plain():
			if slices.Contains(leading, e.G) {
				g.unordered = append(g.unordered, r.unorderedAt(i))
			}
		case e.G == g.id:
			if !isPeek(r.Events[first : i+1]) {
				return
			}
		case e.Addr == channel:
			leading = append(leading, e.G)
		default:
			leading = slices.DeleteFunc(leading, func(id ID) bool { return id == e.G })
		}
	}
}

func (r *Run) unorderedAt(i int) unorderedAccess {
	access := unorderedAccess{event: r.Events[i]}
	if r.config.Trace {
		access.stack = r.Stacks[i]
	}
	return access
}

// checkUnordered compares the step e of g with the accesses that its last peek left unordered.
func (r *Run) checkUnordered(g *goroutine, e *Event) {
	// After a collection, an address may be another object's.
	if !e.Plain() && e.Kind != hook.Yield || r.Race != nil || Collections() != r.races.collections {
		g.unordered = nil
		return
	}
	for _, earlier := range g.unordered {
		if o := &earlier.event; e.Overlaps(o) && (e.Kind == hook.Write || o.Kind == hook.Write) {
			r.Race = &Race{At: r.Position(), Accesses: [2]Access{
				{G: o.G, Write: o.Kind == hook.Write, Stack: earlier.stack},
				{G: g.id, Write: e.Kind == hook.Write, Stack: r.stack(g)},
			}}
			return
		}
	}
}

// maySynchronize notes that g may have synchronized with no event to show for it.
func (r *Run) maySynchronize(g *goroutine) { g.synchronized, g.unordered = r.Position(), nil }
