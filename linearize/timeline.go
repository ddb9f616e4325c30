package linearize

import (
	"math"
	"slices"
	"sort"

	"github.com/unravel-go/unravel/model"
)

// A moment is the start or, mostly, the return of a call. The index of the call breaks ties.
type moment struct {
	time int64
	call int32
}

// everything is later than any return.
var everything = moment{math.MaxInt64, math.MaxInt32}

func (a moment) compare(b moment) int {
	switch {
	case a.time < b.time:
		return -1
	case a.time > b.time:
		return 1
	}
	return int(a.call) - int(b.call)
}

// An entry is a call as the search sees it. Time is a position: position p
// lasts until the return of the p-th completed call.
type entry struct {
	call int32 // index in the history
	from int32 // the first position at which the call has started
	to   int32 // its own position, or the last if it timed out
	// slot is the call's bit in config.taken or, if it timed out, in
	// config.used. Completed calls that do not overlap share slots.
	slot int32
	// link is, for a completed call, the next one with a lower from. For a
	// call that timed out it is the slot of the previous one with the same
	// input, or -1.
	link int32

	timedOut, read, overwrites bool
	// successor says, of an overwrite, whether a timed-out call of
	// another kind changes the state that it leaves.
	successor presence
}

type presence uint8

const (
	unsought presence = iota
	none
	some
)

// A timeline is one partition of a history, laid out for the search.
type timeline[I, O any] struct {
	history  History[I, O]
	returns  []moment // of the completed calls, in order
	calls    []entry  // the completed calls, in that order
	timedOut []entry  // in order of their starts

	reads         int // among the completed calls
	kinds         int // of timed-out calls, by their inputs
	hasOverwrites bool
	slots         []int32 // scratch space of assignSlots
}

// layOut fills t with the calls of h at the indexes in part, or with all of
// them if part is nil. It leaves their slots to assignSlots.
func layOut[S, I, O any](t *timeline[I, O], m *model.Model[S, I, O], h History[I, O], part []int32) {
	n := len(h)
	if part != nil {
		n = len(part)
	}
	t.history, t.returns, t.timedOut = h, slices.Grow(t.returns[:0], n), t.timedOut[:0]
	for k := range int32(n) {
		i := k
		if part != nil {
			i = part[k]
		}
		if c := &h[i]; !c.TimedOut {
			t.returns = append(t.returns, moment{c.End, i})
		} else if m.Query == nil || !m.Query(c.Input) {
			overwrites := m.Overwrites != nil && m.Overwrites(c.Input)
			t.timedOut = append(t.timedOut, entry{call: i, timedOut: true, overwrites: overwrites})
		}
	}
	sortReturns(t.returns)

	t.calls = slices.Grow(t.calls[:0], len(t.returns))[:len(t.returns)]
	t.reads, t.kinds, t.hasOverwrites = 0, 0, false
	for p, r := range t.returns {
		t.calls[p] = entry{call: r.call, from: t.position(h[r.call].Start, p), to: int32(p)}
		classify(t, m, &t.calls[p])
	}
	if len(t.timedOut) > 0 {
		t.pairTimedOut()
	}
}

// sortReturns sorts by insertion, which is quickest when each return is close to
// its place, as in a history in the order of its starts. If they are not, it
// soon gives that up.
func sortReturns(returns []moment) {
	credit := 64
	for i, r := range returns {
		for ; i > 0 && r.compare(returns[i-1]) < 0; i-- {
			returns[i] = returns[i-1]
			credit--
		}
		returns[i] = r
		credit += 16
		if credit < 0 {
			slices.SortFunc(returns, moment.compare)
			return
		}
	}
}

// classify notes what the hints say about a completed call.
func classify[S, I, O any](t *timeline[I, O], m *model.Model[S, I, O], e *entry) {
	c := &t.history[e.call]
	e.read = m.Observes(c.Input, c.Output)
	if e.read {
		t.reads++
	}
	e.overwrites = !e.read && m.Overwrites != nil && m.Overwrites(c.Input)
	t.hasOverwrites = t.hasOverwrites || e.overwrites
}

// position returns the first position that lasts until time, which is known
// to be at most limit, and is most often close to it.
func (t *timeline[I, O]) position(time int64, limit int) int32 {
	for range 16 {
		if limit == 0 || t.returns[limit-1].time < time {
			return int32(limit)
		}
		limit--
	}
	return int32(sort.Search(limit, func(p int) bool { return t.returns[p].time >= time }))
}

// assignSlots gives each completed call its slot and its link. That takes long
// if very many overlap, and then it calls tick.
func (t *timeline[I, O]) assignSlots(tick func()) {
	const wide = 1024
	busyFrom := t.slots[:0] // for each slot, the from of its earliest call yet
	for p := int32(len(t.calls)) - 1; p >= 0; p-- {
		e := &t.calls[p]
		for int(e.slot) < len(busyFrom) && busyFrom[e.slot] <= p {
			e.slot++
		}
		if int(e.slot) == len(busyFrom) {
			busyFrom = append(busyFrom, 0)
		}
		if e.slot >= wide {
			tick()
		}
		busyFrom[e.slot] = e.from
		e.link = t.started(p+1, e.from-1)
	}
	t.slots = busyFrom
}

// started returns the first completed call at or after i that has started by
// position pos, or len(t.calls) if there is none.
func (t *timeline[I, O]) started(i, pos int32) int32 {
	for int(i) < len(t.calls) && t.calls[i].from > pos {
		i = t.calls[i].link
	}
	return i
}

// timedOutBy returns the timed-out calls that have started by position pos.
func (t *timeline[I, O]) timedOutBy(pos int32) []entry {
	return t.timedOut[:sort.Search(len(t.timedOut), func(i int) bool { return t.timedOut[i].from > pos })]
}

// recentTimedOut is how many timed-out calls are recent. One that took effect
// mostly did so soon, and to try them all each time would take quadratic time.
const recentTimedOut = 16

// lastTimedOut returns those that are recent at position pos.
func (t *timeline[I, O]) lastTimedOut(pos int32) []entry {
	started := t.timedOutBy(pos)
	return started[max(len(started)-recentTimedOut, 0):]
}

// pairTimedOut orders the timed-out calls and links those with equal inputs.
// Such calls can stand in for each other, so the search uses the oldest first.
func (t *timeline[I, O]) pairTimedOut() {
	slices.SortFunc(t.timedOut, func(a, b entry) int { return t.compareStarts(&a, &b) })
	latest := make(map[any]int32)
	for i := range t.timedOut {
		e := &t.timedOut[i]
		c := &t.history[e.call]
		e.from, e.to = t.position(c.Start, len(t.returns)), int32(len(t.returns))
		e.slot, e.link = int32(i), -1
		if input := any(c.Input); isComparable(&input) {
			if earlier, ok := latest[input]; ok {
				e.link = earlier
			}
			latest[input] = e.slot
		}
		if e.link < 0 {
			t.kinds++
		}
	}
}

func (t *timeline[I, O]) compareStarts(a, b *entry) int {
	return moment{t.history[a.call].Start, a.call}.compare(moment{t.history[b.call].Start, b.call})
}
