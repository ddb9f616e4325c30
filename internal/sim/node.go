package sim

// This file has the life of a node: its start, and its end by a crash or with the execution.

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim/network"
)

// A Node is one host of a simulated cluster.
type Node struct {
	name   string
	number int
	run    func()
	// parent stands in for the goroutine that starts each life, so that the names and the random
	// numbers of its goroutines depend on no other node's.
	parent      goroutine
	clockOffset int64
	// life is the hook.Lineage.Node of its goroutines, or 0 while it is down.
	life   uint32
	pauses int
	// stopped says that it is down for good.
	stopped bool
	// paths has the files and directories that it needs, and lostFiles says that the test has removed one
	// since it last started. See nodefiles.go.
	paths     map[string]bool
	lostFiles bool
}

// cluster is what an execution knows of nodes and faults.
type cluster struct {
	nodes   []*Node
	actions []action
	// byTest says that the fault which is beginning or ending is the test's own, and was not injected.
	byTest bool
	// over says that a node which is down stays down, since the test may have removed its files.
	over bool

	// call names the one that started last, or is 0 while no fault may be injected. Nor may one while
	// nodes are starting for the first time.
	call     Name
	starting int
	visits   visits
	triggers []trigger
	// passed counts moments, of which one in 1<<stride is listed.
	passed uint64
	stride int
}

// Faults says what an execution offered to faults, and what they did to it.
type Faults struct {
	// Moments has those since the last fault was injected.
	Moments []Moment
	// Timeouts counts the timers that were set, by the number of bits in their length.
	Timeouts [64]int32
	// Injected counts the faults of the schedule that began, by their kind.
	Injected [Crash + 1]int
	// FirstFault is the stamp at which one first began, or 0.
	FirstFault int64
	// Incidents is set if the execution is traced.
	Incidents []Incident
}

// lives counts those of all nodes in this process.
var lives uint32

// Executing reports whether the caller takes part in an execution.
func Executing() bool { return Controlled() && link.Executing }

// StartNode starts a node, and waits until it has come to rest. The caller is muted, and takes part in an execution.
func StartNode(name string, run func()) *Node {
	r := &theRun
	r.running = link.Turn
	if err := r.checkNode(name, run); err != nil {
		r.refuse(fmt.Errorf("Node(%q): %w", name, err))
	}
	c := &r.cluster
	n := &Node{name: name, number: len(c.nodes) + 1, run: run, clockOffset: link.State(link.Self()).Lineage.ClockOffset}
	identity := Mix(uint64(n.number), uint64(len(name)))
	n.parent = goroutine{name: Name(identity), rand: Mix(r.config.Seed, identity)}
	c.nodes = append(c.nodes, n)
	network.AddNode(name)
	// A server's work would otherwise be cut short by its own timeouts.
	r.config.SteadyClock = r.config.SteadyClock || !r.config.Function
	c.starting++
	r.startLife(n)
	r.WaitQuiet()
	c.starting--
	return n
}

// refuse ends the execution for a mistake in the test.
func (r *Run) refuse(mistake error) {
	r.Mistake = mistake
	r.Stop()
}

func (r *Run) checkNode(name string, run func()) error {
	const letters, others = "abcdefghijklmnopqrstuvwxyz", "0123456789-_."
	lower, nodes := strings.ToLower(name), r.cluster.nodes
	switch {
	case run == nil:
		return errors.New("it needs a function, not nil")
	case strings.Trim(lower, letters+others) != "" || !strings.ContainsAny(lower, letters) ||
		slices.Contains(strings.Split(lower, "."), ""):
		return errors.New("that is not a host name, such as \"db-1\"; a port or an address has no place in it")
	case strings.HasSuffix("."+lower, ".localhost"):
		return errors.New("that name is each host's own")
	case r.current.node != nil:
		return fmt.Errorf("node %s called it, and only the test may start nodes", r.current.node.name)
	case slices.ContainsFunc(nodes, func(n *Node) bool { return !n.stopped && strings.EqualFold(n.name, name) }):
		return errors.New("the execution has a node of that name already")
	case len(nodes) == network.MaxNodes:
		return fmt.Errorf("an execution can have at most %d nodes", network.MaxNodes)
	}
	return nil
}

func (r *Run) startLife(n *Node) {
	lives++
	n.life = lives*(network.MaxNodes+1) + uint32(n.number)
	n.lostFiles = false
	caller := r.current
	n.parent.id, r.current = caller.id, &n.parent
	link.Go(func() {
		Unmute()
		n.run()
	})
	r.current = caller
	g := r.goroutines[n.parent.lastChild]
	g.node, g.life = n, n.life
	link.State(g.handle).Lineage = hook.Lineage{Node: n.life, ClockOffset: n.clockOffset}
}

// joinNode puts a new goroutine on the node that its lineage names.
func (r *Run) joinNode(g *goroutine, life uint32) {
	if n := r.nodeNumbered(int(life & network.MaxNodes)); n != nil && !g.resident {
		g.node, g.life = n, life
	}
}

func (r *Run) nodeNumbered(number int) *Node {
	if number == 0 || number > len(r.cluster.nodes) {
		return nil
	}
	return r.cluster.nodes[number-1]
}

// nodesIn returns the nodes of a set that are up.
func (r *Run) nodesIn(hosts network.HostSet) (nodes []*Node) {
	for _, n := range r.cluster.nodes {
		if hosts.Has(n.number) && n.life != 0 {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// nodeSet returns the nodes that the execution has started and not stopped.
func (r *Run) nodeSet() (nodes network.HostSet) {
	for _, n := range r.cluster.nodes {
		if !n.stopped {
			nodes |= 1 << n.number
		}
	}
	return nodes
}

// HadNodes reports whether the execution has started any.
func (r *Run) HadNodes() bool { return len(r.cluster.nodes) > 0 }

// NodeNames returns the name of the node of each goroutine that has one.
func (r *Run) NodeNames() map[ID]string {
	names := map[ID]string{}
	for _, g := range r.goroutines {
		if g.node != nil {
			names[g.id] = g.node.name
		}
	}
	return names
}

func (r *Run) hostname() string {
	if n := r.current.node; n != nil {
		return n.name
	}
	return "localhost"
}

// canCrash reports whether a node can crash without harm to the memory that it shares with the rest of
// the process, as a real one shares none. No other host may hold or want a lock of its goroutines, and
// they may hold one only while they wait or do I/O.
func (r *Run) canCrash(n *Node, amid bool) bool {
	for _, c := range r.claims {
		g := r.goroutines[c.g]
		if g.node == n && (g.pending || g == r.current && amid || r.wantedBeyond(n, c.lock)) {
			return false
		}
	}
	return true
}

func (r *Run) wantedBeyond(n *Node, lock unsafe.Pointer) bool {
	return slices.ContainsFunc(r.claims, func(c claim) bool { return c.lock == lock && r.goroutines[c.g].node != n })
}

// endLife ends the goroutines of a node where they stand, opens their locks, and closes its files. If
// hangUp is set it closes the sockets too, which wakes their peers.
func (r *Run) endLife(n *Node, hangUp bool) {
	life := n.life
	if life == 0 {
		return
	}
	n.life, n.pauses = 0, 0
	link.StopTimers(life)
	for _, g := range r.goroutines {
		if g.life == life && g.state != exited {
			r.dispose(g)
		}
	}
	var kept []claim
	for _, c := range r.claims {
		if r.goroutines[c.g].node != n || r.wantedBeyond(n, c.lock) {
			kept = append(kept, c)
			continue
		}
		clear(unsafe.Slice((*byte)(c.lock), c.size))
	}
	r.claims = kept
	closeFiles(life)
	if hangUp {
		network.Crash(n.number)
	}
}

// dispose ends a goroutine in the middle of an execution.
func (r *Run) dispose(g *goroutine) {
	r.ready.remove(g.id)
	r.races.resume(g)
	r.holds = slices.DeleteFunc(r.holds, func(h hold) bool { return h.g == g })
	r.quiet = slices.DeleteFunc(r.quiet, func(other *goroutine) bool { return other == g })
	r.liveStarted--
	leftovers.anyGoroutine = true
	if g.state == blocked && g.reason == hook.Outside {
		g.resident = true // the kernel has it, and when it comes back it stays paused
		return
	}
	link.Dispose(g.handle)
	g.state = exited
	r.live--
}

// EndNodes ends the nodes and the faults, and lets the other goroutines see their connections break.
// Only the root may call it.
func (r *Run) EndNodes() {
	if r.stopped {
		return
	}
	r.cluster.over = true
	up := r.nodesIn(r.nodeSet())
	for _, n := range up {
		r.endLife(n, true)
	}
	if r.endFaults() || len(up) > 0 {
		r.Settle()
	}
}

// Harm has the calling goroutine, which is muted, do a fault to n. For a partition, others are those
// that it is cut off from, or none for all other nodes.
func (n *Node) Harm(kind FaultKind, length time.Duration, others ...*Node) {
	r := &theRun
	f := Fault{Kind: kind, Length: max(length, 0), Hosts: r.setOf(n)}
	if kind == Partition {
		// If there are no other nodes, the test is all that it can be cut off from.
		f.Others = cmp.Or(r.setOf(others...)&^f.Hosts, r.nodeSet()&^f.Hosts, 1)
	}
	if kind == Crash {
		r.awaitCanCrash(n)
	}
	r.cluster.byTest = true
	yield := r.canDo(f, nil, false) && r.do(f, nil)
	r.cluster.byTest = false
	if yield {
		r.yieldToRoot()
	}
	if kind == Crash {
		r.WaitQuiet()
	}
}

// Stop has the calling goroutine, which is muted, end n for good.
func (n *Node) Stop() {
	r := &theRun
	r.setOf(n)
	if n.stopped {
		return
	}
	r.awaitCanCrash(n)
	n.stopped = true
	network.Unname(n.number)
	r.after(0, func() { r.endLife(n, true) })
	r.yieldToRoot()
	r.WaitQuiet()
}

// setOf returns the set of some nodes, or ends the execution if they are not its own.
func (r *Run) setOf(nodes ...*Node) (set network.HostSet) {
	r.running = link.Turn
	for _, n := range nodes {
		if n == nil || r.nodeNumbered(n.number) != n {
			r.refuse(errors.New("a method of Host was given a node that this execution did not start"))
		}
		set |= 1 << n.number
	}
	return set
}

func (r *Run) awaitCanCrash(n *Node) {
	for wait := time.Microsecond; n.life != 0 && !r.canCrash(n, false); wait = min(2*wait, time.Second) {
		r.Sleep(wait)
	}
	r.running = link.Turn
}
