package subject

import (
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// A plan is a scenario laid out for running.
type plan struct {
	script Script
	traits Traits
	seed   uint64
	calls  []scenario.Call
	// Lane i has the calls from bounds[i] up to bounds[i+1]. The first lane is
	// the prefix and the last is the suffix.
	bounds []int
}

func newPlan(p Program, c scenario.Case, env *Env) (*plan, error) {
	script, err := p.Bind(c, env)
	if err != nil {
		return nil, err
	}
	pl := &plan{script: script, traits: script.Traits(), seed: c.Seed, calls: c.Scenario.Calls(), bounds: []int{0}}
	for i, lane := range c.Scenario.Lanes() {
		pl.bounds = append(pl.bounds, pl.bounds[i]+len(lane))
	}
	return pl, nil
}

func (p *plan) suffix() int { return len(p.bounds) - 2 }
