package linearize

import (
	"errors"
	"reflect"
	"slices"
)

// listAllowed asks the model for its outputs in each state where the search
// tries the call, and keeps those that would have let the search get past it. To
// find the call took that many steps.
func (c *Checker[S, I, O]) listAllowed(v *Violation[O], h History[I, O], part []int32, at moment, steps int) error {
	const mostCandidates = 32
	var candidates []O
	overflow := false
	s := &c.search
	s.probe = &probe[S]{call: at.call, visit: func(state S) {
		for _, out := range c.model.Allowed(state, h[v.Call].Input) {
			switch {
			case slices.ContainsFunc(candidates, func(o O) bool { return reflect.DeepEqual(o, out) }):
			case len(candidates) == mostCandidates:
				overflow = true
			default:
				candidates = append(candidates, out)
			}
		}
	}}
	defer func() { s.onPoll = nil }()
	s.limit(2 * steps)
	_, err := s.run(h, part, at)
	s.probe = nil
	if errors.Is(err, errTooHard) {
		overflow = true
	} else if err != nil {
		return err
	}

	s.history = slices.Clone(h)
	v.Partial = overflow
	for _, out := range candidates {
		switch ok, err := s.solveWith(at, out); {
		case errors.Is(err, errTooHard):
			v.Partial = true
		case err != nil:
			v.Partial = true
			return err
		case ok:
			v.Allowed = append(v.Allowed, out)
		}
	}
	return nil
}

var errTooHard = errors.New("too hard for a mere suggestion")

// limit has the search end with errTooHard some time after that many steps.
func (s *search[S, I, O]) limit(steps int) {
	// There is a poll at this count whatever the pace, so the result is the same
	// on any machine.
	limit := (steps/mostSteps + 128) * mostSteps
	s.onPoll = func() error {
		if s.steps >= limit {
			return errTooHard
		}
		return nil
	}
}

// solveWith reports whether the search gets to its goal, which is just past the
// given return, if that call has another output.
func (s *search[S, I, O]) solveWith(at moment, out O) (ok bool, err error) {
	s.limit(s.steps)
	defer recoverInto(&err)

	call, e := &s.history[at.call], &s.calls[s.goal-1]
	call.Output = out
	classify(&s.timeline, s.model, e)
	clear(s.enablers)
	s.rewind(e.from)
	return s.solve(at), nil
}
