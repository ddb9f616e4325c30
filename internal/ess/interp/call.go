// Package interp runs a compiled ESS specification: it says which outcomes a
// call allows, what each does, and whether an answer or a view is right.
//
// Where the model cannot know something, it allows every possibility, so that
// it never blames a correct target.
package interp

import (
	"fmt"
	"math"
	"slices"

	"github.com/unravel-go/unravel/internal/ess/ir"
	"github.com/unravel-go/unravel/internal/ess/value"
)

// A Call is one request to a target.
type Call struct {
	// Exactly one of these is set. Establish stores a row that no command creates,
	// whose facts are the Input. Deliver brings the event of a binding from outside,
	// whose payload is the Input. Observe asks what a binding has invoked.
	Command          *ir.Command
	View             *ir.View
	Establish        *ir.Entity
	Deliver, Observe *ir.Binding
	// Context is that of a delivery.
	Context value.Value

	Actor  *ir.Actor
	Caller value.Value
	// Input holds the command's input or the view's parameters.
	Input   []value.Value
	NoInput bool
	// The command was decided at some instant from Now to Until.
	Now, Until value.Value
	// Calendar is as in [ir.Env], for a call whose Now is symbolic.
	Calendar value.Value
	// Request, unless empty, is the same for a call and its retries.
	Request string
	// Creates is the identity of any row that the command creates, where that
	// is known without its answer.
	Creates value.Value
	// Redeliverable says that the command's events may be delivered again.
	Redeliverable bool

	By    Writer
	Fresh Freshness

	assumed *assumptions // only while Reachable runs
}

// A Writer says who wrote a version of a row. With the zero Writer, every later
// read must see the write, and earlier versions are forgotten.
type Writer struct {
	// Seq numbers commands from 1 in the order in which they returned.
	Seq int
	// Client counts from 1.
	Client int
}

// Unordered is the Seq of a write that no token can make a read wait for.
const Unordered = math.MaxInt

// Freshness says which writes a read must show. Each row may be as old as the
// last such write to it. The zero Freshness allows any age.
type Freshness struct {
	// Current asks for every write, and Settled also for every effect that a
	// binding owes.
	Current, Settled bool
	// These ask for the writes up to Seq Through, that with Seq Last, and
	// those of Client.
	Through, Last, Client int
}

func (f Freshness) requires(w Writer) bool {
	return f.Current || w.Seq <= f.Through || w.Seq == f.Last || w.Client != 0 && w.Client == f.Client
}

// An Answer is what a target said.
type Answer struct {
	NotGranted bool
	// Failed is the text of an error that came in place of an outcome.
	Failed string

	Outcome      string
	Error        string
	ErrorPayload value.Value
	Events       []Event
	// Uncertain says of a prediction that it cannot tell for which rows an event occurs.
	Uncertain bool
	Response  value.Value

	// Rows are records of the view's fields, or the inputs that a binding gave its command.
	Rows  [][]value.Value
	Total value.Value

	// Bare says that only the outcome was recorded, with the identity of any
	// row it Created, or only the identities of the Rows.
	Bare    bool
	Created value.Value
}

// An Event is one that a command emitted.
type Event struct {
	Name    string
	Payload value.Value
}

// A Fault says why the model does not allow an answer. Its text is put together
// only when it is asked for, since a search meets many and reports one.
type Fault struct {
	format string
	args   []any
}

func faultf(format string, args ...any) *Fault { return &Fault{format, args} }

func (f *Fault) Error() string { return f.Format(nil) }

// Kind is the same for faults that differ only in names and values.
func (f *Fault) Kind() string { return f.format }

// Format is Error with values renamed as by [value.Value.Format].
func (f *Fault) Format(rename func(value.Value) string) string {
	args := slices.Clone(f.args)
	for i, arg := range args {
		if v, ok := arg.(value.Value); ok {
			args[i] = v.Format(rename)
		}
	}
	return fmt.Sprintf(f.format, args...)
}

// Fields describes the call's Input.
func (c *Call) Fields() ir.Fields {
	switch {
	case c.Command != nil:
		return c.Command.Input
	case c.View != nil:
		return c.View.Params
	case c.Establish != nil:
		return c.Establish.Facts
	case c.Deliver != nil:
		return c.Deliver.Event.Fields
	}
	return nil
}

// Actors returns those who have a grant for the call.
func (c *Call) Actors() []*ir.Actor {
	switch {
	case c.Command != nil:
		return c.Command.Actors
	case c.View != nil:
		return c.View.Actors
	}
	return nil
}

// Granted reports whether the actor may make the call. A call without an actor
// is not refused.
func (c *Call) Granted() bool {
	return c.Actor == nil || slices.Contains(c.Actors(), c.Actor) || c.Command == nil && len(c.Actors()) == 0
}

func (c *Call) env() ir.Env {
	return ir.Env{Input: c.Input, Caller: c.Caller, Now: c.Now, Until: c.Until, Calendar: c.Calendar}
}

// Unknowns returns a record of n unknown values.
func Unknowns(n int) []value.Value { return slices.Repeat([]value.Value{value.OfUnknown()}, n) }
