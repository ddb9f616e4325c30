// Package listorder finds, in about linear time, the order of transactions that append
// to lists and read them, or a few of them that have no order.
//
// If no element is appended to a list twice, a read shows which transactions wrote the
// list, and in what order. That says of each two transactions that conflict which came
// first, and the history is strictly serializable just if those edges, with the edges of
// real time, form no cycle. The method is Elle's (Kingsbury and Alvaro, "Elle: Inferring
// Isolation Anomalies from Experimental Observations", VLDB 2020).
//
// What this package finds is only a lead. Package linearize gives the verdict, by replaying
// the order or by searching the few transactions.
package listorder

import (
	"slices"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

// A History is one for [model.ListAppend].
type History[V comparable] = linearize.History[[]model.Input[V], [][]V]

// A Finding has an order, or else a part that has none. Both are empty if an element is
// appended to a list twice, since then a read does not show who wrote it.
type Finding[V comparable] struct {
	// Order lists each transaction that took effect.
	Order []int
	// Part is a few transactions, whose reads leave out what the others appended. It would
	// be legal if the history were. Origins holds their indexes in the history.
	Part    History[V]
	Origins []int
}

// Find looks for the order of h, which must have an output for each read that completed.
func Find[V comparable](h History[V]) Finding[V] {
	a := &analysis[V]{history: h, lists: make(map[string]*list[V]), seenBy: make(map[int]int)}
	if !a.noteAppends() {
		return Finding[V]{}
	}
	suspects := a.noteReads()
	if suspects == nil {
		suspects = a.checkLongestReads()
	}
	if suspects != nil {
		return a.part(suspects)
	}
	g := a.graph()
	order, cycle := g.sort()
	if cycle != nil {
		return a.part(cycle)
	}
	neverSeen := func(t int) bool { return !a.tookEffect(t) }
	return Finding[V]{Order: slices.DeleteFunc(order, neverSeen)}
}

// none stands in the place of a transaction.
const none = -1

type analysis[V comparable] struct {
	history History[V]
	lists   map[string]*list[V]
	ordered []*list[V]  // the same, in an order that depends only on the history
	seenBy  map[int]int // for a transaction that timed out, one that read what it appended
}

// A list is what is known of one key.
type list[V comparable] struct {
	appends   []*appended
	byElement map[V]*appended
	reads     []read
	// longest is the longest read. Each other read must be a prefix of it.
	longest       []V
	longestReader int
}

// An appended is the append of one element.
type appended struct {
	by       int
	previous *appended // the append to this list before it in the same transaction
	seen     bool      // by the longest read
}

// A read says how long a transaction found a list, before any append of its own.
type read struct{ by, length int }

func (a *analysis[V]) list(key string) *list[V] {
	l := a.lists[key]
	if l == nil {
		l = &list[V]{byElement: make(map[V]*appended), longestReader: none}
		a.lists[key], a.ordered = l, append(a.ordered, l)
	}
	return l
}

func (l *list[V]) appender(element V) int {
	if e := l.byElement[element]; e != nil {
		return e.by
	}
	return none
}

func (a *analysis[V]) tookEffect(t int) bool {
	_, seen := a.seenBy[t]
	return seen || !a.history[t].TimedOut
}

// noteAppends reports false if an element is appended to a list twice.
func (a *analysis[V]) noteAppends() bool {
	for t := range a.history {
		for _, step := range a.history[t].Input {
			if step.Op != model.Append {
				continue
			}
			l, e := a.list(step.Key), &appended{by: t}
			if l.byElement[step.Value] != nil {
				return false
			}
			if n := len(l.appends); n > 0 && l.appends[n-1].by == t {
				e.previous = l.appends[n-1]
			}
			l.appends, l.byElement[step.Value] = append(l.appends, e), e
		}
	}
	return true
}

// noteReads returns the suspects, if a read disagrees with its own transaction or with
// another read.
func (a *analysis[V]) noteReads() (suspects []int) {
	own := make(map[string][]V) // what the transaction has appended so far
	for t := range a.history {
		if a.history[t].TimedOut {
			continue
		}
		clear(own)
		outputs := a.history[t].Output
		for _, step := range a.history[t].Input {
			if step.Op == model.Append {
				own[step.Key] = append(own[step.Key], step.Value)
				continue
			}
			if suspects := a.list(step.Key).noteRead(t, outputs[0], own[step.Key]); suspects != nil {
				return suspects
			}
			outputs = outputs[1:]
		}
	}
	return nil
}

func (l *list[V]) noteRead(t int, saw, own []V) (suspects []int) {
	before := max(len(saw)-len(own), 0)
	if !slices.Equal(saw[before:], own) {
		suspects = []int{t}
		for _, element := range saw[before:] {
			suspects = append(suspects, l.appender(element))
		}
		return suspects
	}
	if before > 0 && l.appender(saw[before-1]) == t { // it saw its own future
		return []int{t}
	}
	for i := range min(len(saw), len(l.longest)) {
		if saw[i] != l.longest[i] {
			return []int{t, l.longestReader, l.appender(saw[i]), l.appender(l.longest[i])}
		}
	}
	if len(saw) > len(l.longest) {
		l.longest, l.longestReader = saw, t
	}
	l.reads = append(l.reads, read{t, before})
	return nil
}

// checkLongestReads returns the suspects, if a read has an element that nobody appended,
// has one twice, or parts the appends of one transaction.
func (a *analysis[V]) checkLongestReads() (suspects []int) {
	for _, l := range a.ordered {
		last := &appended{by: none}
		for _, element := range l.longest {
			e := l.byElement[element]
			if e == nil {
				return []int{l.longestReader}
			}
			if e.seen || e.previous != nil && e.previous != last {
				return []int{l.longestReader, e.by, last.by}
			}
			if a.history[e.by].TimedOut {
				a.seenBy[e.by] = l.longestReader
			}
			e.seen, last = true, e
		}
	}
	return nil
}

// graph returns what must come before what.
func (a *analysis[V]) graph() *graph {
	g := newGraph(len(a.history))
	for _, l := range a.ordered {
		last := none
		for _, element := range l.longest {
			g.add(last, l.appender(element), l.longestReader)
			last = l.appender(element)
		}
		var sawAll []int
		for _, r := range l.reads {
			if r.length > 0 {
				g.add(l.appender(l.longest[r.length-1]), r.by, none)
			}
			if r.length < len(l.longest) {
				g.add(r.by, l.appender(l.longest[r.length]), none)
			} else {
				sawAll = append(sawAll, r.by)
			}
		}
		// The appends that no read saw may come in any order, after all the rest.
		var unseen []int
		for _, e := range l.appends {
			if !e.seen && a.tookEffect(e.by) {
				g.add(last, e.by, l.longestReader)
				unseen = append(unseen, e.by)
			}
		}
		g.addAll(sawAll, unseen)
	}
	addRealTime(g, a.history)
	return g
}

// part returns the suspects as a history of their own.
func (a *analysis[V]) part(suspects []int) Finding[V] {
	for _, t := range suspects {
		if reader, ok := a.seenBy[t]; ok { // which shows that t took effect
			suspects = append(suspects, reader)
		}
	}
	suspects = slices.DeleteFunc(suspects, func(t int) bool { return t == none })
	slices.Sort(suspects)
	f := Finding[V]{Origins: slices.Compact(suspects)}
	for _, t := range f.Origins {
		c := a.history[t]
		outputs := c.Output
		c.Output = nil
		for _, step := range c.Input {
			if step.Op != model.Read || c.TimedOut {
				continue
			}
			c.Output = append(c.Output, slices.DeleteFunc(slices.Clone(outputs[len(c.Output)]), func(element V) bool {
				by := a.list(step.Key).appender(element)
				_, kept := slices.BinarySearch(f.Origins, by)
				return by != none && !kept
			}))
		}
		f.Part = append(f.Part, c)
	}
	return f
}
