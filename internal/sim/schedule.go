package sim

import "time"

// An ID numbers the goroutines of an execution in the order that they start.
type ID int32

// Root is the goroutine that drives an execution.
const Root ID = 0

// A Switch overrides the default at one decision: the Step-th, from 1, that
// goroutine G comes to. It sets one of To, Case and Stall.
type Switch struct {
	G    ID    `json:"goroutine"`
	Step int32 `json:"step"`
	// To is the goroutine that runs next.
	To ID `json:"to,omitempty"`
	// Case is the case that a select takes, from 1, sends before receives.
	Case int32 `json:"case,omitempty"`
	// Stall is time that passes before G goes on.
	Stall time.Duration `json:"stall,omitempty"`
}

// A Schedule lists switches in the order that they happen. From the first that
// does not fit, the rest are ignored.
type Schedule []Switch

// A Strategy makes the decisions that come after the last switch of a schedule.
// Its methods run on the system stack, where they must neither block nor panic.
type Strategy interface {
	// Pick returns who runs next: the goroutine that is about to take step,
	// one of ready, or Root to let time pass. If step is nil the goroutine that
	// had the turn cannot go on, and the answer is one of ready.
	Pick(step *Event, ready []ID) ID
}
