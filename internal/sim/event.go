package sim

import (
	"slices"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// The scheduler adds these kinds of event to the runtime's.
const (
	Start   hook.Kind = hook.Choose + 1 + iota // call number Arg begins
	Return                                     // call number Arg has returned
	Wake                                       // goroutine Arg was started or became runnable
	Preempt                                    // G could have gone on, but the turn went to Arg
	Pass                                       // G yielded, spun or used its slice, and the turn went to Arg
	Block                                      // G blocked or exited, and the turn went to Arg
	Stall                                      // G could have gone on, but time passed
	Advance                                    // the clock moved to Arg
)

// An Event is a step that a goroutine took, or a change of turn.
type Event struct {
	Addr uintptr
	Site uintptr
	Arg  int64
	G    ID
	// Step is the number of the decision made at this event, or 0. For a step
	// it was to go on and take it.
	Step  int32
	ready int32
	Kind  hook.Kind
	// Wrote says that the step changed what is at Addr.
	Wrote bool
	// Chosen says that a Switch made the decision.
	Chosen bool
}

// Plain reports whether e is an access without synchronization.
func (e *Event) Plain() bool { return e.Kind <= hook.Write }

// ChangesTurn reports whether e is a change of turn to goroutine Arg.
func (e *Event) ChangesTurn() bool { return Preempt <= e.Kind && e.Kind <= Block }

// MaxReady is the most goroutines that [Run.Ready] lists.
const MaxReady = 12

// Ready returns the goroutines that the turn could have gone to at the decision
// of e, in their default order. Those that were spinning are left out.
func (r *Run) Ready(e *Event) []ID {
	n := int32(r.readySets[e.ready])
	return r.readySets[e.ready+1 : e.ready+1+n]
}

// readySet returns the place in readySets of a copy of the ready queue.
func (r *Run) readySet() int32 {
	if r.readyChanged {
		r.readyChanged = false
		r.lastSet = int32(len(r.readySets))
		r.readySets = append(r.readySets, 0)
		for _, id := range r.ready {
			if r.readySets[r.lastSet] == MaxReady {
				r.Truncated = true
				break
			}
			if r.spinning(r.goroutines[id]) {
				r.readyChanged = true // the next write may free it
				continue
			}
			r.readySets[r.lastSet]++
			r.readySets = append(r.readySets, id)
		}
	}
	return r.lastSet
}

// maxEvents bounds the trace. Past it an execution runs on by default, unseen.
const maxEvents = 1 << 16

func (r *Run) record(e *Event) {
	if len(r.Events) >= maxEvents {
		r.Truncated, r.overflowed = true, true
		return
	}
	// Field by field: a wide copy of what was just stored narrowly stalls the CPU.
	r.Events = slices.Grow(r.Events, 1)[:len(r.Events)+1]
	to := &r.Events[len(r.Events)-1]
	to.Kind, to.G, to.Addr, to.Arg, to.Site = e.Kind, e.G, e.Addr, e.Arg, e.Site
	to.Step, to.ready, to.Wrote, to.Chosen = e.Step, e.ready, e.Wrote, e.Chosen
	if r.config.Trace {
		r.Stacks = append(r.Stacks, r.stack(r.goroutines[e.G]))
	}
}

// A Stack holds return addresses, for runtime.CallersFrames.
type Stack []uintptr

func (r *Run) stack(g *goroutine) Stack {
	if g.id == Root || g.state == exited {
		return nil
	}
	handle := g.handle
	if g == r.current {
		handle = r.running
	}
	pcs := make([]uintptr, 48)
	return pcs[:link.Callers(handle, pcs)]
}
