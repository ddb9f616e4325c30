package ess

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/model/spec"
)

// ExploreOptions say how much [Explore] does.
type ExploreOptions struct {
	// Seeds is the number of sequences, and Steps the commands in each. Zero
	// means 200 and 60.
	Seeds, Steps int
	// Seed, unless zero, runs only that sequence.
	Seed int
	// RestartEvery, unless zero, restarts a [RestartTarget] after that many
	// commands, again and again.
	RestartEvery int
	// PlainValues is the option [PlainValues].
	PlainValues bool
}

// An ExploreResult says what [Explore] did. Its lists are sorted, and write an
// outcome as "command/outcome".
type ExploreResult struct {
	// Executed counts the commands that answered.
	Sequences, Steps, Executed int

	// Each outcome is in one of these. It is excluded if no test can bring it
	// about, or if the target declined where it would have answered. It is
	// unreachable if the specification itself keeps it from ever answering.
	Reached, Unreached, ExcludedOutcomes, Unreachable []string
	// Excluded lists the commands, views and bindings that were never answered, with why.
	Excluded []Exclusion
	// Refused lists where the target declined a command that it answered elsewhere.
	Refused []Refusal
	// Undetermined says why any sequence was cut short without a verdict.
	Undetermined []string
	// Ambiguous is always empty: where ESS draws again, the first accepting guard
	// wins here.
	Ambiguous []string
	External  []ExternalReach
	// Restarts is nil unless they were asked for.
	Restarts *RestartReach
	// Failure is nil unless the target broke the specification.
	Failure *ExploreFailure
}

// An Exclusion is something that was not tested, and why.
type Exclusion struct{ Subject, Reason string }

// A Refusal counts the times that a target declined a command for a row in one
// state, which is "(no row)" if there was none.
type Refusal struct {
	Command, State, Reason string
	Count                  int
}

// An ExternalReach says how far exploration got with an external outcome. Reach
// is "reached", "unreached", "excluded", "unreachable", or "unarrangeable" with a Reason.
type ExternalReach struct{ Outcome, Cause, Reach, Reason string }

// A RestartReach counts the restarts that a command followed, or says why there
// were none.
type RestartReach struct {
	Every, Performed int
	Unsupported      string
}

// An ExploreFailure is the shortest sequence found that breaks the specification.
type ExploreFailure struct {
	// Seed is for [ExploreOptions.Seed].
	Seed    int
	Message string
	// Trace has a line for each call. The last is at fault.
	Trace []string
	// OriginalLength is the number of calls before shrinking. ShrinkComplete says
	// that no one call can be left out.
	OriginalLength int
	ShrinkComplete bool
}

func (f *ExploreFailure) String() string {
	return fmt.Sprintf("%s\n\n  %s\n\nshrunk from %d calls to %d; replay with ExploreOptions{Seed: %d}",
		f.Message, strings.Join(f.Trace, "\n  "), f.OriginalLength, len(f.Trace), f.Seed)
}

// Explore runs random sequences of commands, each on a new target, aimed at the
// boundaries of guards and at rows that exist. After each command it checks the
// answer, the invariants, every view, and what bindings have invoked. From the 60th
// command on, a view is read the less often the more rows it has. It stops at the first sequence that
// breaks the specification, and shrinks it.
//
// The error is for a target that cannot be set up. Pass the result to
// [AssertExplored].
func Explore(s *spec.Spec, newTarget func() Target, opts ExploreOptions) (ExploreResult, error) {
	g, err := generator(s, newTarget)
	if err != nil {
		return ExploreResult{}, err
	}
	if min(opts.Seeds, opts.Steps, opts.Seed, opts.RestartEvery) < 0 {
		return ExploreResult{}, fmt.Errorf("the options %+v must not be negative", opts)
	}
	first, last := 1, cmp.Or(opts.Seeds, 200)
	if opts.Seed != 0 {
		first, last = opts.Seed, opts.Seed
	}
	g.Plain = opts.PlainValues
	x := newExplorer(newPlan(g, newTarget), cmp.Or(opts.Steps, gen.DefaultLength), opts.RestartEvery)
	var found *failure
	for seed := first; seed <= last && found == nil && err == nil; seed++ {
		found, err = x.run(seed)
	}
	x.coverage.fill(&x.result)
	if found != nil {
		x.result.Failure = x.report(found, last)
	}
	return x.result, err
}
