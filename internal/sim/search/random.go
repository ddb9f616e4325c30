package search

import "github.com/unravel-go/unravel/internal/sim"

// randomStrategy runs the goroutine with the highest of random priorities. It
// changes them in one of two ways, by its seed:
//
//   - PCT (Burckhardt et al., 2010) drops the running goroutine to the bottom at a
//     few random steps.
//   - POS (Yuan et al., 2018) draws a new priority for a goroutine after each of
//     its steps, and for those that wait at the same address.
type randomStrategy struct {
	rand       uint64
	pct        bool
	plain      bool // whether plain accesses count as steps
	changes    [4]int
	steps      int
	floor      uint64
	priorities []uint64  // by goroutine; 0 until drawn
	waiting    []uintptr // by goroutine: the address that it last stood before
	// The decisions of the last execution: those at synchronization, and all.
	syncSteps, allSteps int
}

func (s *randomStrategy) observe(r *sim.Run) {
	s.syncSteps, s.allSteps = 1, 1
	for i := range r.Events {
		if e := &r.Events[i]; e.Step != 0 {
			if s.allSteps++; !e.Plain() {
				s.syncSteps++
			}
		}
	}
}

func (s *randomStrategy) reset(seed uint64) *randomStrategy {
	s.rand, s.steps, s.floor = seed, 0, 1<<32
	s.priorities, s.waiting = s.priorities[:0], s.waiting[:0]
	s.pct, s.plain = s.draw()%2 == 0, s.draw()%8 == 0
	length := s.syncSteps
	if s.plain {
		length = s.allSteps
	}
	s.changes = [4]int{}
	for i := range 2 + s.draw()%3 {
		s.changes[i] = 1 + int(s.draw()%uint64(length))
	}
	return s
}

func (s *randomStrategy) draw() uint64 {
	s.rand++
	return sim.Mix(s.rand, 1)
}

func (s *randomStrategy) priority(id sim.ID) *uint64 {
	for len(s.priorities) <= int(id) {
		s.priorities, s.waiting = append(s.priorities, 0), append(s.waiting, 0)
	}
	if s.priorities[id] == 0 {
		s.priorities[id] = s.draw() | 1<<63
	}
	return &s.priorities[id]
}

// Pick implements sim.Strategy.
func (s *randomStrategy) Pick(step *sim.Event, ready []sim.ID) sim.ID {
	if step == nil {
		return s.highest(ready[0], ready)
	}
	if step.Plain() && !s.plain {
		return step.G
	}
	s.steps++
	own := s.priority(step.G)
	changes := s.steps == s.changes[0] || s.steps == s.changes[1] || s.steps == s.changes[2] || s.steps == s.changes[3]
	switch {
	case changes && s.draw()%4 == 0:
		return sim.Root
	case s.pct && changes:
		s.floor--
		*own = s.floor
	case !s.pct:
		*own = 0
		for _, id := range ready {
			if p := s.priority(id); s.waiting[id] == s.waiting[step.G] {
				*p = 0
			}
		}
		s.waiting[step.G] = step.Addr
	}
	return s.highest(step.G, ready)
}

func (s *randomStrategy) highest(best sim.ID, ready []sim.ID) sim.ID {
	for _, id := range ready {
		if mine := *s.priority(id); mine > *s.priority(best) {
			best = id
		}
	}
	return best
}
