package ess

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
)

// An explorer runs the sequences of [Explore].
//
// It shares its sessions, its model and its shrinker with [Subject], but not the
// engine: ESS gives Explore no test with which to start workers, numbers its
// sequences by seed, and judges each call before the next is made. With one call
// at a time there is no schedule to search, and no order to find.
type explorer struct {
	*plan
	restartEvery int
	coverage     *coverage
	result       ExploreResult
	// steps are those of the present sequence.
	steps []gen.Step
}

func newExplorer(p *plan, steps, restartEvery int) *explorer {
	x := &explorer{plan: p, restartEvery: restartEvery, coverage: newCoverage(p.Spec), result: ExploreResult{Steps: steps}}
	if restartEvery > 0 {
		x.result.Restarts = &RestartReach{Every: restartEvery}
	}
	return x
}

func (x *explorer) open(seed int) (*session, error) {
	return x.plan.open(ScenarioContext{"explore/" + strconv.Itoa(seed), correlation(x.Spec.System, seed)})
}

// run runs one sequence, and records what comes of it.
func (x *explorer) run(seed int) error {
	s, err := x.open(seed)
	if err != nil {
		return err
	}
	x.result.Sequences++
	x.steps = x.steps[:0]
	var r *result
	var fault error
	unfollowed := false // by a command, since a restart
	for st := range x.Sequence(uint64(seed), x.result.Steps, x.restartEvery) {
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
			x.result.Executed++
			if unfollowed {
				x.result.Restarts.Performed++
			}
			unfollowed = false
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
