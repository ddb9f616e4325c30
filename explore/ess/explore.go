package ess

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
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
}

// An ExploreResult says what [Explore] did. Its lists are sorted, and write an
// outcome as "command/outcome".
type ExploreResult struct {
	// Executed counts the commands that answered.
	Sequences, Steps, Executed int

	// Each outcome is in one of these. It is excluded if no test can bring it
	// about, or if the target declined where it would have answered.
	Reached, Unreached, ExcludedOutcomes []string
	// Excluded lists the commands and views that were never answered, with why.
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
// is "reached", "unreached", "excluded", or "unarrangeable" with a Reason.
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
// answer, the invariants and every view. It stops at the first sequence that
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
	x := explorer{plan: newPlan(g, newTarget), coverage: newCoverage(g.Spec)}
	x.result.Steps = cmp.Or(opts.Steps, 60)
	if opts.RestartEvery > 0 {
		x.result.Restarts = &RestartReach{Every: opts.RestartEvery}
	}
	for seed := first; seed <= last && x.result.Failure == nil && err == nil; seed++ {
		err = x.sequence(seed)
	}
	x.coverage.fill(&x.result)
	if f := x.result.Failure; f != nil && err == nil {
		x.result.Failure = x.shorter(f, last)
	}
	return x.result, err
}

// shorter looks for a shorter failure in the sequences after that of f. Leaving
// calls out cannot get from a roundabout way to a fault to a direct one.
func (x *explorer) shorter(f *ExploreFailure, last int) *ExploreFailure {
	const shortEnough, more = 4, 8
	for seed, end := f.Seed+1, min(last, f.Seed+more); seed <= end && len(f.Trace) > shortEnough; seed++ {
		other := explorer{plan: x.plan, coverage: newCoverage(x.Spec), result: ExploreResult{Steps: x.result.Steps}}
		if every := x.restartEvery(); every > 0 {
			other.result.Restarts = &RestartReach{Every: every}
		}
		if err := other.sequence(seed); err == nil && other.result.Failure != nil && len(other.result.Failure.Trace) < len(f.Trace) {
			f = other.result.Failure
		}
	}
	return f
}

type explorer struct {
	*plan
	coverage *coverage
	result   ExploreResult
	// steps are those of the present sequence.
	steps []gen.Step
}

func (x *explorer) open(seed int) (*session, error) {
	return x.plan.open(ScenarioContext{"explore/" + strconv.Itoa(seed), correlation(x.Spec.System, seed)})
}

// check performs a step. The fault is why the model does not accept its result.
func (s *session) check(st *gen.Step) (r *result, fault error) {
	if r, fault = s.do(st); fault == nil {
		fault = s.catchUp()
	}
	return r, fault
}

func (x *explorer) sequence(seed int) error {
	s, err := x.open(seed)
	if err != nil {
		return err
	}
	x.result.Sequences++
	x.steps = x.steps[:0]
	var r *result
	var fault error
	unfollowed := false // by a command, since a restart
	for st := range x.Sequence(uint64(seed), x.result.Steps, x.restartEvery()) {
		before := s.shadow
		x.steps = append(x.steps, st)
		r, fault = s.check(&st)
		x.coverage.add(&st, r, before)
		switch {
		case st.Restart && r.status == declined:
			x.result.Restarts.Unsupported = r.gap
		case st.Restart:
			unfollowed = true
		case st.Command != "" && r.status == answered:
			if x.result.Executed++; unfollowed {
				x.result.Restarts.Performed, unfollowed = x.result.Restarts.Performed+1, false
			}
		}
		if fault != nil {
			break
		}
	}
	err = s.close()
	if errors.Is(fault, interp.ErrUndetermined) {
		x.result.Undetermined = append(x.result.Undetermined, fmt.Sprintf("sequence %d, after %d calls: %v", seed, len(x.steps), fault))
	} else if fault != nil {
		x.result.Failure = x.shrink(seed, r, fault)
	}
	return err
}

func (x *explorer) restartEvery() int {
	if x.result.Restarts == nil {
		return 0
	}
	return x.result.Restarts.Every
}

// sameFault reports whether two errors of the model are of one kind.
func sameFault(a, b error) bool {
	x, okA := errors.AsType[*interp.Fault](a)
	y, okB := errors.AsType[*interp.Fault](b)
	return okA && okB && x.Kind() == y.Kind() || !okA && !okB && b != nil && !errors.Is(b, interp.ErrUndetermined)
}

func (x *explorer) shrink(seed int, last *result, fault error) *ExploreFailure {
	f := &ExploreFailure{Seed: seed, Message: last.explain(fault), OriginalLength: len(x.steps)}
	// fails reports whether steps end in the same fault, and then keeps them.
	fails := func(steps []gen.Step) bool {
		s, err := x.open(seed)
		if err != nil {
			return false
		}
		defer s.close()
		var trace []string
		for i := range steps {
			r, again := s.check(&steps[i])
			if again != nil && (i < len(steps)-1 || !sameFault(fault, again)) {
				return false
			}
			if trace = append(trace, r.describe(&steps[i])); again != nil {
				f.Message, f.Trace = r.explain(again), trace
				return true
			}
		}
		return false
	}
	if !fails(x.steps) {
		f.Message += " (this did not happen again, so the sequence is not shrunk)"
		for i := range x.steps[:len(x.steps)-1] {
			f.Trace = append(f.Trace, x.describe(&x.steps[i]))
		}
		f.Trace = append(f.Trace, last.describe(&x.steps[len(x.steps)-1]))
		return f
	}
	steps, complete := gen.Shorten(x.steps, 1, fails)
	for i := 0; i < len(steps) && complete; i++ {
		if slices.ContainsFunc(x.Simpler(steps[i]), func(st gen.Step) bool {
			simpler := slices.Clone(steps)
			if simpler[i] = st; !fails(simpler) {
				return false
			}
			steps = simpler
			return true
		}) {
			i-- // it may get simpler still
		}
	}
	if complete {
		_, f.ShrinkComplete = gen.Shorten(steps, 1, fails)
	}
	return f
}

// AssertOptions say what [AssertExplored] lets pass.
type AssertOptions struct {
	// AllowExcluded accepts what the target declined and what no test can bring
	// about.
	AllowExcluded bool
}

// AssertExplored fails the test if the target broke the specification, if a
// sequence could not be judged, or if anything that the specification declares
// was not tested.
func AssertExplored(t testing.TB, result ExploreResult, opts AssertOptions) {
	t.Helper()
	if result.Failure != nil {
		t.Error(result.Failure)
		return
	}
	var gaps []string
	for _, e := range result.Excluded {
		gaps = append(gaps, e.Subject+": "+e.Reason)
	}
	for _, r := range result.Refused {
		gaps = append(gaps, fmt.Sprintf("%s in state %s, %d times: %s", r.Command, r.State, r.Count, r.Reason))
	}
	for _, e := range result.External {
		if e.Reason != "" {
			gaps = append(gaps, e.Outcome+": "+e.Reason)
		}
	}
	if gaps = append(gaps, result.ExcludedOutcomes...); len(gaps) > 0 && opts.AllowExcluded {
		t.Logf("not tested:\n  %s", strings.Join(gaps, "\n  "))
	} else if len(gaps) > 0 {
		t.Errorf("not tested (AssertOptions.AllowExcluded accepts this):\n  %s", strings.Join(gaps, "\n  "))
	}
	if len(result.Undetermined) > 0 {
		t.Errorf("%d sequences could not be judged, such as %s", len(result.Undetermined), result.Undetermined[0])
	}
	switch r := result.Restarts; {
	case result.Executed == 0:
		t.Error("no command was executed")
	case len(result.Unreached) > 0:
		t.Errorf("never reached in %d commands:\n  %s", result.Executed, strings.Join(result.Unreached, "\n  "))
	case r != nil && r.Performed == 0:
		t.Errorf("no restart was tested: %s", cmp.Or(r.Unsupported, "RestartEvery is not below Steps"))
	}
}
