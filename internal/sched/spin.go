package sched

// A goroutine spins if it has taken the same steps this many times over, and
// nothing was written meanwhile.
const spinRepeats = 2

// spin finds a cycle in the steps of a goroutine, in the manner of Brent's
// algorithm: it marks a step, and moves the mark after ever longer waits.
type spin struct {
	writes        int
	mark          uint64
	lap, lastLap  uint64 // hashes of the steps between visits to the mark
	age, patience int32
	repeats       int32
}

func (s *spin) observe(step uint64, writes int) {
	switch {
	case s.writes != writes:
		*s = spin{writes: writes, mark: step, lastLap: 1, patience: 4}
	case step == s.mark && s.lap == s.lastLap:
		s.repeats++
		s.lap, s.patience, s.age = 0, max(s.age, 1), 0
	case s.age >= s.patience:
		*s = spin{writes: writes, mark: step, lastLap: 1, patience: 2*s.patience + 1}
	case step == s.mark:
		s.lap, s.lastLap, s.repeats = 0, s.lap, 0
		s.age++
	default:
		s.lap = s.lap*31 + step
		s.age++
	}
}

func (r *Run) spinning(g *goroutine) bool {
	return g.spin.repeats >= spinRepeats && g.spin.writes == r.writes
}

func (r *Run) allSpinning() bool {
	for _, id := range r.ready {
		if !r.spinning(r.goroutines[id]) {
			return false
		}
	}
	return true
}
