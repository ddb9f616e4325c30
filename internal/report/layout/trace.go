package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// A trace is the events of an execution. It is empty on real threads.
type trace struct {
	events []sim.Event
	stacks []sim.Stack
	start  int64
	// raceAt is the index of the data race among the events.
	raceAt int
	// user says that some step was taken from outside the standard library.
	// Those that were not are then of no interest.
	user bool
	// resolved has the stacks that have been looked up, by their memory, which equal ones share.
	resolved map[*uintptr]report.Stack
}

// newTrace also turns the positions in x into indexes of the events.
func newTrace(x *Execution) *trace {
	t := &trace{resolved: map[*uintptr]report.Stack{}}
	recorded := x.Result.Trace
	if recorded == nil {
		return t
	}
	t.events, t.stacks, t.start = recorded.Events, recorded.Stacks, recorded.Start
	t.user = slices.ContainsFunc(t.stacks, func(pcs sim.Stack) bool {
		stack := t.resolve(pcs)
		return len(stack.User) > 0 && !stack.Library
	})
	for i := range x.Calls {
		c := &x.Calls[i]
		c.StartEvent, c.EndEvent = sim.IndexOf(t.events, c.StartEvent), sim.IndexOf(t.events, c.EndEvent)
	}
	x.Cleanup.Position = sim.IndexOf(t.events, x.Cleanup.Position)
	if x.Result.Race != nil {
		t.raceAt = sim.IndexOf(t.events, x.Result.Race.At)
	}
	if x.Until != 0 {
		until := sim.IndexOf(t.events, x.Until)
		t.events, t.stacks = t.events[:until], t.stacks[:until]
	}
	return t
}

func (t *trace) resolve(pcs sim.Stack) report.Stack {
	if len(pcs) == 0 {
		return report.Stack{}
	}
	stack, known := t.resolved[&pcs[0]]
	if !known {
		stack = report.Resolve(pcs)
		t.resolved[&pcs[0]] = stack
	}
	return stack
}

var stepNames = map[hook.Kind]string{
	hook.Read: "read", hook.Write: "write", hook.Load: "Load", hook.Store: "Store", hook.Swap: "CompareAndSwap",
	hook.Lock: "Lock", hook.Unlock: "Unlock", hook.RLock: "RLock", hook.RUnlock: "RUnlock", hook.TryLock: "TryLock",
	hook.Send: "send", hook.Recv: "receive", hook.Close: "close", hook.Len: "len", hook.Select: "select",
	hook.Cond: "Cond", hook.Pool: "Pool", hook.IO: "I/O", hook.Yield: "Gosched", hook.Clock: "clock", hook.Timer: "timer",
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
		stack := t.resolve(t.stacks[i])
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
