package layout

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/report/source"
	"github.com/unravel-go/unravel/internal/sim"
)

// A trace is the events of an execution. It is empty on real threads.
type trace struct {
	events []sim.Event
	stacks []sim.Stack
	start  int64
	starts map[sim.ID]sim.Use
	// nodes has the node of each goroutine that has one, and incidentAt the index of the event after each incident.
	nodes      map[sim.ID]string
	incidents  []sim.Incident
	incidentAt []int
	// failure is where an assertion failed, if that is known.
	failure *sim.Use
	// end is the index of the first event that comes after the failure.
	end int
	// own has the indexes of the events of each goroutine.
	own map[sim.ID][]int

	// user says that some step was taken from outside the standard library.
	// Those that were not are then of no interest.
	user bool
	// unfolded has the dependencies whose steps are shown where they are taken, or is nil for all.
	unfolded map[string]bool
	names    source.Names
	// resolved has the stacks that have been looked up, by their memory, which equal ones share.
	resolved map[*uintptr]*stack
	// described has the descriptions so far. Most steps are like an earlier one.
	described map[likeness]description
}

// A likeness is all that the description of a step depends on, unless it is of a select's case.
type likeness struct {
	stack *stack
	kind  hook.Kind
	wrote bool
}

type description struct{ text, object string }

// A stack is a call stack as a report shows it.
type stack struct {
	report.Stack
	// asserts says that the user's code has called package testing or testify.
	asserts bool
	// shown is the index in User of the frame at which a step is shown, once viewed is set.
	shown  int
	viewed bool
}

// newTrace also turns the positions in x into indexes of the events.
func newTrace(x *Execution) *trace {
	t := &trace{resolved: map[*uintptr]*stack{}, own: map[sim.ID][]int{}, described: map[likeness]description{}}
	t.names.Private = x.Private
	t.names.Dir, _ = os.Getwd() // without it there are fewer names
	recorded := x.Result.Trace
	if recorded == nil {
		return t
	}
	t.events, t.stacks, t.start, t.starts = recorded.Events, recorded.Stacks, recorded.Start, recorded.Trail.Starts
	for i := range t.events {
		if e := &t.events[i]; e.G != sim.Root {
			t.own[e.G] = append(t.own[e.G], i)
		}
	}
	t.user = slices.ContainsFunc(t.stacks, func(pcs sim.Stack) bool { return t.resolve(pcs).outsideLibrary() })
	for i := range x.Calls {
		c := &x.Calls[i]
		c.StartEvent, c.EndEvent = t.index(c.StartEvent), t.index(c.EndEvent)
	}
	t.placeIncidents(recorded)
	x.Cleanup.Position = t.index(x.Cleanup.Position)
	t.end = len(t.events)
	if x.Until != 0 {
		t.end = t.index(x.Until)
	}
	switch x.Finding.Kind {
	case report.DataRace:
		t.end = t.index(x.Result.Race.At)
	case report.Assertion:
		t.findFailure(recorded.Trail.Failure)
	}
	return t
}

func (t *trace) index(position int) int { return sim.IndexOf(t.events, position) }

// findFailure ends the trace where an assertion failed. Package testing does not say where that
// is, but takes steps there.
func (t *trace) findFailure(noted *sim.Use) {
	if noted != nil {
		t.failure, t.end = noted, t.index(noted.Position)
		return
	}
	for i, pcs := range t.stacks {
		if t.resolve(pcs).Failing {
			t.failure, t.end = &sim.Use{G: t.events[i].G, Stack: pcs}, i
			return
		}
	}
}

var noStack = stack{viewed: true}

func (t *trace) resolve(pcs sim.Stack) *stack {
	if len(pcs) == 0 {
		return &noStack
	}
	s := t.resolved[&pcs[0]]
	if s == nil {
		s = &stack{Stack: report.Resolve(pcs)}
		s.User, s.asserts = slices.Compact(s.User), s.Callee.InTestSupport()
		t.resolved[&pcs[0]] = s
	}
	return s
}

func (s *stack) outsideLibrary() bool { return len(s.User) > 0 && !s.Library }

// fewSteps is how many an execution may have, plain accesses aside, for no dependency to be folded.
const fewSteps = 300

// unfold has steps shown within the dependencies that the stacks pass through.
func (t *trace) unfold(stacks []sim.Stack) {
	steps := 0
	for i := range t.events[:t.end] {
		if !t.events[i].Plain() && t.visible(i) {
			steps++
		}
	}
	if steps <= fewSteps {
		return
	}
	t.unfolded = map[string]bool{}
	for _, pcs := range stacks {
		for _, frame := range t.resolve(pcs).User {
			if frame.InMain() { // a dependency that only calls the user's code stays folded
				break
			}
			t.unfolded[frame.Module()] = true
		}
	}
}

// view returns a stack with its frame to show: the innermost in the main module or in a dependency
// that is unfolded, or else the innermost of all.
func (t *trace) view(pcs sim.Stack) *stack {
	s := t.resolve(pcs)
	if !s.viewed {
		s.shown, s.viewed = max(slices.IndexFunc(s.User, t.isUnfolded), 0), true
	}
	return s
}

func (t *trace) isUnfolded(p report.Place) bool {
	return t.unfolded == nil || p.InMain() || t.unfolded[p.Module()]
}

// place returns where a step is shown.
func (s *stack) place() report.Place {
	if len(s.User) == 0 {
		return report.Place{}
	}
	return s.User[s.shown]
}

// callee returns the function that is called at the place.
func (s *stack) callee() report.Place {
	if s.shown > 0 {
		return s.User[s.shown-1]
	}
	return s.Callee
}

// direct reports whether the step is taken at the place, and not somewhere inside a call made there.
func (s *stack) direct() bool {
	pkg := s.Callee.Package()
	return s.shown == 0 && (s.Library || s.Direct() || pkg == "sync" || pkg == "internal/sync")
}

// visible reports whether an event is a step of the user's code.
func (t *trace) visible(i int) bool {
	isStep := stepNames[t.events[i].Kind] != "" || t.events[i].Kind == sim.Took
	return isStep && t.inUserCode(t.stacks[i]) && !t.resolve(t.stacks[i]).asserts
}

func (t *trace) inUserCode(pcs sim.Stack) bool {
	s := t.resolve(pcs)
	return len(s.User) > 0 && (!s.Library || !t.user)
}

func preempts(e *sim.Event) bool { return e.Kind == sim.Preempt || e.Kind == sim.Stall }

// stallLength returns for how long a stall keeps its goroutine back.
func (t *trace) stallLength(stall int) time.Duration {
	if held := t.events[stall].Addr; held != 0 {
		return time.Duration(held)
	}
	before := t.start
	for i := range t.events {
		if e := &t.events[i]; e.Kind == sim.Advance && i > stall {
			return time.Duration(e.Arg - before)
		} else if e.Kind == sim.Advance {
			before = e.Arg
		}
	}
	return 0
}

var stepNames = [256]string{
	hook.Read: "read", hook.Write: "write", hook.Load: "Load", hook.Store: "Store", hook.Swap: "CompareAndSwap",
	hook.Lock: "Lock", hook.Unlock: "Unlock", hook.RLock: "RLock", hook.RUnlock: "RUnlock", hook.TryLock: "TryLock",
	hook.Send: "send", hook.Recv: "receive", hook.Close: "close", hook.Len: "len", hook.Select: "select",
	hook.Cond: "Cond", hook.Pool: "Pool", hook.IO: "I/O", hook.Yield: "Gosched",
	hook.Clock: "clock", hook.Timer: "timer",
}

// lastName returns the name of a function or method without what it belongs to.
func lastName(p report.Place) string {
	name := p.Name()
	return name[strings.LastIndexByte(name, '.')+1:]
}

// describe returns what a step does, and the name of what it does that to, if it has one.
func (t *trace) describe(e *sim.Event, s *stack) (text, object string) {
	key := likeness{s, e.Kind, e.Wrote}
	d, known := t.described[key]
	if !known || e.Kind == sim.Took {
		d.text, d.object = t.describeAnew(e, s)
		t.described[key] = d
	}
	return d.text, d.object
}

func (t *trace) describeAnew(e *sim.Event, s *stack) (text, object string) {
	callee, at := s.callee(), s.place()
	name := lastName(callee)
	exported := name != "" && 'A' <= name[0] && name[0] <= 'Z'
	receiver := t.receiver(at, callee)
	switch {
	case !s.direct() && callee.Package() == "context" && closure.MatchString(callee.Function):
		return "cancel a context", ""
	case !s.direct() && receiver == "":
		return callee.QualifiedName(), ""
	case s.direct() && e.Kind == sim.Took:
		return t.describeCase(e, at), ""
	case exported || !s.direct():
		return name, receiver
	}
	text = stepNames[e.Kind]
	if !e.Wrote && strings.HasPrefix(name, "selectnb") {
		text = "try to " + text // and either the default is taken, or the channel is closed
	}
	return text, t.objectName(e.Kind, s)
}

// receiver names what a line calls a method on, or hands to a function of sync/atomic.
func (t *trace) receiver(at, callee report.Place) string {
	if !strings.Contains(callee.Name(), ".") && callee.Package() != "sync/atomic" {
		return ""
	}
	return t.names.Receiver(at, lastName(callee))
}

func (t *trace) describeCase(e *sim.Event, at report.Place) string {
	if e.Arg < 0 {
		return "select takes its default"
	}
	kind := hook.Recv
	if e.Wrote {
		kind = hook.Send
	}
	text := "select takes " + channelOperation(kind, t.names.Case(at, int(e.Arg)))
	if e.Decided {
		text += ", though another case is ready"
	}
	return text
}

func channelOperation(kind hook.Kind, name string) string {
	switch {
	case name == "":
		return "a " + stepNames[kind]
	case kind == hook.Send:
		return name + " <-"
	}
	return "<-" + name
}

// objectName returns what the user's innermost frame calls the object of a step.
func (t *trace) objectName(kind hook.Kind, s *stack) string {
	name := t.receiver(s.Top(), s.Callee)
	if name != "" && kind == hook.Lock && s.Callee.Name() == "Cond.Wait" {
		return name + ".L"
	}
	if name != "" || !s.Direct() {
		return name
	}
	switch kind {
	case hook.Send:
		return t.names.Sent(s.Top())
	case hook.Recv:
		return t.names.Received(s.Top())
	case hook.Close:
		return t.names.Closed(s.Top())
	case hook.Write:
		return t.names.Written(s.Top())
	}
	return ""
}
