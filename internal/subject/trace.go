package subject

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// A trace is a copy of what a traced execution recorded.
type trace struct {
	events      []sim.Event
	stacks      []sim.Stack
	race        *sim.Race
	panic       *sim.Panic
	preemptions int
	// user says that some step was taken from outside the standard library.
	// Those that were not are then of no interest.
	user bool
}

func newTrace(r *sim.Run) *trace {
	t := &trace{events: slices.Clone(r.Events), stacks: slices.Clone(r.Stacks), race: r.Race, panic: r.Panic, preemptions: r.Preemptions}
	t.user = slices.ContainsFunc(t.stacks, func(pcs sim.Stack) bool {
		stack := report.Resolve(pcs)
		return len(stack.User) > 0 && !stack.Library
	})
	return t
}

// misfit says why a switch, which had n before it, was not made.
func (t *trace) misfit(s sim.Switch, n int) string {
	last := -1
	for i, e := range t.events {
		if e.G == s.G && e.Step != 0 && e.Step <= s.Step {
			last = i
		}
	}
	prefix := fmt.Sprintf("switch %d was due at decision %d of a goroutine", n+1, s.Step)
	if last < 0 {
		return prefix + " that made none"
	}
	place := report.Resolve(t.stacks[last]).Top()
	if step := t.events[last].Step; step < s.Step {
		return fmt.Sprintf("%s that made only %d, the last at %s", prefix, step, place)
	}
	return fmt.Sprintf("%s, at %s, but what it switches to could not run", prefix, place)
}

var stepNames = map[hook.Kind]string{
	hook.Read: "read", hook.Write: "write", hook.Load: "Load", hook.Store: "Store", hook.Swap: "CompareAndSwap",
	hook.Lock: "Lock", hook.Unlock: "Unlock", hook.RLock: "RLock", hook.RUnlock: "RUnlock", hook.TryLock: "TryLock",
	hook.Send: "send", hook.Recv: "receive", hook.Close: "close", hook.Len: "len", hook.Select: "select",
	hook.Cond: "Cond", hook.Pool: "Pool", hook.Yield: "Gosched", hook.Clock: "clock", hook.Timer: "timer",
}

// stepName names a step after the library function that the user called for it.
func stepName(kind hook.Kind, stack report.Stack) string {
	callee := strings.TrimSuffix(stack.Callee.Function, "[...]")
	name := callee[strings.LastIndexByte(callee, '.')+1:]
	if kind > hook.Write && name != "" && 'A' <= name[0] && name[0] <= 'Z' {
		return name
	}
	return stepNames[kind]
}

// A stepRow is steps in a row within one function.
type stepRow struct {
	place report.Place
	// names has each kind of step once. Plain accesses are named only where
	// there is nothing else.
	names []string
	plain bool
}

// fold turns the events from and up to to, all of one goroutine, into rows.
func (t *trace) fold(from, to int) []stepRow {
	var rows []stepRow
	for i := from; i < to; i++ {
		e := &t.events[i]
		if _, isStep := stepNames[e.Kind]; !isStep {
			continue
		}
		stack := report.Resolve(t.stacks[i])
		if len(stack.User) == 0 || stack.Library && t.user {
			continue
		}
		if len(rows) == 0 || rows[len(rows)-1].place.Function != stack.Top().Function {
			rows = append(rows, stepRow{place: stack.Top(), plain: true})
		}
		row := &rows[len(rows)-1]
		if row.plain && !e.Plain() {
			*row = stepRow{place: stack.Top()}
		}
		if name := stepName(e.Kind, stack); row.plain == e.Plain() && !slices.Contains(row.names, name) {
			row.names = append(row.names, name)
		}
	}
	if slices.ContainsFunc(rows, func(r stepRow) bool { return !r.plain }) {
		rows = slices.DeleteFunc(rows, func(r stepRow) bool { return r.plain })
	}
	return rows
}

// where writes the innermost place of a stack in the user's code, and its caller
// if that tells more.
func where(stack report.Stack) string {
	if len(stack.User) > 1 {
		return fmt.Sprintf("%s, from %s", stack.Top(), stack.User[1])
	}
	return stack.Top().String()
}
