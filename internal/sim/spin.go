package sim

import "slices"

// A goroutine spins if it has taken the same steps this many times over, and
// nothing was written meanwhile.
const spinRepeats = 2

// spin finds a cycle in the steps of a goroutine, in the manner of Brent's
// algorithm: it marks a step, and moves the mark after ever longer waits.
type spin struct {
	// writes is fairness.writes at the last step. Any write starts the search afresh.
	writes int
	// mark is the hash of the marked step.
	mark uint64
	// lap and lastLap are hashes of the steps between visits to the mark. With a new mark, lastLap is 1,
	// so that it differs from an empty lap.
	lap, lastLap uint64
	// age counts the steps since the mark was set or a lap was repeated. At maxAge the mark moves.
	age, maxAge int32
	// repeats counts the laps in a row that were like the one before.
	repeats int32
}

func (s *spin) observe(step uint64, writes int) {
	switch {
	case s.writes != writes:
		*s = spin{writes: writes, mark: step, lastLap: 1, maxAge: 4}
	case step == s.mark && s.lap == s.lastLap:
		s.repeats++
		s.lap, s.maxAge, s.age = 0, max(s.age, 1), 0
	case s.age >= s.maxAge:
		*s = spin{writes: writes, mark: step, lastLap: 1, maxAge: 2*s.maxAge + 1}
	case step == s.mark:
		s.lap, s.lastLap, s.repeats = 0, s.lap, 0
		s.age++
	default:
		s.lap = s.lap*31 + step
		s.age++
	}
}

func (r *Run) spinning(g *goroutine) bool {
	return g.spin.repeats >= spinRepeats && g.spin.writes == r.fairness.writes && g.grace == 0
}

// grace is how many steps a goroutine that seems to spin may take when a choice gives it the turn. A
// loop that reads the same thing a few times, and then ends, looks no different until it does.
const grace = 500

// useGrace counts a step of g against its grace.
func (r *Run) useGrace(g *goroutine) {
	g.grace--
	if g.spin.repeats < spinRepeats {
		g.grace = 0
	} else if g.grace == 0 {
		r.Futile = true
	}
}

// allSpinning reports whether the runnable goroutines have all been spinning for a while. A few
// repeats prove nothing, since the root may get the turn in the middle of any short loop.
func (r *Run) allSpinning() bool {
	if r.busy() && r.fairness.spun <= spinLimit {
		return false
	}
	for _, id := range r.ready.ids {
		if !r.spinning(r.goroutines[id]) {
			return false
		}
	}
	return true
}

// mayFinish reports whether the runnable goroutines may yet come to an end, with nothing to wait for.
func (r *Run) mayFinish() bool {
	if r.config.Patient && r.config.Function && r.fairness.spun <= r.config.MaxSteps/8 {
		return true
	}
	return !r.allSpinning()
}

// endless has the sites of loops that spun for as long as a patient execution allows. They
// wait for another goroutine, and a model that is run many times need not prove that again.
var endless = map[uintptr]bool{}

// allWaiting reports whether the step e, and those that the runnable goroutines stand
// before, are in such loops. All of them are spinning.
func (r *Run) allWaiting(e *Event) bool {
	if r.fairness.spun-r.fairness.spunBefore > r.config.MaxSteps/8 && !endless[e.Site] {
		endless[e.Site] = true
		return false // the rest of the loop comes first
	}
	mayEnd := func(id ID) bool { return !endless[r.goroutines[id].next.Site] }
	return endless[e.Site] && !slices.ContainsFunc(r.ready.ids, mayEnd)
}
