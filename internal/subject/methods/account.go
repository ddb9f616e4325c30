package methods

import (
	"context"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/order"
)

// Account implements subject.Accountant.
func (s *script) Account() (a report.Account) {
	j, ctx := s.judge, context.Background()
	defer func(err error) { j.model.err = err }(j.model.err) // nothing here bears on a verdict
	defer j.layOutRefuted()()
	_, violation, _ := j.checker.Explain(ctx, j.ops)
	if violation == nil || !j.ops[violation.Call].Input.step.kind.isCall() {
		return a
	}
	blamed := j.ops[violation.Call]
	culprit := &s.calls[blamed.Input.step.call]
	for _, r := range violation.Allowed {
		if blamed.Output == nil || !culprit.same(r, blamed.Output) {
			a.Expected = append(a.Expected, culprit.withResult(r))
		}
	}
	a.Expected = distinct(a.Expected)

	m := j.asModel()
	turns, ok := order.Before(ctx, m, j.ops, violation.Call)
	if !ok {
		return a
	}
	before := m.Init()
	a.Initial = j.fieldsAt(before.node)
	for _, turn := range turns {
		taken, after := j.ops[turn.Call].Input.step, turn.State.node
		switch taken.kind {
		case begin, end:
			c := &s.calls[taken.call]
			text := c.withResult(after.result(c.number))
			a.Order = append(a.Order, report.Turn{Call: c.number, Text: text, State: j.fieldsAt(after)})
		case advance, jump:
			a.Order = append(a.Order, report.Turn{Call: -1, Text: "time passes", State: j.fieldsAt(after)})
		}
		before = turn.State
	}
	last := report.Turn{Call: culprit.number}
	if after, ok := j.after(before, blamed.Input); ok && !after.node.effect.dead {
		last.Text = culprit.withResult(after.node.result(culprit.number))
	}
	a.Order = append(slices.Compact(a.Order), last)
	return a
}

// withResult writes the call with a result, which is nil if it has not returned.
func (c *call) withResult(r *result) string {
	switch {
	case r == nil:
		return c.String() + " blocks"
	case r.text == "":
		return c.String()
	}
	return c.String() + " = " + shorten(r.text)
}

// fieldsAt takes the steps to a node again, and writes the model's fields there. On real
// threads its own goroutines could be changing them.
func (j *judge) fieldsAt(n *node) (text string) {
	if j.script.env.Stress {
		return ""
	}
	r := replay{script: j.script, variant: j.model.variant, steps: n.path(nil)}
	r.needed = len(r.steps)
	r.look = func(inst *instance) { text = order.Fields(inst.receiver) }
	_ = r.run() // there is then no state to show
	return text
}
