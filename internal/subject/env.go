package subject

import (
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/run/threads"
	"github.com/unravel-go/unravel/internal/sim"
)

// Settings are the user's choices.
type Settings struct {
	run.Options
	// Stress runs on real threads.
	Stress bool
	// Goroutines and Calls, if set, fix the size of the concurrent part.
	Goroutines, Calls int
	// JudgeStalls holds a call to the model even if a stall fell inside it.
	JudgeStalls bool
}

// An Env is where a subject's executions run, those of its model included.
type Env struct {
	Settings
	run.Counts
	// Labels counts what calls came to, for a program that says.
	Labels map[string]int
	// Called has the methods that were, and is true for each that has returned
	// something other than an error.
	Called map[string]bool
	// Remarks is what the program has to add to the report of a pass.
	Remarks Remarks
	// Advises has a report end with the advice of an [Adviser].
	Advises bool

	runner run.Runner
}

// Runner returns the way in which the settings have executions run.
func (env *Env) Runner() run.Runner {
	switch {
	case env.runner != nil:
	case env.Stress:
		env.runner = &threads.Runner{Options: &env.Options, Counts: &env.Counts}
	default:
		env.runner = &run.Scheduler{Options: &env.Options, Counts: &env.Counts}
	}
	return env.runner
}

// ForRaceDetector returns an environment that runs on real threads and judges nothing.
func ForRaceDetector(settings Settings) *Env {
	env := &Env{Settings: settings}
	env.Stress = true
	env.runner = &threads.Runner{Options: &env.Options, Counts: &env.Counts, RaceDetectorOnly: true}
	return env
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
	if p := env.Runner().Sequential(config, drive); p != nil {
		return true, p.Value
	}
	return false, nil
}

// CallCost is for a program to add to Env.Cost for each call that it makes.
const CallCost = 40
