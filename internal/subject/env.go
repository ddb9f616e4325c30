package subject

import (
	"cmp"
	"context"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
)

// Settings are the user's choices.
type Settings struct {
	// Stress runs on real threads, where Timeout bounds each wait.
	Stress  bool
	Timeout time.Duration
	// Unjudged runs real threads only for the race detector's sake, with no
	// synchronization of ours between the calls.
	Unjudged bool

	// Goroutines and Calls, if set, fix the size of the concurrent part.
	Goroutines, Calls int

	// Ignore lists kinds of failure that are set aside.
	Ignore []report.Kind
	Stall  time.Duration
	// JudgeStalls holds a call to the model even if a stall fell inside it.
	JudgeStalls bool
	MaxSteps    int
}

// Ignores reports whether a kind of failure is set aside.
func (s *Settings) Ignores(kind report.Kind) bool { return slices.Contains(s.Ignore, kind) }

// An Env is where a program's executions run, those of its model included.
type Env struct {
	Settings
	// Cost adds up the work done, in units of about ten nanoseconds. It is
	// counted and not timed, so that a budget of it gives repeatable runs.
	Cost int
	// Undecided counts the histories that showed nothing: those with too many
	// orders to try, and those in which no call had a known result.
	Undecided int
	// Labels counts what calls came to, for a program that says.
	Labels map[string]int
	// Called has the methods that were, and is true for each that has returned
	// something other than an error.
	Called map[string]bool
	// Remarks is what the program has to add to the report of a pass.
	Remarks Remarks
	// impatient says that a run has been, since the flag was cleared.
	impatient bool
	// labelled has the profiler label of the scenario in hand, on real threads.
	labelled context.Context
}

// Count adds one to the count of a label.
func (env *Env) Count(label string) {
	if env.Labels == nil {
		env.Labels = map[string]int{}
	}
	env.Labels[label]++
}

// NoteCall adds to Called.
func (env *Env) NoteCall(method string, served bool) {
	if env.Called == nil {
		env.Called = map[string]bool{}
	}
	env.Called[method] = env.Called[method] || served
}

// Sequential runs drive in a world that makes no decisions, and returns what
// ended it early: a panic, if the first result is true.
func (env *Env) Sequential(config sim.Config, drive func(w World)) (panicked bool, value any) {
	if env.Stress {
		t := newThreads(env, config.Patient)
		// A call that stays blocked in the model is no leak of the subject's.
		pprof.Do(cmp.Or(env.labelled, context.Background()), pprof.Labels(labelKey, "model"), func(context.Context) { drive(t) })
		env.impatient = env.impatient || t.impatient
		if p := t.panic.Load(); p != nil {
			return true, p.Value
		}
		return false, nil
	}
	config.MaxSteps = env.MaxSteps
	r := sim.Begin(config)
	r.Serial(true)
	drive(r)
	r.End()
	env.impatient = env.impatient || r.Impatient
	env.Cost += costOf(r)
	if r.Panic != nil {
		return true, r.Panic.Value
	}
	return false, nil
}

// CallCost is for a program to add to Env.Cost for each call that it makes.
const CallCost = 40

func costOf(r *sim.Run) int {
	return 150 + 40*r.Goroutines() + r.Steps/2 + 3*r.Watched + 4*len(r.Events)
}
