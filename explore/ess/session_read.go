package ess

import (
	"cmp"
	"runtime"
	"time"

	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
	"github.com/unravel-go/unravel/internal/sim"
)

// read reads a view. One that may lag is read again while no command runs, until
// it has caught up with the shadow. Only if it never does is the read marked as
// one that must be current, so the shadow can save attempts but cannot blame.
func (s *session) read(r *result) {
	call, v := r.call, r.call.View
	request := ViewRequest{View: v.Name, Correlation: s.scenario.Correlation}
	if call.Actor != nil {
		request.Actor = call.Actor.Name
	}
	s.mu.Lock()
	quiet, begun := s.running == 0, s.begun
	if v.ReadYourWrites {
		request.AtLeast, call.Fresh = s.token, s.fresh
		if s.token == "" {
			call.Fresh = interp.Freshness{Through: s.returned}
		}
	}
	s.mu.Unlock()
	call.Fresh.Current = s.linearizableViews
	lags := s.bound[v.Index] || !v.ReadYourWrites && !s.linearizableViews
	settled := *call
	settled.Fresh = interp.Freshness{Current: true, Settled: true}
	came := s.poll(func(d Deadline) (done, behind bool) {
		request.Params, request.Deadline = s.spelled(v.Params, call.Input), d
		got, err := unmuted(func() (ViewResult, error) { return s.target.QueryView(request) })
		if err == nil {
			r.answer, err = viewAnswer(v, got)
		}
		if err == nil && s.Spec.UsesPresence {
			err = checkRowPresence(v, got.Rows)
		}
		if err == nil && s.Spec.UsesOneTime {
			err = s.checkUndisclosed(v, got.Rows)
		}
		r.fail(err)
		if err != nil || !lags || !quiet {
			return true, false
		}
		overtaken, caughtUp, trusted := s.compare(&settled, r.answer, begun)
		r.judged = caughtUp && !s.bound[v.Index]
		return overtaken || caughtUp, trusted
	})
	if !came {
		r.call = &settled
	}
}

func (s *session) checkUndisclosed(v *ir.View, rows []Row) error {
	all, err := value.From(rows)
	return cmp.Or(err, s.secrets.check("a row of "+v.Name, all))
}

// poll asks for something that comes eventually until ask is done, and reports
// false if the session's patience runs out first. Behind says that what ask waits
// for is certain to be owed.
func (s *session) poll(ask func(Deadline) (done, behind bool)) bool {
	for asked := 1; ; asked++ {
		left := attempts + 1 - asked
		done, behind := ask(Deadline{left})
		if done {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.needed = max(s.needed, asked)
			return true
		}
		if asked == s.patience {
			return false
		}
		pause(left, behind)
	}
}

// compare reports whether a command has begun since a read did, whether the
// shadow accepts the read, and whether the shadow is known to be right.
func (s *session) compare(read *interp.Call, got *interp.Answer, begun int) (overtaken, accepted, trusted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.begun != begun {
		return true, false, false
	}
	if s.catchUp() != nil || s.shadow == nil {
		return false, false, false
	}
	_, err := s.shadow.Step(read, got)
	return false, err == nil, !s.overlapped
}

// pause comes between two attempts. A target that needs time should wait, but
// one that does not gets a quarter of a second before it is blamed. Real time is
// spent only if the view is known to be behind.
func pause(left int, behind bool) {
	const sleeps = 8
	sim.Unmute()
	defer sim.Mute()
	switch n := sleeps + 1 - left; {
	case n >= 0 && sim.Available():
		time.Sleep(100 * time.Millisecond << n)
	case n >= 0 && behind:
		time.Sleep(time.Millisecond << n)
	default:
		runtime.Gosched()
	}
}
