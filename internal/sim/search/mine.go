package search

import (
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
)

// A miner walks an analysed execution and offers the candidates in it.
type miner struct {
	*Search
	run   *sim.Run
	taken sim.Schedule // a copy of the run's, which candidates share

	// As of the event in hand.
	switches    int
	preemptions int
	cost        int32
	now         int64
	stalled     time.Duration
	deadlines   []int64
	lastSync    hook.Kind // of the last event that was not a plain access
}

func (m *miner) mine() {
	a := &m.analysis
	m.now = sim.Epoch
	m.chains = append(m.chains[:0], make([]uint64, m.run.Goroutines())...)
	chains := m.chains
	order := uint64(0) // the happens-before order of all events so far
	stalling := false
	for i := range a.notes {
		e, note := &m.run.Events[i], &a.notes[i]
		if m.opts.Unpruned {
			note.flags |= racy | timed
		}
		if e.Step != 0 {
			m.decision(e, note, order, chains)
		}
		if !e.Plain() {
			m.lastSync = e.Kind
		}
		if e.Chosen {
			m.switches++
			m.cost += choiceCost
		}
		switch e.Kind {
		case sim.Preempt, sim.Stall:
			m.preemptions++
			m.cost += preemptCost - choiceCost
			stalling = e.Kind == sim.Stall
		case sim.Wake:
			chains[e.Arg] = sim.Mix(chains[e.Arg], note.hash)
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
			order = sim.Mix(order, note.hash+uint64(e.G))
		} else {
			order += note.hash
		}
		if note.hash != 0 {
			chains[e.G] = note.hash
		}
	}
}

const maxConflicts = 64

// decision offers the alternatives to what was decided at e.
func (m *miner) decision(e *sim.Event, note *note, order uint64, chains []uint64) {
	at := sim.Switch{G: e.G, Step: e.Step}
	others := func(except sim.ID, preempts bool, extra int32) {
		for _, id := range m.run.Ready(e) {
			if at.To = id; id != except {
				m.offer(sim.Mix(order, chains[id]), at, preempts, extra, uint64(e.Site)+uint64(e.G)<<8+uint64(id))
			}
		}
		at.To = 0
	}
	switch {
	case e.Kind == hook.Choose:
		choice := sim.Mix(order, chains[e.G])
		m.first(sim.Mix(choice, uint64(e.Arg)), m.preemptions)
		for c := range int32(64) {
			if at.Case = c + 1; e.Addr&(1<<c) != 0 {
				m.offer(sim.Mix(choice, uint64(c)), at, false, 0, uint64(e.Site)+uint64(c))
			}
		}

	case e.Kind == sim.Stall:
	case e.ChangesTurn():
		preempts := e.Kind == sim.Preempt
		price := m.preemptions
		if preempts {
			price++
		}
		m.first(sim.Mix(order, chains[e.Arg]), price)
		others(sim.ID(e.Arg), preempts, 0)
		if e.Kind == sim.Pass && note.flags&yielded != 0 { // Gosched need not switch
			at.To = e.G
			m.offer(sim.Mix(order, chains[e.G]), at, true, weakCost, uint64(e.Site))
		}

	default:
		if note.flags&racy != 0 && m.opts.Shallow && len(m.Conflicts) < maxConflicts && !slices.Contains(m.Conflicts, e.Site) {
			m.Conflicts = append(m.Conflicts, e.Site)
		}
		if note.flags&(racy|overtaken) != 0 {
			m.first(sim.Mix(order, chains[e.G]), m.preemptions)
			others(sim.Root, true, weakUnless(note.flags&racy != 0))
		}
		if len(m.deadlines) > 0 && (note.flags&timed != 0 || !e.Plain()) {
			m.stalls(at, e, order, weakUnless(note.flags&timed != 0 || m.lastSync == hook.Clock))
		}
	}
}

// stalls offers to let time pass until the first timer, and the last in reach.
func (m *miner) stalls(at sim.Switch, e *sim.Event, order uint64, extra int32) {
	var first, last time.Duration
	for _, deadline := range m.deadlines {
		if d := time.Duration(deadline - m.now); m.stalled+d <= m.opts.Stall {
			if last = max(last, d); first == 0 || d < first {
				first = d
			}
		}
	}
	for _, at.Stall = range [...]time.Duration{first, last} {
		if at.Stall > 0 {
			m.offer(sim.Mix(order, uint64(at.Stall)), at, true, extra, uint64(e.Site)+uint64(at.Stall))
		}
	}
}

func weakUnless(strong bool) int32 {
	if strong {
		return 0
	}
	return weakCost
}

// offer queues a candidate, unless its choice has been made as cheaply before.
func (m *miner) offer(choice uint64, last sim.Switch, preempts bool, extra int32, place uint64) {
	preemptions, cost := m.preemptions, m.cost+choiceCost+extra
	if preempts {
		preemptions, cost = preemptions+1, m.cost+preemptCost+extra
	}
	// A long queue will not get as far as a second preemption.
	if preemptions > m.opts.Bound || m.opts.Shallow && extra >= weakCost || !m.opts.Exhaustive && preemptions > 1 && len(m.queue) > 256 {
		m.beyond = true
		return
	}
	if !m.first(choice, preemptions) {
		return
	}
	if m.opts.Parts > 0 && m.count == 1 {
		if m.dealt++; m.dealt%m.opts.Parts != m.opts.Part {
			return
		}
	}
	if m.opts.Exhaustive {
		cost = int32(preemptions)
	}
	if m.taken == nil {
		m.taken = slices.Clone(m.run.Taken)
	}
	c := candidate{prefix: m.taken[:m.switches], last: last, place: sim.Mix(place, uint64(m.preemptions)), cost: cost, tie: uint32(m.draw())}
	c.score = m.score(&c)
	m.queue.push(c)
}
