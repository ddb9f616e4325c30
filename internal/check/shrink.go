package check

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/check/serve"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/shrink"
)

// What shrinking may cost, in the units of run.Counts.Cost: a limit that is
// counted gives the same result on every run.
const (
	rapidCost  = 15_000_000
	shrinkCost = 100_000_000
)

// A shrinker makes a failure smaller.
type shrinker struct {
	server *server
	// search searches a candidate, and returns what it cost.
	search   func(scenario.Case, run.Effort) (serve.Found, int, error)
	deadline time.Time
	// longest is the most time that a candidate may take which does not heed the deadline.
	longest time.Duration

	best   serve.Found
	budget int
	// spare is how many preemptions a candidate may have if the best has none.
	spare int
	tried map[string]serve.Found
}

func (s *server) newShrinker(found serve.Found, deadline time.Time) *shrinker {
	sh := &shrinker{server: s, deadline: deadline, best: found}
	if s.config.Stress && found.Kind.Stuck() && found.Kind != report.Leak {
		sh.longest = s.config.Timeout // real threads are stuck only once that has passed
	}
	sh.search = func(c scenario.Case, effort run.Effort) (serve.Found, int, error) {
		before, warm := s.env.Cost, c.Warm
		c.Warm = false // by now this process is
		found, err := s.cases.Search(c, effort)
		found.Case.Warm = warm
		return found, s.env.Cost - before, err
	}
	return sh
}

func (s *server) shrink(req request) serve.Found {
	sh := s.newShrinker(req.Found, req.Effort.Deadline)
	if c := req.Found.Case; c.Warm {
		c.Schedule = nil
		if _, err := s.cases.Search(c, run.Effort{}); err != nil {
			return req.Found
		}
	}
	switch _, repeatable := s.cases.Runner.(*run.Scheduler); {
	case !repeatable: // rapid takes a failure that does not recur for an error
	case req.Input != nil:
		sh.withInput(req.Input)
	case req.First >= len(s.outline.First):
		sh.withRapid(s.generator(s.config.size(req.First)), scenarioSeed(req.Seed, req.First))
	}
	return sh.run()
}

func (sh *shrinker) spent() bool { return sh.budget <= 0 || time.Until(sh.deadline) <= sh.longest }

// try looks for the same kind of failure in a case, with at most this many
// preemptions. An error means only that the candidate is no good.
func (sh *shrinker) try(c scenario.Case, executions, bound int) (found serve.Found, fails bool) {
	return sh.tryWith(c, run.Effort{Executions: executions, Bound: bound})
}

// tryWith is try with an effort, which it completes.
func (sh *shrinker) tryWith(c scenario.Case, effort run.Effort) (found serve.Found, fails bool) {
	if sh.spent() {
		return found, false
	}
	effort.Cost, effort.Want, effort.Unsure, effort.Deadline = 4_000_000, sh.best.Kind, true, sh.deadline
	found, cost, err := sh.search(c, sh.server.budget.retry(effort, true))
	sh.budget -= cost
	return found, err == nil && found.Kind != "" && (sh.best.NeedsPatience || !found.NeedsPatience)
}

// retry is try for a new scenario, seed and drawn preemptions, which first get the schedule in hand.
// The case becomes the best if it fails.
func (sh *shrinker) retry(drawn scenario.Case, executions int) bool {
	c := sh.best.Case
	c.Scenario, c.Seed, c.Drawn = resalt(drawn.Scenario), drawn.Seed, drawn.Drawn
	k := key(c)
	found, known := sh.tried[k]
	if !known {
		var fails bool
		found, fails = sh.try(c, executions*max(sh.best.Preemptions, 1), max(sh.best.Preemptions, sh.spare))
		if !fails {
			found = serve.Found{}
		}
		sh.tried[k] = found
	}
	if found.Kind != "" {
		sh.best = found
	}
	return found.Kind != ""
}

// withScenario returns the best case with other calls.
func (sh *shrinker) withScenario(s scenario.Scenario) scenario.Case {
	c := sh.best.Case
	c.Scenario = s
	return c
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

// key is the same for cases that were drawn alike.
func key(c scenario.Case) string {
	drawn := scenario.Case{Scenario: c.Scenario, Plan: run.Plan{Seed: c.Seed, Drawn: c.Drawn}}
	text, _ := json.Marshal(drawn) // it has come through JSON, or could
	return string(text)
}

func sameCase(a, b scenario.Case) bool {
	return key(a) == key(b) && slices.Equal(a.Schedule, b.Schedule)
}

// run shrinks what rapid has left: calls, goroutines, arguments, then preemptions.
func (sh *shrinker) run() serve.Found {
	sh.budget, sh.tried = shrinkCost, map[string]serve.Found{}
	if sh.server.outline.Function {
		sh.fewerChoices(3000)
		sh.fewerFaults()
		sh.shortenHolds()
		return sh.best
	}
	sh.fewerChoices(200)
	calls := shrink.Shrinker[scenario.Call]{
		Retry:      func(s scenario.Scenario) bool { return !sh.spent() && sh.retry(sh.withScenario(s), 400) },
		Order:      func() []int { return sh.best.Order },
		Concurrent: func(c scenario.Call) bool { return c.Times == 0 },
		Simpler:    sh.server.subject.Simpler,
		Alphabet:   sh.server.outline.Alphabet,
	}
	// A preemption is worth it to cut a long scenario down.
	small := calls.Shrink(sh.best.Case.Scenario)
	if len(small.Calls()) > 5 && sh.best.Preemptions == 0 && !sh.server.config.Exhaustive {
		sh.spare, sh.tried = 1, map[string]serve.Found{}
		calls.Shrink(small)
	}
	sh.budget = max(sh.budget, shrinkCost/5)
	sh.fewerChoices(3000)
	sh.fewerFaults()
	sh.shortenHolds()
	return sh.best
}
