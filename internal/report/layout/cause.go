package layout

// This file explains goroutines that are stuck: who waits for what, and who has it or last had it.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// These limit the groups of equal goroutines that are explained, and the bystanders that are named.
const (
	maxExplained  = 4
	maxBystanders = 3
)

func isLock(kind hook.Kind) bool { return kind == hook.Lock || kind == hook.RLock }

func (l *layout) state(g sim.Goroutine) string {
	switch {
	case g.Reason == "":
		return "is still running"
	case l.trace.resolve(g.Stack).Network: // its channels are no concern of the user's
		return "waits for the network"
	}
	return "waits in " + g.Reason
}

// How likely it is that a goroutine which remains is at fault, the most likely first.
const (
	inChain  = iota // it waits for a lock, or holds one that another waits for
	midWork         // it is blocked in the middle of something
	awaiting        // it only waits for others, or for its own call to end
	idle            // it waits for work
)

func (l *layout) suspicion(g sim.Goroutine, holds bool) int {
	s := l.trace.resolve(g.Stack)
	switch {
	case g.Stack == nil: // there are too many for each to have one
		return idle
	case g.OnMutex() || holds:
		return inChain
	case !s.outsideLibrary() && l.trace.user:
		return idle
	case strings.Contains(g.Reason, "WaitGroup") && s.Top().InMain():
		return awaiting
	case g.Ours, g.Reason == "", g.Reason == "chan send", strings.HasPrefix(g.Reason, "sync."):
		return midWork
	case g.Polling:
		return idle
	case slices.ContainsFunc(g.Waits, func(w sim.Wait) bool { return w.Kind == hook.Send }), l.wasPreempted(g.ID):
		return midWork
	case len(s.User) > 0 && s.User[len(s.User)-1].InMain() && (len(s.User) > 1 || g.Reason == "chan receive"):
		return midWork
	}
	return idle
}

func (l *layout) wasPreempted(g sim.ID) bool {
	return slices.ContainsFunc(l.trace.own[g], func(i int) bool { return preempts(&l.trace.events[i]) })
}

func holders(g sim.Goroutine) (ids []sim.ID) {
	for _, w := range g.Waits {
		for _, use := range w.Uses {
			if isLock(w.Kind) {
				ids = append(ids, use.G)
			}
		}
	}
	return ids
}

func allHolders(waiters []sim.Goroutine) map[sim.ID]bool {
	holding := map[sim.ID]bool{}
	for _, g := range waiters {
		for _, id := range holders(g) {
			holding[id] = true
		}
	}
	return holding
}

// blame sorts the goroutines that remain. Each that is stuck is followed by those that it waits for.
func (l *layout) blame() (stuck, bystanders []sim.Goroutine) {
	suspicion, byID, holding := map[sim.ID]int{}, map[sim.ID]sim.Goroutine{}, allHolders(l.Finding.Remaining)
	for _, g := range l.Finding.Remaining {
		suspicion[g.ID], byID[g.ID] = l.suspicion(g, holding[g.ID]), g
	}
	sorted := slices.SortedStableFunc(slices.Values(l.Finding.Remaining), func(a, b sim.Goroutine) int {
		return suspicion[a.ID] - suspicion[b.ID]
	})
	var add func(g sim.Goroutine)
	add = func(g sim.Goroutine) {
		delete(byID, g.ID)
		stuck = append(stuck, g)
		next := holders(g)
		if len(g.Waits) == 1 && len(next) == 0 {
			if other := l.otherEnd(g, g.Waits[0]); other != nil {
				next = append(next, other.G)
			}
		}
		for _, id := range next {
			if awaited, left := byID[id]; left {
				add(awaited)
			}
		}
	}
	// A chain starts with a goroutine that waits.
	for _, g := range sorted {
		if _, left := byID[g.ID]; left && g.OnMutex() && g.Stack != nil {
			add(g)
		}
	}
	for _, g := range sorted {
		_, left := byID[g.ID]
		leaked := l.Finding.Kind == report.Leak && (l.trace.resolve(g.Stack).outsideLibrary() || len(stuck) == 0)
		if left && (suspicion[g.ID] < idle || leaked || len(stuck) == 0) {
			add(g)
		}
	}
	bystanders = slices.DeleteFunc(sorted, func(g sim.Goroutine) bool {
		_, left := byID[g.ID]
		return !left
	})
	return stuck, bystanders
}

// longBlocked returns the goroutines that blocked in the middle of their work, and stayed so while time
// passed and an assertion failed. Such a one may be why the assertion never saw what it expected.
func (l *layout) longBlocked() [][]sim.Goroutine {
	const mostGroups = 2
	lastMove := -1
	for i := range l.trace.events[:l.trace.end] {
		if l.trace.events[i].Kind == sim.Advance {
			lastMove = i
		}
	}
	var blocked []sim.Goroutine
	for _, g := range l.Left {
		midWork := len(g.Waits) == 1 && (g.OnMutex() || g.Reason == "chan send")
		if midWork && l.trace.resolve(g.Stack).outsideLibrary() && l.trace.index(g.Waits[0].Since) < lastMove {
			blocked = append(blocked, g)
		}
	}
	groups := l.groups(blocked)
	return groups[:min(len(groups), mostGroups)]
}

// groups puts together the goroutines that wait alike at the same lines. Those that make calls, or hold a
// lock that another waits for, stand alone. A leak is about where they were started, so that counts too.
func (l *layout) groups(goroutines []sim.Goroutine) (groups [][]sim.Goroutine) {
	holding, index := allHolders(goroutines), map[string]int{}
	for _, g := range goroutines {
		key := fmt.Sprint(g.Reason, l.trace.resolve(g.Stack).User, holders(g))
		if l.Finding.Kind == report.Leak && g.Stack != nil {
			key += report.Where(l.lanes.start(g))
		}
		if g.Ours || holding[g.ID] {
			key += fmt.Sprint(g.ID)
		}
		if _, known := index[key]; !known {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], g)
	}
	return groups
}

// explained returns the first goroutine of each group that the cause explains.
func (l *layout) explained() (goroutines []sim.Goroutine) {
	for _, group := range l.stuck[:min(len(l.stuck), maxExplained)] {
		goroutines = append(goroutines, group[0])
	}
	return goroutines
}

// who names a goroutine, by its call if it is in one.
func (l *layout) who(g sim.ID) string {
	if l.Result.Trace == nil {
		return "a goroutine"
	}
	for _, c := range l.Calls {
		if c.pending() && c.G == g && !l.Function {
			return c.Text
		}
	}
	if g == l.Cleanup.G && l.Finding.InCleanup {
		return "Cleanup"
	}
	return l.lanes.name(g)
}

func (l *layout) whoAll(group []sim.Goroutine) string {
	g := group[0]
	switch {
	case len(group) > 1:
		return fmt.Sprintf("%s (%d goroutines)", l.lanes.function(g.ID).name, len(group))
	case l.Result.Trace == nil:
		return l.lanes.function(g.ID).name
	}
	return l.who(g.ID)
}

func (l *layout) cause() (clauses []report.Clause) {
	for _, group := range l.stuck[:min(len(l.stuck), maxExplained)] {
		g := group[0]
		clauses = append(clauses, report.Clause{
			Text: l.whoAll(group) + " " + l.state(g) + l.awaited(g), Stack: l.trace.resolve(g.Stack).User,
		})
		if l.Finding.Kind == report.Assertion {
			text := "it blocked some time before the failure, and nothing has woken it"
			clauses = append(clauses, report.Clause{Text: text, Stack: l.trace.resolve(g.Stack).User, Aside: true})
		}
		clauses = append(clauses, l.otherSides(g)...)
		if start := l.lanes.start(g); len(start) > 0 && !g.Ours {
			text := "it was started at " + report.Where(start)
			clauses = append(clauses, report.Clause{Text: text, Stack: start, Aside: true})
		}
	}
	return clauses
}

// others names in a line each the goroutines that the cause leaves out.
func (l *layout) others() []string {
	groups := slices.Concat(l.stuck[min(len(l.stuck), maxExplained):], l.bystanders)
	lines, unnamed := []string{"other goroutines:"}, 0
	for _, group := range groups {
		g := group[0]
		if len(lines) > maxBystanders || !l.trace.inUserCode(g.Stack) {
			unnamed += len(group)
			continue
		}
		line := fmt.Sprintf("%s %s at %s", l.whoAll(group), l.state(g), l.trace.resolve(g.Stack).Top())
		if start := l.lanes.start(g); len(start) > 0 && l.Finding.Kind == report.Leak {
			line += ", and was started at " + report.Where(start)
		}
		lines = append(lines, line)
	}
	switch {
	case len(lines) == 1:
		return nil
	case unnamed > 0:
		lines = append(lines, fmt.Sprintf("and %d more", unnamed))
	}
	return []string{strings.Join(lines, "\n    ")}
}

// waitName returns what a goroutine's own source calls something that it waits for.
func (l *layout) waitName(g sim.Goroutine, w sim.Wait) string {
	s := l.trace.resolve(g.Stack)
	if g.Reason == "select" {
		return l.trace.names.Case(s.Top(), w.Case)
	}
	return l.trace.objectName(w.Kind, s)
}

// awaited names what a goroutine waits for, to follow the words of its state.
func (l *layout) awaited(g sim.Goroutine) string {
	s := l.trace.resolve(g.Stack)
	switch {
	case g.Reason == "" || len(s.User) == 0:
		return ""
	case !s.Direct() && s.Callee.Package() != "sync" && s.Callee.File != "" && !s.Library:
		return ", within " + s.Callee.QualifiedName()
	case g.Reason == "select":
		var cases []string
		for _, w := range g.Waits {
			if name := l.waitName(g, w); name != "" {
				cases = append(cases, channelOperation(w.Kind, name))
			}
		}
		if len(cases) == 0 {
			return ""
		}
		return " for " + report.List(cases, "or")
	}
	kind := hook.Recv
	if strings.HasPrefix(g.Reason, "chan send") {
		kind = hook.Send
	} else if g.OnMutex() {
		kind = hook.Lock
	}
	if name := l.trace.objectName(kind, s); name != "" {
		return " on " + name
	}
	return ""
}

// otherSides says who holds the lock that a goroutine waits for, or who was last at the other end of its channels.
func (l *layout) otherSides(g sim.Goroutine) (clauses []report.Clause) {
	const mostChannels = 2
	add := func(use sim.Use, format string, args ...any) {
		stack := l.trace.resolve(use.Stack)
		text := fmt.Sprintf(format, args...)
		if len(stack.User) > 0 {
			text += fmt.Sprintf(" at %s in %s", stack.Top(), stack.Top().Name())
		}
		clauses = append(clauses, report.Clause{Text: text, Stack: stack.User, Aside: true})
	}
	for _, w := range g.Waits {
		name := l.waitName(g, w)
		switch other := l.otherEnd(g, w); {
		case isLock(w.Kind):
			for _, holder := range w.Uses[:min(len(w.Uses), maxExplained)] {
				add(holder, "%s", l.holding(g, name, holder))
			}
			onlyReaders := !slices.ContainsFunc(w.Uses, func(u sim.Use) bool { return u.Kind != hook.RLock })
			if w.Kind == hook.RLock && onlyReaders {
				add(sim.Use{}, "a writer waits for it, which keeps new readers out")
			}
		case w.Timer || len(clauses) == mostChannels:
		case other != nil:
			add(*other, "the last to %s %s was %s,", opposite(w.Kind), cmp.Or(name, "it"), l.whoUsed(*other))
		case len(g.Waits) == 1 && !w.Unknown:
			add(sim.Use{}, "no goroutine came to %s %s", opposite(w.Kind), cmp.Or(name, "it"))
		}
	}
	return clauses
}

func (l *layout) holding(waiter sim.Goroutine, name string, holder sim.Use) string {
	who := l.whoUsed(holder)
	if holder.G == waiter.ID {
		who = "this same goroutine"
	}
	took := "locked it"
	if holder.Kind == hook.RLock {
		took = "read-locked it"
	}
	if there := l.trace.objectName(holder.Kind, l.trace.resolve(holder.Stack)); there != name && there != "" {
		took += " as " + there
	}
	return fmt.Sprintf("%s is held by %s, which %s", cmp.Or(name, "the lock"), who, took)
}

// whoUsed names the goroutine of a use, by the call that it was then in if that is known.
func (l *layout) whoUsed(use sim.Use) string {
	at := l.trace.index(use.Position)
	var calls []string
	for _, c := range l.Calls {
		if !l.Function && c.G == use.G && c.Start != 0 && c.StartEvent <= at && (c.End == 0 || at <= c.EndEvent) {
			calls = append(calls, c.Text)
		}
	}
	start, startedHere := l.trace.starts[use.G]
	remains := slices.ContainsFunc(l.remaining(), func(g sim.Goroutine) bool { return g.ID == use.G })
	switch {
	case len(slices.Compact(calls)) == 1:
		return calls[0]
	case !remains && startedHere && (l.Function || start.G != sim.Root):
		return l.lanes.name(use.G) + " (now ended)"
	case use.G == l.Cleanup.G && at >= l.Cleanup.Position:
		return "Cleanup"
	}
	return l.lanes.name(use.G)
}

func opposite(kind hook.Kind) string {
	switch kind {
	case hook.Send:
		return "receive from"
	case hook.Recv:
		return "send on or close"
	}
	return "signal"
}

// otherEnd returns the last use that could have ended a wait on a channel or a sync.Cond, or nil.
func (l *layout) otherEnd(g sim.Goroutine, w sim.Wait) *sim.Use {
	at := slices.IndexFunc(w.Uses, func(use sim.Use) bool {
		if w.Kind == hook.Cond {
			return lastName(l.trace.resolve(use.Stack).Callee) != "Wait"
		}
		return use.Kind != w.Kind && (use.G != g.ID || len(g.Waits) == 1)
	})
	if at < 0 || isLock(w.Kind) {
		return nil
	}
	return &w.Uses[at]
}
