package layout

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// lanes gives each goroutine its lane and its name.
type lanes struct {
	trace *trace
	names []string
	of    map[sim.ID]int
	// nodes has the lane of each node.
	nodes map[string]int
	// ofCalls has the lane for each lane of the scenario.
	ofCalls []int
	// remaining has the stacks of the goroutines that are left, which may have taken no step.
	remaining map[sim.ID]sim.Stack
	functions map[sim.ID]function
	// alike counts the lanes that are named after each function.
	alike map[string]int
}

// A function is what a goroutine runs.
type function struct {
	name string
	// helper names the function that started it on another's behalf, if one did.
	helper string
}

func newLanes(l *layout) *lanes {
	ls := &lanes{
		trace: l.trace, of: map[sim.ID]int{}, ofCalls: make([]int, l.Suffix+1),
		remaining: map[sim.ID]sim.Stack{}, functions: map[sim.ID]function{}, alike: map[string]int{},
	}
	ls.nodes = map[string]int{}
	for _, g := range l.remaining() {
		ls.remaining[g.ID] = g.Stack
	}
	for _, f := range l.faults() { // those of stuck goroutines are not yet known, and are there already
		ls.remaining[f.g] = f.stack
	}
	if l.Function {
		return ls
	}
	add := func() int {
		ls.names = append(ls.names, fmt.Sprintf("goroutine %d", len(ls.names)+1))
		return len(ls.names) - 1
	}
	add()
	for lane := 2; lane < l.Suffix; lane++ {
		ls.ofCalls[lane] = add()
	}
	// The prefix and the suffix go in the first lane, unless a call is blocked across the edge.
	for _, lane := range []int{l.Suffix, 0} {
		if crosses(l.Calls, lane) && (l.Suffix > 1 || lane > 0) {
			ls.ofCalls[lane] = add()
		}
	}
	if l.Cleanup.G != sim.Root {
		ls.of[l.Cleanup.G] = 0
	}
	for _, c := range l.Calls {
		if c.Start != 0 && l.Result.Trace != nil {
			ls.of[c.G] = ls.ofCalls[c.Lane]
		}
	}
	return ls
}

// crosses reports whether a call of the lane overlaps one of another.
func crosses(calls []Call, lane int) bool {
	return slices.ContainsFunc(calls, func(c Call) bool {
		meets := func(other Call) bool { return other.Lane != lane && c.overlaps(&other) }
		return c.Lane == lane && slices.ContainsFunc(calls, meets)
	})
}

// lane returns the lane of a goroutine, and adds one if it has none. The second that runs
// the same function is "#2".
func (ls *lanes) lane(g sim.ID) int {
	if node := ls.trace.nodes[g]; node != "" {
		return ls.ofNode(node)
	}
	lane, known := ls.of[g]
	if !known {
		name := ls.function(g).name
		ls.alike[name]++
		if n := ls.alike[name]; n > 1 {
			name = fmt.Sprintf("%s #%d", name, n)
		}
		lane = len(ls.names)
		ls.of[g], ls.names = lane, append(ls.names, name)
	}
	return lane
}

func (ls *lanes) name(g sim.ID) string { return ls.names[ls.lane(g)] }

var closure = regexp.MustCompile(`(\.(func|gowrap)?\d+)+$`)

// function returns what a goroutine runs: the outermost function in its stacks that is not a helper's,
// as errgroup's is. A closure of a folded dependency says less than any function of the main
// module that it calls.
func (ls *lanes) function(g sim.ID) function {
	if f, known := ls.functions[g]; known {
		return f
	}
	t := ls.trace
	stacks := []sim.Stack{ls.remaining[g]}
	for _, i := range t.own[g] {
		stacks = append(stacks, t.stacks[i])
	}
	best, rank := function{name: "a goroutine"}, 0
	for _, pcs := range stacks {
		if f, r := ls.functionIn(t.resolve(pcs)); r > rank {
			best, rank = f, r
		}
		if rank == usersOwn {
			break
		}
	}
	ls.functions[g] = best
	return best
}

// How much the name of a function tells.
const (
	ofLibrary = 1 + iota
	ofHelper
	ofDependency
	usersOwn
)

func (ls *lanes) functionIn(s *stack) (f function, rank int) {
	frames := s.User
	if len(frames) == 0 {
		return f, 0
	}
	outermost := frames[len(frames)-1]
	if s.Library {
		return function{name: outermost.QualifiedName()}, ofLibrary
	}
	if closure.MatchString(outermost.Function) && len(frames) > 1 && ls.trace.names.CallsParameter(outermost) {
		f.helper = lastName(report.Place{Function: closure.ReplaceAllString(outermost.Function, "")})
		outermost = frames[len(frames)-2]
	}
	f.name = outermost.Name()
	anonymous := closure.MatchString(outermost.Function)
	switch {
	case f.helper != "":
		return f, usersOwn
	case anonymous && len(frames) == 1:
		return f, ofHelper // it may yet call the function that it was given
	case !anonymous || ls.trace.isUnfolded(outermost):
		return f, usersOwn
	}
	for _, frame := range slices.Backward(frames) {
		if frame.InMain() {
			return function{name: frame.Name()}, usersOwn
		}
	}
	return f, ofDependency
}

// start returns where a goroutine was started, without the frames of a helper that did it.
func (ls *lanes) start(g sim.Goroutine) []report.Place {
	pcs := ls.trace.starts[g.ID].Stack
	if len(pcs) == 0 && g.Origin != 0 {
		pcs = sim.Stack{g.Origin}
	}
	s := ls.trace.resolve(pcs)
	if !s.outsideLibrary() {
		return nil
	}
	if len(s.User) > 1 && lastName(s.User[0]) == ls.function(g.ID).helper {
		return s.User[1:]
	}
	return s.User
}
