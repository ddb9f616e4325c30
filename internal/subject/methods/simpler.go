package methods

import (
	"iter"
	"slices"

	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// Simpler implements engine.Program. It makes no value that the user's generator
// did not: those are for rapid to shrink.
func (p *Program) Simpler(s scenario.Scenario) iter.Seq[scenario.Scenario] {
	type place struct{ call, arg int }
	calls := s.Calls()
	with := func(change func(at place, arg *scenario.Arg)) scenario.Scenario {
		return scenario.Map(s, func(n int, c scenario.Call) scenario.Call {
			c.Args = slices.Clone(c.Args)
			for i := range c.Args {
				change(place{n, i}, &c.Args[i])
			}
			return c
		})
	}
	paramAt := func(at place) *param {
		if i := slices.IndexFunc(p.callable, func(m *method) bool { return m.name == calls[at.call].Method }); i >= 0 {
			return &p.callable[i].params[at.arg]
		}
		return nil
	}
	return func(yield func(scenario.Scenario) bool) {
		for n, c := range calls {
			for _, times := range []int{0, c.Times / 2, c.Times - 1} {
				if c.Times > 0 && !yield(scenario.Edit(s, n, func(c *scenario.Call) { c.Times = times })) {
					return
				}
			}
			for i, old := range c.Args {
				here := place{n, i}
				param := paramAt(here)
				for _, simpler := range p.simplerArgs(param, old) {
					// First wherever the same value stands, then here alone.
					everywhere := with(func(at place, arg *scenario.Arg) {
						if other := paramAt(at); other != nil && param != nil && other.role == param.role && other.gen == param.gen && arg.N == old.N && arg.Value == nil {
							arg.N = simpler
						}
					})
					alone := with(func(at place, arg *scenario.Arg) {
						if at == here {
							arg.N = simpler
						}
					})
					if param != nil && !yield(everywhere) || !yield(alone) {
						return
					}
				}
			}
		}
	}
}

func (p *Program) simplerArgs(param *param, arg scenario.Arg) (simpler []int64) {
	switch {
	case param == nil || arg.Value != nil || param.role == borrowed:
	case param.role == cancelled && arg.N > 0:
		return []int64{0}
	case param.role == callback && arg.N < 0:
		return []int64{1}
	case param.role == generated:
		length := func(n int64) int {
			v, _ := param.make(scenario.Arg{N: n}) // an example cannot fail
			return len(value.String(v))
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
