package methods

import (
	"slices"
	"strings"
)

// A method such as SendOnce(id, send) runs its callback only if no earlier call has. If the callback returns
// only an error, no result shows that it ran twice, so whether it ran becomes a part of the result. For any
// other method that would be wrong, since it may run its callback and then start again after a conflict.

// ranMarks end the result of such a call if it has succeeded, by whether it has run its callback.
var ranMarks = map[bool]string{true: " after running its callback", false: " without running its callback"}

// isAction reports whether p is a callback that is run for its effect, and only says how that went.
func (p *param) isAction() bool {
	return p.returnsOnlyError() && !p.isSink
}

// inferOnce finds the methods that run an action at first, and succeed without it when the call is repeated.
func (in *inference) inferOnce() {
	for _, m := range in.ordinary() {
		takesAction := slices.ContainsFunc(m.params, func(p param) bool { return p.isAction() })
		// Its recorder is to count the runs of the action alone.
		sharesRecorder := m.shows() || slices.ContainsFunc(m.params, func(p param) bool { return p.isTask() })
		if !takesAction || sharesRecorder || len(m.results) == 0 || !in.scheduled() {
			continue
		}
		in.of(m).RunsOnce = true // so that the probes record it
		in.of(m).RunsOnce = in.runsOnce(m) && !in.showsStateToAction(m)
	}
}

func (in *inference) runsOnce(m *method) bool {
	calls := in.one(m)
	found := in.try(calls, in.again(calls))
	return found.succeeded() && strings.HasSuffix(found.answer(), ranMarks[false]) &&
		strings.HasSuffix(found.outcomes[len(calls)-1].result.text, ranMarks[true])
}

// showsStateToAction reports whether what an action is given depends on calls with other keys. The
// action is then a check of that state, as in an optimistic transaction, which does no harm if it runs in vain.
func (in *inference) showsStateToAction(m *method) bool {
	call := in.sample(m, 2, 2)
	alone, afterOther := in.try(call), in.try(in.one(m), call)
	if !m.keyed() || !alone.succeeded() || !afterOther.succeeded() {
		return false
	}
	return shownWords(&alone.last().result) != shownWords(&afterOther.last().result)
}
