package sim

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
	hook.Write: true, hook.Store: true, hook.Close: true, hook.Cond: true, hook.Pool: true, hook.IO: true,
	hook.Timer: true,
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
	if len(r.ready) > 1 && r.serial && r.config.Shuffle != 0 {
		r.config.Shuffle = Mix(r.config.Shuffle, 0)
		next = r.goroutines[r.ready[r.config.Shuffle%uint64(len(r.ready))]]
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
