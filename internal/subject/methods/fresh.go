package methods

import (
	"fmt"
	"slices"
	"strings"
)

// A random token turns up in other results too, as in a list of sessions or the text of an error. Those results
// change with the random numbers, but are not left to chance: the model has the execution's tokens.

// differsOnlyInFreshValues reports whether one step of two runs of the model has the same results once each
// fresh value is replaced by the call that it came from. That counts only if the model has the execution's values.
func (j *judge) differsOnlyInFreshValues(n *node, e effect, results []result) bool {
	returned := n.begun &^ n.effect.parked &^ e.parked
	first, second := j.script.freshNames(n.results, returned), j.script.freshNames(results, returned)
	for call := range j.model.disagreements(n, e, results).all {
		a, b := result{text: first.Replace(n.results[call].text)}, result{text: second.Replace(results[call].text)}
		if !j.script.calls[call].same(&a, &b) {
			return false
		}
	}
	return j.modelHasFreshValues()
}

// freshNames returns what replaces the fresh values that some calls have returned.
func (s *script) freshNames(results []result, calls callSet) *strings.Replacer {
	var pairs []string
	for call := range calls.all {
		for i, text := range s.calls[call].freshValues(&results[call]) {
			pairs = append(pairs, text, fmt.Sprintf("fresh%dof%d", i, call))
		}
	}
	return strings.NewReplacer(pairs...)
}

// freshValues returns the parts of a result that are new each time, without their quotes.
func (c *call) freshValues(r *result) (texts []string) {
	if c.method == nil {
		return nil
	}
	for _, leaf := range freshLeaves(r.text, c.contract) {
		texts = append(texts, strings.Trim(r.text[leaf.From:leaf.To], `"`))
	}
	return texts
}

// modelHasFreshValues reports whether each call has had its fresh values in some run of the model too.
// It has not if it drew again after a conflict, or took them from a package-level counter.
func (j *judge) modelHasFreshValues() bool {
	for call := range j.script.calls {
		if j.history.Calls[call].End == 0 {
			continue
		}
		c := &j.script.calls[call]
		values := c.freshValues(&j.results[call])
		hasThem := func(n *node) bool {
			return n.effect.returned.has(call) && slices.Equal(c.freshValues(&n.results[call]), values)
		}
		if len(values) > 0 && !j.model.root.leadsTo(hasThem) {
			return false
		}
	}
	return true
}

// leadsTo reports whether n, or a state that is known to follow it, passes a test.
func (n *node) leadsTo(wanted func(*node) bool) bool {
	for child := n.child; child != nil; child = child.sibling {
		if child.leadsTo(wanted) {
			return true
		}
	}
	return wanted(n)
}
