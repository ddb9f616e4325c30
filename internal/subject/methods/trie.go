package methods

import (
	"errors"
	"fmt"
	"slices"
)

// A node is a state of the model: the steps that lead to it from a fresh instance.
// The model's type needs no Clone, because each new node is found by taking all
// those steps again.
type node struct {
	parent, child, sibling *node
	step                   step
	effect                 effect
	begun                  callSet // in this step or before it
	// results is by call, and has those that have returned by now.
	results []result
}

// A trie remembers what steps the model has taken, for one scenario.
type trie struct {
	script  *script
	variant variant
	root    node
	// guess lists the steps of the history in hand, in a likely order.
	guess []step
	// parks says that a call has parked in some run of the model, and concurrent is as in replay.
	parks, concurrent bool
	// usesClock says that moves of the clock are steps of the model. A model of another type often never looks at
	// the clock, and each move would multiply the orders to try.
	usesClock bool
	// runs counts the runs of the model for the history in hand, and costBefore is the
	// environment's cost before them.
	runs, costBefore int
	err              error

	// Each replay reuses these.
	steps   []step
	effects []effect
}

// How often the model may be run for one history, and at what cost.
const (
	maxRuns = 20_000
	maxCost = 200_000_000
)

var errUndecided = errors.New("there were too many orders of the calls to try")

// next returns the state after a step. If the model cannot be run, it sets t.err
// and returns a dead one.
func (t *trie) next(from *node, s step) *node {
	if n := from.find(s); n != nil {
		return n
	}
	t.runs++
	if t.spent() || from.effect.dead {
		return &node{effect: effect{dead: true}}
	}
	r := replay{script: t.script, variant: t.variant, steps: append(from.path(t.steps[:0]), s), effects: t.effects[:0]}
	r.needed = len(r.steps)
	// The calls that will probably be asked for next are made in the same run, which spares a run for each.
	for _, ahead := range t.guess {
		taken := ahead.kind == begin && (from.begun.has(int(ahead.call)) || s.kind == begin && ahead.call == s.call)
		if taken || ahead.kind == end {
			continue
		}
		if ahead.kind != begin {
			break
		}
		r.steps = append(r.steps, ahead)
	}
	t.err = r.run()
	t.steps, t.effects = r.steps, r.effects
	t.concurrent = t.concurrent || r.concurrent
	t.usesClock = t.usesClock || r.usedClock
	if t.err == nil {
		t.err = t.add(&r)
	}
	return t.next(from, s) // the node is there now, or t.err is set
}

// spent reports whether the history in hand has had an error, or all the work that it may.
func (t *trie) spent() bool {
	limit := maxCost
	if t.script.origin.Patient {
		limit *= 10 // it takes long to tell a loop that never ends
	}
	if t.err == nil && (t.runs > maxRuns || t.script.env.Cost-t.costBefore > limit) {
		t.err = errUndecided
	}
	return t.err != nil
}

func (n *node) find(s step) *node {
	child := n.child
	for child != nil && child.step != s {
		child = child.sibling
	}
	return child
}

// path appends the steps that lead to n.
func (n *node) path(steps []step) []step {
	start := len(steps)
	for ; n.parent != nil; n = n.parent {
		steps = append(steps, n.step)
	}
	slices.Reverse(steps[start:])
	return steps
}

// add makes nodes of a replay, and checks it against those that exist.
func (t *trie) add(r *replay) error {
	n := &t.root
	var fresh []node // the new nodes, which are allocated together
	for i, e := range r.effects {
		s := r.steps[i]
		known := n.find(s)
		if known == nil {
			if fresh == nil {
				fresh = make([]node, len(r.effects)-i)
			}
			known, fresh = &fresh[0], fresh[1:]
			*known = node{parent: n, sibling: n.child, step: s, effect: e, begun: n.begun, results: r.inst.results}
			if s.kind == begin {
				known.begun |= only(int(s.call))
			}
			n.child, t.parks = known, t.parks || e.parked != 0
		} else if call := t.disagreement(known, e, r.inst.results); call >= 0 {
			return t.script.notRepeatable(call, fmt.Sprintf("it returned %s once and %s another time",
				shorten(known.results[call].text), shorten(r.inst.results[call].text)))
		}
		n = known
	}
	return nil
}

// disagreement returns a call that returned in one step of two runs of the model, with different results, or -1.
func (t *trie) disagreement(n *node, e effect, results []result) int {
	for call := range t.disagreements(n, e, results).all {
		return call
	}
	return -1
}

// disagreements returns all such calls.
func (t *trie) disagreements(n *node, e effect, results []result) (calls callSet) {
	for call := range (n.effect.returned & e.returned).all {
		c := &t.script.calls[call]
		if !c.same(&n.results[call], &results[call]) && t.script.compares(c) {
			calls |= only(call)
		}
	}
	return calls
}

// result returns what a call has returned by the state n, or nil.
func (n *node) result(call int) *result {
	if !n.begun.has(call) || n.effect.parked.has(call) {
		return nil
	}
	return &n.results[call]
}
