package sched

import (
	"slices"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// step is called by the runtime before the current goroutine takes a step. It
// runs on the system stack.
func (r *Run) step() {
	g := r.current
	r.running = link.Turn
	if kind := link.Kind; hook.Changed <= kind && kind <= hook.Choose {
		r.addToStep(g, kind)
		return
	}
	e := &g.next
	e.Kind, e.G, e.Addr, e.Arg, e.Site = link.Kind, g.id, link.Addr, link.Arg, link.Site
	e.Step, e.ready, e.Wrote, e.Chosen = 0, 0, false, false
	if e.Kind == hook.Clock || e.Kind == hook.Timer {
		r.usesClock(g, e)
	}
	if len(r.paused) > 0 && e.Kind <= hook.Swap {
		r.checkRace(g, e, writes[e.Kind])
	}
	next := r.fair(g, e)
	kind := Preempt
	if next != g {
		kind = Pass
	}
	if !r.hidden() && next.id != Root && (len(r.ready) > 0 || r.canStall()) {
		g.steps++
		e.Step, e.ready = g.steps, r.readySet()
		if len(r.plan) > 0 || r.config.Strategy != nil {
			next = r.override(g, e, next)
		}
	}
	if next == g {
		r.take(e)
		return
	}

	turn := Event{Kind: kind, G: g.id, Step: e.Step, ready: e.ready, Chosen: e.Chosen, Arg: int64(next.id), Site: e.Site}
	if r.stall > 0 && e.Chosen {
		turn.Kind = Stall
	}
	if turn.Kind != Pass {
		r.Preemptions++
	}
	if !r.hidden() {
		r.record(&turn)
	}
	e.Step, e.Chosen = 0, false
	g.pending, g.demoted = true, true
	if e.Kind <= hook.Swap {
		r.paused = append(r.paused, g)
	}
	r.leave(g, runnable)
	r.enqueue(g)
	r.hand(next)
}

// writes says which kinds of step always change what is at their address.
var writes = [256]bool{
	hook.Write: true, hook.Store: true, hook.Close: true, hook.Cond: true, hook.Pool: true, hook.Timer: true,
}

// take notes that a goroutine goes ahead with its step.
func (r *Run) take(e *Event) {
	if writes[e.Kind] {
		e.Wrote = true
		r.writes++
	} else if hook.Lock <= e.Kind && e.Kind <= hook.RUnlock {
		r.trackLock(e)
	}
	if !r.hidden() || e.Kind == hook.Timer {
		r.record(e)
	}
}

// override returns who runs next at a decision of g, where the default is usual.
// The event is a step that g could take, or a Block.
func (r *Run) override(g *goroutine, e *Event, usual *goroutine) *goroutine {
	s := Switch{G: g.id, Step: g.steps, To: usual.id}
	switch {
	case len(r.plan) > 0:
		if r.plan[0].G != s.G || r.plan[0].Step != s.Step {
			return usual
		}
		s = r.plan[0]
	case e.Kind == Block:
		s.To = r.config.Strategy.Pick(nil, r.Ready(e))
	case usual == g: // fairness comes before strategy
		if s.To = r.config.Strategy.Pick(e, r.Ready(e)); s.To == Root {
			s.Stall = r.untilDeadline()
		}
	}
	switch {
	case s.Stall > 0 && e.Kind != Block && r.stalled+s.Stall <= r.config.Stall:
		r.stall = s.Stall
	case s.To == g.id && e.Kind != Block, slices.Contains(r.ready, s.To):
	default:
		return usual
	}
	if len(r.plan) > 0 {
		r.plan = r.plan[1:]
	} else if s.To == usual.id {
		return usual
	}
	e.Chosen = true
	r.Taken = append(r.Taken, s)
	return r.goroutines[s.To]
}

// choose passes the turn on from a goroutine that cannot keep it.
func (r *Run) choose() {
	g, next := r.current, r.goroutines[Root]
	if len(r.ready) > 0 {
		next = r.goroutines[r.ready[0]]
	}
	if r.alone && g.state == blocked && !r.serial {
		r.record(&Event{Kind: Block, G: g.id}) // for the report
	} else if !r.hidden() {
		e := Event{Kind: Block, G: g.id}
		if len(r.ready) > 1 {
			g.steps++
			e.Step, e.ready = g.steps, r.readySet()
			if len(r.plan) > 0 || r.config.Strategy != nil && len(r.Ready(&e)) > 0 {
				next = r.override(g, &e, next)
			}
		}
		e.Arg = int64(next.id)
		r.record(&e)
	}
	r.hand(next)
}

// selection is the select statement in hand.
type selection struct {
	cases  []int32 // those that are ready
	listed int32
	// cancelled has those among them that are on the channel of a context.
	cancelled []int32
}

// addToStep handles what the runtime adds to the step that g has just taken.
func (r *Run) addToStep(g *goroutine, kind hook.Kind) {
	e := Event{Kind: kind, G: g.id, Addr: link.Addr, Arg: link.Arg, Site: g.next.Site}
	switch kind {
	case hook.Changed:
		if r.changed(g, e.Addr); e.Arg != 0 {
			r.trackLock(&e)
		}
		return
	case hook.Done:
		if r.serial && len(r.contexts) < 256 && !slices.Contains(r.contexts, e.Addr) {
			r.contexts = append(r.contexts, e.Addr)
		}
		return
	case hook.Case:
		if e.Arg != 0 {
			r.cases = append(r.cases, r.listed)
		}
		if e.Arg != 0 && slices.Contains(r.contexts, e.Addr) {
			r.cancelled = append(r.cancelled, r.listed)
		}
		r.listed++
		if e.Addr == 0 {
			return
		}
	case hook.Choose:
		cases := r.cases
		if len(r.cancelled) > 0 && r.serial {
			cases = r.cancelled
		}
		r.selection = selection{cases: cases[:0]}
		if link.Arg = r.chooseCase(g, &e, cases); e.Step == 0 {
			return
		}
	}
	if !r.hidden() {
		r.record(&e)
	}
}

func (r *Run) changed(g *goroutine, addr uintptr) {
	r.writes++
	if g.next.Kind == hook.Swap && g.next.Addr == addr && len(r.paused) > 0 {
		r.checkRace(g, &g.next, true)
	}
	for i := len(r.Events) - 1; i >= 0 && !r.hidden() && r.Events[i].G == g.id; i-- {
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

// chooseCase returns the case that a select takes. If there was a choice, it fills
// in e: Arg is the case and Addr has a bit for each that was ready.
func (r *Run) chooseCase(g *goroutine, e *Event, cases []int32) int64 {
	switch len(cases) {
	case 0:
		return -1
	case 1:
		return int64(cases[0])
	}
	g.rand = Mix(g.rand, 2)
	chosen := cases[g.rand%uint64(len(cases))]
	if r.hidden() {
		return int64(chosen)
	}
	g.steps++
	if len(r.plan) > 0 {
		if s := r.plan[0]; s.G == g.id && s.Step == g.steps && slices.Contains(cases, s.Case-1) {
			chosen, e.Chosen = s.Case-1, true
			r.plan, r.Taken = r.plan[1:], append(r.Taken, s)
		}
	}
	e.Step, e.Arg = g.steps, int64(chosen)
	for _, c := range cases {
		e.Addr |= 1 << c
		r.Truncated = r.Truncated || c >= 64
	}
	return int64(chosen)
}
