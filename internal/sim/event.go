package sim

import "github.com/unravel-go/unravel/internal/instrument/hook"

// The scheduler adds these kinds of event to the runtime's.
const (
	Start   hook.Kind = hook.Choose + 1 + iota // call number Arg begins
	Return                                     // call number Arg has returned
	Wake                                       // goroutine Arg became runnable; see below
	Rested                                     // G has waited until all the others had come to rest
	Preempt                                    // G could have gone on, but the turn went to Arg
	Pass                                       // G yielded, spun or used its slice, and the turn went to Arg
	Block                                      // G blocked or exited, and the turn went to Arg
	Stall                                      // G could have gone on, but time passed; if G was held, Addr is how long
	Advance                                    // the clock moved to Arg
	Gap                                        // a trace leaves out Arg events here
	// Took is only in a trace. The select of G took case Arg, on the channel at Addr, or for -1 its default.
	// Sends count from 0, and then receives from the last. Wrote says that it sent.
	Took
)

// An Event is a step that a goroutine took, or a change of turn.
//
// In a Wake, Wrote says that the goroutine is new to the execution, and Addr is the name of the
// timer that woke it, if one did.
type Event struct {
	Addr uintptr
	// Site tells places apart within one binary, and more finely than Place does.
	Site uintptr
	Arg  int64
	G    ID
	// Place and Visit make a [Point] with the goroutine's name. Visit is 0 if no choice can be
	// made here.
	Place Place
	Visit int32
	ready int32
	Kind  hook.Kind
	// Owner is whose code takes the step, as far as Place looks. It is not recorded.
	Owner Owner
	// Wrote says that the step changed what is at Addr.
	Wrote bool
	// Decided says that it could have gone another way, and Chosen that a choice made it go this way.
	Decided, Chosen bool
	// Pinned says that the goroutine could not give up the turn since its step before.
	Pinned bool
}

// Plain reports whether e is an access without synchronization.
func (e *Event) Plain() bool { return e.Kind <= hook.Write }

// ChangesTurn reports whether e is a change of turn to goroutine Arg.
func (e *Event) ChangesTurn() bool { return Preempt <= e.Kind && e.Kind <= Block }

// PointOf returns the point of an event.
func (r *Run) PointOf(e *Event) Point { return Point{r.goroutines[e.G].name, e.Place, e.Visit} }

// TimerName returns the name of the timer that an event sets.
func (r *Run) TimerName(e *Event) Name { return r.PointOf(e).name() }

// Ready returns the goroutines that the turn could have gone to at a recorded decision,
// in their default order. The numbers of those that were spinning are negated.
func (r *Run) Ready(e *Event) []ID {
	sets := r.recorder.readySets
	return sets[e.ready+1:][:sets[e.ready]]
}

// Runnable returns the goroutines that wait for the turn now, for a [Strategy].
func (r *Run) Runnable() []ID { return r.ready.ids }

// Spinning reports whether a goroutine only repeats itself until another writes.
func (r *Run) Spinning(id ID) bool { return r.spinning(r.goroutines[id]) }

// show hands an event to the observer and the recorder, unless events are hidden.
func (r *Run) show(e *Event) {
	if r.config.Trace {
		r.addToTrail(e)
	}
	if r.hidden() {
		return
	}
	if r.config.Observer != nil {
		r.observe(e)
	}
	if !r.recorder.stopped {
		r.record(e)
	}
}

// showStep is show for the step that g takes. That is on the heap already, so the observer needs no copy.
func (r *Run) showStep(g *goroutine) {
	if r.config.Observer == nil || r.config.Trace || r.hidden() {
		r.show(&g.next)
		return
	}
	r.config.Observer.Observe(r, &g.next)
	if !r.recorder.stopped {
		r.record(&g.next)
	}
}

// observe hands an event to the observer alone.
func (r *Run) observe(e *Event) {
	if r.config.Observer != nil && !r.hidden() {
		r.recorder.observed = *e
		r.config.Observer.Observe(r, &r.recorder.observed)
	}
}
