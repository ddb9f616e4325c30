package ess

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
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
	// patience is that of its sessions, and needed the most that any of them needed.
	patience, needed int
}

func newExplorer(p *plan, steps, restartEvery int) *explorer {
	x := &explorer{plan: p, restartEvery: restartEvery, patience: attempts, coverage: newCoverage(p.Generator),
		result: ExploreResult{Steps: steps}}
	if restartEvery > 0 {
		x.result.Restarts = &RestartReach{Every: restartEvery}
	}
	return x
}

func (x *explorer) open(seed int) (*session, error) {
	s, err := x.plan.open(ScenarioContext{"explore/" + strconv.Itoa(seed), correlation(x.Spec.System, seed)})
	if err != nil {
		return nil, err
	}
	s.patience = x.patience
	if _, holds := s.target.(NowHolder); holds && len(x.Spec.NowWindows) > 0 {
		s.now, x.coverage.holdsNow = atBoundary(x.Spec.NowWindows, seed), true
	}
	return s, nil
}

// atBoundary returns an instant at which a window opens or closes, or the second
// before. Successive seeds go through them all.
func atBoundary(windows []*ir.Window, seed int) time.Time {
	var boundaries []time.Time
	for _, w := range windows {
		boundaries = append(boundaries, w.Boundaries()...)
	}
	return boundaries[seed/2%len(boundaries)].Add(-time.Duration(seed%2) * time.Second)
}

func (x *explorer) close(s *session) error {
	x.needed = max(x.needed, s.needed)
	return s.close()
}

// run runs one sequence, records what it reaches, and returns any failure.
func (x *explorer) run(seed int) (*failure, error) {
	s, err := x.open(seed)
	if err != nil {
		return nil, err
	}
	x.result.Sequences++
	f := &failure{seed: seed}
	unfollowed := false // by a command, since a restart
	for st := range x.Sequence(uint64(seed), x.result.Steps, x.restartEvery, s.now) {
		before := s.shadow
		f.steps = append(f.steps, st)
		f.last, f.fault = s.check(&st)
		x.coverage.add(&st, f.last, before)
		switch status := f.last.status; {
		case st.Restart && status == declined:
			x.result.Restarts.Unsupported = f.last.gap
		case st.Restart:
			unfollowed = true
		case st.Command != "" && status == answered:
			x.result.Executed++
			if unfollowed {
				x.result.Restarts.Performed++
			}
			unfollowed = false
		}
		if f.fault != nil {
			break
		}
	}
	err = x.close(s)
	if errors.Is(f.fault, interp.ErrUndetermined) {
		x.result.Undetermined = append(x.result.Undetermined,
			fmt.Sprintf("sequence %d, after %d calls: %v", seed, len(f.steps), f.fault))
	} else if f.fault != nil {
		return f, err
	}
	return nil, err
}
