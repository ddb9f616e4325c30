package methods

import (
	"reflect"
	"slices"

	"github.com/unravel-go/unravel/internal/subject"
)

// This file compares handles by identity, in the two cases where that is what a type
// promises: a pool does not lend one thing twice, and a registry does not make two.

// Twins are two calls whose handles must be one thing in the model if they were in the
// execution, and otherwise two.
type twins struct {
	first, second uint8
	same          bool
}

// other returns the twin of a call, or -1.
func (t twins) other(call uint8) int {
	if call != t.first && call != t.second {
		return -1
	}
	return int(t.first + t.second - call)
}

// findTwins adds the loans that were one thing and held at once, and the pieces of shared
// state that were two though asked for at once and alike.
func (s *script) findTwins(h *subject.History, inst *instance, found []twins) []twins {
	for b := 0; b < len(s.calls) && s.ownModel(); b++ { // another model may make its handles as it likes
		second := inst.results[b].handle
		for a := 0; a < b && h.Calls[b].End != 0 && second.IsValid(); a++ {
			first := inst.results[a].handle
			if h.Calls[a].End == 0 || !first.IsValid() {
				continue
			}
			same, loans := identical(first, second), s.calls[a].method.loan > 0 && s.calls[b].method.loan > 0
			alike := s.calls[a].method == s.calls[b].method && reflect.DeepEqual(s.calls[a].key(), s.calls[b].key())
			if loans && same && s.heldAt(h, a, h.Calls[b].End) && s.heldAt(h, b, h.Calls[a].End) ||
				!loans && !same && alike && h.Calls[a].Overlaps(&h.Calls[b]) {
				found = append(found, twins{uint8(a), uint8(b), same})
			}
		}
	}
	return found
}

// heldAt reports whether no call had begun to end the loan of another by a stamp.
func (s *script) heldAt(h *subject.History, lender int, stamp int64) bool {
	for n := range s.calls {
		if s.calls[n].lender == &s.calls[lender] && h.Calls[n].Start != 0 && h.Calls[n].Start < stamp {
			return false
		}
	}
	return true
}

func identical(a, b reflect.Value) bool {
	if a.Kind() == reflect.Interface && b.Kind() == reflect.Interface {
		a, b = a.Elem(), b.Elem()
	}
	return (a.Kind() == reflect.Pointer || a.Kind() == reflect.Chan) && b.IsValid() && a.Type() == b.Type() && a.Equal(b)
}

// twinsAgree reports whether a call and its twins are in a state of the model as they were
// in the execution, as far as they have returned.
func (j *judge) twinsAgree(n *node, call uint8) bool {
	return !slices.ContainsFunc(j.twins, func(t twins) bool {
		a, b := n.result(t.first), n.result(t.second)
		return t.other(call) >= 0 && a != nil && b != nil && identical(a.handle, b.handle) != t.same
	})
}

// blameTwins completes a finding for whose call no other result is expected, if it has a twin.
func (j *judge) blameTwins(f *subject.Finding) bool {
	for _, t := range j.twins {
		other := t.other(uint8(f.Call))
		if other < 0 {
			continue
		}
		f.Message, f.Mark = " returned two different things, but in every order of these calls they return the same", "another one"
		if t.same {
			f.Message, f.Mark = " returned the same thing and held it at once, which they do in no order of these calls", "lent twice"
		}
		f.Message = j.Describe(other) + " and " + j.Describe(f.Call) + f.Message
		return true
	}
	return false
}
