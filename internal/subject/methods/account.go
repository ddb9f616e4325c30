package methods

import (
	"context"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/order"
)

// Account implements engine.Accountant.
func (s *script) Account() (a report.Account) {
	j, ctx := s.judge, context.Background()
	defer func(err error) { j.err = err }(j.err) // nothing here bears on a verdict
	_, violation, _ := j.checker.Explain(ctx, j.ops)
	if violation == nil || j.ops[violation.Call].Input.kind > end {
		return a
	}
	blamed := j.ops[violation.Call]
	describe := func(call uint8, r *result) string {
		switch {
		case r == nil:
			return s.Describe(int(call)) + " blocks"
		case r.text == "":
			return s.Describe(int(call))
		}
		return s.Describe(int(call)) + " = " + shorten(r.text)
	}
	for _, r := range violation.Allowed {
		if blamed.Output == nil || !r.same(blamed.Output) {
			a.Expected = append(a.Expected, describe(blamed.Input.call, r))
		}
	}
	slices.Sort(a.Expected)
	a.Expected = slices.Compact(a.Expected)

	m := j.asModel()
	turns, ok := order.Before(ctx, m, j.ops, violation.Call)
	if !ok {
		return a
	}
	before := m.Init()
	a.Initial = s.stateAt(before.node)
	for _, turn := range turns {
		o := j.ops[turn.Call].Input
		switch after := turn.State; o.kind {
		case begin, end:
			a.Order = append(a.Order, report.Turn{Call: int(o.call), Text: describe(o.call, after.result(o.call)), State: s.stateAt(after.node)})
		case advance, jump:
			a.Order = append(a.Order, report.Turn{Call: -1, Text: "time passes", State: s.stateAt(after.node)})
		}
		before = turn.State
	}
	last := report.Turn{Call: int(blamed.Input.call)}
	if after, ok := j.after(before, blamed.Input); ok && !after.dead {
		last.Text = describe(blamed.Input.call, after.result(blamed.Input.call))
	}
	a.Order = append(slices.Compact(a.Order), last)
	return a
}

// stateAt takes the steps to a node again, and writes the model's fields there. On real
// threads its own goroutines could be changing them.
func (s *script) stateAt(n *node) (text string) {
	if s.env.Stress {
		return ""
	}
	r := replay{script: s, maker: s.model, steps: n.path(nil), look: func(inst *instance) { text = order.Fields(inst.receiver) }}
	r.needed = len(r.steps)
	_ = r.run() // there is then no state to show
	return text
}
