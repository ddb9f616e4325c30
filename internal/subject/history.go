package subject

import (
	"slices"
	"sync/atomic"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
)

// A History is the calls of an execution.
type History struct {
	// Calls is indexed by number.
	Calls []Record
	Moves []sim.Move
	// Last is later than all other stamps.
	Last int64
	// StalledMidway says that time passed within work that depends on it, so that a model may rightly give
	// other results. It is false if the test has asked for stalls to be judged. See sim.Clock.
	StalledMidway bool
	// SeveralInstants says that making each call at one instant cannot imitate that. See sim.Clock.
	SeveralInstants bool
	// Timeless says that calls slept, but that nothing depended on the time.
	Timeless bool
	// FirstFault is the stamp at which the first fault began, or 0.
	FirstFault int64
	// Preempted says that some goroutine lost the turn although it could go on.
	Preempted bool

	position int // among the events, when it ended
}

// A Record says when a call ran. Start is 0 if it did not, and End is 0 if it
// never returned.
type Record struct {
	Start, End int64
	// Early is a guess that it took effect before the calls that it overlaps.
	Early bool
	// Spawned says that it started a goroutine.
	Spawned bool
	// OnMutex says that it never returned, and was waiting for a mutex. It is known only under the scheduler.
	OnMutex bool

	start, end sim.Mark
}

// Pending reports whether the call started and never returned.
func (r *Record) Pending() bool { return r.Start != 0 && r.End == 0 }

// Overlaps reports whether any call started while another was running.
func (h *History) Overlaps() bool {
	for i := range h.Calls {
		for j := range i {
			if h.Calls[i].Overlaps(&h.Calls[j]) {
				return true
			}
		}
	}
	return false
}

// Overlaps reports whether two calls were running at once.
func (r *Record) Overlaps(other *Record) bool {
	precedes := func(a, b *Record) bool { return a.End != 0 && a.End < b.Start }
	return r.Start != 0 && other.Start != 0 && !precedes(r, other) && !precedes(other, r)
}

func (h *History) order() []int {
	var order []int
	for n := range h.Calls {
		if h.Calls[n].Start != 0 {
			order = append(order, n)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return int(h.Calls[a].Start - h.Calls[b].Start) })
	return order
}

// StalledInCall is why a history with StalledMidway set is not judged.
const StalledInCall = "time passed within a call that had read the clock, which explore.Stall would have judged"

// snapshot copies the history so far.
func (x *execution) snapshot() {
	h := &x.history
	r, scheduled := x.world.(*sim.Run)
	if !scheduled {
		x.cutHistory()
		return
	}
	copy(h.Calls, x.records)
	h.position = r.Position()
	h.Moves, h.Last = append(h.Moves[:0], r.Moves...), r.Stamp()
	h.SeveralInstants, h.FirstFault = r.SeveralInstants, r.FirstFault
	h.Timeless = r.ReadClock && !r.Timed
	h.StalledMidway = r.StalledMidway && r.Timed && !x.env.JudgeStalls
	h.Preempted = r.Preemptions > 0
	for n := range h.Calls {
		c := &h.Calls[n]
		c.OnMutex = c.Pending() && r.Describe(c.start.G).OnMutex()
		if c.End > c.Start+1 && !r.Truncated {
			c.Early = tookEffectEarly(r.Events[c.start.Position:c.end.Position], c.start.G)
		}
	}
}

// cutHistory is snapshot on real threads. A call that ends during the copy may have been seen by
// one that has been copied, so the history is cut at one instant.
func (x *execution) cutHistory() {
	h := &x.history
	h.Last = x.world.Stamp()
	for n := range x.records {
		start, end := atomic.LoadInt64(&x.records[n].Start), atomic.LoadInt64(&x.records[n].End)
		h.Calls[n] = Record{Start: start, End: end}
		if end > h.Last {
			h.Calls[n].End = 0
		}
		if start > h.Last {
			h.Calls[n].Start = 0
		}
	}
}

// tookEffectEarly guesses from the events during a call of g that was interrupted:
// it did if it wrote nothing afterwards.
func tookEffectEarly(events []sim.Event, g sim.ID) bool {
	for i := len(events) - 1; i >= 0 && events[i].G == g; i-- {
		if events[i].Wrote || events[i].Kind == hook.Lock || events[i].Kind == hook.Acquired {
			return false
		}
	}
	return true
}
