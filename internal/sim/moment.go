package sim

// This file finds the moments at which a fault can begin, and begins those that the schedule has.
//
// The point of a fault is not one goroutine's. It names a call, and counts the visits to a place on a
// host since that call started. So it still fits when other calls are removed, or when another
// goroutine of the host serves the request.

import (
	"math/bits"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim/network"
)

// A MomentKind says what is going on at a moment.
type MomentKind uint8

// The kinds of moment.
const (
	Calling  MomentKind = iota // a call starts
	Sending                    // a message is about to be sent
	Sent                       // it has been
	Storing                    // a node is about to use a file
	Stepping                   // a goroutine is about to synchronize, or to use the clock
	MomentKinds
)

// A Moment is a point at which a fault can begin.
type Moment struct {
	Point
	// Class is the same for moments that are alike but for their hosts.
	Class Place
	Kind  MomentKind
	// Host is where it happens, and Peer is where a message goes.
	Host, Peer uint8
	Datagram   bool
	// Main says that it is in the code of the main module.
	Main bool
	// Nodes has those that had been started and not stopped.
	Nodes network.HostSet
}

// maxMoments bounds [Run.Moments].
const maxMoments = 1 << 15

// A trigger is a fault of the schedule that has yet to begin.
type trigger struct {
	choice int // in the plan
	// armed says that its call has started, and visits counts those to its place since.
	armed  bool
	visits int32
}

// watchForFaults starts an execution into which faults may be injected.
func (r *Run) watchForFaults() {
	network.Watch = nil
	if r.config.Faults != 0 || r.config.Trace {
		network.Watch = r.atMessage
	}
	for i, c := range r.plan.choices {
		if r.config.Faults.Has(c.Fault.Kind) {
			r.cluster.triggers = append(r.cluster.triggers, trigger{choice: i})
		}
	}
}

func (c *cluster) injecting() bool { return c.call != 0 && c.starting == 0 }

// atCall is the moment at which the call with a seed starts. None comes before the first call.
func (r *Run) atCall(seed uint64) {
	c := &r.cluster
	c.call, c.visits = Name(mix(seed))|1, c.visits.emptied()
	for i := range c.triggers {
		t := &c.triggers[i]
		t.armed = t.armed || r.plan.choices[t.choice].Goroutine == c.call
	}
	r.running = link.Turn
	if c.injecting() && r.arrive(Moment{Kind: Calling}, 0, nil) {
		r.yieldToRoot()
	}
}

func (r *Run) atMessage(m network.Message) {
	if r.config.Trace && m.Sent {
		r.noteMessage(&m)
	}
	if !r.cluster.injecting() {
		return
	}
	// Messages of about one size mostly mean the same.
	class := Mix(uint64(m.Port), uint64(len(m.Data)/4))
	moment := Moment{Kind: Sending, Host: uint8(m.From), Peer: uint8(m.To), Datagram: m.Datagram}
	if m.Sent {
		moment.Kind = Sent
	}
	if m.Answer {
		class++
	}
	moment.Class = Place(Mix(class, uint64(moment.Kind)))
	r.running = link.Turn
	if r.arrive(moment, uint64(m.From<<8|m.To), &m) {
		r.yieldToRoot()
	}
}

// atStep looks at a step of synchronization, and reports whether g must give the turn to the root.
func (r *Run) atStep(g *goroutine, e *Event) (yield bool) {
	if wait := e.Arg - r.Now(); e.Kind == hook.Timer && wait > 0 {
		r.Timeouts[bits.Len64(uint64(wait))]++
	}
	// Where there are no nodes, the goroutines that the subject has started stand in for them.
	exposed := g.node != nil || len(r.cluster.nodes) == 0 && !g.ours && !g.resident
	if !exposed || e.Visit == 0 || !r.cluster.injecting() {
		return false
	}
	moment := Moment{Kind: Stepping, Class: e.Place}
	switch {
	case e.Kind == hook.IO && e.Arg == hook.OnFile:
		_, caller := r.Callers()
		moment.Kind, moment.Class = Storing, e.Place+caller
	case e.Owner < Dependency, e.Kind == hook.IO, e.Kind == hook.Unlock, e.Kind == hook.RUnlock, e.Kind == hook.Pool:
		return false
	case e.Owner == MainModule:
		moment.Main = true
	case e.Kind <= hook.Swap: // libraries have many, and mostly count with them
		return false
	}
	if g.node == nil {
		return r.arrive(moment, uint64(g.name), nil)
	}
	moment.Host = uint8(g.node.number)
	return r.arrive(moment, uint64(g.node.number), nil)
}

// arrive counts a moment of a host or goroutine, and begins the faults that are due at it. It reports
// whether the current goroutine must give the turn to the root.
func (r *Run) arrive(moment Moment, whose uint64, m *network.Message) (yield bool) {
	c := &r.cluster
	moment.Point = Point{Goroutine: c.call, Place: Place(Mix(uint64(moment.Class), whose))}
	moment.Visit, moment.Nodes = c.visits.add(moment.Place), r.nodeSet()
	r.list(moment)
	for i := range c.triggers {
		t := &c.triggers[i]
		choice := &r.plan.choices[t.choice]
		if !t.armed || choice.Place != moment.Place {
			continue
		}
		t.visits++
		if t.visits == choice.Visit && r.canDo(choice.Fault, m, moment.Kind == Stepping) {
			r.plan.made[t.choice] = true
			r.Taken = append(r.Taken, *choice)
			r.Injected[choice.Fault.Kind]++
			r.Moments, c.passed, c.stride = r.Moments[:0], 0, 0
			yield = r.do(choice.Fault, m) || yield
		}
	}
	return yield
}

// list adds a moment to Moments. When that is full it keeps every other one, and from then on half as many.
func (r *Run) list(moment Moment) {
	c := &r.cluster
	c.passed++
	if Mix(c.passed, 0)&(1<<c.stride-1) != 0 && moment.Kind != Calling {
		return
	}
	if len(r.Moments) == maxMoments {
		for i := range maxMoments / 2 {
			r.Moments[i] = r.Moments[2*i]
		}
		r.Moments = r.Moments[:maxMoments/2]
		c.stride++
	}
	r.Moments = append(r.Moments, moment)
}
