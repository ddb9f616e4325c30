package methods

import (
	"errors"
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/subject"
)

// This file tells a model whose results vary from a subject that is wrong.

// compares reports whether the results of a call are held to the model.
func (s *script) compares(call int) bool {
	c := &s.calls[call]
	return !s.env.Ignores(report.NotLinearizable) && (c.method == nil || !c.method.loose && (!c.method.snapshot || c.apart))
}

// varies is the error for a call whose result does not follow from the calls
// before it.
func (s *script) varies(call int, evidence string) error {
	text := fmt.Sprintf(`%v is not deterministic when run sequentially, so it cannot be the model: the result of %s varies after the same calls (%s).
Random numbers, map order, package-level state and work left to other goroutines all do that. To go on, choose one:
  Methods(...).Loose(%[4]q)    calls it, but does not compare its results
  Methods(...).Except(%[4]q)   leaves it out, as you must if what it does varies too
  explore.Ignore(explore.NotLinearizable)   compares no results, and still finds data races, panics, deadlocks and leaks`,
		s.model.typ, s.Describe(call), evidence, s.calls[call].Method)
	if s.ownModel() {
		text += "\nIf instances share state, as clients of one service do, reset it in the constructor and give a model with Against."
	}
	return errors.New(text + "\nThe manual's docs/subjects.md has more")
}

// variesWithGoroutines is the error for a history that the model allows in only some of its
// runs, though no result differs. It blames a call that started a goroutine, if any did.
func (s *script) variesWithGoroutines(f *subject.Finding, h *subject.History) error {
	at := slices.IndexFunc(h.Calls, func(c subject.Record) bool { return c.Spawned })
	if at < 0 || !f.Kind.Stuck() {
		return s.varies(f.Call, "the model allows what happened in some of its runs, and not in others")
	}
	return fmt.Errorf("%v cannot be the model: whether %s blocks depends on how far a goroutine has got that %s started. "+
		"Leave that out with Methods(...).Except(%q), or give a model with Against", s.model.typ, s.Describe(f.Call), s.Describe(at), s.calls[at].Method)
}

// agree checks the calls that returned in one step of two runs of the model.
func (t *trie) agree(n *node, e effect, results []result) error {
	for call := range eachBit(n.returned & e.returned) {
		if a, b := &n.results[call], &results[call]; !a.same(b) && t.compares(call) {
			return t.varies(call, fmt.Sprintf("it returned %s once and %s another time", shorten(a.text), shorten(b.text)))
		}
	}
	return nil
}

// compare checks that the calls in a set have the same results in two tries. It names
// the earliest that does not, since those after it may vary only because of that.
func (t *trie) compare(theirs *node, calls uint64) error {
	for pairs := [][2]*node{{&t.root, theirs}}; len(pairs) > 0; pairs = pairs[1:] {
		for child := pairs[0][0].child; child != nil; child = child.sibling {
			other := pairs[0][1].find(child.step)
			if other == nil {
				continue
			}
			if err := t.agree(child, effect{returned: other.returned & calls}, other.results); err != nil {
				return err
			}
			pairs = append(pairs, [2]*node{child, other})
		}
	}
	return nil
}

// ruleOutChance returns an error if the model is what varies: if it explains the
// history when it has other random numbers, or its goroutines run at other times.
func (s *script) ruleOutChance(f *subject.Finding, h *subject.History, inst *instance) error {
	if f.Call < 0 {
		return nil
	}
	variants := []variant{{salt: 1}, {salt: 0}, {salt: 0, lazy: ^uint64(0)}}
	for i := range uint64(6) {
		variants = append(variants, variant{salt: i % 2 * (2 + i), lazy: sim.Mix(i, 0)})
	}
	for i := range uint64(12) {
		variants = append(variants, variant{salt: i % 2 * (2 + i), shuffle: 1 + i})
	}
	first := s.judge
	for _, v := range variants {
		v.hurried = first.variant.hurried
		j := newJudge(s, v)
		j.blind, j.twins = first.blind, first.twins
		ok, err := j.accepts(h, inst, f.Kind == report.NotLinearizable)
		if err != nil && !errors.Is(err, errUndecided) {
			return err
		}
		if ok || v.lazy == 0 && v.shuffle == 0 && first.compare(&j.root, 1<<f.Call) != nil {
			if err := first.compare(&j.root, ^uint64(0)); err != nil {
				return err
			}
			return s.variesWithGoroutines(f, h)
		}
	}
	if f.Kind == report.NotLinearizable && s.ownModel() && !h.Overlaps() && len(h.Moves) == 0 && !h.Preempted {
		return s.varies(f.Call, f.Message)
	}
	return nil
}
