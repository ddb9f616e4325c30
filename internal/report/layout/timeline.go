package layout

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// A timeline keeps this many steps on each side of one that is essential, and any that has weight.
// Each has at most maxFrames frames.
const (
	keptSteps = 1000
	maxFrames = 12
)

// A walk makes the timeline, in one pass over the events and the edges of the calls.
type walk struct {
	*layout
	scale *scale
	// contended has the addresses that one goroutine changed and another touched.
	contended map[uintptr]bool
	line      report.Timeline

	next int // the first event that has not been looked at
	told int // the first such incident
	now  int64
	// inCall has the call that each goroutine is in, and indexes the place in line.Calls of each.
	inCall  map[sim.ID]int
	indexes map[int]int
	// callers has the goroutines whose steps count only within a call.
	callers map[sim.ID]bool
	// lockNames has what each function calls the locks that it takes.
	lockNames map[lockIn]string
}

type lockIn struct {
	lock     uintptr
	function string
}

// An edge is the start or the return of a call.
type edge struct {
	stamp int64
	event int
	call  int
	start bool
}

func (l *layout) timeline(weights *scale) *report.Timeline {
	w := &walk{
		layout: l, scale: weights, contended: weights.contended(), now: l.trace.start,
		inCall: map[sim.ID]int{}, indexes: map[int]int{}, callers: map[sim.ID]bool{}, lockNames: map[lockIn]string{},
	}
	for _, c := range l.Calls {
		w.callers[c.G] = true
	}
	for _, e := range w.edges() {
		w.follow(e.event)
		w.edge(e)
	}
	if l.Finding.Kind != report.NotLinearizable {
		w.cleanUp()
		w.follow(l.trace.end)
	}
	w.conclude()
	w.trim()
	if l.Finding.Kind == report.NotLinearizable {
		w.line.Account = l.Account
		for i := range w.line.Order {
			w.line.Order[i].Call = w.index(w.line.Order[i].Call)
		}
	}
	w.line.Lanes, w.line.Private = slices.Clone(l.lanes.names), l.Private
	return &w.line
}

// edges lists in order those that came before the failure.
func (w *walk) edges() (edges []edge) {
	for n, c := range w.Calls {
		if c.Start != 0 {
			edges = append(edges, edge{c.Start, c.StartEvent, n, true})
		}
		if c.End != 0 {
			edges = append(edges, edge{c.End, c.EndEvent, n, false})
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.stamp, b.stamp) })
	return slices.DeleteFunc(edges, func(e edge) bool { return e.event > w.trace.end && w.Until == 0 })
}

func (w *walk) index(call int) int {
	if i, ok := w.indexes[call]; ok {
		return i
	}
	return -1
}

func (w *walk) add(step report.Step) {
	step.Time = time.Duration(w.now - w.trace.start)
	w.line.Steps = append(w.line.Steps, step)
}

func (w *walk) edge(e edge) {
	c := &w.Calls[e.call]
	if e.start {
		w.inCall[c.G] = e.call
	} else {
		delete(w.inCall, c.G)
	}
	if w.Function {
		if !e.start && w.Finding.Kind.Stuck() && w.Result.Trace != nil {
			w.landmark(c.G, report.StepRow, "returns")
		}
		return
	}
	step := report.Step{Role: report.CallRow, Lane: w.lanes.ofCalls[c.Lane], Text: c.Text, Weight: report.Essential}
	if e.start {
		w.indexes[e.call] = len(w.line.Calls)
		w.line.Calls = append(w.line.Calls, report.Call{Lane: step.Lane, Phase: w.phase(c)})
	} else {
		step.Role, step.Text = report.ReturnRow, cmp.Or(c.Result, c.Text)
	}
	step.Call = w.indexes[e.call]
	call := &w.line.Calls[step.Call]
	call.Text, call.Open = step.Text, e.start
	if e.call == w.Finding.Call {
		call.Mark, step.Fault = cmp.Or(w.Finding.Mark, report.Failed), !e.start && w.Finding.Kind != report.Panic
	}
	w.add(step)
}

// phase is as in report.Call.
func (w *walk) phase(c *Call) int {
	switch {
	case w.Suffix <= 1 || c.Lane == 0:
		return 0
	case c.Lane == w.Suffix:
		return 2
	}
	return 1
}

// cleanUp goes as far as the start of the clean-up, if that bears on the failure.
func (w *walk) cleanUp() {
	mark := w.Cleanup
	if mark.G == sim.Root || mark.Position >= w.trace.end && !w.Finding.InCleanup {
		return
	}
	w.follow(mark.Position)
	delete(w.callers, mark.G)
	w.landmark(mark.G, report.CallRow, "Cleanup")
}

// landmark adds an essential step that is of no call and no line.
func (w *walk) landmark(g sim.ID, role report.Role, text string) {
	w.add(report.Step{Role: role, Lane: w.lanes.lane(g), Call: -1, Text: text, Weight: report.Essential})
}

// follow adds steps for the events before end.
func (w *walk) follow(end int) {
	for ; w.next < min(end, w.trace.end); w.next++ {
		w.incidents(w.next)
		e, pcs := &w.trace.events[w.next], w.trace.stacks[w.next]
		switch {
		case e.Kind == sim.Advance:
			passed := time.Duration(e.Arg - w.now)
			w.now = e.Arg
			w.add(report.Step{Role: report.ClockRow, Lane: -1, Call: -1, Text: fmt.Sprintf("%v passes", passed)})
		case e.Kind == sim.Gap:
			w.add(gap(int(e.Arg)))
		case preempts(e):
			w.preemption(e, pcs)
		case !w.shows(e.G):
		case e.Kind == sim.Block && len(pcs) == 0:
			if lane, known := w.lanes.of[e.G]; known && !w.callers[e.G] {
				w.add(report.Step{Role: report.EndRow, Lane: lane, Call: -1, Text: "ends"})
			}
		case e.Kind == sim.Block && w.trace.inUserCode(pcs):
			w.add(w.step(e.G, pcs, report.SwitchRow, "blocks"))
		case e.Kind == sim.Pass && w.trace.inUserCode(pcs):
			w.add(w.step(e.G, pcs, report.SwitchRow, "yields"))
		case w.trace.visible(w.next):
			w.act(e, pcs)
		}
	}
	w.incidents(w.next)
}

func gap(steps int) report.Step {
	return report.Step{Role: report.GapRow, Lane: -1, Call: -1, Text: report.Count(steps, "step") + " left out"}
}

// shows reports whether a goroutine's steps are of the subject's code. A call that only sleeps has
// none, and one that fills has too many.
func (w *walk) shows(g sim.ID) bool {
	if call, inCall := w.inCall[g]; inCall {
		return !w.Calls[call].Sleep && !w.Calls[call].Fill
	}
	return g != sim.Root && !w.callers[g]
}

func (w *walk) preemption(e *sim.Event, pcs sim.Stack) {
	step := w.step(e.G, pcs, report.SwitchRow, "preempted")
	if e.Kind == sim.Stall {
		step.Text = fmt.Sprintf("stalled for %v", w.trace.stallLength(w.next))
	}
	if len(step.Stack) == 0 {
		step.Text += " before its next call"
	}
	step.Preempted, step.Weight = true, report.Essential
	w.add(step)
}

// act adds a step, or adds to the last if that is of the same goroutine and line.
func (w *walk) act(e *sim.Event, pcs sim.Stack) {
	stack := w.trace.view(pcs)
	step := w.step(e.G, pcs, report.StepRow, "")
	step.Text, step.Object = w.trace.describe(e, stack)
	if isLock(e.Kind) {
		w.lockNames[lockIn{e.Addr, stack.place().Function}] = step.Object
	} else if step.Object == "" && (e.Kind == hook.Unlock || e.Kind == hook.RUnlock) { // as when it is deferred
		step.Object = w.lockNames[lockIn{e.Addr, stack.place().Function}]
	}
	step.Weight = w.scale.weights[w.next]
	step.Plain = e.Plain() && (step.Text == "read" || step.Text == "write" || !stack.direct())
	step.Alone = e.TouchesMemory() && !w.contended[e.Addr] || e.Kind == hook.Clock || e.Kind == hook.Pool
	var last *report.Step
	if n := len(w.line.Steps); n > 0 {
		last = &w.line.Steps[n-1]
	}
	if last == nil || last.Role != step.Role || last.Lane != step.Lane || !slices.Equal(last.Stack, step.Stack) {
		w.add(step)
		return
	}
	last.Merge(step)
}

func (w *walk) step(g sim.ID, pcs sim.Stack, role report.Role, text string) report.Step {
	stack := w.trace.view(pcs)
	frames := stack.User[stack.shown:]
	if len(frames) > maxFrames {
		// The last is the user's line that led here, or else the outermost.
		rest := frames[maxFrames-1:]
		last := slices.IndexFunc(rest, report.Place.InMain)
		if last < 0 {
			last = len(rest) - 1
		}
		frames = append(slices.Clone(frames[:maxFrames-1]), rest[last])
	}
	step := report.Step{Role: role, Lane: -1, Call: -1, Text: text, Stack: frames}
	if w.Result.Trace == nil {
		return step // real threads have no numbers
	}
	if call, ok := w.inCall[g]; ok {
		step.Call = w.index(call)
	}
	step.Lane = w.lanes.lane(g)
	return step
}

// conclude adds a step for each place at which the failure shows.
func (w *walk) conclude() {
	for _, f := range w.faults() {
		step := w.step(f.g, f.stack, report.SwitchRow, f.text)
		step.Fault, step.Weight = true, report.Essential
		if w.Finding.Kind.Stuck() {
			step.Weight = 0 // the cause has said it
		}
		w.add(step)
	}
	if !slices.ContainsFunc(w.line.Steps, func(s report.Step) bool { return s.Fault }) {
		w.add(w.verdict())
	}
}

// verdict returns the step for a failure that no goroutine's step shows.
func (w *walk) verdict() report.Step {
	step := report.Step{Role: report.VerdictRow, Lane: -1, Call: w.index(w.Finding.Call), Text: w.message, Fault: true}
	match := asserted.FindStringSubmatch(step.Text)
	if match == nil || !w.Function {
		return step
	}
	// A step in the same file knows its directory. Otherwise it is likely the test's.
	place := report.Place{File: match[1]}
	place.Line, _ = strconv.Atoi(match[2]) // it is digits
	for _, s := range w.line.Steps {
		for _, frame := range s.Stack {
			if path.Base(frame.File) == match[1] {
				place.File = frame.File
			}
		}
	}
	step.Text, step.Stack = cmp.Or(strings.TrimSpace(match[3]), "fails"), []report.Place{place}
	return step
}

// trim leaves out the middle of each long stretch, and gives the calls their times.
func (w *walk) trim() {
	steps := w.line.Steps
	keep := make([]bool, len(steps))
	kept := 0 // the steps before this have been seen to
	for i, s := range steps {
		keep[i] = keep[i] || s.Weight > 0
		if s.Weight == report.Essential || s.Fault || i == 0 {
			end := min(i+keptSteps, len(steps))
			for k := max(i-keptSteps, kept); k < end; k++ {
				keep[k] = true
			}
			kept = end
		}
	}
	w.line.Steps = nil
	for i := 0; i < len(steps); i++ {
		step := steps[i]
		if left := slices.Index(keep[i:], true); left > 1 {
			step, i = gap(left), i+left-1
			step.Time = steps[i].Time
		}
		at := int64(len(w.line.Steps))
		switch {
		case step.Role == report.CallRow && step.Call >= 0:
			w.line.Calls[step.Call].Start = at
		case step.Role == report.ReturnRow:
			w.line.Calls[step.Call].End = at
		}
		w.line.Steps = append(w.line.Steps, step)
	}
	for i := range w.line.Calls {
		if call := &w.line.Calls[i]; call.Open {
			call.End = int64(len(w.line.Steps) - 1)
		}
	}
}
