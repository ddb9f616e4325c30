// Package gen draws calls for an ESS specification. It runs the model as it
// draws, so that it can aim each call at an outcome: inputs lie at the
// boundaries of guards, and name rows that exist.
package gen

import (
	"cmp"
	"fmt"
	"math/rand/v2"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Step is one call of a scenario, as plain data. An identity that the target
// will choose is written as the label of the step that creates it, so a step
// means the same when others are removed.
type Step struct {
	// Label is positive, and no two steps that write share one.
	Label int `json:"label"`

	// Exactly one of these is set.
	Command   string `json:"command,omitempty"`
	View      string `json:"view,omitempty"`
	Establish string `json:"establish,omitempty"`
	Restart   bool   `json:"restart,omitempty"`
	// These two name a binding: to deliver its event from outside, and to ask what
	// it has invoked.
	Deliver string `json:"deliver,omitempty"`
	Observe string `json:"observe,omitempty"`

	Actor   string      `json:"actor,omitempty"`
	Caller  value.Value `json:"caller,omitzero"`
	Input   value.Value `json:"input,omitzero"`
	NoInput bool        `json:"no_input,omitempty"`
	Context value.Value `json:"context,omitzero"`

	// Force names an external outcome to ask for first.
	Force string `json:"force,omitempty"`
	// RetryOf is the label of the step whose request this one repeats.
	RetryOf int `json:"retry_of,omitempty"`
	// Lose discards the answer. Redeliver delivers the answer's events again.
	Lose      bool `json:"lose,omitempty"`
	Redeliver bool `json:"redeliver,omitempty"`
}

// Call returns the call that the step makes, with its values still symbolic. It
// fails if the specification lacks what the step names.
func (st *Step) Call(s *ir.Spec) (*interp.Call, error) {
	call := &interp.Call{Caller: st.Caller, NoInput: st.NoInput, Context: st.Context}
	if st.Actor != "" {
		call.Actor = ir.Find(s.Actors, st.Actor)
	}
	switch {
	case st.Command != "":
		call.Command = ir.Find(s.Commands, st.Command)
	case st.View != "":
		call.View = ir.Find(s.Views, st.View)
	case st.Deliver != "":
		call.Deliver = withEvent(ir.Find(s.Bindings, st.Deliver))
	case st.Observe != "":
		call.Observe = withEvent(ir.Find(s.Bindings, st.Observe))
	default:
		call.Establish = ir.Find(s.Entities, st.Establish)
	}
	if call.Command == nil && call.View == nil && call.Establish == nil && call.Deliver == nil && call.Observe == nil {
		return nil, fmt.Errorf("the specification has no %q", st.Name())
	}
	call.Input = call.Fields().Record(st.Input)
	return call, nil
}

// Name returns the name of the declaration that the step is about.
func (st *Step) Name() string {
	return cmp.Or(st.Command, st.View, st.Establish, st.Deliver, st.Observe)
}

// withEvent returns a binding if an event sets it off, and otherwise nil.
func withEvent(b *ir.Binding) *ir.Binding {
	if b == nil || b.Event == nil {
		return nil
	}
	return b
}

// replace returns st with f applied to each value that it sends.
func (st Step) replace(f func(value.Value) value.Value) Step {
	st.Input, st.Caller, st.Context = st.Input.Replace(f), st.Caller.Replace(f), st.Context.Replace(f)
	return st
}

// A Source makes choices. The choice 0 is always the simplest.
type Source interface {
	// IntN returns a number from 0 to n-1.
	IntN(n int) int
	// Draw returns a value of a generator.
	Draw(g *rapid.Generator[value.Value]) value.Value
}

// Seeded returns a Source that depends on seed alone.
func Seeded(seed uint64) Source { return seeded{rand.New(rand.NewPCG(seed, 0x657373))} }

type seeded struct{ *rand.Rand }

func (s seeded) Draw(g *rapid.Generator[value.Value]) value.Value { return g.Example(int(s.Int32())) }

// FromRapid returns a Source whose choices rapid makes, and can then shrink.
func FromRapid(t *rapid.T) Source { return rapidSource{t} }

type rapidSource struct{ t *rapid.T }

var rapidBits = rapid.Uint32()

// IntN scatters what rapid draws, which is mostly small, and keeps 0 as 0.
func (s rapidSource) IntN(n int) int {
	if n == 1 {
		return 0
	}
	return int(uint64(rapidBits.Draw(s.t, "choice")*2654435761) * uint64(n) >> 32)
}

func (s rapidSource) Draw(g *rapid.Generator[value.Value]) value.Value { return g.Draw(s.t, "value") }

// simplest always makes the simplest choice, and so never comes to draw.
type simplest struct{ Source }

func (simplest) IntN(int) int { return 0 }

func pick[T any](src Source, list []T) T { return list[src.IntN(len(list))] }

// oneIn is true once in n times, and is false for the simplest choice.
func oneIn(src Source, n int) bool { return src.IntN(n) == n-1 }
