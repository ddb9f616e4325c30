// Package layout turns what a runner saw of an execution into the report of its failure.
//
// It first works out the cause, and weighs each event by how much it bears on that. One walk then
// makes the timeline, of which the text and the page are views.
//
// It is linked into tests that have never heard of unravel, so it may import only those standard
// packages that every test links.
package layout

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/sim"
)

// An Execution is all that a report is made from.
type Execution struct {
	Finding *run.Finding
	Result  *run.Result
	// Function says that it is a function, which is then the only call.
	Function bool
	// Calls is indexed by number. Lane 0 is the prefix, and lane Suffix the last.
	Calls  []Call
	Suffix int
	// Cleanup is where the clean-up began, if it did and has a row.
	Cleanup sim.Mark
	// Until, if not 0, is the position after which nothing bears on the finding.
	Until int
	// Left has the goroutines that remained after an assertion had failed.
	Left []sim.Goroutine
	// Account is the model's side of a history that is not linearizable.
	Account report.Account
	// Private is as in report.Timeline.
	Private bool
}

// remaining returns the goroutines that had not ended, as far as that is known.
func (x *Execution) remaining() []sim.Goroutine {
	if x.Finding.Kind == report.Assertion {
		return x.Left
	}
	return x.Finding.Remaining
}

// A Call is one call of a scenario.
type Call struct {
	Lane int
	// Text has its arguments, and Result its result too.
	Text, Result string
	// Sleep says that it only lets time pass, and Fill that it is many calls in a row.
	Sleep, Fill bool
	// Start and End are stamps, or 0 if it did not start or return.
	Start, End int64
	G          sim.ID
	// StartEvent and EndEvent are positions among the events.
	StartEvent, EndEvent int
}

func (c *Call) pending() bool { return c.Start != 0 && c.End == 0 }

func (c *Call) overlaps(other *Call) bool {
	precedes := func(a, b *Call) bool { return a.End != 0 && a.End < b.Start }
	return c.Start != 0 && other.Start != 0 && !precedes(c, other) && !precedes(other, c)
}

// A layout is the work on one execution.
type layout struct {
	*Execution
	trace *trace
	lanes *lanes
	// stuck has the groups of goroutines that the finding is about, and bystanders the rest that remain.
	stuck, bystanders [][]sim.Goroutine
	// message is the headline's.
	message string
}

// Failure lays an execution out.
func Failure(x *Execution) *report.Failure {
	l := &layout{Execution: x, trace: newTrace(x)}
	l.message = l.headline()
	l.lanes = newLanes(l)
	stuck, bystanders := l.blame()
	l.stuck, l.bystanders = l.groups(stuck), l.groups(bystanders)
	if x.Finding.Kind == report.Assertion {
		l.stuck = l.longBlocked()
	}
	l.endWhereStuck()
	l.endWhereTicking()
	l.trace.unfold(l.notableStacks())
	clear(l.lanes.functions) // what is unfolded bears on their names
	timeline := l.timeline(l.weigh())

	finding := x.Finding
	f := &report.Failure{
		Kind: finding.Kind, Message: l.message, Cause: l.cause(), Timeline: timeline,
		Calls: len(x.Calls), Preemptions: x.Result.Preemptions, Faults: x.Result.Faults,
		HasNodes: len(l.trace.nodes) > 0,
	}
	for _, paragraph := range finding.Details {
		f.Details = append(f.Details, brief(paragraph))
	}
	f.Details = slices.Concat(f.Details, l.stalls(), l.poolDrops(), l.others(), finding.Advice)
	f.Details = append(f.Details, x.Result.Unsimulated)
	f.Details = slices.DeleteFunc(f.Details, func(paragraph string) bool { return paragraph == "" })
	f.Tabulate()
	return f
}

// headline returns the finding's message, on one line if it is an assertion's.
func (l *layout) headline() string {
	switch l.Finding.Kind {
	case report.Assertion:
		return assertionLine(l.Finding.Message)
	case report.DataRace:
		if name := l.racingVariable(); name != "" {
			return l.Finding.Message + ", on " + name
		}
	}
	return l.Finding.Message
}

func (l *layout) racingVariable() string {
	race, names := l.Result.Race, &l.trace.names
	for i, access := range race.Accesses {
		if !access.Write {
			continue
		}
		write, other := l.trace.resolve(access.Stack), l.trace.resolve(race.Accesses[1-i].Stack)
		name := cmp.Or(l.trace.receiver(write.Top(), write.Callee), names.Shared(write.Top(), other.Top()))
		if race.Channel {
			name = names.Closed(write.Top())
		}
		if name != "" {
			return name
		}
	}
	return ""
}

// stalls says for how long the failure needs goroutines to be kept off the CPU. A data race does not
// need that: a stall only shows it.
func (l *layout) stalls() []string {
	var stalls []string
	for i := range l.trace.events {
		if e := &l.trace.events[i]; e.Kind == sim.Stall && l.Finding.Kind != report.DataRace {
			stalls = append(stalls, fmt.Sprintf("%s for %v", l.lanes.name(e.G), l.trace.stallLength(i)))
		}
	}
	if len(stalls) == 0 {
		return nil
	}
	return []string{"it needs a goroutine kept off the CPU, as on a loaded machine: " + report.List(stalls, "and") +
		"\nexplore.Stall, or the flag -stall of unravel explore, sets how long one may be"}
}

// endWhereStuck ends the trace of a function once the goroutines that the cause explains have blocked
// for good. What follows is the ticking of timers.
func (l *layout) endWhereStuck() {
	if !l.Function || l.Finding.Kind != report.Deadlock {
		return
	}
	end := 0
	for _, g := range l.explained() {
		if own := l.trace.own[g.ID]; len(own) > 0 {
			end = max(end, own[len(own)-1]+1)
		}
	}
	for i := range l.trace.events {
		if preempts(&l.trace.events[i]) {
			end = max(end, i+1)
		}
	}
	l.trace.end = min(l.trace.end, cmp.Or(end, l.trace.end))
}

// endWhereTicking ends the trace of a leak when the clock first moves after the work is over, if timers
// keep all the goroutines that the cause explains going. Each tick would only repeat the one before.
func (l *layout) endWhereTicking() {
	stopped := func(g sim.Goroutine) bool { return !g.Polling }
	if l.Finding.Kind != report.Leak || l.Result.Ticks < sim.FewTicks || slices.ContainsFunc(l.explained(), stopped) {
		return
	}
	over := l.Cleanup.Position
	for _, c := range l.Calls {
		over = max(over, c.EndEvent)
	}
	for i := range l.trace.events {
		if preempts(&l.trace.events[i]) {
			over = max(over, i)
		}
	}
	for i := over; i < l.trace.end; i++ {
		if l.trace.events[i].Kind == sim.Advance {
			l.trace.end = i
		}
	}
}

// notableStacks returns those at which the failure comes about or shows.
func (l *layout) notableStacks() (stacks []sim.Stack) {
	for i := range l.trace.events {
		if e := &l.trace.events[i]; preempts(e) || e.Kind == sim.Took && e.Chosen {
			stacks = append(stacks, l.trace.stacks[i])
		}
	}
	for _, f := range l.faults() {
		stacks = append(stacks, f.stack)
	}
	return stacks
}

// A fault is a place at which the failure shows.
type fault struct {
	g     sim.ID
	stack sim.Stack
	text  string
}

func (l *layout) faults() (faults []fault) {
	switch kind := l.Finding.Kind; {
	case kind == report.DataRace:
		for _, a := range l.Result.Race.Accesses {
			text := "racing read"
			if a.Write {
				text = "racing write"
			}
			faults = append(faults, fault{a.G, a.Stack, text})
		}
	case kind == report.Panic && l.Result.Panic != nil:
		faults = append(faults, fault{l.Result.Panic.G, l.Result.Panic.Stack, "panics"})
	case kind == report.Assertion && l.trace.failure != nil && l.trace.inUserCode(l.trace.failure.Stack):
		faults = append(faults, fault{l.trace.failure.G, l.trace.failure.Stack, "fails"})
	case kind.Stuck():
		for _, g := range l.explained() {
			if g.Stack != nil {
				faults = append(faults, fault{g.ID, g.Stack, l.state(g)})
			}
		}
	}
	return faults
}
