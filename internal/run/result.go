package run

import (
	"fmt"
	"slices"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// A Result is what a runner saw of one execution. On real threads that is at most a panic.
type Result struct {
	Race  *sim.Race
	Panic *sim.Panic
	// Livelock says that it ran out of steps. Remaining then has the goroutines that were left.
	Livelock  bool
	Remaining []sim.Goroutine
	// OutOfTime is for the body to set, if it gave up waiting and blames nobody.
	OutOfTime bool

	// Concurrent says that there may be other schedules.
	Concurrent   bool
	Preemptions  int
	Steps, Ticks int
	// Faults counts those that were injected.
	Faults int
	// Drifted and Leapt are as in sim.Clock, and Elapsed is the virtual time until it ended or the clock leapt.
	Drifted, Leapt bool
	Elapsed        int64
	// Unsimulated says what it wanted of the network that is not simulated, if anything.
	Unsimulated string
	// Trace is nil unless the execution is to be described.
	Trace *Trace
}

// A Trace is a copy of what a traced execution recorded.
type Trace struct {
	Events []sim.Event
	Stacks []sim.Stack
	// Start is the virtual time at which it began.
	Start int64
	Trail *sim.Trail
	// Incidents has the beginning and the end of each fault, and Nodes the node of each goroutine that has one.
	Incidents []sim.Incident
	Nodes     map[sim.ID]string
}

// A Finding is a broken rule.
type Finding struct {
	Kind    report.Kind
	Message string
	// Call is the call at fault, or -1, and Mark goes beside it.
	Call    int
	Mark    string
	Details []string
	// Advice ends the report.
	Advice []string
	// Panic is the text of the value, if the finding is a panic.
	Panic string
	// Remaining has the goroutines that it is about, if they are stuck.
	Remaining []sim.Goroutine
	// Sequential says that it needs no concurrency, and InCleanup that it is the
	// clean-up that hung, panicked or left goroutines.
	Sequential, InCleanup bool
}

// RaceFinding returns the data race, if there was one. A send that a close made panic is left
// to be reported as that.
func (res *Result) RaceFinding() *Finding {
	if res.Race == nil || res.Race.Channel && res.Panic != nil {
		return nil
	}
	f := &Finding{Kind: report.DataRace, Call: -1}
	if res.Trace == nil {
		return f
	}
	var sides [2]string
	for i, a := range res.Race.Accesses {
		stack, what := report.Resolve(a.Stack), accessName(a, res.Race.Channel)
		if len(stack.User) == 0 {
			sides[i] = "caller's " + what + " of a result"
			continue
		}
		sides[i] = fmt.Sprintf("%s at %s", what, stack.Top())
		f.Details = append(f.Details, what+stack.String())
	}
	f.Message = fmt.Sprintf("the %s and the %s can happen at the same moment", sides[0], sides[1])
	return f
}

func accessName(a sim.Access, channel bool) string {
	names := [2]string{"read", "write"}
	switch {
	case channel:
		names = [2]string{"send", "close"}
	case a.Atomic:
		names = [2]string{"atomic read", "atomic write"}
	}
	if a.Write {
		return names[1]
	}
	return names[0]
}

// PanicFinding returns the finding for the panic, which is described as text.
func (res *Result) PanicFinding(text string) *Finding {
	where := "panicked at" + report.Resolve(res.Panic.Stack).String()
	return &Finding{Kind: report.Panic, Call: -1, Message: text, Panic: text, Details: []string{where}}
}

// LivelockFinding returns the finding that what is named never ended.
func (res *Result) LivelockFinding(what string) *Finding {
	return &Finding{Kind: report.Livelock, Call: -1, Message: what + " under a fair schedule", Remaining: res.Remaining}
}

// LeakFinding returns the finding that goroutines are left after something.
func LeakFinding(remaining []sim.Goroutine, after string) *Finding {
	goroutines := "goroutines" // real threads do not count them
	if len(remaining) > 0 {
		goroutines = report.Count(len(remaining), "goroutine")
	}
	message := goroutines + " left after " + after
	return &Finding{Kind: report.Leak, Call: -1, Message: message, InCleanup: true, Remaining: remaining}
}

// UseStress ends the message of each error that real threads would avoid.
const UseStress = "pass explore.Stress() to run on real threads instead"

// outsideError returns an error if a goroutine is stuck on something that the scheduler does not control.
func outsideError(f *Finding) error {
	at := slices.IndexFunc(f.Remaining, sim.Goroutine.Outside)
	if at < 0 || f.Kind == report.Leak {
		return nil
	}
	return fmt.Errorf("%s, but a goroutine waits for real I/O, which is beyond the scheduler's control; %s%s",
		f.Message, UseStress, report.Resolve(f.Remaining[at].Stack))
}

// misfit says why a choice of a schedule was not made.
func misfit(r *sim.Run, missed sim.Choice, number int) string {
	if missed.Fault.Kind != 0 {
		return fmt.Sprintf("choice %d is a %v, whose moment never came", number, missed.Fault.Kind)
	}
	last := -1
	for i := range r.Events {
		at := r.PointOf(&r.Events[i])
		if at.Goroutine == missed.Goroutine && at.Place == missed.Place && at.Visit <= missed.Visit {
			last = i
		}
	}
	prefix := fmt.Sprintf("choice %d was due at visit %d of a place", number, missed.Visit)
	if last < 0 {
		return prefix + " that its goroutine never came to"
	}
	place := report.Resolve(r.Stacks[last]).Top()
	if visits := r.Events[last].Visit; visits < missed.Visit {
		return fmt.Sprintf("%s, %s, that had only %d", prefix, place, visits)
	}
	return fmt.Sprintf("%s, %s, but could not be made there", prefix, place)
}
