package methods

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
)

// This file tells a model whose results vary from a subject that is wrong. Each call of the model has
// the random numbers that it had in the execution, so chance seldom parts the two. But a call that
// retries may use more of them, and the model's goroutines may run in another order.

const (
	// otherSalts is how many other sets of random numbers are tried, on up to sampledOrders orders of the calls.
	otherSalts    = 12
	sampledOrders = 4
	// otherTimings is how many other ways to run the model's goroutines are tried on the whole history.
	otherTimings = 14
)

const dependsOnTiming = "the results depend on when the subject's goroutines run, also if its calls do not overlap"

// chance returns why the model's answer to a question cannot be relied on, or "".
func (j *judge) chance(q question) (string, error) {
	for salt := range uint64(otherSalts) {
		v := j.model.variant
		v.salt = 1 + salt
		call, err := j.differsUnder(v)
		if err != nil {
			return "", err
		}
		if call >= 0 {
			return j.script.calls[call].Method + " has results that depend on random numbers or the order of a map", nil
		}
	}
	if !j.model.concurrent {
		return "", nil
	}
	// A sequential history is itself a run of the type, so only a call that never returned can be wrong in it.
	if j.script.program.ownModel() && (j.pending == 0 || q.mayReturn) && isSequential(j.history) {
		return dependsOnTiming, nil
	}
	for _, v := range j.laggingTimings() {
		if call, err := j.differsUnder(v); call >= 0 || err != nil {
			return dependsOnTiming, err
		}
	}
	// Who goes first among several that wait often differs, and is no reason to doubt the rest.
	// So these count only if they explain the history.
	for _, v := range j.reorderedTimings() {
		if ok, err := j.rerun(j.script, v).explains(q); ok || err != nil {
			return dependsOnTiming, err
		}
	}
	return "", nil
}

// laggingTimings returns the ways to run the model in which its goroutines get to finish after just one
// of the calls, or after none.
func (j *judge) laggingTimings() (timings []variant) {
	for call := range len(j.script.calls) + 1 {
		v := j.model.variant
		v.lazy = everyCall &^ only(call)
		timings = append(timings, v)
	}
	return timings
}

// reorderedTimings returns ways to run the model in which its goroutines also take their turns in another order.
func (j *judge) reorderedTimings() (timings []variant) {
	// They may lag behind a call that blocks, for as long as it has goroutines of its own to wait for.
	spawned := slices.ContainsFunc(j.history.Calls, func(c subject.Record) bool { return c.Spawned })
	for call := 0; call < len(j.script.calls) && spawned; call++ {
		v := j.model.variant
		v.lazy, v.newestFirst = everyCall&^only(call), true
		timings = append(timings, v)
	}
	for i := range uint64(otherTimings) {
		v := j.model.variant
		v.shuffle = 1 + i
		switch {
		case i == 0: // they run only when a call blocks
			v.lazy = everyCall
		case i == 1: // or also when a goroutine of the scenario ends, as in an execution's default schedule
			v.lazy = everyCall &^ j.script.lastCalls()
		case i%3 == 2: // they lag behind some of the calls
			v.lazy = callSet(sim.Mix(i, 0))
		}
		timings = append(timings, v)
	}
	return timings
}

// rerun returns a judge of the history in hand whose model is run in another way, or makes the calls of another script.
func (j *judge) rerun(s *script, v variant) *judge {
	other := newJudge(s, v)
	other.takeUp(j.history, j.results)
	return other
}

// lastCalls returns those that end the prefix, a goroutine or the suffix.
func (s *script) lastCalls() (last callSet) {
	calls := 0
	for _, lane := range s.origin.Scenario.Lanes() {
		calls += len(lane)
		if calls > 0 {
			last |= only(calls - 1)
		}
	}
	return last
}

// isSequential reports whether nothing disturbed the calls, each of which ran alone.
func isSequential(h *subject.History) bool { return !h.Overlaps() && len(h.Moves) == 0 && !h.Preempted }

// differsUnder runs some of the orders that have been tried in another way. It returns the first call that
// then has another result, or blocks where it did not or the other way round, or -1.
func (j *judge) differsUnder(v variant) (int, error) {
	leaves := append(j.model.root.leaves(nil), j.withoutWaiting())
	if j.model.err != nil {
		return -1, j.model.err
	}
	for _, leaf := range leaves {
		steps := leaf.path(nil)
		r := replay{script: j.script, variant: v, steps: steps, needed: len(steps)}
		if err := r.run(); err != nil {
			return -1, err
		}
		n := &j.model.root
		for i, e := range r.effects {
			n = n.find(steps[i])
			if e.dead || n.effect.dead {
				break
			}
			call := j.model.disagreement(n, e, r.inst.results)
			if call >= 0 && !j.differsOnlyInFreshValues(n, e, r.inst.results) {
				return call, nil
			}
			for call := range (n.effect.parked ^ e.parked).all {
				return call, nil
			}
		}
	}
	return -1, nil
}

// withoutWaiting returns the state after the calls, in the order that they started and with no callback held, as
// far as none parks. While one is parked, the model's goroutines always get to finish their work.
func (j *judge) withoutWaiting() *node {
	var calls []int
	for n := range j.script.calls {
		if j.script.calls[n].method != nil && j.history.Calls[n].Start != 0 {
			calls = append(calls, n)
		}
	}
	records := j.history.Calls
	slices.SortFunc(calls, func(a, b int) int { return cmp.Compare(records[a].Start, records[b].Start) })
	n := &j.model.root
	for _, call := range calls {
		next := j.model.next(n, step{kind: begin, call: uint8(call), openedEarly: j.script.hasHandles})
		if !next.effect.dead && next.effect.parked == 0 {
			n = next
		}
	}
	return n
}

// leaves appends the first few states at which the runs of the model through n have ended.
func (n *node) leaves(found []*node) []*node {
	if n.child == nil {
		return append(found, n)
	}
	for child := n.child; child != nil && len(found) < sampledOrders; child = child.sibling {
		found = child.leaves(found)
	}
	return found
}

// notRepeatable is the error for a call whose result does not follow from the calls before it,
// although they had the same random numbers.
func (s *script) notRepeatable(call int, evidence string) error {
	text := fmt.Sprintf("%v is not deterministic when run sequentially, so it cannot be the model: "+
		"the result of %s varies after the same calls (%s).\n", s.program.model.typ, s.Describe(call), evidence)
	if s.env.Stress {
		text += "On real threads, random numbers, map order and work left to other goroutines all do that. "
	}
	text += "If instances share state, as through a package-level variable or one service, reset it in the constructor"
	if s.program.ownModel() {
		text += ", or give a model with Against"
	}
	return fmt.Errorf("%s.\nIf only this result varies, and by design, Methods(...).Loose(%q) does not compare it",
		text, s.calls[call].Method)
}
