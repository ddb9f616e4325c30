package sim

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
