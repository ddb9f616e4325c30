package methods

import (
	"slices"
	"strings"
)

// A method such as SendOnce(id, send) runs its callback only if no earlier call has. If the callback returns
// only an error, no result shows that it ran twice, so whether it ran becomes a part of the result. For any
// other method that would be wrong, since it may run its callback and then start again after a conflict.

// ranMark ends the result of such a call if it has succeeded, and has run its callback.
const ranMark = " after running its callback"

// isAction reports whether p is a callback that is run for its effect, and only says how that went.
func (p *param) isAction() bool {
	return p.role == callback && !p.isSink && p.typ.NumOut() == 1 && p.typ.Out(0) == errorType
}

// inferOnce finds the methods that run an action at first, and succeed without it when the call is repeated.
func (in *inference) inferOnce() {
	for _, m := range in.ordinary() {
		takesAction := slices.ContainsFunc(m.params, func(p param) bool { return p.isAction() })
		// Its recorder is to count the runs of the action alone.
		sharesRecorder := m.shows() || slices.ContainsFunc(m.params, func(p param) bool { return p.isTask() })
		if !takesAction || sharesRecorder || len(m.results) == 0 {
			continue
		}
		c, calls := in.of(m), in.one(m)
		c.RunsOnce = true
		found := in.try(calls, in.again(calls))
		if !found.succeeded() {
			c.RunsOnce = false
			continue
		}
		first, second := &found.outcomes[len(calls)-1], found.last()
		c.RunsOnce = strings.HasSuffix(first.result.text, ranMark) && !second.result.recorder.hasRun()
	}
}
