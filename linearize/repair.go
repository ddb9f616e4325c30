package linearize

// repair returns a config beyond the position at which the current order is
// stuck, or false if there is none.
//
// Finding a way past and refuting it locally can each take for ever where the
// other is quick, so they take turns, with more effort in each round.
func (s *search[S, I, O]) repair(stuck int32) (config[S], bool) {
	stride := s.budget.opts.stride
	end := min(stuck+2*stride, s.goal)
	if last := s.tryFewTimedOut(stuck, end); last != nil {
		return last.config, true
	}

	noRefutationFrom := len(s.checkpoints) // no refutation can start at or after it
	for effort := s.budget.opts.effort; ; effort = min(4*effort, noLimit) {
		if last := s.tryRandomOrders(stuck, end, effort/s.budget.opts.effort-1); last != nil {
			return last.config, true
		}
		searching, refuting := true, s.hasOverwrites
		if !refuting && !s.manyOverlap {
			effort = noLimit
		}
		at := len(s.checkpoints)
		for back := 2 * int64(stride); at > 0 && (searching || refuting); back *= 2 {
			at = s.before(at, stuck, back)
			cut := s.checkpoints[at].pos
			if searching {
				s.dead.horizon = cut - 1024
				last, outcome := s.resume(at, window[S]{end: end, table: &s.dead, effort: effort})
				if last != nil {
					return last.config, true
				}
				searching = outcome == exhausted
				if searching && at == 0 {
					return config[S]{}, false
				}
			}
			if refuting && 0 < at && at < noRefutationFrom {
				switch s.refute(cut, end, effort) {
				case exhausted:
					return config[S]{}, false
				case reached:
					noRefutationFrom = at
				case abandoned:
					refuting = false
				}
			}
		}
	}
}

// tryRandomOrders looks for a way past with a number of short searches, each of which
// tries calls in another order. When many calls overlap, one early mistake can cost a
// search all its effort.
func (s *search[S, I, O]) tryRandomOrders(stuck, end int32, tries int) *node[S] {
	if !s.manyOverlap {
		return nil
	}
	defer func() { s.shuffle = 0 }()
	for try := range tries {
		s.shuffle = mix(uint64(s.steps)) | 1
		at := s.before(len(s.checkpoints), stuck, int64(len(s.slots))<<(try%4)/4)
		if last, _ := s.resume(at, window[S]{end: end, table: &s.dead, effort: s.budget.opts.effort}); last != nil {
			return last
		}
	}
	return nil
}

// tryFewTimedOut looks for a way past that takes few timed-out calls. Left to itself
// a search spends them freely, and one may be missed much later, when it is
// costly to come back. In a short history it never is.
func (s *search[S, I, O]) tryFewTimedOut(stuck, end int32) *node[S] {
	short := int(s.budget.opts.long)
	if len(s.timedOut) > fewTimedOut {
		short /= 64
	}
	if len(s.timedOut) == 0 || s.timedOut[0].from >= end || len(s.calls) < short {
		return nil
	}
	for _, recent := range []bool{true, false} {
		if recent && s.kinds <= 2*recentTimedOut {
			continue
		}
		for _, try := range allowances {
			s.scratch.reset()
			at := s.before(len(s.checkpoints), stuck, int64(try.strides*s.budget.opts.stride))
			w := window[S]{
				end: end, table: &s.scratch, effort: 4 * s.budget.opts.effort,
				timeouts: limited, allowance: try.allowance, recent: recent,
			}
			if last, _ := s.resume(at, w); last != nil {
				return last
			}
		}
	}
	return nil
}

// allowances is how many timed-out calls to allow, and how far to go back, in turn.
var allowances = []struct{ allowance, strides int32 }{{0, 2}, {1, 2}, {0, 8}, {1, 8}, {2, 4}, {2, 16}}

// before returns the last checkpoint below at that is at least back returns
// before pos, or else the first.
func (s *search[S, I, O]) before(at int, pos int32, back int64) int {
	for at--; at > 0 && int64(pos-s.checkpoints[at].pos) < back; {
		at--
	}
	return at
}

// resume explores w from a checkpoint. If that reaches the end, its path
// becomes the current order, and resume returns the last node.
func (s *search[S, I, O]) resume(at int, w window[S]) (*node[S], outcome) {
	outcome, last := s.explore(&s.checkpoints[at], w)
	if outcome != reached {
		return nil, outcome
	}
	s.checkpoints = s.checkpoints[:at+1]
	s.adopt(last)
	return last, reached
}

// adopt extends the checkpoints along the path that ends at n.
func (s *search[S, I, O]) adopt(n *node[S]) {
	if n.parent != nil {
		s.adopt(n.parent)
		s.checkpoint(&n.config)
	}
}

// refute is exhausted only if no order at all gets from position cut to end.
//
// It starts from a config that stands for any state, accepts every call and has
// used no timed-out one. The state becomes known at an overwrite that started after
// the cut, since only that cannot have been taken before it. Every real order
// maps to a path from there, so if no path reaches the end, no order does.
func (s *search[S, I, O]) refute(cut, end int32, effort int) outcome {
	s.cut = cut
	defer func() { s.cut = noCut }()
	start := config[S]{pos: cut, anyState: true}
	s.takeReads(&start)
	if start.pos >= end {
		return reached
	}
	try := func(rule timeoutRule) outcome {
		s.scratch.reset()
		outcome, _ := s.explore(&start, window[S]{end: end, table: &s.scratch, timeouts: rule, effort: effort})
		return outcome
	}
	outcome := try(once)
	if outcome == abandoned && len(s.timedOut) > 0 {
		// A looser path says nothing of this cut, but a farther one may do.
		outcome = try(unlimited)
		if outcome == reached {
			return inconclusive
		}
	}
	return outcome
}
