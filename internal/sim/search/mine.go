package search

import (
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
)

// A miner walks an analysed execution and offers the candidates in it to a search.
type miner struct {
	search *Search
	opts   *Options
	run    *sim.Run
	taken  sim.Schedule // a copy of the run's, which candidates share

	// The rest is as of the event in hand.

	// order is a hash of the happens-before order of all events so far, and chains has one of
	// the history of each goroutine.
	order       uint64
	chains      []uint64
	choices     int
	preemptions int
	cost        int32
	now         int64
	stalled     time.Duration
	deadlines   []int64
	lastSync    hook.Kind // of the last event that was not a plain access
	// preempted is the event at which a goroutine was last preempted, or nil.
	preempted *sim.Event
}

func (m *miner) mine() {
	a := &m.search.analysis
	m.now = m.run.Start
	m.chains = append(m.chains[:0], make([]uint64, m.run.Goroutines())...)
	stalling := false
	for i := range a.notes {
		e, note := &m.run.Events[i], &a.notes[i]
		if m.opts.Unpruned {
			note.flags |= racy | timed
		} else if note.flags&suspect != 0 && e.Visit != 0 && !m.opts.IgnoreRaces {
			m.race(e, a.suspectUntil[int32(i)])
		}
		if e.Decided {
			m.decision(e, note)
		}
		if !e.Plain() {
			m.lastSync = e.Kind
		}
		if e.Chosen {
			m.choices++
			m.cost += choiceCost
		}
		switch e.Kind {
		case sim.Preempt, sim.Stall:
			m.preemptions++
			m.cost += preemptCost - choiceCost
			stalling = e.Kind == sim.Stall
			if !stalling {
				m.preempted = e
			}
		case sim.Wake:
			m.chains[e.Arg] = sim.Mix(m.chains[e.Arg], note.hash)
		case sim.Advance:
			if stalling {
				m.stalled += time.Duration(e.Arg - m.now)
			}
			m.now, stalling = e.Arg, false
			m.deadlines = slices.DeleteFunc(m.deadlines, func(d int64) bool { return d <= m.now })
		case hook.Timer:
			if e.Arg > m.now && len(m.deadlines) < 64 && time.Duration(e.Arg-m.now) <= m.opts.Stall {
				m.deadlines = append(m.deadlines, e.Arg)
			}
		}
		if m.opts.Unpruned {
			m.order = sim.Mix(m.order, note.hash+uint64(e.G))
		} else {
			m.order += note.hash
		}
		if note.hash != 0 {
			m.chains[e.G] = note.hash
		}
	}
}

const maxConflicts = 64

// An alternative is another way to decide at an event.
type alternative struct {
	sim.Departure
	// state is a hash of where it leads, by which those that lead to the same are dropped.
	state    uint64
	preempts bool
	// joins says that it preempts a second goroutine where one is waiting already, and runs a third.
	joins bool
	// extra is added to its cost.
	extra int32
	// place says where in the code it departs, and to what.
	place uint64
}

// race offers to hold a goroutine before a step until a later one that would race with it has come.
// Any other switch there might be dropped for reaching the same order, with no two accesses side by side.
func (m *miner) race(e *sim.Event, until int64) {
	hold := sim.Departure{Hold: true, Stall: time.Duration(until - m.now)}
	state := sim.Mix(m.order, ^m.chains[e.G]+uint64(e.G))
	m.offer(e, alternative{Departure: hold, state: state, preempts: true, extra: -choiceCost, place: uint64(e.Site)})
}

// decision offers the alternatives to what was decided at e.
func (m *miner) decision(e *sim.Event, note *note) {
	s := m.search
	switch {
	case e.Kind == hook.Choose:
		state := sim.Mix(m.order, m.chains[e.G])
		s.first(sim.Mix(state, uint64(e.Arg)), m.preemptions)
		for c := range int32(64) {
			if e.Addr&(1<<c) != 0 {
				other, place := sim.Departure{Case: c + 1}, uint64(e.Site)+uint64(c)
				m.offer(e, alternative{Departure: other, state: sim.Mix(state, uint64(c)), place: place})
			}
		}

	case e.Kind == sim.Stall:
	case e.ChangesTurn():
		preempts := e.Kind == sim.Preempt
		price := m.preemptions
		if preempts {
			price++
		}
		s.first(m.stateAfter(sim.ID(e.Arg)), price)
		m.others(e, sim.ID(e.Arg), preempts, 0)
		if e.Kind == sim.Pass { // neither Gosched nor a loop that seems to spin need switch
			goOn := sim.Departure{To: m.run.Name(e.G)}
			m.offer(e, alternative{
				Departure: goOn, state: m.stateAfter(e.G), preempts: true, extra: weakCost, place: uint64(e.Site),
			})
		}

	default:
		isNew := m.opts.Shallow && len(s.Conflicts) < maxConflicts
		if note.flags&racy != 0 && isNew && !slices.Contains(s.Conflicts, e.Place) {
			s.Conflicts = append(s.Conflicts, e.Place)
		}
		if note.flags&(racy|overtaken) != 0 {
			s.first(m.stateAfter(e.G), m.preemptions)
			m.others(e, sim.Root, true, weakUnless(note.flags&racy != 0))
		}
		if len(m.deadlines) > 0 && (note.flags&timed != 0 || !e.Plain()) {
			m.stalls(e, weakUnless(note.flags&timed != 0 || m.lastSync == hook.Clock))
		}
	}
}

// stateAfter is a hash of the state in which a goroutine runs next.
func (m *miner) stateAfter(next sim.ID) uint64 { return sim.Mix(m.order, m.chains[next]) }

// others offers the turn to each goroutine that could have had it, but one.
func (m *miner) others(e *sim.Event, except sim.ID, preempts bool, extra int32) {
	for _, id := range m.run.Ready(e) {
		alt := alternative{preempts: preempts, extra: extra}
		if id < 0 {
			if e.ChangesTurn() { // it gets the turn anyway once the others have nothing to do
				alt.preempts = true
			}
			id, alt.extra = -id, weakCost
		}
		if id != except {
			alt.To, alt.state, alt.place = m.run.Name(id), m.stateAfter(id), uint64(e.Site)+uint64(e.G)<<8+uint64(id)
			first := m.preempted
			alt.joins = first != nil && first.Place == e.Place && first.G != e.G && first.G != id
			m.offer(e, alt)
		}
	}
}

// stalls offers to let time pass until the first timer, and the last in reach.
func (m *miner) stalls(e *sim.Event, extra int32) {
	var first, last time.Duration
	for _, deadline := range m.deadlines {
		if d := time.Duration(deadline - m.now); m.stalled+d <= m.opts.Stall {
			last = max(last, d)
			if first == 0 || d < first {
				first = d
			}
		}
	}
	for _, d := range [...]time.Duration{first, last} {
		if d > 0 {
			m.offer(e, alternative{
				Departure: sim.Departure{Stall: d}, state: sim.Mix(m.order, uint64(d)), preempts: true, extra: extra,
				place: uint64(e.Site) + uint64(d),
			})
		}
	}
}

func weakUnless(strong bool) int32 {
	if strong {
		return 0
	}
	return weakCost
}

// offer queues a candidate, unless its state has been reached as cheaply before.
func (m *miner) offer(e *sim.Event, alt alternative) {
	s := m.search
	preemptions, cost := m.preemptions, m.cost+choiceCost+alt.extra
	if alt.preempts {
		preemptions, cost = preemptions+1, m.cost+preemptCost+alt.extra
	}
	// A long queue will not get as far as a second preemption.
	tooDeep := !m.opts.Exhaustive && preemptions > 1 && len(s.queue) > 256
	// Two waiters that both miss a wake-up are as common a bug as one, so a shallow search tries them too.
	bound := m.opts.Bound
	if m.opts.Shallow && alt.joins {
		bound++
	}
	if preemptions > bound || m.opts.Shallow && alt.extra >= weakCost || tooDeep {
		s.beyond = true
		return
	}
	if !s.first(alt.state, preemptions) {
		return
	}
	if m.opts.Parts > 0 && s.count == 1 {
		s.dealt++
		if s.dealt%m.opts.Parts != m.opts.Part {
			return
		}
	}
	if m.opts.Exhaustive {
		cost = int32(preemptions)
	}
	if m.taken == nil {
		m.taken = slices.Clone(m.run.Taken)
	}
	s.offered++
	c := candidate{
		prefix: m.taken[:m.choices], last: sim.Choice{Point: m.run.PointOf(e), Departure: alt.Departure},
		place: sim.Mix(alt.place, uint64(m.preemptions)), cost: cost, tie: uint32(s.random.draw()), number: s.offered,
	}
	c.score = s.score(&c)
	s.queue.push(c)
}
