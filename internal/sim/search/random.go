package search

import "github.com/unravel-go/unravel/internal/sim"

// A source is a sequence of random numbers.
type source uint64

func (s *source) draw() uint64 {
	*s++
	return sim.Mix(uint64(*s), 0)
}

// newSeed returns one that gives other map orders, select cases and random numbers.
func (s *source) newSeed() uint64 { return s.draw() >> 44 }

// below returns a number from 0 up to n.
func (s *source) below(n int) int { return int(s.draw() % uint64(n)) }

// oneIn is true once in n times.
func (s *source) oneIn(n int) bool { return s.below(n) == 0 }

// fraction returns a number from 0 up to 1.
func (s *source) fraction() float64 { return float64(s.draw()>>11) / (1 << 53) }

// maxChoices is the most that a strategy makes in one execution, which bounds its schedule.
const maxChoices = 20_000

// priorities is a strategy that runs the goroutine with the highest of random priorities. It
// changes them in one of two ways, by its seed:
//
//   - PCT (Burckhardt et al., 2010) drops the running goroutine to the bottom at a
//     few random steps.
//   - POS (Yuan et al., 2018) draws a new priority for a goroutine after each of
//     its steps, and for those that wait at the same address.
type priorities struct {
	random  source
	pct     bool
	plain   bool // whether plain accesses count as steps
	changes [4]int
	steps   int
	floor   uint64
	of      []uint64  // by goroutine; 0 until drawn
	waiting []uintptr // by goroutine: the address that it last stood before
}

// reset starts an execution that is expected to have so many decisions at synchronization, and in all.
func (p *priorities) reset(seed uint64, syncSteps, allSteps int) *priorities {
	*p = priorities{random: source(seed), floor: 1 << 32, of: p.of[:0], waiting: p.waiting[:0]}
	p.pct, p.plain = p.random.oneIn(2), p.random.oneIn(8)
	length := syncSteps
	if p.plain {
		length = allSteps
	}
	for i := range 2 + p.random.below(3) {
		p.changes[i] = 1 + p.random.below(max(length, 1))
	}
	return p
}

func (p *priorities) priority(id sim.ID) *uint64 {
	for len(p.of) <= int(id) {
		p.of, p.waiting = append(p.of, 0), append(p.waiting, 0)
	}
	if p.of[id] == 0 {
		p.of[id] = p.random.draw() | 1<<63
	}
	return &p.of[id]
}

// Decide implements sim.Strategy.
func (p *priorities) Decide(r *sim.Run, at *sim.Event, usual sim.ID) sim.Departure {
	switch {
	case len(r.Taken) >= maxChoices:
		return sim.Departure{}
	case at.Kind == sim.Block:
		return p.highest(r, usual)
	case !isStep(at) || usual != at.G || at.Plain() && !p.plain: // fairness comes before strategy
		return sim.Departure{}
	}
	p.steps++
	own := p.priority(at.G)
	changes := p.steps == p.changes[0] || p.steps == p.changes[1] || p.steps == p.changes[2] || p.steps == p.changes[3]
	switch {
	case changes && p.random.oneIn(4):
		return sim.Departure{Stall: r.UntilDeadline()}
	case p.pct && changes:
		p.floor--
		*own = p.floor
	case !p.pct:
		*own = 0
		for _, id := range r.Runnable() {
			if other := p.priority(id); p.waiting[id] == p.waiting[at.G] {
				*other = 0
			}
		}
		p.waiting[at.G] = at.Addr
	}
	return p.highest(r, at.G)
}

func (p *priorities) highest(r *sim.Run, best sim.ID) sim.Departure {
	for _, id := range r.Runnable() {
		if mine := *p.priority(id); mine > *p.priority(best) && !r.Spinning(id) {
			best = id
		}
	}
	return sim.Departure{To: r.Name(best)}
}
