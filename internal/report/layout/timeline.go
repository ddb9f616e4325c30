package layout

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// Between two edges of calls or preemptions, a timeline keeps this many steps at
// each end. Each has at most maxFrames frames.
const (
	keptSteps = 1000
	maxFrames = 8
)

// A timelineBuilder lays out the timeline of an execution. It has a copy of the finished
// table, whose columns are its first lanes.
type timelineBuilder struct {
	table
	line    report.Timeline
	indexes map[int]int // in line.Calls, by number
	stretch int         // the first step after the last edge or preemption
	// contended has the addresses that one goroutine changed and another touched.
	contended map[uintptr]bool
}

func (tb *table) timeline() *report.Timeline {
	c := timelineBuilder{table: *tb, indexes: map[int]int{}, contended: contended(tb.trace.events)}
	c.out, c.columns = &report.Failure{Columns: slices.Clone(tb.out.Columns)}, maps.Clone(tb.columns)
	c.open, c.next, c.now = map[sim.ID]int{}, 0, tb.trace.start

	end := len(c.trace.events)
	if c.x.Finding.Kind == report.DataRace {
		end = c.trace.raceAt
	}
	for _, e := range c.edges(end) {
		c.follow(e.event)
		c.edge(e)
	}
	if c.x.Finding.Kind != report.NotLinearizable {
		c.follow(end)
	}
	c.trim()
	c.conclude()
	for i := range c.line.Calls {
		if call := &c.line.Calls[i]; call.Open {
			call.End = int64(len(c.line.Steps) - 1)
		}
	}
	if c.x.Finding.Kind == report.NotLinearizable {
		c.line.Account = c.x.Account
		for i := range c.line.Order {
			c.line.Order[i].Call = c.index(c.line.Order[i].Call)
		}
	}
	c.line.Lanes, c.line.Private = c.out.Columns, c.x.Private
	return &c.line
}

func contended(events []sim.Event) map[uintptr]bool {
	type use struct {
		first            sim.ID
		several, changed bool
	}
	uses, result := map[uintptr]use{}, map[uintptr]bool{}
	for _, e := range events {
		if !touches(e.Kind) {
			continue
		}
		u, seen := uses[e.Addr]
		if !seen {
			u.first = e.G
		}
		u.several, u.changed = u.several || e.G != u.first, u.changed || e.Kind != hook.Read && e.Kind != hook.Load
		uses[e.Addr], result[e.Addr] = u, u.several && u.changed
	}
	return result
}

// touches reports whether a step bears on nothing but the memory or the lock at its address.
func touches(kind hook.Kind) bool {
	return slices.Contains([]hook.Kind{hook.Read, hook.Write, hook.Load, hook.Store, hook.Swap, hook.Lock, hook.Unlock, hook.RLock, hook.RUnlock}, kind)
}

// edges lists in order those that came no later than an event.
func (c *timelineBuilder) edges(end int) (edges []edge) {
	for n, r := range c.x.Calls {
		if r.Start != 0 && r.StartEvent <= end {
			edges = append(edges, edge{r.Start, r.StartEvent, n, true})
		}
		if r.End != 0 && r.EndEvent <= end {
			edges = append(edges, edge{r.End, r.EndEvent, n, false})
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.stamp, b.stamp) })
	return edges
}

func (c *timelineBuilder) index(number int) int {
	if i, ok := c.indexes[number]; ok {
		return i
	}
	return -1
}

func (c *timelineBuilder) edge(e edge) {
	g := c.x.Calls[e.call].G
	if e.start {
		c.open[g] = e.call
	} else {
		delete(c.open, g)
	}
	if c.x.Function {
		if !e.start {
			c.landmark(report.Step{Role: report.StepRow, Lane: c.column(e.call), Call: -1, Text: "returns"})
		}
		return
	}
	c.trim()
	step := report.Step{Role: report.CallRow, Lane: c.column(e.call), Text: c.text(e)}
	at := int64(len(c.line.Steps))
	if e.start {
		c.indexes[e.call] = len(c.line.Calls)
		c.line.Calls = append(c.line.Calls, report.Call{Lane: step.Lane, Start: at})
	} else {
		step.Role = report.ReturnRow
	}
	step.Call = c.indexes[e.call]
	call := &c.line.Calls[step.Call]
	call.Text, call.End, call.Open = step.Text, at, e.start
	if e.call == c.x.Finding.Call {
		call.Mark, step.Fault = cmp.Or(c.x.Finding.Mark, "failed"), !e.start && c.x.Finding.Kind != report.Panic
	}
	c.landmark(step)
}

func (c *timelineBuilder) text(e edge) string {
	if call := &c.x.Calls[e.call]; call.Sleep || e.start {
		return call.Text
	}
	return c.x.Calls[e.call].Result
}

// landmark adds a step that is never left out.
func (c *timelineBuilder) landmark(step report.Step) {
	c.trim()
	c.line.Steps = append(c.line.Steps, step)
	c.stretch = len(c.line.Steps)
}

// trim leaves out the middle of the last stretch, if it is long.
func (c *timelineBuilder) trim() {
	if from, to := c.stretch+keptSteps, len(c.line.Steps)-keptSteps; to-from > 1 {
		gap := report.Step{Role: report.ClockRow, Lane: -1, Call: -1, Text: report.Count(to-from, "step") + " left out"}
		c.line.Steps = slices.Replace(c.line.Steps, from, to, gap)
	}
}

// follow adds steps for the events before end.
func (c *timelineBuilder) follow(end int) {
	for ; c.next < end; c.next++ {
		e := &c.trace.events[c.next]
		_, isStep := stepNames[e.Kind]
		call, inCall := c.open[e.G]
		switch {
		case e.Kind == sim.Advance:
			text := fmt.Sprintf("%v passes", time.Duration(e.Arg-c.now))
			c.line.Steps, c.now = append(c.line.Steps, report.Step{Role: report.ClockRow, Lane: -1, Call: -1, Text: text}), e.Arg
		case e.Kind == sim.Gap:
			text := report.Count(int(e.Arg), "step") + " left out"
			c.line.Steps = append(c.line.Steps, report.Step{Role: report.ClockRow, Lane: -1, Call: -1, Text: text})
		case e.Kind == sim.Preempt || e.Kind == sim.Stall:
			step := c.step(e.G, c.trace.stacks[c.next], report.SwitchRow, "preempted")
			if e.Kind == sim.Stall {
				step.Text = "stalled"
			}
			step.Preempted = true
			if len(step.Stack) == 0 {
				step.Text += " before its next call"
			}
			c.landmark(step)
		case !isStep && !e.ChangesTurn() || !c.shown(e.G):
		case inCall && (c.x.Calls[call].Sleep || c.x.Calls[call].Fill):
		default:
			c.act(e, c.trace.stacks[c.next])
		}
	}
}

// act adds a step, or a change of turn that the goroutine brought about, if it
// came from the user's code. A goroutine that has ended has no stack.
func (c *timelineBuilder) act(e *sim.Event, pcs sim.Stack) {
	if lane, known := c.columns[e.G]; known && e.Kind == sim.Block && len(pcs) == 0 {
		c.line.Steps = append(c.line.Steps, report.Step{Role: report.StepRow, Lane: lane, Call: -1, Text: "ends"})
	}
	stack := c.trace.resolve(pcs)
	if len(stack.User) == 0 || stack.Library && c.trace.user {
		return
	}
	role, name := report.StepRow, stepName(e.Kind, stack)
	switch e.Kind {
	case sim.Pass:
		role, name = report.SwitchRow, "yields"
	case sim.Block:
		role, name = report.SwitchRow, "blocks"
	}
	step := c.step(e.G, pcs, role, name)
	step.Alone = touches(e.Kind) && !c.contended[e.Addr]
	if n := len(c.line.Steps); n > 0 && role == report.StepRow {
		if last := &c.line.Steps[n-1]; last.Role == role && last.Lane == step.Lane && slices.Equal(last.Stack, step.Stack) {
			if !slices.Contains(strings.Split(last.Text, ", "), name) {
				last.Text += ", " + name
			}
			last.Alone = last.Alone && step.Alone
			return
		}
	}
	c.line.Steps = append(c.line.Steps, step)
}

func (c *timelineBuilder) step(g sim.ID, pcs sim.Stack, role report.Role, text string) report.Step {
	frames := slices.Compact(slices.Clone(c.trace.resolve(pcs).User))
	step := report.Step{Role: role, Lane: -1, Call: -1, Text: text, Stack: frames[:min(len(frames), maxFrames)]}
	if c.x.Result.Trace == nil {
		return step // real threads have no numbers
	}
	if number, ok := c.open[g]; ok {
		step.Call = c.index(number)
	}
	step.Lane = c.columnOf(g, pcs)
	return step
}

// conclude adds a step for each place at which the failure shows.
func (c *timelineBuilder) conclude() {
	fault := func(g sim.ID, pcs sim.Stack, text string) {
		step := c.step(g, pcs, report.SwitchRow, text)
		step.Fault = true
		c.line.Steps = append(c.line.Steps, step)
	}
	switch kind := c.x.Finding.Kind; {
	case kind == report.DataRace:
		for _, a := range c.x.Result.Race.Accesses {
			if a.Write {
				fault(a.G, a.Stack, "racing write")
			} else {
				fault(a.G, a.Stack, "racing read")
			}
		}
	case kind == report.Panic:
		if p := c.x.Result.Panic; p != nil {
			fault(p.G, p.Stack, "panics")
		}
	case kind.Stuck():
		for _, g := range c.x.Finding.Remaining {
			switch {
			case g.Stack == nil:
			case g.Reason == "":
				fault(g.ID, g.Stack, "is still running")
			default:
				fault(g.ID, g.Stack, "waits in "+g.Reason)
			}
		}
	}
	if !slices.ContainsFunc(c.line.Steps, func(s report.Step) bool { return s.Fault }) {
		c.line.Steps = append(c.line.Steps, c.verdict())
	}
}

// asserted matches the message of a failed explore.T, which starts with its line.
var asserted = regexp.MustCompile(`^([^\s/]+\.go):(\d+): \s*(.*)`)

// verdict returns the step for a failure that no goroutine's step shows.
func (c *timelineBuilder) verdict() report.Step {
	step := report.Step{Role: report.ClockRow, Lane: -1, Call: c.index(c.x.Finding.Call), Text: c.x.Finding.Message, Fault: true}
	match := asserted.FindStringSubmatch(step.Text)
	if match == nil || !c.x.Function {
		return step
	}
	// A step in the same file knows its directory. Otherwise it is likely the test's.
	place := report.Place{File: match[1]}
	place.Line, _ = strconv.Atoi(match[2]) // it is digits
	for _, s := range c.line.Steps {
		for _, frame := range s.Stack {
			if path.Base(frame.File) == match[1] {
				place.File = frame.File
			}
		}
	}
	step.Text, step.Stack = cmp.Or(match[3], "fails"), []report.Place{place}
	return step
}
