package ess

// A PeriodicTarget runs the host of a periodic binding under a controlled clock,
// and reports what its loop does. It must also be a [Clock], because every time
// is in milliseconds after a mark.
type PeriodicTarget interface {
	// OpenPeriodic starts a host, which must behave as the check's Fixture says.
	OpenPeriodic(open PeriodicOpen) (PeriodicOpened, error)
	// ObservePeriodic lets time pass, and returns the facts after a cursor.
	ObservePeriodic(observe PeriodicObserve) (PeriodicObservation, error)
	// ClosePeriodic returns once the loop and its work have stopped.
	ClosePeriodic(scope PeriodicScope) (PeriodicClosed, error)
}

// A PeriodicOpen asks for a host.
type PeriodicOpen struct {
	Check PeriodicCheck
	Mark  InstantMark
}

// A PeriodicCheck is a periodic binding, and how its host is to behave.
type PeriodicCheck struct {
	Binding, Command string
	Periodic         PeriodicProfile
	Mapping          map[string]PeriodicSource
	// Fixture is "ready"; "initially_inactive", if the first tick is not
	// eligible; "first_read_fails"; or "slow_first_read", if the first read
	// lasts until after the third tick is due.
	Fixture string
}

// A PeriodicProfile is a periodic cause as the specification declares it.
type PeriodicProfile struct {
	Every, Anchor, First, Cadence, Overlap, Missed, Lifetime, Cancellation string

	Host PeriodicHost
}

// A PeriodicHost says what a host supplies: a context for its lifetime, and a
// read for each tick.
type PeriodicHost struct {
	Owner, Authority, Eligibility string

	ContextFields []PeriodicField `json:"context_fields"`
	ReadFields    []PeriodicField `json:"read_fields"`
}

// A PeriodicField is a value that a host supplies.
type PeriodicField struct {
	Name, Type       string
	WireName         string `json:"wire"`
	Display, Summary string
}

// A PeriodicSource fills an input from a field of the "context" or the "read".
type PeriodicSource struct{ Kind, Field string }

// A PeriodicScope names a running host. The target chooses Lifetime.
type PeriodicScope struct{ Correlation, Binding, Lifetime string }

// PeriodicOpened says when a host started, which must be on a whole second.
type PeriodicOpened struct {
	Scope        PeriodicScope
	AnchorMillis uint64
	Context      map[string]Node
}

// A PeriodicObserve asks for the facts after the first After.
type PeriodicObserve struct {
	Scope   PeriodicScope
	Elapsed ElapsedRequest
	After   uint64
}

// A PeriodicObservation holds every new fact up to CompleteThroughMillis. Cursor
// counts the facts so far.
type PeriodicObservation struct {
	ElapsedMillis, CompleteThroughMillis, Cursor uint64

	Records []PeriodicRecord
}

// A PeriodicRecord is a fact of one host.
type PeriodicRecord struct {
	Scope PeriodicScope
	Fact  PeriodicFact
}

// A PeriodicFact is something that a loop did at AtMillis. Ticks count from 1.
//
//	Kind         also has
//	received     Ordinal, DueMillis, Eligible
//	read_failed  Ordinal
//	invoked      Ordinal, Invocation, Command, Read, Input
//	completed    Ordinal
//	dropped      First, Last
//	independent  Invocation, Command: something else invoked the command
type PeriodicFact struct {
	Kind                         string
	Ordinal, DueMillis, AtMillis uint64
	Eligible                     bool
	Invocation, Command          string
	Read, Input                  map[string]Node
	First, Last                  uint64
}

// PeriodicClosed says when a host stopped.
type PeriodicClosed struct {
	Scope    PeriodicScope
	AtMillis uint64
}
