package methods

import (
	"encoding/json"
	"iter"
	"slices"

	"github.com/unravel-go/unravel/internal/subject/scenario"
)

// Simpler implements subject.Program. It makes no value that the user's generator
// did not: those are for rapid to shrink.
func (p *Program) Simpler(s scenario.Scenario) iter.Seq[scenario.Scenario] {
	return func(yield func(scenario.Scenario) bool) {
		for n, c := range s.Calls() {
			for _, times := range []int{0, c.Times / 2, c.Times - 1} {
				if c.Times > 0 && !yield(scenario.Edit(s, n, func(c *scenario.Call) { c.Times = times })) {
					return
				}
			}
			for i := range c.Args {
				for _, simpler := range p.withSimplerArg(s, n, i) {
					if !yield(simpler) {
						return
					}
				}
			}
		}
	}
}

// paramOf returns parameter i of a call's method, or nil for a step.
func (p *Program) paramOf(c scenario.Call, i int) *param {
	if m := p.byName[c.Method]; m != nil {
		return &m.params[i]
	}
	return nil
}

// withSimplerArg returns the variants of s in which argument i of call number n is simpler.
func (p *Program) withSimplerArg(s scenario.Scenario, n, i int) (variants []scenario.Scenario) {
	c := s.Calls()[n]
	old, param := c.Args[i], p.paramOf(c, i)
	if m := p.byName[c.Method]; m != nil && m.takesOnlyDestination() && i == m.destination() && old.N == 0 {
		return nil // a zero lets the report show what was filled in
	}
	with := func(change func(call int, c scenario.Call, at int, arg *scenario.Arg)) {
		variants = append(variants, scenario.Map(s, func(call int, c scenario.Call) scenario.Call {
			c.Args = slices.Clone(c.Args)
			for at := range c.Args {
				change(call, c, at, &c.Args[at])
			}
			return c
		}))
	}
	here := func(change func(arg *scenario.Arg)) {
		with(func(call int, _ scenario.Call, at int, arg *scenario.Arg) {
			if call == n && at == i {
				change(arg)
			}
		})
	}
	if len(old.More) > 0 {
		here(func(arg *scenario.Arg) { arg.More = arg.More[:len(arg.More)-1] })
		here(func(arg *scenario.Arg) { arg.N, arg.More = arg.More[0], arg.More[1:] })
	}
	for _, simpler := range earlierExamples(param, old.Value) {
		// rapid changes one value at a time, so it cannot simplify a key that two calls must share.
		with(func(_ int, c scenario.Call, at int, arg *scenario.Arg) {
			if slices.Equal(arg.Value, old.Value) && slices.Contains(earlierExamples(p.paramOf(c, at), old.Value), simpler) {
				arg.Value = json.RawMessage(simpler)
			}
		})
	}
	for _, simpler := range simplerNumbers(param, old) {
		// First wherever the same value stands, then here alone.
		with(func(_ int, c scenario.Call, at int, arg *scenario.Arg) {
			other := p.paramOf(c, at)
			if other != nil && other.role == param.role && other.gen == param.gen &&
				arg.N == old.N && isNumbered(*arg) {
				arg.N = simpler
			}
		})
		here(func(arg *scenario.Arg) { arg.N = simpler })
	}
	return variants
}

// earlierExamples returns those of a few examples of the user's generator, in JSON, that are as long as
// a value and sort before it.
func earlierExamples(p *param, old json.RawMessage) (earlier []string) {
	for n := 0; n < 8 && old != nil && p.role == generated; n++ {
		example, err := json.Marshal(p.gen.Example(n))
		if err == nil && len(example) == len(old) && string(example) < string(old) {
			earlier = append(earlier, string(example))
		}
	}
	return distinct(earlier)
}

func isNumbered(arg scenario.Arg) bool { return arg.Value == nil && arg.From == 0 }

// simplerNumbers returns the numbers of the values that are simpler than arg.
func simplerNumbers(p *param, arg scenario.Arg) (simpler []int64) {
	switch {
	case p == nil || !isNumbered(arg) || p.role == borrowed:
	case p.role == cancelled && arg.N > 0:
		return []int64{0}
	case p.role == callback && arg.N < 0, p.role == madeUp && arg.N < 1:
		return []int64{1}
	case p.role == generated:
		length := func(n int64) int {
			v, _ := p.make(scenario.Arg{N: n}) // an example cannot fail
			return len(text(v))
		}
		for n, longest := int64(0), length(arg.N); n < 32; n++ {
			if length(n) < longest {
				simpler = append(simpler, n)
			}
		}
	default:
		for n := int64(1); n < min(arg.N, 4); n++ {
			simpler = append(simpler, n)
		}
	}
	return simpler
}
