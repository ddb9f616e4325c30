package suite

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// authored adds a scenario that a person wrote. It checks what that claims and no
// more, whatever the model would expect.
func (s *synthesis) authored(written *ir.Scenario) {
	if written.Err != nil {
		s.refusals = append(s.refusals, Refusal{File: written.File, Reason: written.Err.Error()})
		return
	}
	sc := s.start()
	sc.fixtures = slices.Concat(written.Fixtures, sc.fixtures)
	for label, seen := range written.Unknowns {
		sc.refs[label] = Term{Kind: "instance", Instance: seen.Instance}
		if seen.Instance == "" {
			sc.refs[label] = Term{Kind: "observed", Event: seen.Event.Name, Field: seen.Field}
		}
	}
	for _, setup := range written.Setups {
		sc.establish(setup.Instance, setup.Entity, setup.Facts)
	}
	for _, act := range written.Acts {
		sc.wait(act.Windows)
		sc.sendAct(act)
		sc.expectClaims(act)
		if act.Capture >= 0 {
			seen := written.Unknowns[act.Capture]
			sc.add(Step{Step: "capture_instance", Instance: raw(seen.Instance), Entity: seen.Entity.Name,
				Event: seen.Event.Name, Field: seen.Field})
		}
		sc.clock(act)
	}
	for _, assertion := range written.Assertions {
		sc.assert(assertion)
	}
	s.put(written.ID, sc, "%s", written.Summary)
}

// written returns the terms of values that a person wrote, all of which have one.
func (s *script) written(values ir.Values) map[string]Term {
	terms := map[string]Term{}
	for path, v := range values {
		terms[path], _ = s.term(v)
	}
	return terms
}

// wait lets the windows close that an act comes after.
func (s *script) wait(windows []ir.Elapsed) {
	for _, w := range windows {
		for _, event := range w.Quiet {
			s.add(Step{Step: "expect_quiet", Instant: w.Since, Elapsed: w.Seconds, Event: event.Name})
		}
		if !w.Within && len(w.Quiet) == 0 {
			s.add(Step{Step: "expect_not_before", Instant: w.Since, Elapsed: w.Seconds})
		}
	}
}

// clock checks the windows that an act came within, and then marks its instant.
func (s *script) clock(act ir.Act) {
	for _, w := range act.Windows {
		if w.Within {
			s.add(Step{Step: "expect_within", Instant: w.Since, Elapsed: w.Seconds})
		}
	}
	if act.Mark != "" {
		s.add(Step{Step: "mark_instant", Instant: act.Mark})
	}
}

func (s *script) sendAct(act ir.Act) {
	cmd := act.Command
	if o := act.Outcome; o != nil && o.External != "" {
		s.add(Step{Step: "configure_external_outcome", Force: &OutcomeName{cmd.Name, o.Name}})
	}
	s.lagging = s.lagging || slices.ContainsFunc(cmd.Outcomes, (*ir.Outcome).SetsOffWrites)
	if cmd.Awaited && !act.Denied {
		s.send(&gen.Move{Step: gen.Step{Input: value.OfMap(act.Input)}, Call: &interp.Call{Command: cmd},
			Outcome: act.Outcome})
		return
	}
	step := Step{Step: "execute_command", Command: cmd.Name, Input: s.input(cmd.Input, value.OfMap(act.Input))}
	step.OneTime = oneTime(act.Outcome)
	if act.Input == nil {
		step.Step, step.Input = "execute_command_without_input", nil
	}
	if act.Actor != nil {
		step.Actor = act.Actor.Name
	}
	if act.Caller != nil {
		step.Caller = value.OfMap(act.Caller)
	}
	s.add(step)
}

func (s *script) expectClaims(act ir.Act) {
	if act.Denied {
		s.add(Step{Step: "expect_not_granted", Actor: act.Actor.Name, Unpublished: ir.Names(act.NoEvents)})
		return
	}
	if o := act.Outcome; o != nil {
		s.add(Step{Step: "expect_outcome", Outcome: &OutcomeName{act.Command.Name, o.Name}})
	}
	if act.Error.Message != nil {
		s.add(Step{Step: "expect_error", Error: act.Error.Name, Fields: act.Error.Values})
	}
	if act.Response != nil {
		s.expectResponse(act.Command, act.Outcome, act.Response)
	}
	for _, claim := range act.Events {
		if act.Command.MayEmit(claim.Message) {
			s.expectEvent(claim.Message, s.written(claim.Values))
		} else {
			s.awaitEvent(claim.Message, s.written(claim.Values))
		}
	}
	for _, event := range act.NoEvents {
		s.add(Step{Step: "expect_no_event", Event: event.Name})
	}
}

func (s *script) assert(a ir.Assertion) {
	v, params := a.View, s.input(a.View.Params, value.OfMap(a.Params))
	if i := slices.IndexFunc(v.Actors, func(actor *ir.Actor) bool { return !actor.System }); i >= 0 {
		s.readAs(v.Actors[i].Name)
	}
	e := Expectation{Expect: a.Kind, Fields: s.written(a.Fields), AtLeast: a.AtLeast, AtMost: a.AtMost}
	switch a.Kind {
	case "halts_after":
		step := Step{Step: "eventually_halt", View: v.Name, Params: params, After: a.N}
		if s.current(v) {
			step.Step = "expect_halt"
		}
		s.add(step)
		return
	case "satisfies":
		e.Predicate = raw(a.Predicate)
	case "ranked":
		e.OrderBy = orderBy(v)
	case "at":
		e.OrderBy, e.Position = orderBy(v), &Position{a.Row, a.N}
	}
	s.expectOf(v, params, e)
}
