package search

import (
	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
)

// ownRaces suspects data races in the main module's code, by an order that leaves out the locks and atomics
// of other code. Those order much by accident: two handlers that run one after the other have both
// been through the locks of net/http, which would not keep them apart under another schedule.
type ownRaces struct {
	order  order
	shadow shadow
	// steps has the last step of synchronization of each goroutine, by ID.
	steps []ownStep
}

type ownStep struct {
	kind    hook.Kind
	leftOut bool
}

func (o *ownRaces) reset(seed uint64) {
	o.order.reset(seed)
	o.shadow.reset()
	o.steps = o.steps[:0]
}

// suspects returns the first few. Those that a library does order each cost an execution.
func (o *ownRaces) suspects() []Suspect {
	const most = 16
	return o.shadow.suspects[:min(len(o.shadow.suspects), most)]
}

func (o *ownRaces) observe(r *sim.Run, e *sim.Event) {
	if e.Plain() {
		owner := e.Owner
		if owner == sim.Machinery { // as in an access to a map
			owner, _ = r.Callers()
		}
		if owner == sim.MainModule {
			o.shadow.touch(r, o.order.thread(e.G), e, e.Kind == hook.Write)
		}
		return
	}
	for len(o.steps) <= int(e.G) {
		o.steps = append(o.steps, ownStep{})
	}
	t, step := o.order.thread(e.G), &o.steps[e.G]
	if e.Kind <= hook.Timer {
		foreign := e.Owner == sim.Standard || e.Owner == sim.Dependency
		*step = ownStep{kind: e.Kind, leftOut: foreign && (e.TouchesMemory() || e.Kind == hook.Pool)}
	}
	switch {
	case step.leftOut && e.Kind <= hook.Observe:
		return
	case e.Kind == hook.Changed:
		o.order.changed(t, step.kind, e.Addr)
	case e.Kind == sim.Advance:
		o.shadow.tick++
	}
	o.order.follow(r, t, e)
}
