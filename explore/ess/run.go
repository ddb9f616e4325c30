package ess

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/suite"
	"github.com/unravel-go/unravel/model/spec"
)

// Run runs the suite that a specification owes: a scenario for each outcome,
// move, refusing state, invariant, grant and binding, and those that its
// ess-inputs.yaml lists. Each is a subtest with ESS's id, and has a new target.
//
// A scenario that the target cannot answer fails too, and so does a listed one
// with a mistake in it. If ESS_REPORT_OUT names a
// file, an ess-conformance-report/2 is written to it, unless -run left scenarios
// out.
func Run(t *testing.T, s *spec.Spec, newTarget func() Target) {
	t.Helper()
	g, err := generator(s, newTarget)
	if err != nil {
		t.Fatal(err)
	}
	runSuite(t, suite.Synthesize(g).JSON(), newTarget, "2")
}

// RunSuite is like [Run] for the contents of a suite.json, which ESS or "unravel
// synthesize" wrote. As under ESS, a suite of version 5 or later runs only with
// ESS_REPORT_FORMAT=2 in the environment.
func RunSuite(t *testing.T, suiteJSON []byte, newTarget func() Target) {
	t.Helper()
	runSuite(t, suiteJSON, newTarget, "1")
}

func runSuite(t *testing.T, data []byte, newTarget func() Target, defaultFormat string) {
	t.Helper()
	s, err := suite.Parse(data)
	if err != nil {
		t.Fatalf("cannot read the suite: %v", err)
	}
	for _, r := range s.Refusals() {
		if r.File != "" {
			t.Errorf("cannot run the scenario in %s:\n%s", r.File, r.Reason)
		} else {
			t.Logf("no scenario for %v", r)
		}
	}
	if len(s.Scenarios) == 0 {
		t.Fatal("the suite has no scenarios")
	}
	rep, err := newReport(s, data, defaultFormat)
	if err != nil {
		t.Fatal(err)
	}
	rep.implementation, err = identify(newTarget)
	if err != nil {
		t.Fatalf("the target does not name itself: %v", err)
	}
	for i, id := range slices.Sorted(maps.Keys(s.Scenarios)) {
		t.Run(id, func(t *testing.T) {
			t.Log(s.Scenarios[id].Purpose)
			err := runScenario(s, ScenarioContext{id, correlation(s.Provenance.System, i+1)}, newTarget)
			rep.add(id, statusOf(err))
			if err != nil {
				t.Errorf("%s: %v", statusOf(err), err)
			}
		})
	}
	rep.finish(t)
}

func identify(newTarget func() Target) (Identity, error) {
	if newTarget != nil {
		if target := newTarget(); target != nil {
			return target.Identity()
		}
	}
	return Identity{}, errors.New("there is no target")
}

func correlation(system string, n int) string {
	return fmt.Sprintf("%s-%06d", strings.NewReplacer(".", "-", "_", "-").Replace(system), n)
}

// A violation is an error that is the target's answer breaking the
// specification, rather than the lack of an answer.
type violation string

func (v violation) Error() string { return string(v) }

func violationf(format string, args ...any) error { return violation(fmt.Sprintf(format, args...)) }

// An unimplemented is an error for what a suite asks and this package lacks.
type unimplemented string

func (u unimplemented) Error() string { return string(u) + ", which this runner does not implement" }

func statusOf(err error) string {
	_, violated := errors.AsType[violation](err)
	_, lacking := errors.AsType[unimplemented](err)
	switch {
	case err == nil:
		return passed
	case violated:
		return failed
	case lacking || errors.Is(err, ErrUnsupported):
		return unsupported
	}
	return errored
}

func runScenario(s *suite.Suite, scenario ScenarioContext, newTarget func() Target) (err error) {
	sc := s.Scenarios[scenario.Scenario]
	if sc.Unreadable != nil {
		return unimplemented(sc.Unreadable.Error())
	}
	var wanted ir.Fields
	if contract := sc.Steps[0].Fixtures; contract != nil {
		wanted, err = contract.Compile()
	}
	if err != nil {
		return unimplemented(err.Error())
	}
	target, provided, err := begin(newTarget, scenario, wanted)
	if err != nil {
		return fmt.Errorf("cannot begin the scenario: %w", err)
	}
	defer func() {
		if ended := target.EndScenario(scenario); ended != nil && err == nil {
			err = fmt.Errorf("EndScenario: %w", ended)
		}
	}()
	r := newRunner(target, scenario.Correlation)
	r.fixtures, r.setsOfEvents = provided, s.Provenance.Version() >= suite.SetsOfEvents
	for i := range sc.Steps {
		r.next = &suite.Step{}
		if i+1 < len(sc.Steps) {
			r.next = &sc.Steps[i+1]
		}
		if err := r.step(&sc.Steps[i]); err != nil {
			return stepError{r.secrets.hide(fmt.Sprintf("step %d (%s): %v%s", i, sc.Steps[i].Step, err, r.trace())),
				err}
		}
	}
	return nil
}

// A stepError wraps the error of a step, with a text that is fit to print.
type stepError struct {
	text  string
	cause error
}

func (e stepError) Error() string { return e.text }
func (e stepError) Unwrap() error { return e.cause }
