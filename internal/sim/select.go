package sim

// This file handles the choices that are not of a goroutine: the case of a select, and
// what the runtime is free to do in either of two ways.

import (
	"slices"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// selection is the select statement in hand.
type selection struct {
	cases  []int32 // those that are ready
	listed int32
	// cancelled has those among them that are on the channel of a context.
	cancelled []int32
	// contexts has the channels of contexts that serial work has seen.
	contexts []uintptr
}

// addToStep handles what the runtime adds to the step that g has just taken.
func (r *Run) addToStep(g *goroutine, kind hook.Kind) {
	const maxContexts = 256
	s := &r.selection
	e := Event{Kind: kind, G: g.id, Addr: link.Addr, Arg: link.Arg, Site: g.next.Site}
	switch kind {
	case hook.Changed:
		r.changed(g, e.Addr)
		if e.Arg != 0 {
			r.trackLock(&e)
		}
		r.observe(&e)
	case hook.Publish, hook.Observe:
		r.observe(&e)
	case hook.Done:
		if r.serial && link.Executing && len(s.contexts) < maxContexts && !slices.Contains(s.contexts, e.Addr) {
			s.contexts = append(s.contexts, e.Addr)
		}
	case hook.Freedom:
		link.Arg = 0
		if r.config.Function && !r.serial {
			r.chooseFreedom(g)
		}
	case hook.Case:
		r.addCase(g, &e)
	case hook.Choose:
		link.Arg = r.chooseCase(g)
	default:
		r.show(&e)
	}
}

// chooseFreedom decides whether a pool drops an item, or a function that is due starts late. What
// the standard library does with its own pools and timers makes no difference that a test could see.
func (r *Run) chooseFreedom(g *goroutine) {
	f := stepFrame()
	for f != nil && locate(f.pc).owner == Machinery {
		f = f.caller
	}
	if f != nil && locate(f.pc).owner >= Dependency {
		r.notAlone()
		link.Arg = int64(r.pick(g, locate(f.pc).place, 2))
	}
}

func (r *Run) addCase(g *goroutine, e *Event) {
	s := &r.selection
	if e.Arg&hook.CaseReady != 0 {
		s.cases = append(s.cases, s.listed)
		if slices.Contains(s.contexts, e.Addr) {
			s.cancelled = append(s.cancelled, s.listed)
		}
	}
	s.listed++
	if e.Arg&hook.CaseSends != 0 {
		r.checkSend(g, e.Addr)
	}
	if e.Addr != 0 {
		r.show(e)
	}
}

// changed marks the step of g at addr as one that wrote.
func (r *Run) changed(g *goroutine, addr uintptr) {
	r.fairness.writes++
	if g.next.Kind == hook.Swap && g.next.Addr == addr && len(r.races.paused) > 0 {
		r.checkRace(g, &g.next, true)
	}
	if r.hidden() || r.recorder.stopped {
		return
	}
	for i := len(r.Events) - 1; i >= 0 && r.Events[i].G == g.id; i-- {
		e := &r.Events[i]
		if e.Addr == addr {
			e.Wrote = true
			return
		}
		if e.Kind != hook.Case && e.Kind != hook.Choose && e.Kind != Wake {
			return
		}
	}
}

// chooseCase returns the case that the select in hand takes, or -1 if none is ready.
func (r *Run) chooseCase(g *goroutine) int64 {
	s := &r.selection
	if len(s.cancelled) > 0 && r.serial {
		s.cases = append(s.cases[:0], s.cancelled...)
	}
	chosen := int32(-1)
	if len(s.cases) == 1 {
		chosen = s.cases[0]
	} else if len(s.cases) > 1 {
		if r.config.Function && !r.serial { // a select has a choice with no other goroutine, too
			r.notAlone()
		}
		g.rand = Mix(g.rand, 2)
		chosen = r.among(g, g.placeAfterStep(hook.Choose), s.cases[g.rand%uint64(len(s.cases))])
	}
	s.cases, s.cancelled, s.listed = s.cases[:0], nil, 0
	return int64(chosen)
}

// among returns which of [Run.Cases] g takes. The event that it shows has that in Arg, and a bit
// in Addr for each that it could have been.
func (r *Run) among(g *goroutine, place Place, usual int32) int32 {
	if r.hidden() {
		return usual
	}
	e := &r.recorder.deciding
	*e = Event{Kind: hook.Choose, G: g.id, Site: g.next.Site, Arg: int64(usual), Place: place}
	e.Visit = g.visits.add(place)
	r.noteDecision(e, true)
	departure, planned := r.choose(g, e, g.id)
	if answer := departure.Case - 1; slices.Contains(r.Cases(), answer) && (answer != usual || planned >= 0) {
		e.Arg = int64(answer)
		r.chosen(g, e, Departure{Case: departure.Case}, planned)
	}
	for _, c := range r.Cases() {
		e.Addr |= 1 << c
		r.Truncated = r.Truncated || c >= 64
	}
	r.show(e)
	return int32(e.Arg)
}

// Cases returns the answers that the choice in hand may have, for a [Strategy].
func (r *Run) Cases() []int32 { return r.selection.cases }

// pick returns a number below n, which is 0 unless a choice says otherwise.
func (r *Run) pick(g *goroutine, place Place, n int) int {
	s := &r.selection
	for answer := range int32(n) {
		s.cases = append(s.cases, answer)
	}
	answer := r.among(g, place, 0)
	s.cases = s.cases[:0]
	return int(answer)
}
