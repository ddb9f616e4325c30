package layout

// This file says how much each event bears on the failure. What counts is a conflict: two goroutines
// use the same memory, lock or channel, and one of them changes it.

import (
	"iter"
	"slices"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// The weights of the steps nearest to what they explain. Each falls by one step for each place further on.
const (
	conflictWeight = report.Conflicting + 30
	lastStepWeight = report.Conflicting - 1
	contextWeight  = report.Conflicting - 12
	weightStep     = 3
)

// A scale holds the weights of the events.
type scale struct {
	*trace
	weights []int
	// uses has the indexes of the steps on each address.
	uses map[uintptr][]int
}

func (l *layout) weigh() *scale {
	s := &scale{trace: l.trace, weights: make([]int, len(l.trace.events)), uses: map[uintptr][]int{}}
	for i := range s.events {
		if e := &s.events[i]; touches(e) {
			s.uses[e.Addr] = append(s.uses[e.Addr], i)
		}
	}
	// With more choices than this, as before shrinking, there is no room for what lies around them.
	choicesLeft := 16
	for i := range s.events[:s.end] {
		e := &s.events[i]
		if !preempts(e) && (e.Kind != sim.Took || !e.Chosen) {
			continue
		}
		s.weights[i] = report.Essential
		choicesLeft--
		switch {
		case choicesLeft < 0:
		case preempts(e):
			s.across(i)
		default:
			s.leadingTo(e.G, i+1, conflictWeight)
		}
	}
	for _, f := range l.faults() {
		s.leadingTo(f.g, s.end, lastStepWeight)
	}
	for _, g := range l.explained() {
		s.awaitedBy(g)
		if l.Finding.Kind == report.Assertion { // which is not where it waits
			s.leadingTo(g.ID, s.end, lastStepWeight)
		}
	}
	if l.Finding.Call >= 0 && l.Calls[l.Finding.Call].End != 0 {
		call := &l.Calls[l.Finding.Call]
		s.leadingTo(call.G, call.EndEvent, contextWeight)
	}
	if l.Function && len(l.Calls) > 0 {
		s.outline(l.Calls[0].G)
	}
	s.callbacks()
	return s
}

// touches reports whether a step bears on the memory, the lock or the channel at its address.
func touches(e *sim.Event) bool {
	switch e.Kind {
	case hook.Send, hook.Recv, hook.Close, hook.Len, hook.Cond, hook.IO, hook.Case, sim.Took:
		return e.Addr != 0
	}
	return e.TouchesMemory()
}

// changes reports whether a step can make another on its address go otherwise. Those that receive
// are taken only to look, or all that wait for one context would conflict.
func changes(e *sim.Event) bool {
	switch e.Kind {
	case hook.Read, hook.Load, hook.RLock, hook.RUnlock, hook.Len, hook.Recv, hook.Case:
		return false
	case hook.Swap, sim.Took:
		return e.Wrote
	}
	return true
}

func conflict(a, b *sim.Event) bool { return a.G != b.G && (changes(a) || changes(b)) }

// contended returns the addresses that one goroutine changed and another touched.
func (s *scale) contended() map[uintptr]bool {
	result := map[uintptr]bool{}
	for addr, uses := range s.uses {
		first := s.events[uses[0]].G
		result[addr] = slices.ContainsFunc(uses, func(i int) bool { return s.events[i].G != first }) &&
			slices.ContainsFunc(uses, func(i int) bool { return changes(&s.events[i]) })
	}
	return result
}

// raise gives an event at least a weight, less what it loses for telling little: a step somewhere inside
// a call, a plain access, and an unlock.
func (s *scale) raise(i, weight int) {
	e, stack := &s.events[i], s.view(s.stacks[i])
	if e.Kind == hook.Case { // it belongs to the select before it
		for i > 0 && s.events[i].Kind == hook.Case {
			i--
		}
	}
	if !stack.direct() {
		weight -= 2 * weightStep
	}
	if e.Plain() || e.Kind == hook.Unlock || e.Kind == hook.RUnlock {
		weight -= weightStep
	}
	if stack.place().InMain() {
		weight += weightStep
	}
	s.weights[i] = max(s.weights[i], min(weight, report.Essential-1))
}

// near yields the steps of a goroutine that come before an index, or from it on, the nearest first. With
// each comes the number of other places on the way. A place that comes again, as in a loop, is passed over.
func (s *scale) near(g sim.ID, from, direction, places int) iter.Seq2[int, int] {
	const furthest = 4000
	return func(yield func(index, distance int) bool) {
		own := s.own[g]
		at, _ := slices.BinarySearch(own, from)
		if direction < 0 {
			at--
		}
		type visit struct{ place, outermost report.Place }
		seen, current, distance := map[visit]bool{}, visit{}, -1
		for n := 0; 0 <= at && at < len(own) && n < furthest; at, n = at+direction, n+1 {
			i := own[at]
			e := &s.events[i]
			if !s.visible(i) && e.Kind != hook.Case || e.Kind == hook.Clock || e.Kind == hook.Pool {
				continue
			}
			stack := s.view(s.stacks[i])
			if len(stack.User) == 0 {
				continue
			}
			here := visit{stack.place(), stack.User[len(stack.User)-1]}
			if here != current && seen[here] {
				current = visit{}
				continue
			}
			if here != current && (!e.Plain() || distance < 0) {
				distance++
			}
			seen[here], current = true, here
			if distance >= places || !yield(i, distance) {
				return
			}
		}
	}
}

// surround raises the steps of a goroutine on both sides of an event.
func (s *scale) surround(i, weight, places int) {
	for _, direction := range []int{-1, 1} {
		for k, distance := range s.near(s.events[i].G, i, direction, places) {
			if !s.events[k].Plain() && s.isUnfolded(s.view(s.stacks[k]).place()) {
				s.raise(k, weight-distance*weightStep)
			}
		}
	}
}

// across raises the steps that conflict across a preemption: those that the goroutine took just
// before and after it, and those that others took meanwhile.
func (s *scale) across(preemption int) {
	g := s.events[preemption].G
	resumed := len(s.events)
	if at, _ := slices.BinarySearch(s.own[g], preemption+1); at < len(s.own[g]) {
		resumed = s.own[g][at]
	}
	s.surround(preemption, contextWeight, 5)
	const places = 10
	for _, direction := range []int{-1, 1} {
		for mine, distance := range s.near(g, preemption, direction, places) {
			if !s.isUnfolded(s.view(s.stacks[mine]).place()) {
				continue // as when a handler has returned to its server
			}
			weight := conflictWeight - distance*weightStep
			if s.raiseConflicts(mine, preemption, resumed, weight) || direction > 0 && distance == 0 {
				s.raise(mine, weight)
			}
		}
	}
}

// raiseConflicts raises the steps between two indexes that conflict with one, and reports whether
// there are any. Each place counts once for a goroutine, and later places for less.
func (s *scale) raiseConflicts(mine, from, to, weight int) bool {
	if !touches(&s.events[mine]) {
		return false
	}
	type user struct {
		g     sim.ID
		place report.Place
	}
	const mostPlaces = 12
	uses, seen, places := s.uses[s.events[mine].Addr], map[user]bool{}, 0
	at, _ := slices.BinarySearch(uses, from)
	for ; at < len(uses) && uses[at] < to && places < mostPlaces; at++ {
		i := uses[at]
		e := &s.events[i]
		key := user{e.G, s.view(s.stacks[i]).place()}
		if !conflict(e, &s.events[mine]) || seen[key] || !s.inUserCode(s.stacks[i]) {
			continue
		}
		seen[key] = true
		s.raise(i, weight-places*weightStep)
		if changes(e) {
			s.surround(i, min(weight, contextWeight)-(places+1)*weightStep, 2)
		}
		if e.Kind != hook.Unlock && e.Kind != hook.RUnlock {
			places++
		}
	}
	return len(seen) > 0
}

// leadingTo raises the last steps of a goroutine before an index, and for each the last step by
// which another goroutine bore on it.
func (s *scale) leadingTo(g sim.ID, end, weight int) {
	const places = 6
	for i, distance := range s.near(g, end, -1, places) {
		here := weight - distance*weightStep
		if !s.events[i].Plain() {
			s.raise(i, here)
		}
		if other := s.lastConflict(i); other >= 0 {
			s.raise(other, here-weightStep)
			s.surround(other, here-4*weightStep, 2)
		}
	}
}

// lastConflict returns the index of the last step of another goroutine that changed what a step
// touches, or -1.
func (s *scale) lastConflict(mine int) int {
	const furthest = 200
	if !touches(&s.events[mine]) {
		return -1
	}
	uses := s.uses[s.events[mine].Addr]
	at, _ := slices.BinarySearch(uses, mine)
	for _, i := range slices.Backward(uses[max(at-furthest, 0):at]) {
		if e := &s.events[i]; e.G != s.events[mine].G && changes(e) && e.Kind != hook.Unlock && s.visible(i) {
			return i
		}
	}
	return -1
}

// awaitedBy raises the last steps that others took on what a goroutine waits for, and what they did next.
func (s *scale) awaitedBy(g sim.Goroutine) {
	var addresses []uintptr
	for _, w := range g.Waits {
		addresses = append(addresses, w.Addr)
		for _, holder := range w.Uses {
			if i := s.index(holder.Position); isLock(w.Kind) && i < s.end && s.events[i].Addr == w.Addr {
				s.raise(i, conflictWeight)
			}
		}
	}
	if len(addresses) == 0 { // as in a WaitGroup
		for i := range s.near(g.ID, s.end, -1, 1) {
			addresses = append(addresses, s.events[i].Addr)
		}
	}
	const mostPlaces = 4
	for _, addr := range addresses {
		seen := map[report.Place]bool{}
		for _, i := range slices.Backward(s.uses[addr]) {
			place := s.view(s.stacks[i]).place()
			if i >= s.end || s.events[i].G == g.ID || seen[place] || !s.inUserCode(s.stacks[i]) {
				continue
			}
			weight := lastStepWeight - len(seen)*weightStep
			s.raise(i, weight)
			s.surround(i, weight-3*weightStep, 3)
			seen[place] = true
			if len(seen) == mostPlaces {
				break
			}
		}
	}
}

// outline raises a step for each of the last lines of the main module on which a function took one.
func (s *scale) outline(g sim.ID) {
	const mostLines = 12
	seen := map[report.Place]bool{}
	for _, i := range slices.Backward(s.own[g]) {
		if i >= s.end || !s.visible(i) || s.events[i].Plain() {
			continue
		}
		stack := s.view(s.stacks[i])
		if line := stack.User[len(stack.User)-1]; line.InMain() && !seen[line] && len(seen) < mostLines {
			s.raise(i, contextWeight-(2+len(seen))*weightStep)
			seen[line] = true
		}
	}
}

// callbacks raises the last steps that the goroutines of a folded dependency took in the main module.
func (s *scale) callbacks() {
	const most = 6
	type caller struct {
		g        sim.ID
		function string
	}
	seen := map[caller]bool{}
	for i := s.end - 1; i >= 0 && len(seen) < most; i-- {
		if !s.visible(i) || s.events[i].Plain() || s.events[i].Kind == hook.Unlock {
			continue
		}
		stack := s.view(s.stacks[i])
		key := caller{s.events[i].G, stack.place().Function}
		if stack.place().InMain() && !s.isUnfolded(stack.User[len(stack.User)-1]) && !seen[key] {
			s.raise(i, contextWeight-(2+len(seen))*weightStep)
			seen[key] = true
		}
	}
}
