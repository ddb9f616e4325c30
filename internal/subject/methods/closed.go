package methods

// This file tells whether the clean-up should close an instance that the scenario has closed already.
// Closing again would end, and so hide, a goroutine that a call started while the instance was being closed.

// closing is what the calls of one execution have done about the default clean-up.
type closing struct {
	// succeeded says that a call of it has.
	succeeded bool
	// late has the calls that began after one had begun, and restarted says that one of them started a goroutine.
	late      callSet
	restarted bool
}

func (inst *instance) noteStartForClosing(c *call) {
	if !inst.script.env.Stress && !c.method.closes && inst.wasCalled(inst.maker.closer).Load() {
		inst.closing.late |= only(c.number)
	}
}

func (inst *instance) noteReturnForClosing(c *call, r *result) {
	switch {
	case inst.script.env.Stress:
	case c.Method == inst.maker.closer && !r.refused():
		inst.closing.succeeded = true
	case inst.closing.late.has(c.number) && inst.world.Mark().Spawned:
		inst.closing.restarted = true
	}
}

// isClosedForGood reports whether the scenario's own call of the closer must have ended all goroutines.
func (inst *instance) isClosedForGood(closer string) bool {
	s := inst.script
	m := s.program.byName[closer]
	if m == nil || !s.contracts.of(m).Final || s.env.Stress {
		return false
	}
	return s.probing || inst.closing.succeeded && !inst.closing.restarted
}
