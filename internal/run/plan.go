package run

import (
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/search"
)

// A Plan is all that it takes to repeat an execution of a body.
type Plan struct {
	Seed     uint64       `json:"seed"`
	Schedule sim.Schedule `json:"choices,omitempty"`
	// Numbered is the schedule of a failure that was saved as unravel-failure/1.
	Numbered []search.Switch `json:"schedule,omitempty"`
	// Sample stands in for the schedule of an execution that ended its process, and so could not tell it.
	Sample *search.Sample `json:"sample,omitempty"`
	// Drawn picks the preemptions with which a search starts.
	Drawn []search.Draw `json:"drawn,omitempty"`
	// LongTurns, SyncOnly and Patient are as in sim.Config.
	LongTurns bool `json:"longTurns,omitempty"`
	SyncOnly  bool `json:"syncOnly,omitempty"`
	Patient   bool `json:"patient,omitempty"`
	// Warm says that the schedule fits only once the body has run in the
	// process, because its first run sets something up.
	Warm bool `json:"warm,omitempty"`
	// WarmUps is how many such runs it takes, if one is not enough.
	WarmUps int `json:"warmUps,omitempty"`
	// Isolated says that a function can run only once in a process.
	Isolated bool `json:"isolated,omitempty"`
	Pace     Pace `json:"pace,omitzero"`
}

// A Pace is what the first executions of a function have shown of its length. A scenario needs none,
// since each call that returns is progress.
type Pace struct {
	// Known says that an execution has come to its end.
	Known bool `json:"known,omitempty"`
	// Steps and Ticks are several times what such executions took. One that takes more is put
	// to a patient one.
	Steps int `json:"steps,omitempty"`
	Ticks int `json:"ticks,omitempty"`
	// JumpyClock lets the clock jump while goroutines are busy, since some work until a timer stops them.
	JumpyClock bool `json:"jumpyClock,omitempty"`
	// Long says that they are too long for a systematic search.
	Long bool `json:"long,omitempty"`
	// UsualLeaks has where the goroutines were started that the default schedule leaves behind,
	// if those are not held against the function.
	UsualLeaks []sim.Place `json:"usualLeaks,omitempty"`
	// AnyLeaks holds none against it.
	AnyLeaks bool `json:"anyLeaks,omitempty"`
	// StrictLeaks keeps [Options.StrictLeaks] with a failure that was found under it.
	StrictLeaks bool `json:"strictLeaks,omitempty"`
	// Leaked has where the goroutines were started that such a failure leaves.
	Leaked []sim.Place `json:"leaked,omitempty"`
	// UsualPanic says that a goroutine panics under the default schedule once a test has ended.
	UsualPanic bool `json:"usualPanic,omitempty"`
	// Skipped is why a test skips itself, if it does, and Note is for the report of its pass.
	Skipped string `json:"skipped,omitempty"`
	Note    string `json:"note,omitempty"`
	// Unsimulated is what a test wants under the default schedule that is not simulated.
	Unsimulated string `json:"unsimulated,omitempty"`
}

// The limits of a function before any execution has ended.
const (
	firstSteps = 8_000_000
	firstTicks = 100_000
)

// TickLimit is how many moves of the clock to wait for the function.
func (p *Pace) TickLimit() int {
	if !p.Known {
		return firstTicks
	}
	return max(p.Ticks, sim.ManyTicks)
}

func (p *Pace) stepLimit() int {
	if !p.Known {
		return firstSteps
	}
	return p.Steps
}

// learn takes in an execution that passed.
func (p *Pace) learn(res *Result) {
	const margin = 4
	if !p.Known {
		p.Known, p.JumpyClock = true, res.Drifted
	}
	// Not at each small rise, so that the limits of a failure seldom depend on what ran before it.
	if res.Steps*margin > 2*p.Steps {
		p.Steps = res.Steps * margin
	}
	if res.Ticks*margin > 2*p.Ticks {
		p.Ticks = res.Ticks * margin
	}
}

// AcceptLeak stops holding against the function the goroutines that were started at a place.
func (p *Pace) AcceptLeak(started sim.Place) {
	if !slices.Contains(p.UsualLeaks, started) {
		p.UsualLeaks = append(p.UsualLeaks, started)
	}
}

// Options are the user's choices of how executions run.
type Options struct {
	// Ignore lists kinds of failure that are set aside.
	Ignore []report.Kind
	// StrictLeaks counts a goroutine that outlives a test as a leak even if something could still wake it.
	StrictLeaks bool
	// AcceptedLeaks has where the goroutines were started that a test may leave even so.
	AcceptedLeaks []sim.Place
	// Inject has the kinds of fault that the search does.
	Inject sim.FaultKinds
	// Stall, TimeLimit, ClockTick and MaxSteps are as in sim.Config.
	Stall, TimeLimit, ClockTick time.Duration
	MaxSteps                    int
	// Timeout bounds each wait on real threads.
	Timeout time.Duration
}

// Defaults returns the options of a user who has chosen none. The stall is just too short for a
// timeout of 100 ms to go off early.
func Defaults() Options {
	return Options{Timeout: 10 * time.Second, Stall: 100*time.Millisecond - 1, MaxSteps: 200_000_000}
}

// TestTimeout is go test's default. A function that timers keep going for longer would fail there too.
const TestTimeout = 10 * time.Minute

// TestStall is how long a test's goroutine may be kept off the CPU by default. With ten times as
// much, tests run into short timeouts of their own that they have always lived with.
const TestStall = 10 * time.Millisecond

// ExistingTestDefaults returns the options for a test that was written for the real clock.
func ExistingTestDefaults() Options {
	options := Defaults()
	options.Stall, options.TimeLimit, options.ClockTick = TestStall, TestTimeout, 100*time.Nanosecond
	return options
}

// Ignores reports whether a kind of failure is set aside.
func (o *Options) Ignores(kind report.Kind) bool { return slices.Contains(o.Ignore, kind) }
