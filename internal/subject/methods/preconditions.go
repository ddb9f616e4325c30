package methods

import (
	"slices"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// This file judges a panic that the model has only if its goroutines run at another time.

// otherArguments is how many values are tried for each made-up argument of a call that has panicked.
const otherArguments = 4

// breaksPreconditionByTiming reports whether a call panicked because its made-up arguments did not suit a state
// that the subject's goroutines may or may not have brought about by then, such as an eviction. If it panics
// there whatever its arguments are, it has outrun a goroutine that it needed, and that is a failure.
func (j *judge) breaksPreconditionByTiming(q question) (bool, error) {
	if q.panic.Call < 0 || !j.model.concurrent {
		return false, nil
	}
	// The model's goroutines cannot lag while a call is parked, as it is in a callback that is held.
	unheld, err := j.script.withoutHolding()
	if err != nil {
		return false, err
	}
	c := &unheld.calls[q.panic.Call]
	others, err := unheld.withOtherArguments(c)
	if len(others) == 0 || err != nil {
		return false, err
	}
	anyPanic := q
	anyPanic.panic = &subject.Finding{Call: c.number}

	// A method that never panics once the goroutines have done their work has no precondition to break.
	panicking, err := j.countHolding(anyPanic, others, j.model.variant)
	if panicking == 0 && !c.contract.Panics || err != nil {
		return false, err
	}
	for _, timing := range slices.Concat(j.laggingTimings(), j.reorderedTimings()) {
		explained, err := j.rerun(unheld, timing).holdsSomehow(q)
		if err != nil {
			return false, err
		}
		if explained {
			panicking, err := j.countHolding(anyPanic, others, timing)
			return panicking < len(others) && err == nil, err
		}
	}
	return false, nil
}

// countHolding returns for how many of the scripts the answer to a question is yes.
func (j *judge) countHolding(q question, scripts []*script, v variant) (count int, err error) {
	for _, s := range scripts {
		holds, err := j.rerun(s, v).holdsSomehow(q)
		if err != nil {
			return 0, err
		}
		if holds {
			count++
		}
	}
	return count, nil
}

// withOtherArguments returns scripts that each differ from s in one made-up argument of c.
func (s *script) withOtherArguments(c *call) (others []*script, err error) {
	for i, p := range c.params {
		if p.role != madeUp && p.role != callback || c.Args[i].From != 0 {
			continue
		}
		for n := range int64(otherArguments) {
			other, err := s.withCalls(scenario.Edit(s.origin.Scenario, c.number, func(call *scenario.Call) {
				call.Args = slices.Clone(call.Args)
				call.Args[i].N = n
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
