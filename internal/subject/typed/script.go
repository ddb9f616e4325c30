package typed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/fileguard"
	"github.com/unravel-go/unravel/internal/subject"
	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

// Bind implements subject.Program.
func (p *Program[Sys, S, I, O]) Bind(c scenario.Case, env *subject.Env) (subject.Script, error) {
	s := &script[Sys, S, I, O]{program: p, env: env, checker: linearize.NewChecker(p.Model)}
	for lane, calls := range c.Scenario.Lanes() {
		for _, call := range calls {
			in, err := decode[I](call)
			if err == nil && p.Fits != nil {
				err = p.Fits(in)
			}
			if err != nil {
				return nil, err
			}
			s.inputs, s.lanes = append(s.inputs, in), append(s.lanes, lane)
		}
	}
	return s, nil
}

type script[Sys, S, I, O any] struct {
	program *Program[Sys, S, I, O]
	env     *subject.Env
	inputs  []I
	lanes   []int

	checker *linearize.Checker[S, I, O]
	history linearize.History[I, O]
	numbers []int // of the calls in history
}

func (s *script[Sys, S, I, O]) Traits() subject.Traits {
	p := s.program
	return subject.Traits{
		Invariant: p.Invariant != nil, Cleanup: p.Cleanup != nil, DescribePanic: p.DescribePanic, AllowsForFaults: true,
	}
}

func (s *script[Sys, S, I, O]) Describe(n int) string {
	return s.program.Model.FormatInput(s.inputs[n])
}

func (s *script[Sys, S, I, O]) New(subject.World) (subject.Instance, error) {
	fileguard.Constructing(true)
	sim.Unmute()
	sys, err := s.program.New()
	sim.Mute()
	fileguard.Constructing(false)
	if err != nil {
		return nil, fmt.Errorf("New failed: %w", err)
	}
	return &instance[Sys, S, I, O]{s, sys, make([]output[O], len(s.inputs))}, nil
}

func (s *script[Sys, S, I, O]) Judge(h *subject.History, made subject.Instance) (*subject.Finding, error) {
	s.env.Cost += 2 * subject.CallCost * len(h.Calls)
	s.history, s.numbers = s.history[:0], s.numbers[:0]
	for n, c := range h.Calls {
		if c.Pending() {
			return &subject.Finding{Kind: report.Deadlock, Call: n, Message: s.Describe(n) + " never returned", Mark: "never returns"}, nil
		}
		if c.Start != 0 {
			out := &made.(*instance[Sys, S, I, O]).outputs[n]
			s.history = append(s.history, linearize.Call[I, O]{
				Client: s.lanes[n], Input: s.inputs[n], Output: out.value, Start: c.Start, End: c.End, TimedOut: out.unknown,
			})
			s.numbers = append(s.numbers, n)
		}
	}
	if h.StalledMidway {
		s.env.NotJudged(subject.StalledInCall)
		return nil, nil
	}
	timedOut := func(c linearize.Call[I, O]) bool { return c.TimedOut }
	if h.FirstFault != 0 && s.program.Model.Effect == nil && slices.ContainsFunc(s.history, timedOut) {
		s.env.NotJudged("a fault left a call without an answer, and the model has no Effect")
		return nil, nil
	}
	s.label()
	result, err := s.checker.Check(context.Background(), s.history)
	switch {
	case err != nil:
		return nil, err
	case errors.Is(result.Cause, model.ErrCannotJudge):
		s.env.NotJudged(result.Cause.Error())
	case result.Verdict == linearize.Unknown:
		s.env.NotJudged("there were too many orders to try")
	case result.Completed == 0 && result.TimedOut > 0:
		s.env.NotJudged("no call had a known result")
	case result.Verdict == linearize.Illegal:
		return &subject.Finding{Kind: report.NotLinearizable, Call: -1}, nil
	}
	return nil, nil
}

// label counts the labels of the history.
func (s *script[Sys, S, I, O]) label() {
	p := s.program
	for i := range s.history {
		if c := &s.history[i]; p.Labels != nil && !c.TimedOut {
			for _, label := range p.Labels(c.Input, c.Output) {
				s.env.Count(label)
			}
		}
	}
}

// reasons returns why the model refuses a call in the states where it could come.
func (s *script[Sys, S, I, O]) reasons(call *linearize.Call[I, O]) (reasons []string) {
	const most = 3
	m := s.program.Model
	m.Allowed = func(state S, _ I) []O {
		if why := s.program.Why(state, call.Input, call.Output); why != "" && len(reasons) < most && !slices.Contains(reasons, why) {
			reasons = append(reasons, why)
		}
		return nil
	}
	_, _, _ = linearize.Explain(context.Background(), m, s.history) // it has just been explained once
	return reasons
}

func (s *script[Sys, S, I, O]) Explain(f *subject.Finding, _ *subject.History, made subject.Instance) error {
	if f.Kind != report.NotLinearizable {
		return nil
	}
	f.Message = "no order of these calls explains their results"
	_, violation, err := s.checker.Explain(context.Background(), s.history)
	if violation == nil {
		return err
	}
	f.Call, f.Mark = s.numbers[violation.Call], "no order explains this"
	f.Message = "no order of these calls explains " + made.Result(f.Call)
	if s.program.Why != nil {
		switch reasons := s.reasons(&s.history[violation.Call]); len(reasons) {
		case 0:
		case 1:
			f.Details = append(f.Details, reasons[0])
		default:
			f.Details = append(f.Details, "in one order, "+strings.Join(reasons, "\nin another, "))
		}
	}
	var allowed []string
	for _, out := range violation.Allowed {
		allowed = append(allowed, s.program.Model.Format(s.inputs[f.Call], out))
	}
	if len(allowed) > 0 {
		f.Details = append(f.Details, "the model allows "+report.List(allowed, "or"))
	}
	return nil
}
