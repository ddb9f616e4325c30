package explore

import (
	"context"

	"pgregory.net/rapid"

	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/typed"
	"github.com/unravel-go/unravel/model"
)

// A Scenario is calls with inputs of type I: Prefix runs first, then each list of
// Goroutines in a goroutine of its own, then Suffix.
type Scenario[I any] = scenario.Of[I]

// ErrUnknown is how [Calls].Do says, wrapped or not, that it does not know whether a
// call took effect. The call may then do so at any later time, or never.
// context.DeadlineExceeded says the same.
var ErrUnknown = typed.ErrUnknown

// Calls is a subject with a typed model: a system Sys that takes inputs I and gives
// outputs O, and a model with states S. It suits a real service, which can never be
// its own model. Every call must return.
//
// An input is saved and sent between processes as JSON, and serves many executions,
// so it must survive that and never be changed. Shrinking removes any calls and moves
// them about, so an input must mean something whatever came before it.
type Calls[Sys, S, I, O any] struct {
	// New makes a fresh system for an execution.
	New func() (Sys, error)
	// Inputs generates the calls of scenarios. To lay whole scenarios out, set
	// Scenarios instead.
	Inputs    *rapid.Generator[I]
	Scenarios *rapid.Generator[Scenario[I]]
	// Do makes a call. An answer that the model knows, a refusal included,
	// belongs in the output, which must not change once it is returned. An error
	// fails the execution, unless it is [ErrUnknown].
	Do    func(ctx context.Context, sys Sys, in I) (O, error)
	Model model.Model[S, I, O]

	// Simplify, if set, lists inputs that are simpler than in, for shrinking.
	Simplify func(in I) []I
	// Fits, if set, says why an input cannot be sent to the system as it is now. A
	// saved failure that has such an input is named and not run.
	Fits func(in I) error
	// Invariant and Cleanup are optional, and as for a [MethodSet].
	Invariant func(sys Sys) error
	Cleanup   func(sys Sys) error
	// DescribePanic, if set, writes the value of a panic in reports, in place of
	// fmt.Sprint. It is for values that may hold private data, and so also hides
	// the literals and comments in the source that a failure's page shows.
	DescribePanic func(value any) string

	// Why, if set, says why the model does not allow an output in a state, or
	// returns "". It goes into the report of a failure.
	Why func(s S, in I, out O) string
	// Labels, if set, says what a call came to, and Goals lists the labels that a
	// search should see. A pass names the goals that it never reached, and
	// [Report.Labels] counts all labels. If there are goals, a search that reaches
	// none has checked nothing.
	// A pass also repeats each label that begins with "not checked: ".
	Labels func(in I, out O) []string
	Goals  []string
	// First has scenarios to search before any are generated.
	First []Scenario[I]
}

func (c Calls[Sys, S, I, O]) subject() (subject.Subject, error) {
	return subject.OfProgram(typed.New(typed.Setup[Sys, S, I, O](c)))
}
