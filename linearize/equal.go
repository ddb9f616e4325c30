package linearize

import "reflect"

// Two completed calls that overlap, and have equal inputs and outputs, can swap places
// in any order. So when many calls overlap, the search takes the one that returns sooner.

// What search.equalCalls holds in place of a position.
const (
	noEqualCall = -1
	notLookedUp = -2
)

// hasEarlierEqual reports whether c may take a call that equals e and returns sooner.
func (s *search[S, I, O]) hasEarlierEqual(c *config[S], e *entry) bool {
	// The last call may be tried with other outputs, so it counts as equal to none.
	if !s.manyOverlap || e.timedOut || e.to >= s.goal-1 {
		return false
	}
	for i := s.previousEqual(e.to); i >= c.pos; i = s.previousEqual(i) {
		if earlier := &s.calls[i]; earlier.from <= c.pos && !c.taken.has(earlier.slot) {
			return true
		}
	}
	return false
}

// previousEqual returns the last call that equals call p and returns while it runs.
func (s *search[S, I, O]) previousEqual(p int32) int32 {
	if s.equalCalls[p] == notLookedUp {
		s.equalCalls[p] = s.findPreviousEqual(p)
	}
	return s.equalCalls[p]
}

func (s *search[S, I, O]) findPreviousEqual(p int32) int32 {
	call := &s.history[s.calls[p].call]
	if !s.alwaysComparable && (!isComparable(&call.Input) || !isComparable(&call.Output)) {
		return noEqualCall
	}
	for i := p - 1; i >= s.calls[p].from; i-- {
		s.tick()
		other := &s.history[s.calls[i].call]
		if any(other.Input) == any(call.Input) && any(other.Output) == any(call.Output) {
			return i
		}
	}
	return noEqualCall
}

// isComparable reports whether == can compare *v with anything, and not panic.
func isComparable[T any](v *T) bool { return reflect.ValueOf(v).Elem().Comparable() }

// isAlwaysComparable reports whether that holds for each value of a type, which saves
// asking of each.
func isAlwaysComparable(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Interface:
		return false
	case reflect.Array:
		return isAlwaysComparable(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isAlwaysComparable(field.Type) {
				return false
			}
		}
	}
	return t.Comparable()
}
