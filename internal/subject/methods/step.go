package methods

// A step is one thing that is done to the model, after which it runs until all is
// quiet. A call may block there. It then stays parked, and may return at a later step.
//
// A signal is the cancellation of a context, or the opening of the gate at which a callback
// waits. In an execution, each call learns of a signal some time after it was given. So in
// the model each call has a context and a gate of its own, and a step for each.
type step struct {
	kind stepKind
	call uint8
	// cancelledEarly and openedEarly say, for begin, that the call has had those signals already.
	cancelledEarly, openedEarly bool
	// slow says, for begin, that once the call has parked it stays put until it
	// is cancelled. It may then give back what it was granted meanwhile.
	slow bool
	// time is where advance and jump move the clock. For begin, if it is not zero, it is an
	// earlier time that the call takes to be the present.
	time int64
	// calls are those that cancel and open reach.
	calls callSet
	// number says which method useResults calls.
	number int
}

type stepKind uint8

const (
	begin      stepKind = iota // run the call until it returns or parks
	end                        // do nothing: the call must have returned
	cancel                     // cancel the contexts of calls
	open                       // let the callbacks of calls return
	advance                    // move the clock, after doing all that is due earlier
	jump                       // move the clock, and do nothing
	fire                       // run the timers that are due, and all the work that they set off
	rest                       // do nothing: the history is over
	cleanUp                    // release all that is held, and call the clean-up
	letGo                      // release all that is held, and receive from the channels among the results
	useResults                 // call one of the methods of each result
)

// isCall reports whether the step is a part of one call.
func (k stepKind) isCall() bool { return k == begin || k == end }

// An effect is what a step led to.
type effect struct {
	// parked has the calls that are blocked, and stuck those among them that wait for a mutex or spin.
	parked, stuck callSet
	returned      callSet // in this step
	// dead says that the model can take no more steps, and panic is the text of the cause, if that was a panic.
	dead  bool
	panic string
}

// A variant is one way to run the model. In the plain one each call has the random numbers that it
// had in the execution, and the model's own goroutines finish their work after each call.
type variant struct {
	// salt, if not zero, gives calls other random numbers.
	salt uint64
	// lazy has the calls after which the model's own goroutines do not get to finish their work.
	lazy callSet
	// shuffle and newestFirst are as in sim.Config.
	shuffle     uint64
	newestFirst bool
	// hurried says that a sleep takes no time, so no call gets in between.
	hurried bool
}
