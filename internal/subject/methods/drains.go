package methods

import (
	"reflect"
	"strings"

	"github.com/unravel-go/unravel/internal/subject/scenario"
	"github.com/unravel-go/unravel/internal/subject/value"
)

// A drain is a call such as Flush(send), which takes the instance's items out and hands them to an argument.
// It may go one item or one batch at a time, so drains that overlap other calls may share the items out
// in any way. Between them they must still hand over each item as often as the model does.

// inferDrains finds the methods that show what has been added, and something else when they are called again.
func (in *inference) inferDrains() {
	for _, m := range in.ordinary() {
		if !m.shows() || in.of(m).ReadOnly {
			continue
		}
		shownTwice := func(calls []scenario.Call) (first, second string) {
			found := in.try(calls, in.again(calls))
			if !found.complete {
				return "", ""
			}
			return shownWords(&found.outcomes[len(calls)-1].result), shownWords(&found.last().result)
		}
		empty, stillEmpty := shownTwice(in.one(m))
		filled, left := shownTwice(in.sampleWithData(m))
		in.of(m).Empties = empty == stillEmpty && filled != empty && left != filled
	}
}

// inferWholeViews finds the methods that show a function all of the instance at once, even if it is empty, as
// Transact(func(map[string]int) error) does. They may show it again after a conflict.
func (in *inference) inferWholeViews() {
	for _, m := range in.ordinary() {
		c := in.of(m)
		takesFunction := m.sink() >= 0 || c.Visits && m.params[m.place(visitor)].typ.Kind() == reflect.Func
		showsOne := func(calls []scenario.Call) bool {
			found := in.try(calls)
			return found.succeeded() && len(found.last().result.recorder.visited) == 1
		}
		if takesFunction && !c.Empties && !c.ShowsOne {
			c.ShowsOne = showsOne(in.one(m)) && showsOne(in.sampleWithData(m))
		}
	}
}

// shownWords returns the words of all that some calls have shown their arguments, sorted.
func shownWords(results ...*result) string {
	var items []string
	for _, r := range results {
		if r != nil && r.recorder != nil {
			items = append(items, r.recorder.visited...)
		}
	}
	return value.SortWords(strings.Join(items, " "))
}

func isDrain(c *call) bool { return c.method != nil && c.contract.Empties && !c.method.named }

func hasFailingSink(c *call) bool {
	if c.method == nil || c.method.sink() < 0 {
		return false
	}
	return madeUpFunc{number: c.Args[c.method.sink()].N}.fails()
}

// interruptedDrains returns the drains that have returned and overlapped another call. If one of them has had
// items refused, it returns all that have returned, since those items may have been put back after newer ones.
func (j *judge) interruptedDrains() (interrupted callSet) {
	var returned callSet
	for n := range j.script.callsWhere(isDrain).all {
		if j.history.Calls[n].End == 0 || j.script.calls[n].Times > 0 {
			continue
		}
		returned |= only(n)
		if overlapping(j.history, n) != 0 {
			interrupted |= only(n)
		}
	}
	if interrupted&j.script.callsWhere(hasFailingSink) != 0 {
		return returned
	}
	return interrupted
}

// heldSinkMayHaveShared reports whether a drain may block or not, depending on how others shared the items out.
func (j *judge) heldSinkMayHaveShared() bool {
	drains := j.script.callsWhere(isDrain)
	held := j.script.callsWhere(func(c *call) bool { return isDrain(c) && len(c.held()) > 0 })
	for n := range drains.all {
		if held != 0 && j.history.Calls[n].End != 0 && overlapping(j.history, n)&drains != 0 {
			return true
		}
	}
	return false
}

// handedOverTheSame reports whether some drains have, in the state n, handed over what they did in the execution.
func (j *judge) handedOverTheSame(n *node, drains callSet) bool {
	var modelled, seen []*result
	for call := range drains.all {
		modelled = append(modelled, n.result(call))
		seen = append(seen, &j.results[call])
	}
	return shownWords(modelled...) == shownWords(seen...)
}
