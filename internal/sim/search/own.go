package search

import (
	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
)

// An ownOrder orders the steps of the main module's code, and leaves out the locks and atomics
// of other code. Those order much by accident: two handlers that run one after the other have both
// been through the locks of net/http, which would not keep them apart under another schedule.
type ownOrder struct {
	order  order
	shadow shadow
	// steps has the last step of synchronization of each goroutine, by ID.
	steps []ownStep
}

type ownStep struct {
	kind    hook.Kind
	leftOut bool
}

func (o *ownOrder) reset(seed uint64) {
	o.order.reset(seed)
	o.steps = o.steps[:0]
}

// suspects returns the first few. Those that a library does order each cost an execution.
func (o *ownOrder) suspects() []Suspect {
	const most = 16
	return o.shadow.suspects[:min(len(o.shadow.suspects), most)]
}

// touch adds a plain access, if it is the main module's.
func (o *ownOrder) touch(r *sim.Run, e *sim.Event) {
	owner := e.Owner
	if owner == sim.Machinery { // as in an access to a map
		owner, _ = r.Callers()
	}
	if owner == sim.MainModule {
		o.shadow.touch(r, o.order.thread(e.G), e, e.Kind == hook.Write)
	}
}

// follow adds any other event.
func (o *ownOrder) follow(r *sim.Run, e *sim.Event) {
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
