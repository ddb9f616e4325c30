package ess

// An EntitySetupTarget can store a row that no command creates.
type EntitySetupTarget interface {
	// EstablishEntity stores the row, and emits nothing.
	EstablishEntity(request EntitySetupRequest) error
}

// An EntitySetupRequest is a row to store.
type EntitySetupRequest struct {
	Entity             string
	Identity           Node
	Fields             map[string]Node
	State, Correlation string
}

// An AbsentInputTarget can send a command with no input document at all, which
// an input_absent outcome answers.
type AbsentInputTarget interface {
	ExecuteCommandWithoutInput(request AbsentInputRequest) (CommandResult, error)
}

// An AbsentInputRequest is a [CommandRequest] without input.
type AbsentInputRequest struct {
	Command, Actor string
	Caller         map[string]Node
	Correlation    string
}

// A RepeatedOutcomeTarget can force an external outcome for several calls in a
// row, which tests a bounded retry.
type RepeatedOutcomeTarget interface {
	ConfigureExternalOutcomeRepeatedly(control ExternalOutcomeControl, times int) error
}

// An InterleavedTarget runs a command in two halves. Concurrent tests let other
// goroutines run between them. ESS needs this to show a race; unravel's
// scheduler finds one without it.
type InterleavedTarget interface {
	Target
	InvokeCommand(request CommandRequest) PendingCommand
}

// A PendingCommand has been invoked and has not answered.
type PendingCommand interface {
	Complete() (CommandResult, error)
}

// An AwaitTarget reports a command that the system sends itself, because only
// system actors may. The system must hold that step back until it is awaited.
type AwaitTarget interface {
	AwaitOutcome(request AwaitRequest) (AwaitAnswer, error)
}

// An AwaitRequest lets the system send a command for one row.
type AwaitRequest struct {
	Command  string
	Instance Node
	// Within is the declared bound in seconds, or 0.
	Within   int
	Deadline Deadline
	// Compared names the inputs whose values the scenario checks.
	Compared    []string
	Correlation string
}

// An AwaitAnswer says whether the system sent the command, with what input, and
// how it ended.
type AwaitAnswer struct {
	Reached bool
	Result  CommandResult
	Input   map[string]Node
	// ElapsedMillis is how long the target waited, by its own clock. It is
	// needed if the request has a bound.
	ElapsedMillis *int64
}

// A RestartTarget can start again as a new process with the same durable state.
// See [ExploreOptions.RestartEvery].
type RestartTarget interface {
	Restart(scenario ScenarioContext) error
}

// A NowHolder can fix what now is for its next command. [Explore] then judges
// guards that read now exactly.
type NowHolder interface {
	HoldNow(hold NowHold) error
}

// A NowHold holds an instant in RFC 3339 form.
type NowHold struct{ Instant, Correlation string }

// A Clock measures time as the system does. A target with a fake clock advances
// it, and one with a real clock waits.
type Clock interface {
	MarkInstant(mark InstantMark) error
	ObserveElapsed(request ElapsedRequest) (ElapsedObservation, error)
}

// An InstantMark gives the present instant a name.
type InstantMark struct{ Instant, Correlation string }

// An ElapsedRequest asks how long ago a mark was, once Hold seconds have passed
// since it.
type ElapsedRequest struct {
	Instant string
	Hold    int
	// Watching names an event to count since the mark, or is empty.
	Watching, Correlation string
}

// An ElapsedObservation answers an [ElapsedRequest].
type ElapsedObservation struct {
	ElapsedMillis int64
	Published     int
}

// An OrderedReader can read a view a row at a time.
type OrderedReader interface {
	ScanView(request ScanRequest) (ScanObservation, error)
}

// A ScanRequest is a [ViewRequest] whose reader stops after some rows.
type ScanRequest struct {
	View                 string
	Params               map[string]Node
	StopAfter            int
	AtLeast, Correlation string
	Deadline             Deadline
	Actor                string
	Anonymous            bool
}

// A ScanObservation says how many rows the source produced, and whether it
// stopped because the reader did.
type ScanObservation struct {
	Produced int
	Halted   bool
}

// A FixtureProvider gives the values that a test cannot make up, such as the
// identity of something that is already deployed.
type FixtureProvider interface {
	// FixtureValues is called before BeginScenario, and returns a value for each
	// field of the contract.
	FixtureValues(scenario ScenarioContext, contract FixtureContract) (map[string]Node, error)
}

// A FixtureContract lists the fixtures that a scenario needs.
type FixtureContract struct{ Fields []FixtureField }

// A FixtureField is the name of a fixture, and its type as the specification writes it.
type FixtureField struct{ Name, Type string }

// An EventDeliveryTarget can take an event from outside, as the channel of a
// binding with context_fields would bring it.
type EventDeliveryTarget interface {
	DeliverEvent(request EventDeliveryRequest) error
}

// An EventDeliveryRequest is one occurrence of an event, on the channel Authority.
type EventDeliveryRequest struct {
	Event, Authority string
	Payload, Context map[string]Node
	Correlation      string
}
