package sim

import "github.com/unravel-go/unravel/internal/instrument/hook"

// step is called by the runtime before the current goroutine takes a step. It
// runs on the system stack.
//
// It compares the step with those of other goroutines for a data race, names its point, and asks who is
// to run: first by default, and then by the schedule or the strategy. The comparisons of kinds here and
// in [Run.take] rely on the order in which package hook declares them.
func (r *Run) step() {
	g, kind := r.current, link.Kind
	r.running = link.Turn
	if hook.Changed <= kind && kind <= hook.Choose {
		r.addToStep(g, kind)
		return
	}
	e := &g.next
	if link.WasMuted {
		link.WasMuted = false
		r.maySynchronize(g)
	} else if mayPeek[e.Kind] && (kind <= hook.Write || kind == hook.Yield) {
		r.afterPeek(g, e.Addr)
	}
	e.Kind, e.G, e.Addr, e.Arg, e.Site = kind, g.id, link.Addr, link.Arg, link.Site
	e.Visit, e.ready, e.Decided, e.Wrote, e.Chosen, e.Pinned = 0, 0, false, false, false, link.Pinned
	if kind == hook.Clock || kind == hook.Timer {
		r.usesClock(g, e)
	}
	if len(r.races.paused) > 0 {
		r.checkRace(g, e, racesAsWrite[kind])
	}
	if len(g.unordered) > 0 {
		r.checkUnordered(g, e)
	}
	if e.Pinned {
		r.take(g)
		return
	}
	named := !r.hidden() && (!e.Plain() || !r.config.SyncOnly)
	if named {
		at := locateStep(e.Plain())
		e.Place, e.Owner = at.place, at.owner
		e.Visit = g.visits.add(e.Place)
	}
	if r.config.Faults != 0 && !e.Plain() && r.atStep(g, e) { // a fault begins, which the root must do
		r.yield(g, r.goroutines[Root], Departure{}, false)
		return
	}
	usual := r.fair(g, e)
	next, departure := usual, Departure{}
	if r.stopped {
		next = r.goroutines[Root]
	} else if named && usual.id != Root {
		r.noteDecision(e, len(r.ready.ids) > 0 || r.canStall())
		if e.Decided && r.config.Strategy != nil || len(r.plan.choices) > 0 {
			next, departure = r.decide(g, e, usual)
		}
	}
	if next == g {
		r.take(g)
		return
	}
	r.yield(g, next, departure, usual == g && !r.stopped)
}

// yield leaves the step of g pending, and hands the turn to next.
func (r *Run) yield(g, next *goroutine, departure Departure, couldGoOn bool) {
	e := &g.next
	turn := *e
	turn.Kind, turn.Addr, turn.Arg = Pass, 0, int64(next.id)
	switch {
	case departure.Stall > 0:
		turn.Kind = Stall
	case couldGoOn || departure.Hold:
		turn.Kind = Preempt
	}
	if departure.Hold {
		turn.Addr = uintptr(departure.Stall)
	}
	if turn.Kind != Pass {
		r.Preemptions++
	}
	r.show(&turn)
	e.Decided, e.Chosen, g.pending = false, false, true
	r.pause(g)
	if departure.Hold {
		r.hold(g, departure.Stall)
	} else {
		r.leave(g, runnable)
		r.enqueue(g)
	}
	r.hand(next)
}

// writes says which kinds of step always change what is at their address.
var writes = [256]bool{
	hook.Write: true, hook.Store: true, hook.Close: true, hook.Cond: true, hook.Pool: true, hook.IO: true,
	hook.Timer: true,
}

// take notes that a goroutine goes ahead with its step.
func (r *Run) take(g *goroutine) {
	e := &g.next
	if writes[e.Kind] {
		e.Wrote = true
		r.fairness.writes++
	}
	switch {
	case e.Kind <= hook.Write && r.config.SyncOnly:
		return
	case e.Kind <= hook.Swap: // a plain or atomic access needs only to be shown
	case e.Kind <= hook.RUnlock: // a step on a lock
		r.trackLock(e)
	case e.Kind == hook.Send:
		r.checkSend(g, e.Addr)
	case e.Kind == hook.Close:
		r.noteClose(g)
	case e.Kind == hook.IO:
		r.outside.fileUsed = r.outside.waiting > 0 && link.Executing
	case e.Kind == hook.Timer:
		link.TimerName = uint32(r.TimerName(e))
		if r.hidden() {
			r.record(e) // a later stall may be for this timer
		}
	}
	r.showStep(g)
}

// noteDecision marks e as a decision, if there is more than one way to go on from it.
func (r *Run) noteDecision(e *Event, open bool) {
	if open {
		r.Decisions++
		e.Decided, e.ready = true, r.readySet()
	}
}

// choose returns the departure that the schedule or the strategy has for an event, and its
// index in the schedule or -1.
func (r *Run) choose(g *goroutine, e *Event, usual ID) (Departure, int) {
	if planned := r.plan.find(Point{g.name, e.Place, e.Visit}); planned >= 0 {
		return r.plan.choices[planned].Departure, planned
	}
	if e.Decided && r.config.Strategy != nil {
		return r.config.Strategy.Decide(r, e, usual), -1
	}
	return Departure{}, -1
}

// chosen notes that a departure is made.
func (r *Run) chosen(g *goroutine, e *Event, departure Departure, planned int) {
	if planned >= 0 {
		r.plan.made[planned] = true
	}
	e.Chosen = true
	r.Taken = append(r.Taken, Choice{Point: Point{g.name, e.Place, e.Visit}, Departure: departure})
}

// decide returns who runs next at a step of g or at its Block, and the departure from the usual
// that was made, if any.
func (r *Run) decide(g *goroutine, e *Event, usual *goroutine) (*goroutine, Departure) {
	departure, planned := r.choose(g, e, usual.id)
	var next *goroutine
	switch {
	case departure.To != 0:
		next = r.runnableNamed(departure.To)
	case e.Kind == Block: // a goroutine that blocks can be neither held nor stalled
	case departure.Hold:
		if departure.Stall == 0 || link.Bubbles == 0 {
			next = r.head()
		}
	case departure.Stall > 0 && departure.Stall <= r.StallLeft():
		r.stall, next = departure.Stall, r.goroutines[Root]
	}
	if next == nil || next == usual && planned < 0 && !departure.Hold {
		return usual, Departure{}
	}
	if departure.To != 0 && r.spinning(next) {
		next.grace = grace
	}
	r.chosen(g, e, departure, planned)
	return next, departure
}

func (r *Run) runnableNamed(name Name) *goroutine {
	if r.current.name == name && r.current.state == runnable {
		return r.current
	}
	for _, id := range r.ready.ids {
		if g := r.goroutines[id]; g.name == name {
			return g
		}
	}
	return nil
}

// head returns who is next in the ready queue, or the root.
func (r *Run) head() *goroutine {
	if len(r.ready.ids) == 0 {
		return r.goroutines[Root]
	}
	return r.goroutines[r.ready.ids[0]]
}

// passOn passes the turn on from a goroutine that cannot keep it.
func (r *Run) passOn() {
	g, next := r.current, r.head()
	ready := r.ready.ids
	if r.timerPassed && g.id != Root {
		next, ready = r.goroutines[Root], nil
	}
	if len(ready) > 1 && r.serial && r.config.NewestFirst {
		next = r.goroutines[ready[len(ready)-1]]
	}
	if len(ready) > 1 && r.serial && r.config.Shuffle != 0 {
		r.config.Shuffle = Mix(r.config.Shuffle, 0)
		next = r.goroutines[ready[r.config.Shuffle%uint64(len(ready))]]
	}
	if r.alone && g.state == blocked && !r.serial {
		r.record(&Event{Kind: Block, G: g.id}) // for the report
	} else if !r.hidden() {
		e := &r.recorder.deciding
		*e = Event{Kind: Block, G: g.id, Place: g.placeAfterStep(Block)}
		e.Visit = g.visits.add(e.Place)
		r.noteDecision(e, len(ready) > 1)
		if e.Decided && (r.config.Strategy != nil || len(r.plan.choices) > 0) {
			next, _ = r.decide(g, e, next)
		}
		e.Arg = int64(next.id)
		r.show(e)
	}
	r.hand(next)
}

// placeAfterStep returns the place of an event that follows from the last step of g.
func (g *goroutine) placeAfterStep(kind hook.Kind) Place {
	if g.state == exited {
		return Place(kind)
	}
	return g.next.Place + Place(kind)
}
