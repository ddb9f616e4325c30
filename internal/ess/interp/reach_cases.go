package interp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A variable is something that several tests may read: a path, the order of two
// values, or a number of rows.
type variable struct {
	name  string
	tests []test
	// values stand for all that it may be. If they are nil, those of a path are
	// worked out from its tests.
	values []value.Value
	// cases holds each way in which the tests can come out together.
	cases [][]ir.Truth
}

// A test is a part of a guard or an invariant.
type test struct {
	predicate *ir.Predicate // nil for a guard on other rows
	given     func(value.Value) ir.Truth
	assume    func(ir.Truth) // 0 takes an assumption back
}

func (v *variable) assume(results []ir.Truth) {
	for i, t := range v.tests {
		t.assume(results[i])
	}
}

func newProof(s *ir.Spec, cmd *ir.Command, established func(*ir.Entity) bool) *proof {
	p := &proof{spec: s, cmd: cmd, known: map[string]Outcomes{}}
	p.guards = assumptions{map[*ir.Predicate]ir.Truth{}, map[*ir.Related]ir.Truth{}}
	for _, o := range cmd.Outcomes {
		row := "the row of " + o.Name
		if o.Subject != nil && cmd.Subject != nil && o.Subject.Entity == cmd.Subject.Entity &&
			o.Subject.Key.Path == cmd.Subject.Key.Path {
			row = "row"
		}
		name := func(path *ir.Operand) string {
			return map[ir.Root]string{ir.Input: "input", ir.Row: row, ir.SubjectRow: row, ir.Caller: "caller",
				ir.Now: "now"}[path.Root] + "." + path.Path
		}
		p.addTests(o.When, name, p.guards.tests)
		p.addTests(o.WhenSubject, name, p.guards.tests)
		p.addCount(o.Related, row)
	}
	guarded := len(p.variables)
	for _, f := range cmd.Input {
		p.addType("input."+f.Name, f.Type, nil)
	}
	if cmd.Subject != nil {
		p.addEntity(cmd.Subject.Entity, established(cmd.Subject.Entity))
	}
	// The search gives the state itself, and what only invariants read decides nothing.
	p.variables = slices.DeleteFunc(p.variables[:guarded], func(v *variable) bool {
		return v.name == "row.state" || !v.findCases()
	})
	return p
}

func (p *proof) variable(name string) *variable {
	i := slices.IndexFunc(p.variables, func(v *variable) bool { return v.name == name })
	if i < 0 {
		i, p.variables = len(p.variables), append(p.variables, &variable{name: name})
	}
	return p.variables[i]
}

// addTests files each test within a predicate under the variable that it reads.
func (p *proof) addTests(predicate *ir.Predicate, name func(*ir.Operand) string, assumed map[*ir.Predicate]ir.Truth) {
	if predicate == nil || predicate.Op >= ir.InWindow {
		return
	}
	for _, kid := range predicate.Kids {
		p.addTests(kid, name, assumed)
	}
	left, right := predicate.Left, predicate.Right
	if left == nil || left.Root == ir.Literal || left.Root == ir.Computed || right != nil && right.Root == ir.Computed {
		return
	}
	t := test{predicate: predicate, given: predicate.Given, assume: func(result ir.Truth) {
		assumed[predicate] = result
	}}
	side := func(o *ir.Operand) string { return fmt.Sprint(name(o), o.Const, o.Offset, o.Trimmed) }
	var v *variable
	switch {
	case right != nil && right.Root != ir.Literal:
		sign := int64(cmp.Compare(side(left), side(right)))
		v = p.variable(min(side(left), side(right)) + " against " + max(side(left), side(right)))
		v.values = []value.Value{value.OfInt(-1), value.OfInt(0), value.OfInt(1)}
		if left.MayBeAbsent() || right.MayBeAbsent() {
			v.values = append(v.values, value.Value{})
		}
		t.given = func(order value.Value) ir.Truth {
			return compared(order, predicate.Op, func(n int64) int64 { return n * sign })
		}
	case !left.Offset.IsAbsent():
		return
	case left.Trimmed:
		v = p.variable("trimmed " + name(left))
	default:
		v = p.variable(name(left))
	}
	v.tests = append(v.tests, t)
}

// compared returns whether op holds of the order that f gives for a number.
func compared(number value.Value, op ir.Op, f func(int64) int64) ir.Truth {
	switch n, ok := number.Int(); {
	case !ok:
		return ir.Undefined
	case op.Holds(int(f(n))):
		return ir.True
	}
	return ir.False
}

// addCount files a guard on how many rows there are.
func (p *proof) addCount(r *ir.Related, row string) {
	if r == nil || r.Holds != nil {
		return
	}
	var v *variable
	if r.Via == nil {
		v = p.variable(fmt.Sprint("rows of ", r.Entity.Name, " for ", row, r.Where))
	} else {
		v = p.variable(fmt.Sprint("row of ", r.Entity.Name, " for ", row, r.Via.Root, r.Via.Path))
	}
	count := int64(r.Count)
	v.values = append(v.values, value.OfInt(max(count-1, 0)), value.OfInt(count), value.OfInt(count+1))
	if r.Via != nil && r.Via.MayBeAbsent() {
		v.values = append(v.values, value.Value{})
	}
	v.tests = append(v.tests, test{
		given: func(rows value.Value) ir.Truth {
			return compared(rows, r.Op, func(n int64) int64 { return n - count })
		},
		assume: func(result ir.Truth) { p.guards.related[r] = result },
	})
}

func (p *proof) addInvariants(predicates []*ir.Predicate, fields int, name func(*ir.Operand) string) {
	for _, predicate := range predicates {
		i := &invariant{predicate, ir.Env{Row: Unknowns(fields), Assumed: map[*ir.Predicate]ir.Truth{}}}
		p.addTests(predicate, name, i.env.Assumed)
		p.invariants = append(p.invariants, i)
	}
}

// addType adds the invariants of the value at a path, and of its members.
func (p *proof) addType(path string, t *ir.Type, within []*ir.Type) {
	read := func(v *variable) bool { return strings.Contains(v.name, path) }
	if slices.Contains(within, t) || !slices.ContainsFunc(p.variables, read) {
		return
	}
	switch {
	case t.Kind == ir.Optional && t.Base().Kind < ir.JSON: // those of an absent struct need not hold
		p.addType(path, t.Of, within)
	case t.Kind == ir.Newtype:
		p.addInvariants(t.Invariants, 1, func(o *ir.Operand) string {
			return path + strings.TrimPrefix(o.Path, "value")
		})
		p.addType(path, t.Of, within)
	case t.Kind == ir.Record:
		p.addInvariants(t.Invariants, len(t.Fields), func(o *ir.Operand) string { return path + "." + o.Path })
		for _, f := range t.Fields {
			p.addType(path+"."+f.Name, f.Type, append(within, t))
		}
	}
}

func (p *proof) addEntity(e *ir.Entity, established bool) {
	p.addInvariants(e.Invariants, len(e.Facts), func(o *ir.Operand) string { return "row." + o.Path })
	for _, f := range e.Stored() {
		p.addType("row."+f.Name, f.Type, nil)
		if !established {
			p.variable("row." + f.Name).values = literalsStored(p.spec, e, f)
		}
	}
}

// literalsStored returns all the values of a field that only ever gets literals, or nil.
func literalsStored(s *ir.Spec, e *ir.Entity, f *ir.Field) (values []value.Value) {
	if !e.Sourced[f.Index] {
		return nil
	}
	for _, cmd := range s.Commands {
		for _, o := range cmd.Outcomes {
			for _, ch := range o.Changes() {
				i := slices.IndexFunc(ch.Sets, func(a ir.Assign) bool { return a.Field == f })
				var v value.Value
				known := true
				switch {
				case ch.Entity != e:
					continue
				case i >= 0 && ch.Sets[i].Source.Kind != ir.Cleared:
					v, known = ch.Sets[i].Source.Constant()
				case i >= 0:
				case ch.Effect == ir.Creates || ch.Each != nil:
					known = f.Type.Kind == ir.Optional
				case ch.Effect == ir.Updates && len(ch.Sets) == 0 && cmd.Input.Get(f.Name) != nil:
					known = false
				default:
					continue
				}
				if !known {
					return nil
				}
				values = append(values, v)
			}
		}
	}
	return values
}

// findCases reports false if it cannot list every case.
func (v *variable) findCases() bool {
	if v.values == nil {
		v.values = v.representatives()
	}
	for _, candidate := range v.values {
		results := make([]ir.Truth, len(v.tests))
		for i, t := range v.tests {
			results[i] = t.given(candidate)
		}
		if !slices.ContainsFunc(v.cases, func(other []ir.Truth) bool { return slices.Equal(other, results) }) {
			v.cases = append(v.cases, results)
		}
	}
	return len(v.cases) > 0
}

// representatives returns, for each value of a path, one that its tests cannot tell
// from it. It returns nil if it knows no such list.
func (v *variable) representatives() (values []value.Value) {
	path := v.tests[0].predicate.Left
	var literals []value.Value
	for _, t := range v.tests {
		literals = append(literals, t.predicate.Values...)
		if t.predicate.Right != nil {
			literals = append(literals, t.predicate.Right.Const)
		}
	}
	switch t := path.Type.Base(); {
	case t.Kind == ir.JSON:
	case t.Kind == ir.Boolean:
		values = []value.Value{value.OfBool(false), value.OfBool(true)}
	case t.Kind == ir.Enum:
		for _, name := range t.VariantNames() {
			values = append(values, value.OfText(name))
		}
	case t.IsNumber():
		values = numbersAround(append(literals, value.OfInt(0)), t.Kind == ir.Integer)
		values = slices.DeleteFunc(values, func(n value.Value) bool { return path.Measure && n.String()[0] == '-' })
	case t.Kind == ir.Timestamp:
		values = []value.Value{value.OfTime(time.Unix(0, 0))}
		for _, literal := range literals {
			instant, _ := literal.Instant()
			values = append(values, literal, value.OfTime(instant.Add(-1)), value.OfTime(instant.Add(1)))
		}
	default:
		values = v.texts(literals)
	}
	if values != nil && path.MayBeAbsent() {
		values = append(values, value.Value{})
	}
	return values
}

// numbersAround returns the literals, and a number in each gap beside them.
func numbersAround(literals []value.Value, whole bool) (values []value.Value) {
	half, _ := value.ParseNumber("0.5")
	slices.SortFunc(literals, func(a, b value.Value) int {
		order, _ := value.Compare(a, b)
		return order
	})
	for i, n := range literals {
		if whole {
			n = n.Floor()
		} else if i > 0 {
			values = append(values, value.Mul(value.Add(literals[i-1], n), half))
		}
		values = append(values, n, value.Add(n, value.OfInt(-1)), value.Add(n, value.OfInt(1)))
	}
	return values
}

// texts lists representatives for tests of order, of affixes or without case, but
// not for a mixture of those.
func (v *variable) texts(literals []value.Value) (values []value.Value) {
	const gap, mostParts = "\ue000", 8 // the gap is in no literal
	affixes := map[ir.Op][]string{ir.StartsWith: {""}, ir.EndsWith: {""}}
	families := map[string]bool{}
	for _, t := range v.tests {
		switch op := t.predicate.Op; op {
		case ir.Lt, ir.Le, ir.Gt, ir.Ge:
			families["order"] = true
		case ir.InFold:
			families["case"] = true
		case ir.StartsWith, ir.EndsWith, ir.Contains:
			families["affix"], affixes[op] = true, append(affixes[op], t.predicate.Values[0].Text())
		}
	}
	if len(families) > 1 || len(affixes[ir.Contains]) > mostParts {
		return nil
	}
	texts := []string{""}
	for _, literal := range literals {
		s := literal.Text()
		texts = append(texts, s, s+"\x00")
		for i := 0; i < len(s) && families["case"]; i++ {
			if letter := s[i] | 0x20; 'a' <= letter && letter <= 'z' {
				texts = append(texts, s[:i]+string(s[i]^0x20)+s[i+1:])
			}
		}
	}
	middles := []string{gap}
	for _, part := range affixes[ir.Contains] {
		for _, middle := range middles {
			middles = append(middles, middle+part+gap)
		}
	}
	for _, prefix := range affixes[ir.StartsWith] {
		for _, suffix := range affixes[ir.EndsWith] {
			for _, middle := range middles {
				texts = append(texts, prefix+middle+suffix)
			}
		}
	}
	for _, s := range texts {
		values = append(values, value.OfText(s))
	}
	return values
}
