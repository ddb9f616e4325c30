package check

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/shrink"
)

// What shrinking may cost, in the units of subject.Env.Cost: a limit that is
// counted gives the same result on every run.
const (
	rapidCost  = 15_000_000
	shrinkCost = 100_000_000
)

// A shrinker makes a failure smaller.
type shrinker struct {
	program subject.Program
	config  *Config
	// explore searches a candidate, and returns what it cost.
	explore  func(scenario.Case, subject.Effort) (subject.Outcome, int, error)
	deadline time.Time

	best   subject.Outcome
	budget int
	// spare is how many preemptions a candidate may have if the best has none.
	spare int
	tried map[string]subject.Outcome
}

func (s *server) shrink(req request) (subject.Outcome, error) {
	sh := shrinker{program: s.Program, config: &s.config, deadline: req.Effort.Deadline, best: req.Found}
	sh.explore = func(c scenario.Case, effort subject.Effort) (subject.Outcome, int, error) {
		before := s.Cost
		out, err := s.Explore(c, effort)
		return out, s.Cost - before, err
	}
	if req.Found.Case.Warm {
		if ok, err := s.WarmUp(req.Found.Case); !ok {
			return req.Found, err
		}
	}
	// On real threads a failure need not recur, which rapid takes for an error.
	switch {
	case s.Stress || s.config.Whole:
	case req.Input != nil:
		sh.withInput(s, req.Input)
	case req.First >= len(s.config.First):
		sh.withRapid(s.Cases(s.config.size(req.First)), scenarioSeed(req.Seed, req.First))
	}
	return sh.run(), nil
}

func (sh *shrinker) spent() bool { return sh.budget <= 0 || time.Now().After(sh.deadline) }

// search looks for the same kind of failure in a case, with at most this many
// preemptions. An error means only that the candidate is no good.
func (sh *shrinker) search(c scenario.Case, executions, bound int) (out subject.Outcome, found bool) {
	if sh.spent() {
		return out, false
	}
	effort := subject.Effort{Executions: executions, Cost: 4_000_000, Bound: bound, Want: sh.best.Kind, Hasty: true, Deadline: sh.deadline}
	if sh.config.Stress {
		effort.Executions, effort.Deadline = 2000, time.Now().Add(100*time.Millisecond)
	}
	c.LongTurns, c.Patient, c.Warm = sh.best.Case.LongTurns, sh.best.Case.Patient, sh.best.Case.Warm
	c.Contracts = sh.best.Case.Contracts
	out, cost, err := sh.explore(c, effort)
	sh.budget -= cost
	return out, err == nil && out.Kind != "" && (sh.best.Doubtful || !out.Doubtful)
}

// retry is search for a new scenario, which first gets the schedule in hand. The
// scenario becomes the best if it fails.
func (sh *shrinker) retry(s scenario.Scenario, seed uint64, executions int) bool {
	s = resalt(s)
	k := key(s, seed)
	out, known := sh.tried[k]
	if !known {
		var found bool
		c := scenario.Case{Scenario: s, Seed: seed, Schedule: sh.best.Case.Schedule}
		if out, found = sh.search(c, executions*max(sh.best.Preemptions, 1), max(sh.best.Preemptions, sh.spare)); !found {
			out = subject.Outcome{}
		}
		sh.tried[k] = out
	}
	if out.Kind != "" {
		sh.best = out
	}
	return out.Kind != ""
}

// resalt gives each copy of a call a salt of its own. With the same salt two calls
// would draw the same random numbers, and so the same identifiers.
func resalt(s scenario.Scenario) scenario.Scenario {
	highest, seen := 0, map[int]bool{}
	for _, c := range s.Calls() {
		highest = max(highest, c.Salt)
	}
	return scenario.Map(s, func(_ int, c scenario.Call) scenario.Call {
		if seen[c.Salt] {
			highest++
			c.Salt = highest
		}
		seen[c.Salt] = true
		return c
	})
}

func key(s scenario.Scenario, seed uint64) string {
	text, _ := json.Marshal(scenario.Case{Scenario: s, Seed: seed}) // it has come through JSON, or could
	return string(text)
}

// run shrinks what rapid has left: calls, goroutines, arguments, then preemptions.
func (sh *shrinker) run() subject.Outcome {
	sh.budget, sh.tried = shrinkCost, map[string]subject.Outcome{}
	sh.fewerSwitches(200)
	calls := shrink.Shrinker[scenario.Call]{
		Retry:      func(s scenario.Scenario) bool { return !sh.spent() && sh.retry(s, sh.best.Case.Seed, 400) },
		Order:      func() []int { return sh.best.Order },
		Concurrent: func(c scenario.Call) bool { return c.Times == 0 },
		Simpler:    sh.program.Simpler,
		Alphabet:   sh.config.Alphabet,
	}
	// A preemption is worth it to cut a long scenario down.
	if small := calls.Shrink(sh.best.Case.Scenario); len(small.Calls()) > 5 && sh.best.Preemptions == 0 && !sh.config.Exhaustive {
		sh.spare, sh.tried = 1, map[string]subject.Outcome{}
		calls.Shrink(small)
	}
	sh.budget = max(sh.budget, shrinkCost/5)
	sh.fewerSwitches(3000)
	return sh.best
}

func (sh *shrinker) fewerSwitches(executions int) {
	if sh.config.Stress {
		return
	}
	c := sh.best.Case
	c.Schedule = nil
	for bound := 0; bound < min(sh.best.Preemptions, 4); bound++ {
		if out, found := sh.search(c, executions, bound); found {
			sh.best = out
		}
	}
	shrink.List(sh.best.Case.Schedule, func(schedule sim.Schedule) bool {
		c.Schedule = slices.Clone(schedule)
		out, found := sh.search(c, max(1-len(schedule), 0), 0)
		if found = found && out.Preemptions <= sh.best.Preemptions; found {
			sh.best = out
		}
		return found
	})
}
