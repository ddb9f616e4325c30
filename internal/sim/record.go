package sim

import (
	"slices"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// DefaultRecord is how many events are recorded unless [Config.Record] says otherwise.
const DefaultRecord = 1 << 16

// A recorder keeps the events of an execution.
type recorder struct {
	limit   int
	stopped bool
	// dropped counts the events that a trace has left out.
	dropped int

	// readySets holds copies of the ready queue, each after its length.
	readySets []ID
	// lastSet is where the latest starts, and version is the queue's at the time, or -1 if
	// that copy cannot be used again.
	lastSet int32
	version int

	// These are what an observer and a strategy are given, so that no event need be on the heap.
	observed, deciding Event
	// stacks has those seen so far, by a hash of their frames.
	stacks map[uint64]Stack
	trail  *Trail
}

func newRecorder(config *Config, memory []ID) recorder {
	limit := config.Record
	if limit == 0 || config.Trace {
		limit = DefaultRecord
	}
	return recorder{limit: limit, stopped: limit < 0, readySets: append(memory[:0], 0), version: -1}
}

func (r *Run) record(e *Event) {
	switch {
	case r.recorder.stopped:
		return
	case len(r.Events) < r.recorder.limit:
	case r.config.Trace:
		r.thin()
	default:
		r.Truncated, r.recorder.stopped = true, true
		return
	}
	// Field by field: a wide copy of what was just stored narrowly stalls the CPU.
	r.Events = slices.Grow(r.Events, 1)[:len(r.Events)+1]
	to := &r.Events[len(r.Events)-1]
	to.Kind, to.G, to.Addr, to.Arg, to.Site = e.Kind, e.G, e.Addr, e.Arg, e.Site
	to.Place, to.Visit, to.ready = e.Place, e.Visit, e.ready
	to.Wrote, to.Decided, to.Chosen, to.Pinned = e.Wrote, e.Decided, e.Chosen, e.Pinned
	if r.config.Trace {
		r.Stacks = append(r.Stacks, r.stackOfEvent(e))
	}
}

// readySet returns the place in readySets of a copy of the ready queue.
func (r *Run) readySet() int32 {
	rec := &r.recorder
	if rec.stopped || r.Truncated {
		return 0
	}
	if rec.version == r.ready.version {
		return rec.lastSet
	}
	if len(rec.readySets) > 16*rec.limit {
		r.Truncated, rec.stopped = true, !r.config.Trace
		return 0
	}
	rec.lastSet, rec.version = int32(len(rec.readySets)), r.ready.version
	rec.readySets = append(rec.readySets, 0)
	for _, id := range r.ready.ids {
		if r.spinning(r.goroutines[id]) {
			id, rec.version = -id, -1 // the next write may free it
		}
		rec.readySets[rec.lastSet]++
		rec.readySets = append(rec.readySets, id)
	}
	return rec.lastSet
}

// thin makes room in a full trace. It keeps the last events, and those around each choice,
// call and data race, with a Gap for each stretch between.
func (r *Run) thin() {
	const last = DefaultRecord / 4
	keep := make([]bool, len(r.Events))
	var landmarks []int
	for i := range r.Events {
		e := &r.Events[i]
		keep[i] = i >= len(r.Events)-last
		if e.Chosen || e.Kind == Start || e.Kind == Return {
			landmarks = append(landmarks, i)
		}
	}
	if r.Race != nil {
		landmarks = append(landmarks, r.Index(r.Race.At))
	}
	landmarks = landmarks[max(len(landmarks)-last/4, 0):]
	for _, at := range landmarks {
		reach := last / len(landmarks)
		for i := max(at-reach/4, 0); i < min(at+reach, len(keep)); i++ {
			keep[i] = true
		}
	}
	r.keepLastSteps(keep)
	kept := 0
	for i, e := range r.Events {
		stack := r.Stacks[i]
		if !keep[i] && e.Kind != Gap {
			e, stack = Event{Kind: Gap, Arg: 1}, nil
		}
		if e.Kind == Gap && kept > 0 && r.Events[kept-1].Kind == Gap {
			r.Events[kept-1].Arg += e.Arg
			continue
		}
		r.Events[kept], r.Stacks[kept] = e, stack
		kept++
	}
	r.recorder.dropped += len(r.Events) - kept
	r.Events, r.Stacks, r.Truncated = r.Events[:kept], r.Stacks[:kept], true
}

// Position returns how many events there have been, those that a trace has left out included.
func (r *Run) Position() int { return len(r.Events) + r.recorder.dropped }

// Index returns the place in Events of a position.
func (r *Run) Index(position int) int {
	if r.recorder.dropped == 0 {
		return min(position, len(r.Events))
	}
	return IndexOf(r.Events, position)
}

// IndexOf returns the place of a position among events that may have gaps.
func IndexOf(events []Event, position int) int {
	for i := range events {
		if position <= 0 {
			return i
		}
		position--
		if events[i].Kind == Gap {
			position -= int(events[i].Arg) - 1
		}
	}
	return len(events)
}

// A Stack holds return addresses, for runtime.CallersFrames. Equal stacks of one trace may
// share their memory.
type Stack []uintptr

func stackOf(handle hook.G) Stack {
	// The user's own frames are the outermost, and a database's or a parser's can be very many.
	pcs := make([]uintptr, 128)
	return slices.Clone(pcs[:link.Callers(handle, pcs)])
}

func (r *Run) stack(g *goroutine) Stack {
	switch {
	case g.id == Root || g.state == exited:
		return nil
	case g == r.current:
		return stackOf(r.running)
	}
	return stackOf(g.handle)
}

// stackOfEvent returns the stack of an event's goroutine. Unwinding is slow, so the stack of
// the step in hand is looked up by its frame pointers first.
func (r *Run) stackOfEvent(e *Event) Stack {
	g := r.goroutines[e.G]
	if e.Kind > hook.Choose || g != r.current || link.Frame == 0 {
		return r.stack(g)
	}
	var hash uint64
	for f := stepFrame(); f != nil; f = f.caller {
		hash = (hash + uint64(f.pc)) * golden
	}
	stack, known := r.recorder.stacks[hash]
	if !known {
		if r.recorder.stacks == nil {
			r.recorder.stacks = map[uint64]Stack{}
		}
		stack = r.stack(g)
		r.recorder.stacks[hash] = stack
	}
	return stack
}
