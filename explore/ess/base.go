package ess

// Base is for a [Target] to embed, so that it needs only the methods that its
// specification asks for: ExecuteCommand, and QueryView if there are views. Base
// does nothing around a scenario, and answers all else with [ErrUnsupported].
type Base struct{}

var _ Target = Base{}

// Identity returns a name that says that none was given.
func (Base) Identity() (Identity, error) { return Identity{Name: "unnamed", Version: "dev"}, nil }

// BeginScenario does nothing.
func (Base) BeginScenario(ScenarioContext) error { return nil }

// EndScenario does nothing.
func (Base) EndScenario(ScenarioContext) error { return nil }

// ExecuteCommand returns ErrUnsupported.
func (Base) ExecuteCommand(CommandRequest) (CommandResult, error) {
	return CommandResult{}, lacks("ExecuteCommand")
}

// QueryView returns ErrUnsupported.
func (Base) QueryView(ViewRequest) (ViewResult, error) { return ViewResult{}, lacks("QueryView") }

// ObserveEvents returns ErrUnsupported.
func (Base) ObserveEvents(EventObservationRequest) ([]ObservedEvent, error) {
	return nil, lacks("ObserveEvents")
}

// ConfigureExternalOutcome returns ErrUnsupported.
func (Base) ConfigureExternalOutcome(ExternalOutcomeControl) error {
	return lacks("ConfigureExternalOutcome")
}

// RedeliverEvent returns ErrUnsupported.
func (Base) RedeliverEvent(RedeliveryRequest) error { return lacks("RedeliverEvent") }

// ObserveInvocations returns ErrUnsupported.
func (Base) ObserveInvocations(InvocationObservationRequest) ([]Invocation, error) {
	return nil, lacks("ObserveInvocations")
}
