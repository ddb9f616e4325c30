package ir

import "github.com/unravel-go/unravel/internal/ess/value"

// A Scenario is one that a person wrote, in a file of type ess-scenario/N.
type Scenario struct {
	// File is as ess-inputs.yaml lists it, and Digest the SHA-256 of its bytes.
	File   string
	Digest [32]byte
	// Err is what is wrong with the file, and leaves the rest without meaning. It
	// keeps this scenario from running, and not the specification from loading.
	Err error

	ID, Summary string
	// Unknowns are the values that only a run can tell. A Ref's label is an index here.
	Unknowns   []Observation
	Fixtures   Fields
	Setups     []Setup
	Acts       []Act
	Assertions []Assertion
}

// Values holds values by field, or by dotted path. Unlike in an object, one may
// be absent.
type Values map[string]value.Value

// An Observation is a field of an event. If it has an Instance, that is the name
// under which an act captures it, as the identity of a row of Entity.
type Observation struct {
	Event    *Message
	Field    string
	Instance string
	Entity   *Entity
}

// A Setup is a row to store before the first act.
type Setup struct {
	Instance string
	Entity   *Entity
	Facts    []value.Value
}

// An Act is a command and what is claimed of it. Any claim may be left out.
type Act struct {
	Command       *Command
	Actor         *Actor
	Caller, Input Values

	// Denied claims that the actor is refused for want of a grant.
	Denied  bool
	Outcome *Outcome
	Error   Claim
	// Response claims that there is one, unless it is nil.
	Response Values
	Events   []Claim
	NoEvents []*Message
	// Capture is the label of the identity that the act makes known, or -1.
	Capture int
	// Windows are claims about the time since earlier marks. Mark names the
	// instant after the act.
	Windows []Elapsed
	Mark    string
}

// A Claim is an event or an error, with some of its values.
type Claim struct {
	*Message
	Values Values
}

// An Elapsed is the Seconds after a mark. An act comes Within it, or else after it,
// and the Quiet events do not occur in it.
type Elapsed struct {
	Since   string
	Seconds int
	Within  bool
	Quiet   []*Message
}

// An Assertion is a claim about a view after the last act.
type Assertion struct {
	View   *View
	Params Values
	// Kind is the key that the file used, and says which of the rest are set.
	Kind string

	Fields          Values      // contains, excludes, at
	AtLeast, AtMost *int        // counts
	Row             string      // at: first, last or nth
	N               int         // at, halts_after
	Predicate       value.Value // satisfies, as by [Predicate.Explicit]
}
