package suite

import (
	"slices"

	"github.com/unravel-go/unravel/internal/ess/value"

	"github.com/unravel-go/unravel/internal/ess/gen"
	"github.com/unravel-go/unravel/internal/ess/interp"
	"github.com/unravel-go/unravel/internal/ess/ir"
)

// grants adds the refusal of an actor without the grant, and the admission of
// each that no scenario has sent the command as.
func (s *synthesis) grants(cmd *ir.Command) {
	if !cmd.Served || cmd.Awaited {
		return
	}
	o := cmd.Outcomes[max(0, slices.IndexFunc(cmd.Outcomes, func(o *ir.Outcome) bool {
		return !o.Refuses() && o.External == ""
	}))]
	path := s.witness(o)
	for _, a := range s.Spec.Actors {
		if a.System {
			continue
		}
		if slices.Contains(cmd.Actors, a) {
			if !s.sends(a, cmd) {
				as := s.Find(gen.Goal{Outcome: o, Met: func(m *gen.Move) bool { return m.Actor == a.Name }})
				s.put(cmd.Name+"/grant/admitted/"+a.Name, s.checked(as), "`%s` may send `%s`", a.Name, cmd.Name)
			}
			continue
		}
		id := cmd.Name + "/grant/denied"
		if s.suite.Scenarios[id] != nil {
			continue
		}
		sc, denied := s.start(), gen.Move{Before: interp.Init(s.Spec)[0].Settle()}
		if path != nil {
			var last *gen.Move
			sc, last = s.upTo(path)
			denied = *last
		} else {
			denied.Step, _ = s.Walk(gen.Seeded(0)).Command(o)
		}
		denied.Call, denied.After = &interp.Call{Command: cmd}, denied.Before
		denied.Actor, denied.Caller = a.Name, s.Walk(gen.Seeded(0)).Caller(a)
		sc.send(&denied)
		step := Step{Step: "expect_not_granted", Actor: a.Name}
		for _, e := range o.Emits {
			step.Unpublished = append(step.Unpublished, e.Name)
		}
		sc.add(step)
		sc.expectViews(&denied)
		s.put(id, sc, "`%s` may not send `%s`", a.Name, cmd.Name)
	}
}

func (s *synthesis) sends(a *ir.Actor, cmd *ir.Command) bool {
	for _, sc := range s.suite.Scenarios {
		if slices.ContainsFunc(sc.Steps, func(step Step) bool {
			return step.Command == cmd.Name && step.Actor == a.Name
		}) {
			return true
		}
	}
	return false
}

// readGrants adds the admission of each actor that may read a view, and the
// refusal of one that may not.
func (s *synthesis) readGrants(v *ir.View) {
	if len(v.Actors) == 0 || !s.served(v.Domain) {
		return
	}
	path := s.showing(v, func(*gen.Move, [][]value.Value) bool { return true })
	for _, a := range s.Spec.Actors {
		id, admitted := v.Name+"/grant/read/denied", slices.Contains(v.Actors, a)
		if admitted {
			id = v.Name + "/grant/read/admitted/" + a.Name
		}
		if a.System || s.suite.Scenarios[id] != nil {
			continue
		}
		if path == nil {
			s.refuse(id, noWitness)
			continue
		}
		sc, last := s.upTo(path)
		read := last.Step
		read.Actor = a.Name
		if admitted {
			sc.expectRows(read, last.After)
			s.put(id, sc, "`%s` may read `%s`", a.Name, v.Name)
			continue
		}
		sc.add(Step{Step: "read_as", Actor: a.Name}, Step{Step: "query_view", View: v.Name,
			Params: sc.input(v.Params, read.Input)}, Step{Step: "expect_not_granted", Actor: a.Name})
		s.put(id, sc, "`%s` may not read `%s`", a.Name, v.Name)
	}
}

func (s *synthesis) served(domain string) bool {
	return slices.ContainsFunc(s.Spec.Components, func(c *ir.Component) bool {
		return c.ReachedBy == "network" && slices.Contains(c.Owns, domain)
	})
}
