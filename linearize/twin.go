package linearize

import "reflect"

// Completed calls are twins if they overlap, and have equal inputs and outputs. Twins
// can swap places in any order, so a crowded search takes the one that returns sooner.

const noTwin, unknownTwin = -1, -2

// hasElder reports whether c may take a twin of e that returns sooner.
func (s *search[S, I, O]) hasElder(c *config[S], e *entry) bool {
	// The last call may be tried with other outputs, so it is nobody's twin.
	if !s.crowded || e.timedOut || e.to >= s.goal-1 {
		return false
	}
	for i := s.twin(e.to); i >= c.pos; i = s.twin(i) {
		if elder := &s.calls[i]; elder.from <= c.pos && !c.taken.has(elder.slot) {
			return true
		}
	}
	return false
}

// twin returns the last twin of call p that returns before it.
func (s *search[S, I, O]) twin(p int32) int32 {
	if s.twins[p] == unknownTwin {
		s.twins[p] = s.findTwin(p)
	}
	return s.twins[p]
}

func (s *search[S, I, O]) findTwin(p int32) int32 {
	call := &s.history[s.calls[p].call]
	if !isComparable(&call.Input) || !isComparable(&call.Output) {
		return noTwin
	}
	for i := p - 1; i >= s.calls[p].from; i-- {
		s.tick()
		if other := &s.history[s.calls[i].call]; any(other.Input) == any(call.Input) && any(other.Output) == any(call.Output) {
			return i
		}
	}
	return noTwin
}

// isComparable reports whether == can compare *v with anything, and not panic.
func isComparable[T any](v *T) bool { return reflect.ValueOf(v).Elem().Comparable() }
