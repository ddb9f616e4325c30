package spec

import (
	"errors"
	"math"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"

	"github.com/unravel-go/unravel/explore/workload/internal/expr"
	"github.com/unravel-go/unravel/explore/workload/internal/format"
	"github.com/unravel-go/unravel/explore/workload/internal/tree"
)

const (
	rateSteps = 1000    // how often a rate that uses offset is evaluated
	maxRate   = 1000    // exclusive
	maxSize   = 1 << 24 // values and characters in one input
)

func (c *compiler) effect(e *Effect, n *tree.Node) {
	if !n.Map() {
		return
	}
	allow(n, "generator", "prototype", "channel", "trigger", "start", "end", "limit", "metadata")
	x := &expansion{compiler: c, onClock: c.trigger(e, n.Get("trigger"))}
	e.Generator = x.generator(require(n, "generator"), "generator")
	e.Sites = x.sites
	if size := e.Generator.Size(); size > maxSize {
		n.Get("generator").Errorf("one input could hold %.3g values and characters; the limit is %d", size, maxSize)
	} else if x.hasFunction {
		c.trials = append(c.trials, trial{e, n.Get("generator")})
	}

	n.Get("metadata").Map()
	if e.Channel == nil {
		return
	}
	e.Format = e.Channel.format
	if e.Format == nil {
		table, given := n.Get("metadata").Get("table").Text()
		if !given {
			table = e.Name
		}
		e.Format = format.SQL(table, given)
	}
}

// trigger reads the trigger of e, and reports whether it is a clock.
func (c *compiler) trigger(e *Effect, n *tree.Node) (onClock bool) {
	switch {
	case n == nil:
		e.Rates = []float64{1.0 / (24 * 60 * 60)}
		return true
	case !n.IsMap():
		e.Rates = c.rates(n, e.Window)
		return true
	}
	switch oneOf(require(n, "type"), "trigger type", "clock", "effect") {
	case "clock":
		allow(n, "type", "rate")
		e.Rates = c.rates(require(n, "rate"), e.Window)
		return true
	case "effect":
		allow(n, "type", "key")
		e.Cause = find(require(n, "key"), "effect", c.effects)
	}
	return false
}

// Step returns where part i of w begins, if w is cut into n equal parts.
func (w Window) Step(i, n int) int64 { return w.Start + (w.End-w.Start)*int64(i)/int64(n) }

// rates evaluates a rate for the whole window at once, so that an expression
// that fails late in it is a mistake in the spec and not in the eval.
func (c *compiler) rates(n *tree.Node, w Window) []float64 {
	p := c.program(n, expr.Var{Name: "offset", Type: cel.DoubleType})
	if p == nil {
		return nil
	}
	rates := make([]float64, 1)
	if p.Uses("offset") {
		if w.Endless() {
			n.Errorf("a rate that uses offset needs an end, of the effect or its prototype")
		}
		rates = make([]float64, rateSteps)
	}
	var budget expr.Budget
	for i := range rates {
		v, err := p.Eval(&budget, types.Double(w.Step(i, len(rates))-c.spec.Window.Start)/1000)
		if err == nil {
			rates[i], err = expr.Number(v)
		}
		if math.IsNaN(rates[i]) {
			err = errors.New("the rate is not a number")
		}
		if err != nil {
			n.Errorf("%v", err)
			return nil
		}
		rates[i] = min(max(rates[i], 0), math.Nextafter(maxRate, 0))
	}
	return rates
}

func (c *compiler) checkTriggerCycles(entries []entry) {
	reachedFrom := map[*Effect]*Effect{}
	for _, first := range c.spec.Effects {
		e := first
		for ; e != nil && reachedFrom[e] == nil; e = e.Cause {
			reachedFrom[e] = first
		}
		if e == nil || reachedFrom[e] != first {
			continue
		}
		names := []string{e.Name}
		for next := e.Cause; next != e; next = next.Cause {
			names = append(names, next.Name)
		}
		entries[e.Index].node.Get("trigger").Errorf("triggers form a cycle: %s ← %s",
			strings.Join(names, " ← "), e.Name)
	}
}
