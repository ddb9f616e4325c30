package sim

// This file does faults to nodes and to the network, and ends them.

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/unravel-go/unravel/internal/sim/network"
)

// A FaultKind is a kind of harm. Saved failures have these numbers.
type FaultKind uint8

// The kinds of fault.
const (
	Delay FaultKind = iota + 1
	Reset
	Partition
	Pause
	Crash
)

// String returns the noun for one such fault.
func (k FaultKind) String() string {
	if k < Delay || k > Crash {
		return fmt.Sprintf("fault of kind %d", k)
	}
	return [...]string{"delay", "reset", "partition", "pause", "crash"}[k-Delay]
}

// FaultKinds is a set with a bit for each kind.
type FaultKinds uint8

// Has reports whether a kind is in the set.
func (s FaultKinds) Has(kind FaultKind) bool { return s>>kind&1 != 0 }

// A Fault is harm that begins at a [Moment], and ends after Length.
type Fault struct {
	Kind FaultKind `json:"kind"`
	// Split, Lose and Double are as in network.Harm, for the message of the moment. OneWay is as in network.Cut.
	Split  bool `json:"split,omitempty"`
	Lose   bool `json:"lose,omitempty"`
	Double bool `json:"double,omitempty"`
	OneWay bool `json:"oneWay,omitempty"`
	// Hosts has those that crash, pause, or are cut off from Others. With none, a pause is of the
	// moment's goroutine, and a reset of the connection of its message.
	Hosts  network.HostSet `json:"hosts,omitempty"`
	Others network.HostSet `json:"others,omitempty"`
	Length time.Duration   `json:"length,omitempty"`
}

// An action is the beginning or the end of a fault, which is due at a time.
type action struct {
	due int64
	do  func()
	// byTest says that the fault is the test's own.
	byTest bool
}

func (r *Run) after(d time.Duration, do func()) {
	c := &r.cluster
	c.actions = append(c.actions, action{due: r.Now() + int64(min(d, time.Duration(year))), do: do, byTest: c.byTest})
}

// act does the actions that are picked, those that they add included, and reports whether there were any.
func (c *cluster) act(picked func(action) bool) (acted bool) {
	for {
		at := slices.IndexFunc(c.actions, picked)
		if at < 0 {
			c.byTest = false
			return acted
		}
		next := c.actions[at]
		c.actions, c.byTest = slices.Delete(c.actions, at, at+1), next.byTest
		next.do()
		acted = true
	}
}

// actOnFaults does what is due by a time, and reports whether there was anything. The execution has
// as long to recover from a fault as it would have had for a call.
func (r *Run) actOnFaults(by int64) bool {
	c := &r.cluster
	if r.FirstFault == 0 && len(c.actions) == 0 {
		return false
	}
	acted := c.act(func(a action) bool { return a.due <= by })
	if network.Deliver(by) || acted {
		r.progress()
		return true
	}
	return false
}

// nextFaultEnd returns when a fault next ends, or 0 if none is under way.
func (r *Run) nextFaultEnd() int64 {
	if r.FirstFault == 0 {
		return 0
	}
	when := network.NextDelivery()
	for _, a := range r.cluster.actions {
		if when == 0 || a.due < when {
			when = a.due
		}
	}
	return when
}

// EndFaults ends those that are under way, and injects none until the next call starts. The caller is muted.
func EndFaults() {
	if r := &theRun; Executing() && r.endFaults() {
		r.WaitQuiet()
	}
}

// StopInjecting says that a function has come to its clean-ups. No fault begins after that, and no node
// starts again.
func StopInjecting() {
	if !Executing() {
		return
	}
	theRun.cluster.call, theRun.cluster.over = 0, true
	RestAfterFault()
}

// RestAfterFault lets a node that has just started again come to rest, or it would race with the end of a function.
func RestAfterFault() {
	if Harmed() && theRun.HadNodes() {
		theRun.waitQuietMuted()
	}
}

func (r *Run) endFaults() bool {
	r.cluster.call = 0
	r.running = link.Turn
	return r.actOnFaults(math.MaxInt64)
}

// Harmed reports whether the execution that is under way has had a fault.
func Harmed() bool { return Executing() && theRun.FirstFault != 0 }

// canDo reports whether a fault can begin now. The message is that of the moment, or nil. Amid says
// that the current goroutine may be in the middle of changing what a lock guards.
func (r *Run) canDo(f Fault, m *network.Message, amid bool) bool {
	victims := r.nodesIn(f.Hosts)
	switch f.Kind {
	case Delay:
		return m != nil && !m.Sent
	case Reset:
		return m != nil && !m.Datagram || len(victims) > 0
	case Partition:
		return f.Hosts != 0 && f.Others != 0
	case Pause:
		return f.Hosts == 0 && !r.current.ours || len(victims) > 0
	}
	return len(victims) > 0 && !slices.ContainsFunc(victims, func(n *Node) bool { return !r.canCrash(n, amid) })
}

// do begins a fault. It reports whether the current goroutine must now give the turn to the root,
// which alone can stop or end any goroutine.
func (r *Run) do(f Fault, m *network.Message) (yield bool) {
	if r.FirstFault == 0 {
		r.FirstFault = r.Stamp()
	}
	r.notAlone()
	g, where := r.current, r.circumstances(m)
	switch {
	case f.Kind == Delay || f.Kind == Reset && f.Hosts == 0:
		m.Harm(network.Harm{Delay: f.Length, Split: f.Split, Lose: f.Lose || f.Kind == Reset, Double: f.Double})
		r.note(FaultBegins, where, r.nodeNumbered(cmp.Or(m.From, m.To)), r.describeHarm(f, m))
	case f.Kind == Partition:
		r.partition(f, where)
	case f.Kind == Pause && f.Hosts == 0:
		r.after(0, func() { r.pauseGoroutine(g, f.Length, where) })
		return true
	default:
		victims := r.nodesIn(f.Hosts)
		r.after(0, func() { r.harmNodes(victims, f, where) })
		return true
	}
	return false
}

func (r *Run) harmNodes(victims []*Node, f Fault, where circumstances) {
	if f.Kind == Crash && !r.cluster.byTest && slices.ContainsFunc(victims, (*Node).cannotRestart) {
		r.Injected[Crash]-- // it is left out after all
		return
	}
	for _, n := range victims {
		r.harmNode(n, f, where)
	}
}

func (r *Run) harmNode(n *Node, f Fault, where circumstances) {
	if n.life == 0 { // another fault of the same moment has crashed it
		return
	}
	if where.node != n {
		where.stack = nil
	}
	switch f.Kind {
	case Reset:
		r.note(FaultBegins, where, n, "the connections of "+n.name+" are reset")
		network.ResetAll(n.number)
	case Pause:
		r.pauseNode(n, f.Length, where)
	default:
		noteEnd := r.noteLasting(where, n, n.name+" crashes"+where.text)
		r.endLife(n, true)
		r.after(f.Length, func() {
			if !n.stopped && !r.cluster.over {
				noteEnd(n.name + " starts again")
				r.startLife(n)
			}
		})
	}
}

func (r *Run) partition(f Fault, where circumstances) {
	cut := network.Cut{From: f.Hosts, To: f.Others, OneWay: f.OneWay}
	from, to := r.hostNames(f.Hosts), r.hostNames(f.Others)
	link := "between " + from + " and " + to
	if f.OneWay {
		link = "from " + from + " to " + to
	}
	var n *Node
	if victims := r.nodesIn(f.Hosts); len(victims) > 0 {
		n = victims[0]
	}
	where.stack = nil
	noteEnd := r.noteLasting(where, n, fmt.Sprintf("nothing passes %s for %v%s", link, f.Length, where.text))
	network.Partition(cut)
	r.after(f.Length, func() {
		noteEnd("the partition " + link + " heals")
		network.Heal(cut)
	})
}

func (r *Run) pauseGoroutine(g *goroutine, d time.Duration, where circumstances) {
	who := "a goroutine"
	if g.node != nil {
		who += " of " + g.node.name
	}
	noteEnd := r.noteLasting(where, g.node, fmt.Sprintf("%s pauses for %v%s", who, d, where.text))
	g.paused = true
	r.suspendPaused()
	name := g.name
	r.after(d, func() {
		if g.name == name && g.state != exited { // else a crash has ended it
			noteEnd("the paused goroutine goes on")
			g.paused = false
			r.resumePaused()
		}
	})
}

func (r *Run) pauseNode(n *Node, d time.Duration, where circumstances) {
	noteEnd := r.noteLasting(where, n, fmt.Sprintf("%s pauses for %v%s", n.name, d, where.text))
	n.pauses++
	r.suspendPaused()
	life := n.life
	r.after(d, func() {
		if n.life == life {
			noteEnd(n.name + " goes on")
			n.pauses--
			r.resumePaused()
		}
	})
}

// isPaused reports whether a fault keeps g from running.
func (g *goroutine) isPaused() bool {
	return g.paused || g.node != nil && (g.node.pauses > 0 || g.node.life != g.life)
}

// suspendPaused takes the goroutines that are paused out of the ready queue.
func (r *Run) suspendPaused() {
	for _, id := range slices.Clone(r.ready.ids) {
		if g := r.goroutines[id]; g.isPaused() {
			r.ready.remove(id)
			g.state = suspended
		}
	}
}

// resumePaused lets the goroutines go on whose pause has ended, each when the work of the last has come to rest.
// The seed picks their order: after a real pause a request may be served before an overdue timer, or after it.
// With most seeds the test's requests go first, so that they meet a node which has yet to learn what it has missed.
func (r *Run) resumePaused() {
	var waiting []*goroutine
	for _, g := range r.goroutines {
		if g.state == suspended && !g.isPaused() {
			waiting = append(waiting, g)
		}
	}
	clientsFirst := mix(r.config.Seed)%3 != 0
	rank := func(g *goroutine) uint64 {
		if clientsFirst && g.wokenByClient {
			return 0
		}
		return Mix(r.config.Seed, uint64(g.name))
	}
	slices.SortStableFunc(waiting, func(a, b *goroutine) int { return cmp.Compare(rank(a), rank(b)) })
	for _, g := range waiting {
		g.state, g.wokenByClient = held, false
		r.holds = append(r.holds, hold{g: g, until: r.Now(), since: r.Steps})
	}
}

// yieldToRoot lets the root begin the faults that the calling goroutine has asked for.
func (r *Run) yieldToRoot() {
	g := r.current
	r.leave(g, runnable)
	r.enqueue(g)
	r.hand(r.goroutines[Root])
	link.Switch()
}
