package check

import (
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// firstUse looks for a failure in what the subject sets up lazily, once in a process.
// The search cannot, since that is over after a worker's first execution.
func (d *driver) firstUse() (subject.Outcome, error) {
	if d.Stress {
		return subject.Outcome{}, nil
	}
	// Drawing for a program with an alphabet would run the subject in this process.
	calls := d.Alphabet
	c := scenario.Case{Scenario: scenario.Scenario{Goroutines: [][]scenario.Call{calls, calls}}}
	if len(calls) == 0 {
		var err error
		if c, err = newServer(d.program, d.Config).draw(d.Seed, 1); err != nil {
			return subject.Outcome{}, err
		}
	} else if _, err := d.program.Bind(c, &subject.Env{Settings: d.Settings}); err != nil {
		return subject.Outcome{}, nil // there are too many methods for one scenario
	}
	out, err := d.firstUseOf(c)
	out.Apart = true
	return out, err
}

// firstUseOf is firstUse for a given case.
func (d *driver) firstUseOf(c scenario.Case) (subject.Outcome, error) {
	c.Warm, c.LongTurns = false, false
	rep, err := d.fresh(request{Op: firstUseOp, Found: subject.Outcome{Case: c}})
	for _, c.Schedule = range rep.Schedules {
		if out, err := d.replay(c); out.Kind != "" || err != nil {
			return out, err
		}
	}
	return subject.Outcome{}, err
}
