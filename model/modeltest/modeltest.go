// Package modeltest tests that a model keeps the promises of its fields. A
// wrong hint gives wrong verdicts, so test each model that has any.
package modeltest

import (
	"errors"
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/model"
)

// Check fails t, with a shrunk example, if random calls show that Equal, Hash,
// Effect, Allowed or a hint of m disagrees with its Step.
//
// Draw inputs from small domains, so that calls collide. Outputs may be nil if
// the model has Allowed. Partition cannot be tested: it is part of what the
// model means, and Check treats all calls as going to one object.
func Check[S, I, O any](t rapid.TB, m model.Model[S, I, O], inputs *rapid.Generator[I], outputs *rapid.Generator[O]) {
	t.Helper()
	if err := m.Validate(); err != nil {
		t.Fatal(err)
	}
	if outputs == nil && m.Allowed == nil {
		t.Fatal("the model has no Allowed, so Check needs a generator of outputs")
	}
	rapid.Check(t, func(t *rapid.T) {
		w := walk[S, I, O]{Model: m, states: []S{m.Init()}}
		for _, in := range rapid.SliceOfN(inputs, 1, maxInputs).Draw(t, "inputs") {
			var outs []O
			if outputs != nil {
				outs = rapid.SliceOfN(outputs, 1, 4).Draw(t, "outputs")
			}
			w.extend(in, outs)
		}
		if err := errors.Join(w.checkStates(), w.checkCalls()); err != nil {
			t.Fatal(err)
		}
	})
}

const (
	maxInputs = 10
	maxStates = 24
	maxCalls  = 64
)

// A walk is some calls, and the states that they reach from Init. Each call is
// then tried in each state.
type walk[S, I, O any] struct {
	model.Model[S, I, O]
	states []S
	calls  []call[I, O]
}

type call[I, O any] struct {
	in  I
	out O
}

// extend makes a call from each state so far, newest first.
func (w *walk[S, I, O]) extend(in I, drawn []O) {
	for _, out := range drawn {
		w.calls = append(w.calls, call[I, O]{in, out})
	}
	for i := len(w.states) - 1; i >= 0 && i >= len(w.states)-maxStates; i-- {
		outs := drawn
		if w.Allowed != nil {
			outs = w.Allowed(w.states[i], in)
		}
		for _, out := range outs {
			if w.Allowed != nil && len(w.calls) < maxCalls {
				w.calls = append(w.calls, call[I, O]{in, out})
			}
			if next, ok := w.Step(w.states[i], in, out); ok && len(w.states) < maxStates {
				w.states = append(w.states, next)
			}
		}
	}
}

// checkStates tests that equal states cannot be told apart.
func (w *walk[S, I, O]) checkStates() error {
	for i, a := range w.states {
		if !w.Same(a, a) {
			return fmt.Errorf("wrong Equal: state %v does not equal itself", a)
		}
		for _, b := range w.states[:i] {
			if !w.Same(a, b) {
				continue
			}
			if w.Hash != nil && w.Hash(a) != w.Hash(b) {
				return fmt.Errorf("wrong Hash: states %v and %v are equal, but their hashes differ", a, b)
			}
			for _, c := range w.calls {
				afterA, okA := w.Step(a, c.in, c.out)
				afterB, okB := w.Step(b, c.in, c.out)
				if okA != okB || okA && !w.Same(afterA, afterB) {
					return fmt.Errorf("wrong Equal: %s tells states %v and %v apart", w.Format(c.in, c.out), a, b)
				}
			}
		}
	}
	return nil
}

func (w *walk[S, I, O]) checkCalls() error {
	for _, c := range w.calls {
		for _, s := range w.states {
			if field, how := w.fault(s, c); field != "" {
				return fmt.Errorf("wrong %s: in state %v, %s %s", field, s, w.Format(c.in, c.out), how)
			}
		}
	}
	return nil
}

// fault names the field, if any, that is wrong about c in state s.
func (w *walk[S, I, O]) fault(s S, c call[I, O]) (field, how string) {
	before := fmt.Sprint(s)
	next, legal := w.Step(s, c.in, c.out)
	if fmt.Sprint(s) != before {
		return "Step", "changed its argument, which was " + before
	}
	if w.Allowed != nil {
		for _, out := range w.Allowed(s, c.in) {
			if _, ok := w.Step(s, c.in, out); !ok {
				return "Allowed", fmt.Sprintf("is said to allow %v, which Step refuses", out)
			}
		}
	}
	if w.Effect != nil {
		if after := w.Effect(s, c.in); !w.possible(s, c.in, after) {
			return "Effect", fmt.Sprintf("is said to lead to %v with no output, but no output leads there", after)
		}
	}
	if w.Leads != nil && w.Observes(c.in, c.out) && !w.Leads(s, c.in, c.out) {
		if legal {
			return "Leads", "is legal, but is said to be out of reach"
		}
		for _, d := range w.calls {
			if via, ok := w.Step(s, d.in, d.out); ok && !w.overwrites(d.in) && w.reaches(via, c) {
				return "Leads", "is said to be out of reach, but is legal after " + w.Format(d.in, d.out)
			}
		}
	}
	if w.Enables != nil && !legal {
		for _, d := range w.calls {
			if !w.Enables(d.in, c.in, c.out) && w.enables(s, d, c) {
				return "Enables", "is illegal, but is legal after " + w.Format(d.in, d.out)
			}
		}
	}
	if !legal {
		return "", ""
	}

	changes := !w.Same(s, next)
	switch {
	case changes && w.Query != nil && w.Query(c.in):
		return "Query", fmt.Sprintf("changes the state to %v", next)
	case changes && w.Observes(c.in, c.out):
		return "ReadOnly", fmt.Sprintf("changes the state to %v", next)
	case changes && w.Effect != nil && !w.covers(w.Effect(s, c.in), next):
		return "Effect", fmt.Sprintf("leads to %v, but with no output to %v", next, w.Effect(s, c.in))
	case !w.overwrites(c.in):
		return "", ""
	}
	for _, t := range w.states {
		if other, ok := w.Step(t, c.in, c.out); !ok {
			return "Overwrites", fmt.Sprintf("is legal, but not in state %v", t)
		} else if !w.Same(next, other) {
			return "Overwrites", fmt.Sprintf("leads to %v, but from %v to %v", next, t, other)
		}
		if w.Effect != nil && !w.Same(w.Effect(s, c.in), w.Effect(t, c.in)) {
			return "Effect or Overwrites", fmt.Sprintf("has another Effect than in state %v", t)
		}
	}
	return "", ""
}

// possible reports whether each call that is legal in after is also legal in s, or
// after the input with some output. Only Allowed can tell that there is none.
func (w *walk[S, I, O]) possible(s S, in I, after S) bool {
	if w.Allowed == nil || w.Same(s, after) {
		return true
	}
	states := []S{s}
	for _, out := range w.Allowed(s, in) {
		if next, ok := w.Step(s, in, out); ok && w.Same(next, after) {
			return true
		} else if ok {
			states = append(states, next)
		}
	}
	return !slices.ContainsFunc(w.calls, func(c call[I, O]) bool {
		accepts := func(s S) bool { _, ok := w.Step(s, c.in, c.out); return ok }
		return accepts(after) && !slices.ContainsFunc(states, accepts)
	})
}

func (w *walk[S, I, O]) overwrites(in I) bool {
	return w.Overwrites != nil && w.Overwrites(in)
}

// enables reports whether c is legal after s and d, with or without its output.
func (w *walk[S, I, O]) enables(s S, d, c call[I, O]) bool {
	accepts := func(s S) bool { _, ok := w.Step(s, c.in, c.out); return ok }
	via, ok := w.Step(s, d.in, d.out)
	return ok && accepts(via) || w.Effect != nil && accepts(w.Effect(s, d.in))
}

// reaches reports whether c is legal in s, or after one more call that does
// not overwrite.
func (w *walk[S, I, O]) reaches(s S, c call[I, O]) bool {
	if _, ok := w.Step(s, c.in, c.out); ok {
		return true
	}
	for _, d := range w.calls[:min(len(w.calls), maxInputs)] {
		if via, ok := w.Step(s, d.in, d.out); ok && !w.overwrites(d.in) {
			if _, ok := w.Step(via, c.in, c.out); ok {
				return true
			}
		}
	}
	return false
}

// covers reports whether state a accepts each call that b does. It need not
// equal b: a set of states may be wider when the output is not known.
func (w *walk[S, I, O]) covers(a, b S) bool {
	if w.Same(a, b) {
		return true
	}
	for _, c := range w.calls {
		if _, ok := w.Step(b, c.in, c.out); ok {
			if _, ok := w.Step(a, c.in, c.out); !ok {
				return false
			}
		}
	}
	return true
}
