// Package scenario says what an execution is to do, in a form that can be drawn,
// shrunk, sent to a worker and saved.
package scenario

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/unravel-go/unravel/internal/run"
)

// Of is a scenario with calls of type C: a sequential prefix, a list for each
// goroutine, and a sequential suffix.
type Of[C any] struct {
	Prefix     []C   `json:"prefix,omitempty"`
	Goroutines [][]C `json:"goroutines,omitempty"`
	Suffix     []C   `json:"suffix,omitempty"`
}

// Lanes returns the prefix, each goroutine and the suffix.
func (s Of[C]) Lanes() [][]C {
	return slices.Concat([][]C{s.Prefix}, s.Goroutines, [][]C{s.Suffix})
}

// FromLanes undoes Lanes, leaving out goroutines that have no calls.
func FromLanes[C any](lanes [][]C) Of[C] {
	s := Of[C]{Prefix: lanes[0], Suffix: lanes[len(lanes)-1]}
	for _, calls := range lanes[1 : len(lanes)-1] {
		if len(calls) > 0 {
			s.Goroutines = append(s.Goroutines, calls)
		}
	}
	return s
}

// Calls returns all calls, lane after lane. A call's number is its index here.
func (s Of[C]) Calls() []C { return slices.Concat(s.Lanes()...) }

// Map returns s with each call replaced by f of its number and itself.
func Map[C, D any](s Of[C], f func(n int, call C) D) Of[D] {
	var lanes [][]D
	n := 0
	for _, calls := range s.Lanes() {
		var lane []D
		for _, call := range calls {
			lane = append(lane, f(n, call))
			n++
		}
		lanes = append(lanes, lane)
	}
	return FromLanes(lanes)
}

// Edit returns s with call number n changed.
func Edit[C any](s Of[C], n int, change func(*C)) Of[C] {
	return Map(s, func(m int, call C) C {
		if m == n {
			change(&call)
		}
		return call
	})
}

// A Scenario has calls of any subject.
type Scenario = Of[Call]

// A Call names a method and its arguments.
type Call struct {
	Method string `json:"method"`
	Args   []Arg  `json:"args,omitempty"`
	// Times, if not zero, makes this a fill: that many calls, with the
	// arguments counting up.
	Times int `json:"times,omitempty"`
	// Salt picks the random numbers that the call sees, which therefore stay
	// the same when other calls are removed.
	Salt int `json:"salt,omitempty"`
	// Text is the call as reports write it. It is saved for people to read.
	Text string `json:"text,omitempty"`
}

// Equal reports whether two calls differ in no more than their random numbers.
func (c Call) Equal(other Call) bool {
	return c.Method == other.Method && c.Times == other.Times && reflect.DeepEqual(c.Args, other.Args)
}

// TakesResultOf reports whether an argument of c is a result of another call.
func (c Call) TakesResultOf(from Call) bool {
	return slices.ContainsFunc(c.Args, func(arg Arg) bool { return arg.From != 0 && arg.From == from.Salt })
}

// Sleep is the method of a step that lets Args[0].N nanoseconds pass. No exported
// method can have its name.
const Sleep = "sleep"

// An Arg is an argument. One from the user's generator is in Value, or if JSON
// cannot hold it, is the generator's example number N. Any other is the N-th
// value of its type.
type Arg struct {
	N     int64           `json:"n,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`
	// More has the further elements of a slice or a map, after the N-th value.
	More []int64 `json:"more,omitempty"`
	// Form says what the N-th value looks like: a word, a path or a number, say.
	Form string `json:"form,omitempty"`
	// Fixed keeps the argument from counting up in a call that is repeated.
	Fixed bool `json:"fixed,omitempty"`
	// From, if not zero, makes this a result of the call that has that salt. Part says
	// which: "0" is the first result, and "0.ID" is a field of it.
	From int    `json:"from,omitempty"`
	Part string `json:"part,omitempty"`
}

// A Case is all that it takes to repeat an execution.
type Case struct {
	// Scenario has no calls if the subject is a function.
	Scenario Scenario `json:"scenario,omitzero"`
	run.Plan
	// Contracts is what a subject has inferred about its methods. It goes with every variant
	// of the case, so that a fresh process can run one without calling the subject first.
	Contracts json.RawMessage `json:"contracts,omitempty"`
}
