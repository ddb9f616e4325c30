package explore

import (
	"github.com/unravel-go/unravel/internal/report"
)

// A Kind is the rule that an execution broke.
type Kind string

// The kinds of failure.
const (
	// NotLinearizable means that no order of the calls is legal in the model.
	NotLinearizable = Kind(report.NotLinearizable)
	// DataRace means that two goroutines stood before conflicting accesses at
	// the same moment, at least one of them plain.
	DataRace = Kind(report.DataRace)
	// Deadlock means that a call never returned although the model would let
	// it, or that a [Func] never ended.
	Deadlock = Kind(report.Deadlock)
	// Livelock is like Deadlock, but goroutines ran on without progress.
	Livelock = Kind(report.Livelock)
	// Panic is a panic in any goroutine, or a fatal error.
	Panic = Kind(report.Panic)
	// Leak means that goroutines remained after the clean-up, or after a Func
	// returned, once time had run on.
	Leak = Kind(report.Leak)
	// Invariant means that the subject's invariant returned an error.
	Invariant = Kind(report.Invariant)
	// Assertion means that a [T] was failed, or that a call or a clean-up
	// returned an error that it should not.
	Assertion = Kind(report.Assertion)
)
