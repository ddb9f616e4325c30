package linearize

// A config is a point in the search: what is left of the history, and the
// state of the model. It alone decides what can follow, so a history can be
// cut at any config.
type config[S any] struct {
	state S
	taken bits   // the calls after pos that are already in the order
	used  bits   // the timed-out calls that are in the order
	trail *trail // the order itself, if the search records it
	pos   int32  // the first completed call that is not in the order
	// Overwrites that started before this position may be skipped. See overwrite.go.
	skipBefore int32
	// anyState means that state stands for every state. See search.refute.
	anyState bool
}

// step runs the model on one call.
func (s *search[S, I, O]) step(state S, e *entry) (S, bool) {
	s.tick()
	c := &s.history[e.call]
	if e.timedOut {
		return s.model.Effect(state, c.Input), true
	}
	if s.probed(e) {
		s.probe.visit(state)
	}
	return s.model.Step(state, c.Input, c.Output)
}

// passTaken moves c.pos past the calls that are taken, and frees their slots.
func (s *search[S, I, O]) passTaken(c *config[S]) {
	for int(c.pos) < len(s.calls) && c.taken.has(s.calls[c.pos].slot) {
		c.taken.flip(s.calls[c.pos].slot)
		c.pos++
	}
}

// takeReads moves c.pos past the calls that are taken, and takes each read that
// has started and is legal. That loses no order: wherever such a read stands
// later, moving it here changes no state and breaks no real-time edge. It
// reports whether it took any.
func (s *search[S, I, O]) takeReads(c *config[S]) (tookAny bool) {
	tried := int32(-1) // reads that had started by this position were tried
	for {
		s.passTaken(c)
		if s.reads == 0 || c.pos == tried || c.pos >= s.goal {
			return tookAny
		}
		for i := c.pos; int(i) < len(s.calls); i = s.started(i+1, c.pos) {
			e := &s.calls[i]
			if !e.read || e.from <= tried || c.taken.has(e.slot) {
				continue
			}
			legal := c.anyState
			if !legal {
				_, legal = s.step(c.state, e)
			}
			if legal {
				c.taken.flip(e.slot)
				s.record(c, e, false)
				tookAny = true
			}
		}
		tried = c.pos
	}
}

// isTaken reports whether the completed call e, at or after c.pos, is in the
// order. Until it starts, its slot is another call's.
func (s *search[S, I, O]) isTaken(c *config[S], e *entry) bool {
	return e.from <= c.pos && c.taken.has(e.slot)
}
