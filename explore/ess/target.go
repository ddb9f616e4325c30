package ess

import "errors"

// A Target passes requests on to the system under test. Each scenario gets a new
// one, which must start with no rows.
//
// A method that cannot answer returns [ErrUnsupported]. A refusal that the
// specification declares is a result, not an error. In concurrent tests the
// methods are called from several goroutines at once.
type Target interface {
	// Identity names the implementation in reports.
	Identity() (Identity, error)
	// BeginScenario is called before any request, and EndScenario after the
	// last. After EndScenario every goroutine of the target must exit.
	BeginScenario(scenario ScenarioContext) error
	EndScenario(scenario ScenarioContext) error
	// ExecuteCommand runs a command to its outcome.
	ExecuteCommand(request CommandRequest) (CommandResult, error)
	// QueryView returns the rows of a view.
	QueryView(request ViewRequest) (ViewResult, error)
	// ObserveEvents returns every occurrence of an event so far.
	ObserveEvents(request EventObservationRequest) ([]ObservedEvent, error)
	// ConfigureExternalOutcome makes the command's next call take an external
	// outcome.
	ConfigureExternalOutcome(control ExternalOutcomeControl) error
	// RedeliverEvent delivers an event to its bindings once more.
	RedeliverEvent(request RedeliveryRequest) error
	// ObserveInvocations returns every command that a binding has invoked so far.
	ObserveInvocations(request InvocationObservationRequest) ([]Invocation, error)
}

var (
	// ErrUnsupported says that a target cannot answer a request, and has done
	// nothing. Wrap it to give a reason. It is never a pass.
	ErrUnsupported = errors.New("the target does not support this")
	// ErrIndeterminate says that a command may or may not have taken effect, and
	// may yet. [context.DeadlineExceeded] says the same.
	ErrIndeterminate = errors.New("the result of the command is not known")
)

// A Node is a JSON value. A target is given nil, bool, string, float64, []Node
// and map[string]Node, and json.Number for a number that a float64 cannot hold
// exactly. It may return anything that package encoding/json can encode.
type Node = any

// A Row is one row of a view. An absent value is nil or a missing key.
type Row = map[string]Node

// An Identity names an implementation.
type Identity struct{ Name, Version string }

// A ScenarioContext names the scenario that is running.
type ScenarioContext struct{ Scenario, Correlation string }

// A CommandRequest asks for a command to be run. Names are in full, as the
// specification declares them.
type CommandRequest struct {
	Command string
	// Actor is empty if no actor has a grant for the command. Caller holds the
	// actor's attributes.
	Actor  string
	Caller map[string]Node
	Input  map[string]Node
	// Correlation is that of the scenario. In concurrent tests each call has its
	// own, which a retry repeats.
	Correlation string
}

// A CommandResult says how a command ended.
type CommandResult struct {
	Response map[string]Node
	// Outcome is the outcome's name. A refusal also names its Error.
	Outcome      string
	Error        string
	ErrorPayload map[string]Node
	// Consistency is a token for [ViewRequest.AtLeast]. Refusals owe one too.
	Consistency string
	// DirectEvents are those that the outcome itself emitted, in order.
	DirectEvents []ObservedEvent
	// NotGranted says that NotGrantedActor has no grant for the command, which
	// did not run.
	NotGranted      bool
	NotGrantedActor string
}

// A ViewRequest asks for the rows of a view.
type ViewRequest struct {
	View   string
	Params map[string]Node
	// AtLeast is the Consistency of a command. The target waits until the view
	// is that fresh. Empty asks for a current read.
	AtLeast     string
	Correlation string
	Deadline    Deadline
	// Actor is who reads, if the view needs a grant. Anonymous says that nobody
	// does, on purpose.
	Actor     string
	Anonymous bool
}

// A ViewResult holds the rows of a view.
type ViewResult struct {
	NotGranted      bool
	NotGrantedActor string
	Rows            []Row
	// Total is the number of rows on all pages, if the view declares it.
	Total *uint64
}

// A Deadline says how many more times, this one included, something that comes
// eventually will be asked for. A target that needs time should wait a little
// before it answers.
type Deadline struct{ Attempts int }

// An ObservedEvent is one occurrence of an event.
type ObservedEvent struct {
	Event   string
	Payload map[string]Node
}

// An EventObservationRequest asks for the occurrences of an event.
type EventObservationRequest struct {
	Event, Correlation string
	Deadline           Deadline
}

// An ExternalOutcomeControl names an external outcome to bring about.
type ExternalOutcomeControl struct{ Command, Outcome, Correlation string }

// A RedeliveryRequest names an event to deliver again.
type RedeliveryRequest struct{ Event, Correlation string }

// An InvocationObservationRequest asks what a binding has invoked.
type InvocationObservationRequest struct {
	Binding, Command, Correlation string
	Deadline                      Deadline
}

// An Invocation is a command that a binding invoked.
type Invocation struct {
	Command string
	Input   map[string]Node
}
