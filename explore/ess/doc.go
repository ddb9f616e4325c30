// Package ess tests a system against its ESS specification.
//
// ESS (https://github.com/beyond10x/ess) describes a system in YAML: entities
// with lifecycles, commands with named outcomes, events and views. Write a
// [Target] that passes commands and reads on to your system, and the
// specification is its model:
//
//	spec := ess.MustLoad(t, "testdata/tasks")
//	explore.Check(t, ess.Subject(spec, func() ess.Target { return newTarget() }))
//
// # Three kinds of test
//
//   - [Run] runs one short scenario for each outcome, move and refusal, and any
//     that you wrote. It finds a rule that is not implemented. [RunSuite] runs a
//     suite.json in the same way.
//   - [Explore] runs long random sequences, and checks every view after every
//     command. It finds a wrong boundary, or a fault that needs a history.
//     [AssertExplored] judges its result.
//   - [Subject] runs commands from several goroutines, under unravel's scheduler
//     or on real threads. It finds a missing lock, a check that comes too early, a
//     deadlock or a leak. [ExploreConcurrent] and [AssertConcurrent] do the same
//     with ESS's options and result.
//
// # Targets
//
// Each scenario gets a new target, which starts with no rows. A refusal that the
// specification declares is a [CommandResult], not an error. A method that cannot
// answer returns [ErrUnsupported], which is never taken for a pass.
//
// Most targets embed [Base], and add ExecuteCommand and QueryView. Or "unravel
// synthesize" writes a typed interface, and the Target for it. Some parts of a
// specification ask for more:
//
//   - [EntitySetupTarget]: an entity that no command creates
//   - [FixtureProvider]: fixture_inputs
//   - [EventDeliveryTarget]: a binding with context_fields
//   - [AbsentInputTarget]: input_absent
//   - [RepeatedOutcomeTarget]: a binding with a bounded retry
//   - [AwaitTarget]: a command that only the system sends
//   - [PeriodicTarget]: a periodic binding
//   - [Clock], [ClockReadingTarget], [OrderedReader]: scenarios that measure time,
//     compare clock readings or stop a read early
//
// [RestartTarget], [NowHolder] and [InterleavedTarget] make exploration sharper.
//
// Nothing here needs the ess program. The types have the names and fields of the
// Go package that ESS generates, so a target moves between the two by changing an
// import, and "unravel synthesize" writes such a package over this one.
package ess
