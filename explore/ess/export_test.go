package ess

import (
	"github.com/unravel-go/unravel/internal/ess/suite"
)

// Outcomes runs a suite without a test, and returns the status and error of each
// scenario that does not pass.
func Outcomes(s *suite.Suite, newTarget func() Target) map[string]string {
	outcomes := map[string]string{}
	for id := range s.Scenarios {
		if err := runScenario(s, ScenarioContext{id, "c"}, newTarget); err != nil {
			outcomes[id] = statusOf(err) + ": " + err.Error()
		}
	}
	return outcomes
}

// Fails reports whether a target gives a wrong answer in any scenario. An error or a
// panic of its own does not count.
func Fails(s *suite.Suite, newTarget func() Target) bool {
	for id := range s.Scenarios {
		if err := runScenario(s, ScenarioContext{id, "c"}, newTarget); err != nil && statusOf(err) == "failed" {
			return true
		}
	}
	return false
}
