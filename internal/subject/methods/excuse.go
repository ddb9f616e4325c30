package methods

import (
	"cmp"
	"reflect"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// beyondModel reports whether the results of a history are not to be compared.
func (j *judge) beyondModel(h *subject.History, inst *instance) bool {
	for call := range eachBit(j.loose) {
		if overlapped(h, call) {
			return true
		}
	}
	// What a call has handed to a goroutine goes on when it is cancelled. In the model
	// that work is over before a cancellation can come.
	for call := 0; j.hasHandles && call < len(h.Calls); call++ {
		if h.Calls[call].Spawned && j.gaveUp(h, call, &inst.results[call]) {
			return true
		}
	}
	return j.env.Ignores(report.NotLinearizable)
}

// severalKeys reports whether the calls differ in their first arguments.
func (s *script) severalKeys() bool {
	var first *scenario.Arg
	for _, c := range s.calls {
		key := c.key()
		if key != nil && (c.Times > 0 || first != nil && !reflect.DeepEqual(first, key)) {
			return true
		}
		first = cmp.Or(first, key)
	}
	return false
}
