package ess

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
	"github.com/unravel-go/unravel/internal/check"
	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/run"
	engine "github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/typed"
	"github.com/unravel-go/unravel/model/spec"
)

// ConcurrentOptions say what [ExploreConcurrent] does.
type ConcurrentOptions struct {
	// T is the test. With it, scenarios run under unravel's scheduler, which finds
	// far more and replays what it finds. Without it they run on real threads.
	T testing.TB

	// Path is not used. ESS needs it to find the specification again.
	Path string
	// Out, unless empty, is a directory for the report of a failure.
	Out string
	// Seeds is the number of scenarios, each of which runs many times. Zero means 200.
	Seeds int
	// Seed, unless zero, repeats the search that reported it.
	Seed int
	// Clients and Calls are as for the option [Clients]. Zero means its default.
	Clients, Calls int
	// AllowExcluded accepts what the target does not support.
	AllowExcluded bool
	// Inject and PlainValues are the options [Inject] and [PlainValues].
	Inject, PlainValues bool
}

// A ConcurrentResult says what [ExploreConcurrent] did. Its lists are sorted.
type ConcurrentResult struct {
	// Each history was linearizable, was the violation at which the search
	// stopped, or had too many possibilities to judge.
	Histories, Linearizable, Violations, Unknown int
	// Verdicts has the same counts, by "Linearizable", "Violation" and "Unknown".
	Verdicts map[string]int
	// Indeterminate counts the calls that ended in [ErrIndeterminate], and
	// Injected each "lost answer", "retry" and "redelivery".
	Indeterminate int
	Injected      map[string]int

	// Reached and Unreached hold outcomes, as "command/outcome".
	Reached, Unreached []string
	Excluded           []Exclusion
	AllowExcluded      bool
	// Failure is nil unless the target broke a rule.
	Failure *ConcurrentFailure
}

// A ConcurrentFailure is an execution that broke a rule, shrunk.
type ConcurrentFailure struct {
	// Seed is for [ConcurrentOptions.Seed].
	Seed int
	// Verdict is the rule, such as "not linearizable" or "data race".
	Verdict string
	// Report shows the calls. History is the file that holds it, if there is one.
	History, Report string
}

// ExploreConcurrent checks a [Subject], and gives the result in the form that ESS
// does. The error is for a search that could not be made; with opts.T, that ends
// the test instead. Pass the result to [AssertConcurrent].
func ExploreConcurrent(s *spec.Spec, newTarget func() Target, opts ConcurrentOptions) (ConcurrentResult, error) {
	if min(opts.Seeds, opts.Seed) < 0 {
		return ConcurrentResult{}, errors.New("the options Seeds and Seed must not be negative")
	}
	options := []Option{Clients(cmp.Or(opts.Clients, 3), cmp.Or(opts.Calls, 2))}
	if opts.Inject {
		options = append(options, Inject())
	}
	if opts.PlainValues {
		options = append(options, PlainValues())
	}
	c, scenarios := newCalls(s, newTarget, options), cmp.Or(opts.Seeds, 200)
	var found explore.Report
	var err error
	if opts.T != nil {
		opts.T.Helper()
		found = explore.Find(opts.T, c, explore.Scenarios(scenarios), explore.Seed(uint64(opts.Seed)))
	} else if found, err = stress(c, scenarios, uint64(opts.Seed)); err != nil {
		return ConcurrentResult{}, err
	}
	result := summarize(found, c.Goals)
	result.AllowExcluded = opts.AllowExcluded
	if result.Failure != nil && opts.Out != "" && !explore.InWorker() {
		f := result.Failure
		f.History = filepath.Join(opts.Out, fmt.Sprintf("history-%d.txt", f.Seed))
		err = errors.Join(os.MkdirAll(opts.Out, 0o777), os.WriteFile(f.History, []byte(f.Report), 0o666))
	}
	return result, err
}

// stress is explore.Find with explore.Stress, for a caller without a test, whom
// ESS allows. It has the same engine and report, with fewer repeats.
func stress(c calls, scenarios int, seed uint64) (explore.Report, error) {
	program, err := engine.OfProgram(typed.New(typed.Setup[*session, interp.State, gen.Step, *result](c)))
	if err != nil {
		return explore.Report{}, err
	}
	config := check.Config{
		Settings: engine.Settings{Stress: true, Options: run.Defaults()},
		Seed:     cmp.Or(seed, 1+uint64(rand.Int32())/2), Scenarios: scenarios, Repeats: 25,
		ShrinkTime: 10 * time.Second,
	}
	done, err := check.Run(program, config, nil, nil)
	found := explore.Report{Executions: done.Executions, Seed: config.Seed, Labels: done.Labels}
	if f := done.Failure; f != nil {
		found.Failure = &explore.Failure{Kind: explore.Kind(f.Kind), Text: f.String()}
	}
	return found, err
}

func summarize(found explore.Report, outcomes []string) ConcurrentResult {
	labels := found.Labels
	r := ConcurrentResult{Histories: found.Executions, Unknown: labels[labelUndetermined],
		Indeterminate: labels[labelIndeterminate], Injected: map[string]int{}}
	if f := found.Failure; f != nil {
		r.Violations, r.Failure = 1, &ConcurrentFailure{Seed: int(found.Seed), Verdict: string(f.Kind), Report: f.Text}
	}
	r.Linearizable = r.Histories - r.Violations - r.Unknown
	r.Verdicts = map[string]int{"Linearizable": r.Linearizable, "Violation": r.Violations, "Unknown": r.Unknown}
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		if subject, ok := strings.CutPrefix(label, labelUnsupported); ok {
			r.Excluded = append(r.Excluded, Exclusion{subject, ErrUnsupported.Error()})
		} else if label == labelLost || label == labelRetry || label == labelRedelivery {
			r.Injected[label] = labels[label]
		}
	}
	for _, o := range slices.Sorted(slices.Values(outcomes)) {
		if labels[o] > 0 {
			r.Reached = append(r.Reached, o)
		} else {
			r.Unreached = append(r.Unreached, o)
		}
	}
	return r
}
