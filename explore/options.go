package explore

import (
	"errors"
	"time"

	"github.com/unravel-go/unravel/internal/check"
	"github.com/unravel-go/unravel/internal/report"
)

// An Option changes how a subject is checked.
type Option func(*options)

type options struct {
	check.Config
	writable []string
	err      error
}

func (o *options) require(ok bool, what string) {
	if !ok && o.err == nil {
		o.err = errors.New(what)
	}
}

// Stress runs on real threads and the real clock, in the test's own process, in
// place of the scheduler. It is for code that talks to a server outside the process. It
// finds far less in the same time, sees data races only under -race, and cannot
// replay a failure: the recorded history is the evidence. If the subject is its own
// model, a failure is then tried under the scheduler too, to show its interleaving.
func Stress() Option { return func(o *options) { o.Stress = true } }

// Repeats sets how many times at most [Stress] runs each scenario. The default is 100.
func Repeats(n int) Option {
	return func(o *options) {
		o.require(n > 0, "Repeats needs a positive number")
		o.Repeats = n
	}
}

// Timeout sets how long [Stress] waits, with no call starting or returning, before
// it takes the goroutines to be stuck. The default is 10 seconds. The context that
// [Calls] gives to a call ends after half of it.
func Timeout(d time.Duration) Option {
	return func(o *options) {
		o.require(d > 0, "Timeout needs a positive time")
		o.Timeout = d
	}
}

// Budget searches for this long, the build aside. How far a search gets in that
// time varies, but a failure that it finds is found again with the same seed.
func Budget(d time.Duration) Option {
	return func(o *options) {
		o.require(d > 0, "Budget needs a positive time")
		o.Budget = d
	}
}

// Scenarios searches this many scenarios, unless -rapid.checks is given.
func Scenarios(n int) Option {
	return func(o *options) {
		o.require(n > 0, "Scenarios needs a positive number")
		o.Scenarios = n
	}
}

// Seed fixes the seed, unless -rapid.seed is given. Zero means a random one, which
// is the default.
func Seed(seed uint64) Option { return func(o *options) { o.Seed = seed } }

// Size gives every scenario this many goroutines, with this many calls each. By
// default there are two to four, with up to three calls.
func Size(goroutines, calls int) Option {
	return func(o *options) {
		o.require(goroutines > 0 && calls > 0 && goroutines <= 48/calls,
			"Size needs positive numbers, and at most 48 calls in all")
		o.Goroutines, o.Calls = goroutines, calls
	}
}

// Exhaustive tries every schedule with up to this many preemptions, apart from those
// that are equivalent to one tried. Scenarios are then small. The report of a pass
// says whether the search of each was complete.
func Exhaustive(preemptions int) Option {
	return func(o *options) {
		o.require(preemptions >= 0, "Exhaustive needs a number of preemptions that is not negative")
		o.Exhaustive, o.Bound = true, preemptions
	}
}

// Ignore sets kinds of failure aside, to find what else goes wrong.
func Ignore(kinds ...Kind) Option {
	return func(o *options) {
		for _, kind := range kinds {
			o.Ignore = append(o.Ignore, report.Kind(kind))
		}
	}
}

// IgnoreRaces is short for Ignore(DataRace).
func IgnoreRaces() Option { return Ignore(DataRace) }

// Stall sets how much virtual time may pass in one execution while a goroutine is
// runnable, as on a loaded machine. The default is just under 100 ms, so a timeout of
// that or more never goes off early. Zero moves the clock only when all goroutines wait.
//
// By default, results are not held to the model if a stall falls inside a call that
// has read the clock, since ordinary code reads it before it takes a lock. With this
// option they are.
func Stall(d time.Duration) Option {
	return func(o *options) {
		o.require(d >= 0, "Stall needs a time that is not negative")
		o.Stall, o.JudgeStalls = d, true
	}
}

// MaxSteps sets how many shared accesses may go by, with no call starting or
// returning, before an execution is a livelock. The default is 200 million.
func MaxSteps(n int) Option {
	return func(o *options) {
		o.require(n > 0, "MaxSteps needs a positive number")
		o.MaxSteps = n
	}
}
