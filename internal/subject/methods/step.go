package methods

// A step is one thing that is done to the model, after which it runs until all is
// quiet. A call may block there. It then stays parked, and may return at a later step.
//
// In an execution, a call learns of a cancellation or of a callback's release some time
// after the step that brought it. So in the model each call has a context and a gate of
// its own, and a step for each.
type step struct {
	kind stepKind
	call uint8
	// early has, for begin, the signals that the call has had already.
	early signals
	// slow says, for begin, that once the call has parked it stays put until it
	// is cancelled. It may then give back what it was granted meanwhile.
	slow bool
	// to is the time for advance and jump. For cancel and open it has a bit for
	// each call.
	to int64
}

type stepKind uint8

const (
	begin      stepKind = iota // run the call until it returns or parks
	end                        // do nothing: the call must have returned
	cancel                     // cancel the contexts of calls
	open                       // let the callbacks of calls return
	advance                    // move the clock, after doing all that is due earlier
	jump                       // move the clock, and do nothing
	fire                       // run the timers that are due, but not the model's own goroutines
	catchUp                    // run those
	catchUpOne                 // run one of those, whose number is in to
	rest                       // do nothing: the calls that never returned must be parked
)

// signals has a bit for each of cancel and open.
type signals uint8

// An effect is what a step led to.
type effect struct {
	// Each has a bit for each call. One that is stuck is parked on a mutex, or
	// spins.
	parked, stuck uint64
	returned      uint64 // in this step
	// behind says that timers have woken goroutines that have yet to run.
	behind bool
	// dead says that the model panicked, and can take no more steps.
	dead bool
}

// A variant is one way to run the model. All must give the same results.
type variant struct {
	salt uint64 // 0 gives calls the random numbers that they had in the execution
	// lazy has a bit for each call after which the model's own goroutines do
	// not get to finish their work.
	lazy uint64
	// shuffle is as in sched.Config.
	shuffle uint64
	// hurried says that a sleep takes no time, so no call gets in between.
	hurried bool
}
