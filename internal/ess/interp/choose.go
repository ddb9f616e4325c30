package interp

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// Outcomes is a set of the outcomes of one command.
type Outcomes uint64

// Undeclared is in the set if the specification may have no answer.
const Undeclared Outcomes = 1 << ir.MaxOutcomes

// Only returns the set that holds o alone. The nil outcome is Undeclared.
func Only(o *ir.Outcome) Outcomes {
	if o == nil {
		return Undeclared
	}
	return 1 << o.Index
}

// Has reports whether o is in the set.
func (s Outcomes) Has(o *ir.Outcome) bool { return s&Only(o) != 0 }

// Of lists the outcomes of cmd that are in the set.
func (s Outcomes) Of(cmd *ir.Command) []*ir.Outcome {
	list := make([]*ir.Outcome, 0, bits.OnesCount64(uint64(s)))
	for _, o := range cmd.Outcomes {
		if s.Has(o) {
			list = append(list, o)
		}
	}
	return list
}

// Unforced returns the set without the outcomes that answer only when
// something outside decides so.
func (s Outcomes) Unforced(cmd *ir.Command) Outcomes {
	unforced := s
	for _, o := range cmd.Outcomes {
		if o.External != "" {
			unforced &^= Only(o)
		}
	}
	if unforced == 0 && s.Has(cmd.NotFound) {
		return Only(cmd.NotFound)
	}
	return unforced
}

type outcomeNames struct {
	cmd *ir.Command
	set Outcomes
}

func (n outcomeNames) String() string {
	if n.set == Undeclared {
		return "no such answer here"
	}
	return strings.Join(ir.Names(n.set.Of(n.cmd)), " or ")
}

// Allowed returns the outcomes that may answer a command in w.
func (w *World) Allowed(call *Call) Outcomes {
	cmd := call.Command
	if call.NoInput {
		return Only(cmd.InputAbsent)
	}
	d := decision{world: w, cmd: cmd, env: call.env(), exists: true}
	if call.assumed != nil {
		d.env.Assumed, d.assumed = call.assumed.tests, call.assumed.related
	}
	for {
		if cmd.Order != ir.RelatedFirst {
			d.decide()
		}
		if cmd.Order != ir.InputFirst && !d.relatedFirst() {
			d.decide()
		}
		if !d.doubtful || !d.exists {
			return d.set
		}
		d.exists = false
	}
}

// A decision collects the allowed outcomes. Its methods add what may answer,
// and those with a result report whether an answer is then certain.
type decision struct {
	world *World
	cmd   *ir.Command
	env   ir.Env
	set   Outcomes
	// A subject that may not exist is taken to exist or not as exists says, and
	// makes the decision doubtful.
	exists, doubtful bool
	assumed          map[*ir.Related]ir.Truth
}

func (d *decision) subject(s *ir.Subject) []value.Value {
	if s == nil {
		return nil
	}
	r := d.world.find(s.Entity, s.Key.Eval(&d.env))
	if r == nil {
		return nil
	}
	d.doubtful = d.doubtful || r.maybe
	if r.maybe && !d.exists {
		return nil
	}
	return r.facts
}

// relatedFirst is what comes before the input refusals up to ess/26.
func (d *decision) relatedFirst() bool {
	return d.existing() || slices.ContainsFunc(d.cmd.OnRelated, func(o *ir.Outcome) bool {
		return o.ViaInput() && o.Related.Missing() && d.try(o)
	})
}

func (d *decision) existing() bool {
	if o := d.cmd.Existing; o != nil && d.subject(o.Subject) != nil {
		d.set |= Only(o)
		return true
	}
	return false
}

func (d *decision) decide() {
	cmd := d.cmd
	if d.first(cmd.Early) || d.existing() {
		return
	}
	if cmd.Subject != nil && d.subject(cmd.Subject) == nil {
		d.missing()
		return
	}
	if d.first(cmd.OnSubject) {
		d.externals()
		return
	}
	if len(cmd.OnRelated) == 0 && !slices.ContainsFunc(cmd.Accepting, readsRelated) {
		d.accept()
		return
	}
	// A move that cannot start is refused ahead of the guards on other rows,
	// and any other outcome answers after them.
	before := d.set
	d.set = 0
	d.accept()
	accepted := d.set
	d.set = before
	if cmd.WrongState != nil && accepted.Has(cmd.WrongState) {
		d.set |= Only(cmd.WrongState)
		if accepted.Unforced(cmd) == Only(cmd.WrongState) {
			d.set |= accepted
			return
		}
	}
	if d.first(cmd.OnRelated) {
		d.set |= accepted & Undeclared
		return
	}
	d.set |= accepted
	if slices.ContainsFunc(cmd.Outcomes, d.dangling) {
		d.set |= Undeclared
	}
}

func readsRelated(o *ir.Outcome) bool { return o.Related != nil }

// dangling reports whether o tests a row that does not exist.
func (d *decision) dangling(o *ir.Outcome) bool {
	for r := o.Related; r != nil && r.Via != nil && r.Holds != nil; r = r.And {
		d.env.Subject = d.subject(o.Subject)
		if key := r.Via.Eval(&d.env); !key.IsAbsent() && d.world.find(r.Entity, key) == nil {
			return true
		}
	}
	return false
}

func (d *decision) accept() {
	if !d.first(d.cmd.Accepting) {
		d.answer(d.cmd.Default)
	}
	d.externals()
}

// externals adds the external refusals, which may answer beside any outcome
// that comes after the input refusals.
func (d *decision) externals() {
	for _, o := range d.cmd.Accepting {
		if o.External != "" && o.Effect == ir.NoEffect {
			d.try(o)
		}
	}
}

// missing decides for a subject that does not exist. Where the input chooses an
// outcome that needs no row, ESS's order and its guide disagree on whether that
// or unknown_instance answers, so both may.
func (d *decision) missing() {
	cmd := d.cmd
	d.accept()
	creates := slices.ContainsFunc(cmd.Outcomes, func(o *ir.Outcome) bool {
		return o.Effect == ir.Creates && d.set.Has(o)
	})
	if cmd.UnknownInstance != nil || len(cmd.OnSubject) > 0 && !creates {
		d.set |= Only(cmd.NotFound)
	}
	if cmd.UnknownInstance != nil {
		d.set &^= Undeclared
		if len(cmd.OnSubject) > 0 {
			d.set &^= Only(cmd.Default)
		}
	}
	if cmd.UnknownInstance == nil || cmd.UnknownInstance.Effect == ir.Creates {
		d.first(cmd.OnRelated)
	}
}

// first tries outcomes in order until one is certain.
func (d *decision) first(outcomes []*ir.Outcome) bool {
	for _, o := range outcomes {
		if d.try(o) {
			return true
		}
	}
	return false
}

// try adds o if its guards may hold.
func (d *decision) try(o *ir.Outcome) bool {
	t := d.guards(o)
	if t.May() {
		d.answer(o)
	}
	return t == ir.True && o.External == ""
}

func (d *decision) guards(o *ir.Outcome) ir.Truth {
	env := &d.env
	env.Subject = d.subject(o.Subject)
	t := o.When.Eval(env)
	if t.May() && (o.States != nil || o.WhenSubject != nil) {
		if env.Subject == nil {
			return ir.False
		}
		env.Row = env.Subject
		if o.States != nil {
			t = t.And(inStates(env.Subject, o.States))
		}
		t = t.And(o.WhenSubject.Eval(env))
	}
	for r := o.Related; r != nil && t.May(); r = r.And {
		t = t.And(d.related(r))
	}
	return t
}

func inStates(facts []value.Value, states []string) ir.Truth {
	switch state := facts[len(facts)-1]; {
	case state.Kind() == value.Unknown:
		return ir.Either
	case slices.Contains(states, state.Text()):
		return ir.True
	}
	return ir.False
}

func (d *decision) related(g *ir.Related) ir.Truth {
	if t := d.assumed[g]; t != 0 {
		return t
	}
	env := &d.env
	certain, possible, holds := 0, 0, ir.True
	count := func(member ir.Truth) {
		possible++
		if member == ir.True {
			certain++
		}
		if t := g.Holds.Eval(env); member == ir.True {
			holds = holds.And(t)
		} else {
			holds = holds.And(t | ir.True)
		}
	}
	if g.Via == nil {
		for _, member := range d.world.selected(g.Entity, g.Where, env) {
			count(member)
		}
		if d.world.stores[g.Entity.Index].open {
			return ir.Either
		}
	} else {
		key := g.Via.Eval(env)
		r := d.world.find(g.Entity, key)
		if key.IsAbsent() || r == nil && g.Holds != nil {
			return ir.Undefined
		}
		if r != nil && r.maybe {
			return ir.Either
		} else if r != nil {
			env.Row = r.facts
			count(ir.True)
		}
	}
	if g.Holds != nil {
		return holds
	}
	var t ir.Truth
	for n := certain; n <= possible && t != ir.Either; n++ {
		if g.Op.Holds(n - g.Count) {
			t |= ir.True
		} else {
			t |= ir.False
		}
	}
	return t
}

// answer adds what answers once o is chosen: o itself if its effect can happen.
func (d *decision) answer(o *ir.Outcome) {
	switch {
	case o == nil:
		d.set |= Undeclared
	case o.Effect == ir.Creates:
		if key := o.SuppliedIdentity(); key != nil && d.subject(&ir.Subject{Entity: o.Entity, Key: key}) != nil {
			d.set |= Only(d.cmd.Existing)
		} else {
			d.set |= Only(o)
		}
	case o.Addresses():
		d.address(o)
	default:
		d.set |= Only(o)
	}
}

func (d *decision) address(o *ir.Outcome) {
	facts := d.subject(o.Subject)
	if facts == nil {
		d.set |= Only(d.cmd.NotFound)
		return
	}
	starts := ir.True
	if o.Move != nil {
		starts = inStates(facts, o.Move.From)
	}
	if starts.May() {
		d.set |= Only(o)
		if len(o.Sets) > 0 && o.Sets[0].Field.Index == 0 && o.Sets[0].Source.Kind == ir.Read {
			// Nothing says what renaming a row onto another does.
			to := o.Sets[0].Source.Operand.Eval(&d.env)
			if r := d.world.find(o.Entity, to); r != nil && !value.Same(to, facts[0]) {
				d.set |= Undeclared
			}
		}
	}
	if starts == ir.True || o.External != "" {
		return
	}
	// wrong_state is declared only for states from which no move starts, but a
	// target may well give it in the others too.
	d.set |= Only(d.cmd.WrongState)
	if slices.ContainsFunc(d.cmd.Outcomes, func(other *ir.Outcome) bool {
		return other.Move != nil && other.Addresses() && inStates(facts, other.Move.From) == ir.True
	}) {
		d.set |= Undeclared
	}
}
