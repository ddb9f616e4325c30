package methods

import (
	"errors"
	"slices"
)

// A node is a state of the model: the steps that lead to it from a fresh instance.
// The model's type needs no Clone, because each new node is found by taking all
// those steps again.
type node struct {
	parent, child, sibling *node
	step
	effect
	begun uint64
	// results is by call, and has those that have returned by now.
	results []result
}

// A trie remembers what steps the model has taken, for one scenario.
type trie struct {
	*script
	variant variant
	root    node
	// guess lists the steps of the history in hand, in a likely order.
	guess []step
	// parks says that a call has parked.
	parks bool
	// runs counts those of the model for the history in hand, and costBefore is the
	// environment's cost before them.
	runs, costBefore int
	err              error

	steps   []step
	effects []effect
}

// How often the model may be run for one history, and at what cost.
const (
	maxRuns = 20_000
	maxCost = 200_000_000
)

var errUndecided = errors.New("too many orders of the calls to try")

// next returns the state after a step. If the model cannot be run, it sets t.err
// and returns a dead one.
func (t *trie) next(from *node, s step) *node {
	if n := from.find(s); n != nil {
		return n
	}
	if t.runs++; t.spent() || from.dead {
		return &node{effect: effect{dead: true}}
	}
	r := replay{script: t.script, variant: t.variant, maker: t.model, steps: append(from.path(t.steps[:0]), s), effects: t.effects[:0]}
	r.needed = len(r.steps)
	for _, ahead := range t.guess {
		if ahead.kind == begin && (from.begun&(1<<ahead.call) != 0 || s.kind == begin && ahead.call == s.call) {
			continue
		}
		if ahead.kind == end {
			continue
		}
		if ahead.kind != begin {
			break
		}
		r.steps = append(r.steps, ahead)
	}
	t.err = r.run()
	t.steps, t.effects = r.steps, r.effects
	if t.err == nil {
		t.err = t.add(&r)
	}
	return t.next(from, s)
}

// spent reports whether the history in hand has had an error, or all the work that it may.
func (t *trie) spent() bool {
	limit := maxCost
	if t.patient {
		limit *= 10 // it takes long to tell a loop that never ends
	}
	if t.err == nil && (t.runs > maxRuns || t.env.Cost-t.costBefore > limit) {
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
	var fresh []node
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
				known.begun |= 1 << s.call
			}
			n.child, t.parks = known, t.parks || e.parked != 0
		} else if err := t.agree(known, e, r.inst.results); err != nil {
			return err
		}
		n = known
	}
	return nil
}

// result returns what a call has returned by the state n, or nil.
func (n *node) result(call uint8) *result {
	if n.begun&^n.parked&(1<<call) == 0 {
		return nil
	}
	return &n.results[call]
}
