package gen

import (
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// maxSize bounds the length of a drawn text or list, and maxBurst a threshold
// that calls are repeated to reach.
const maxSize, maxBurst = 5000, 1024

// A class is what the specification says of some fields between which values
// flow: an input, the stored field that it sets, the parameter compared with that.
type class struct {
	parent *class
	// guarded says that a predicate reads the class, so values should collide.
	guarded bool
	// literals are compared with. Sizes are compared with a count, and offsets
	// are seconds from now.
	literals       []value.Value
	sizes, offsets []int64
	affixes        [3][]string // starts with, contains, ends with
	// identifies lists the entities whose identity is in the class.
	identifies []*ir.Entity
	extent     extent
}

func (c *class) root() *class {
	for c.parent != nil {
		c = c.parent
	}
	return c
}

// A tie is a comparison of an input with something that is not a literal.
type tie struct {
	input, other *ir.Operand
	// rows is the entity whose row the other side reads, or nil.
	rows *ir.Entity
}

// hints is what a specification suggests drawing.
type hints struct {
	classes map[*ir.Field]*class
	// constrained holds what the invariants of a newtype say of its value.
	constrained map[*ir.Type]*class
	ties        map[*ir.Command][]tie
	// bursts are numbers of repeated calls that may reach a threshold.
	bursts []int
	// samples are comparisons of a stored field with what an expression makes of an input.
	samples []sample
}

type sample struct {
	cmd            *ir.Command
	stored, result *ir.Operand
}

func (h *hints) class(f *ir.Field) *class {
	if h.classes[f] == nil {
		h.classes[f] = &class{}
	}
	return h.classes[f].root()
}

func (h *hints) join(f, g *ir.Field) {
	if f == nil || g == nil {
		return
	}
	a, b := h.class(f), h.class(g)
	if a == b {
		return
	}
	b.parent, a.guarded, a.extent = a, a.guarded || b.guarded, max(a.extent, b.extent)
	a.literals, a.identifies = append(a.literals, b.literals...), append(a.identifies, b.identifies...)
	a.sizes, a.offsets = append(a.sizes, b.sizes...), append(a.offsets, b.offsets...)
	for i := range a.affixes {
		a.affixes[i] = append(a.affixes[i], b.affixes[i]...)
	}
}

// narrow keeps the values of a field within an extent.
func (h *hints) narrow(f *ir.Field, e extent) {
	if f != nil {
		h.class(f).extent = max(h.class(f).extent, e)
	}
}

// arithmetic narrows the fields that an operand computes with.
func (h *hints) arithmetic(o *ir.Operand) {
	if o == nil {
		return
	}
	if !o.Offset.IsAbsent() {
		h.narrow(o.Field, summable)
	}
	if e := o.Expression; e != nil {
		h.predicate(e.Condition, nil, nil)
		for _, argument := range e.Arguments {
			h.arithmetic(argument)
			switch e.Function {
			case "*", "/", "ascii":
				argument.Paths(func(path *ir.Operand) { h.narrow(path.Field, plain) })
			case "+", "-", "abs":
				argument.Paths(func(path *ir.Operand) { h.narrow(path.Field, summable) })
			}
		}
	}
}

// reads reports whether an operand has a path from this root.
func reads(o *ir.Operand, root ir.Root) (found bool) {
	o.Paths(func(path *ir.Operand) { found = found || path.Root == root })
	return found
}

func analyse(s *ir.Spec) *hints {
	h := &hints{classes: map[*ir.Field]*class{}, constrained: map[*ir.Type]*class{}, ties: map[*ir.Command][]tie{}}
	for _, e := range s.Entities {
		c := h.class(e.Identity())
		c.identifies, c.guarded = append(c.identifies, e), true
		for _, p := range e.Invariants {
			h.predicate(p, nil, nil)
		}
	}
	for _, t := range s.Types {
		for _, p := range t.Invariants {
			h.predicate(p, nil, nil)
			if value := firstField(p); t.Kind == ir.Newtype && value != nil {
				h.constrained[t] = h.class(value)
			}
		}
	}
	for _, v := range s.Views {
		h.predicate(v.Filter, nil, nil)
		for _, col := range v.Columns {
			h.predicate(col.Where, nil, nil)
			if v.Aggregated && col.Fact != nil {
				h.class(col.Fact).guarded = true
			}
			h.arithmetic(col.Computed)
			if col.Function == "sum" || col.Function == "avg" {
				h.narrow(col.Fact, summable)
				col.Computed.Paths(func(path *ir.Operand) { h.narrow(path.Field, summable) })
			}
		}
	}
	for _, b := range s.Bindings {
		h.predicate(b.Where, nil, nil)
		for _, s := range b.Selections {
			h.predicate(s.Where, []*ir.Field{b.Lists[s.List].Operand.Field}, nil)
		}
		for i, src := range b.Mapping {
			if src != nil && src.Operand != nil {
				h.join(b.Command.Input[i], src.Operand.Field)
			}
		}
	}
	var counters []*ir.Field
	for _, cmd := range s.Commands {
		for _, o := range cmd.Outcomes {
			h.outcome(o)
			o.Sources(func(f *ir.Field, src *ir.Source) {
				if src.Kind == ir.Increment {
					counters = append(counters, f)
					h.narrow(f, summable)
				}
			})
		}
	}
	for _, f := range counters {
		for _, v := range h.class(f).literals {
			if n, ok := v.Int(); ok && n > 1 && n <= maxBurst {
				h.bursts = append(h.bursts, int(n))
			}
		}
	}
	for f := range h.classes {
		h.classes[f] = h.class(f)
	}
	return h
}

func firstField(p *ir.Predicate) (f *ir.Field) {
	p.Walk(func(p *ir.Predicate) {
		if f == nil && p.Left != nil && p.Left.Root == ir.Row {
			f = p.Left.Field
		}
	})
	return f
}

func (h *hints) outcome(o *ir.Outcome) {
	over := func(p *ir.Predicate, rows *ir.Entity) {
		h.predicate(p, nil, func(input, other *ir.Operand) {
			if input.Root == ir.Input {
				h.ties[o.Command] = append(h.ties[o.Command], tie{input, other, rows})
			} else {
				h.samples = append(h.samples, sample{o.Command, input, other})
			}
		})
	}
	over(o.When, nil)
	if o.Subject != nil {
		h.join(o.Subject.Entity.Identity(), o.Subject.Key.Field)
		over(o.WhenSubject, o.Subject.Entity)
	}
	if o.Effect == ir.Creates {
		h.join(o.Entity.Identity(), o.IdentityField)
	}
	for r := o.Related; r != nil; r = r.And {
		over(r.Where, r.Entity)
		over(r.Holds, r.Entity)
		if r.Via != nil {
			h.join(r.Entity.Identity(), r.Via.Field)
		} else if r.Count > 1 && r.Count <= maxBurst {
			h.bursts = append(h.bursts, r.Count)
		}
	}
	for _, ch := range o.Changes() {
		over(ch.Where, ch.Entity)
		if ch.Each != nil && ch.Key.Whole() {
			h.join(ch.Entity.Identity(), ch.Each.Field)
		} else if ch.Each != nil {
			h.join(ch.Entity.Identity(), ch.Key.Field)
		}
	}
	o.Sources(func(f *ir.Field, src *ir.Source) {
		switch src.Kind {
		case ir.Read:
			h.join(f, src.Operand.Field)
			h.arithmetic(src.Operand)
		case ir.Follow:
			h.join(src.Hops[0].Entity.Identity(), src.Operand.Field)
			h.join(f, src.Hops[len(src.Hops)-1].Field)
		case ir.Select:
			h.join(f, src.Hops[0].Field)
			over(src.Where, src.Hops[0].Entity)
		}
	})
}

// predicate notes what p compares its operands with. Ranges holds the field
// that each variable in scope ranges over.
func (h *hints) predicate(p *ir.Predicate, ranges []*ir.Field, tied func(input, other *ir.Operand)) {
	if p == nil {
		return
	}
	field := func(o *ir.Operand) *ir.Field {
		if o.Root == ir.Variable && o.Index < len(ranges) && o.Field.Name == o.Head() {
			return ranges[o.Index]
		}
		return o.Field
	}
	h.arithmetic(p.Left)
	h.arithmetic(p.Right)
	if p.Left != nil && p.Left.Root == ir.Computed || p.Right != nil && p.Right.Root == ir.Computed {
		h.computed(p.Left, p.Right, tied)
		h.computed(p.Right, p.Left, tied)
	} else if p.Left != nil && p.Left.Field != nil {
		c := h.class(field(p.Left))
		c.guarded = true
		literals := p.Values
		switch r := p.Right; {
		case p.Op == ir.StartsWith || p.Op == ir.Contains || p.Op == ir.EndsWith:
			i := slices.Index([]ir.Op{ir.StartsWith, ir.Contains, ir.EndsWith}, p.Op)
			c.affixes[i] = append(c.affixes[i], p.Values[0].Text())
		case p.Op == ir.InWindow:
			for _, instant := range p.Window.Boundaries() {
				literals = append(literals, value.OfTime(instant))
			}
		case p.Op >= ir.ForAll:
			ranges = append(slices.Clip(ranges), field(p.Left))
			if r != nil && r.Field != nil {
				h.class(field(r)).guarded = true
			}
		case r == nil:
		case r.Root == ir.Literal:
			literals = []value.Value{r.Const}
		case r.Root == ir.Now:
			seconds, _ := r.Offset.Int()
			c.offsets = append(c.offsets, seconds)
		case !p.Left.Measure && !r.Measure:
			h.join(field(p.Left), field(r))
			if tied != nil && p.Left.Root == ir.Input && r.Root != ir.Variable {
				tied(p.Left, r)
			} else if tied != nil && r.Root == ir.Input && p.Left.Root != ir.Variable {
				tied(r, p.Left)
			}
		}
		for _, v := range literals {
			if n, ok := v.Int(); p.Left.Measure && ok && n < maxSize {
				c.sizes = append(c.sizes, n)
			} else if !p.Left.Measure {
				c.literals = append(append(c.literals, v), neighbours(p.Op, v)...)
			}
			if p.Left.Trimmed { // the last of these has a space that must stay
				for _, space := range []string{" ", "\t\n", "\u00a0"} {
					c.literals = append(c.literals, value.OfText(space+v.Text()+space))
				}
			}
		}
	}
	for _, kid := range p.Kids {
		h.predicate(kid, ranges, tied)
	}
}

// computed notes what an expression is compared with, if that is what result is.
func (h *hints) computed(result, other *ir.Operand, tied func(path, result *ir.Operand)) {
	if result == nil || result.Root != ir.Computed {
		return
	}
	result.Paths(func(path *ir.Operand) {
		if path.Field == nil {
			return
		}
		c := h.class(path.Field)
		c.guarded = true
		if other == nil || other.Root != ir.Literal {
			return
		}
		if n, whole := other.Const.Int(); path.Type.Base().Check(other.Const) == nil && !path.Measure {
			c.literals = append(c.literals, other.Const)
		} else if whole && n < maxSize {
			c.sizes = append(c.sizes, n)
		}
	})
	switch {
	case tied == nil || other == nil || other.Field == nil || other.Measure || reads(result, ir.Variable):
	case other.Root == ir.Input, other.Root == ir.Row && !reads(result, ir.Row):
		h.class(other.Field).guarded = true
		tied(other, result)
	}
}

// addSamples lets a row hold what an expression makes of an input, such as its
// digest, by suggesting a few inputs and their results.
func (g *Generator) addSamples() {
	const pairs = 2
	for _, s := range g.hints.samples {
		w := g.Walk(Seeded(1))
		for range pairs {
			input, ok := w.record(s.cmd.Input, site{})
			env := &ir.Env{Input: s.cmd.Input.Record(input)}
			if v := s.result.Eval(env); ok && !v.IsAbsent() && !v.Open() {
				g.hints.suggest(s.stored.Field, v)
				s.result.Paths(func(path *ir.Operand) { g.hints.suggest(path.Field, path.Eval(env)) })
			}
		}
	}
}

func (h *hints) suggest(f *ir.Field, v value.Value) {
	c := h.class(f)
	c.literals = append(c.literals, v)
}

// neighbours returns the texts that tell op from plain equality with v.
func neighbours(op ir.Op, v value.Value) []value.Value {
	if _, instant := v.Instant(); instant || v.Kind() != value.Text {
		return nil
	}
	switch op {
	case ir.InFold:
		return []value.Value{value.OfText(strings.ToUpper(v.Text())), value.OfText(strings.ToLower(v.Text()))}
	case ir.Lt, ir.Le, ir.Gt, ir.Ge:
		return []value.Value{value.OfText(v.Text() + "a")}
	}
	return nil
}
