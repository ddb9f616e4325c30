package methods

import (
	"slices"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// This file judges a panic that the model has only if its goroutines run at another time.

// otherResults is how many other results are tried for each callback of a call that has panicked.
const otherResults = 4

// breaksPreconditionByTiming reports whether a call panicked because it refused what a made-up callback returned.
// That depends on what the callback is shown, and so on how far the subject's goroutines have got, as with an
// eviction. Any other call that panics only if they lag has outrun a goroutine that it needed, which is a failure.
func (j *judge) breaksPreconditionByTiming(q question) (bool, error) {
	if q.panic.Call < 0 || !j.model.concurrent || !takesCallback(&j.script.calls[q.panic.Call]) {
		return false, nil
	}
	// A panic that the method never has once the goroutines have done their work is no precondition.
	m := j.script.calls[q.panic.Call].method
	seen := j.script.program.infer(j.script.env).evidence[m.number].panicKinds
	if !slices.Contains(seen, panicKind(q.panic.Panic)) {
		return false, nil
	}
	// The model's goroutines cannot lag while a call is parked, as it is in a callback that is held.
	unheld, err := j.script.withoutHolding()
	if err != nil {
		return false, err
	}
	others, err := unheld.withOtherResults(&unheld.calls[q.panic.Call])
	if len(others) == 0 || err != nil {
		return false, err
	}
	for _, timing := range slices.Concat(j.laggingTimings(), j.reorderedTimings()) {
		explained, err := j.rerun(unheld, timing).holdsSomehow(q)
		if err != nil {
			return false, err
		}
		if explained {
			return j.someAvoidsPanic(q, others, timing)
		}
	}
	return false, nil
}

// inferRefusedResults has each callback return an unusual value, so that the evidence has the panic that refuses it.
func (in *inference) inferRefusedResults() {
	for _, m := range in.ordinary() {
		if m.has(callback) && in.scheduled() {
			in.try(in.sample(m, 1, stranger))
		}
	}
}

// someAvoidsPanic reports whether the call that q asks about has no panic at all in one of the scripts.
func (j *judge) someAvoidsPanic(q question, scripts []*script, v variant) (bool, error) {
	q.panic = &subject.Finding{Call: q.panic.Call}
	for _, s := range scripts {
		panics, err := j.rerun(s, v).holdsSomehow(q)
		if err != nil {
			return false, err
		}
		if !panics {
			return true, nil
		}
	}
	return false, nil
}

// withOtherResults returns scripts that each differ from s in the data that one callback of c returns. Its
// errors and bools stay as they are, since a call that is told to give up avoids any panic.
func (s *script) withOtherResults(c *call) (others []*script, err error) {
	for i, p := range c.params {
		if p.role != callback || returnsOnlyBool(p.typ) {
			continue
		}
		given := madeUpFunc{number: c.Args[i].N}
		for _, n := range given.numbersWithSameFlags(p.typ, otherResults) {
			other, err := s.withCalls(scenario.Edit(s.origin.Scenario, c.number, func(call *scenario.Call) {
				call.Args = slices.Clone(call.Args)
				call.Args[i] = scenario.Arg{N: n, Form: constantResults}
			}))
			if err != nil {
				return nil, err
			}
			others = append(others, other)
		}
	}
	return others, nil
}

// withoutHolding returns a script like s whose callbacks all return at once, with the same results.
func (s *script) withoutHolding() (*script, error) {
	return s.withCalls(scenario.Map(s.origin.Scenario, func(n int, call scenario.Call) scenario.Call {
		call.Args = slices.Clone(call.Args)
		for i, p := range s.calls[n].params {
			if p.role == callback {
				call.Args[i].N = max(call.Args[i].N, -call.Args[i].N)
			}
		}
		return call
	}))
}

// withCalls returns a script like s with another scenario.
func (s *script) withCalls(calls scenario.Scenario) (*script, error) {
	changed := s.origin
	changed.Scenario = calls
	bound, err := s.program.Bind(changed, s.env)
	if err != nil {
		return nil, err
	}
	return bound.(*script), nil
}
