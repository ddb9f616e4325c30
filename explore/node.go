package explore

import (
	"fmt"
	"time"

	"github.com/unravel-go/unravel/internal/sim"
)

// Node starts a host of a simulated cluster, and returns once its goroutines have come to rest, as a
// server's do when it listens. It may be called within any execution: in the function of [Func] or
// [Test], or in the constructor of a subject.
//
//	explore.Node("a", func() { http.ListenAndServe(":80", handler) })
//	http.Get("http://a/")
//
// The name resolves to the node's own address, and it has its own ports. The function run is called in
// a new goroutine, now and again after each crash, and may return or block. The goroutines that it
// starts belong to the node, and so do their timers, sockets and files. Nodes end when the execution
// does, and are no leak.
//
// All nodes are in one process, so they share its package-level variables, and whatever run captures.
func Node(name string, run func()) *Host {
	defer enterExecution(fmt.Sprintf("Node(%q)", name))()
	return &Host{sim.StartNode(name, run)}
}

// InExecution reports whether the caller takes part in an execution under the scheduler, and so may call
// [Node]. It is for set-up that also runs outside one.
func InExecution() bool { return sim.Executing() }

// enterExecution mutes the caller until it calls leave, and panics unless it takes part in an execution.
func enterExecution(what string) (leave func()) {
	if !sim.Executing() {
		panic("unravel: " + what + " was called outside an execution: " +
			"call it within the function or the constructor of a subject, and without explore.Stress")
	}
	sim.Mute()
	return sim.Unmute
}

// A Host is a node of one execution. Its methods let a test do faults itself, with or without [Inject].
// Each begins a fault that ends by itself, and none waits for that.
type Host struct{ node *sim.Node }

// Crash crashes the node, and starts it again after it has been down for a time. If that is zero, the
// node is up again when Crash returns. A node that is down is left as it is.
func (h *Host) Crash(down time.Duration) {
	defer enterExecution("Crash")()
	h.node.Harm(sim.Crash, down)
}

// Stop ends the node for good, as a crash would. Another node may then have its name.
func (h *Host) Stop() {
	defer enterExecution("Stop")()
	h.node.Stop()
}

// Pause stops all goroutines of the node for a time.
func (h *Host) Pause(d time.Duration) {
	defer enterExecution("Pause")()
	h.node.Harm(sim.Pause, d)
}

// Partition cuts the links between the node and others for a time. With no others it cuts those to all
// other nodes, or if there are none, the link to the test.
func (h *Host) Partition(d time.Duration, others ...*Host) {
	defer enterExecution("Partition")()
	nodes := make([]*sim.Node, len(others))
	for i, other := range others {
		if other != nil {
			nodes[i] = other.node
		}
	}
	h.node.Harm(sim.Partition, d, nodes...)
}

// Reset breaks all connections between the node and other hosts.
func (h *Host) Reset() {
	defer enterExecution("Reset")()
	h.node.Harm(sim.Reset, 0)
}

// A Fault is a kind of harm that [Inject] can do.
type Fault uint8

// The kinds of fault.
const (
	// Delays has bytes arrive late, and in other pieces. Datagrams are also lost, doubled and reordered.
	Delays = Fault(sim.Delay)
	// Resets breaks a connection at any point, also after a request has arrived and before its answer.
	Resets = Fault(sim.Reset)
	// Partitions stops links between hosts, also one way, and later heals them.
	Partitions = Fault(sim.Partition)
	// Pauses stops a node, or one goroutine of it, for longer than timeouts that the execution uses.
	Pauses = Fault(sim.Pause)
	// Crashes ends the goroutines of a node where they stand, resets its sockets and closes its files.
	// The node then starts again. What it wrote stays.
	Crashes = Fault(sim.Crash)
)

// Inject has the search do faults of these kinds to the nodes. Like the order of goroutines, they are
// shrunk, saved and replayed. An execution has at most four, and each ends, so a call that never
// returns is still a failure. None befalls a constructor, an invariant or a clean-up.
//
// Once a fault has begun, an error from [Calls].Do counts as [ErrUnknown].
//
// In an execution with no [Node], delays and resets befall any connection, and pauses any goroutine
// that the subject has started.
func Inject(faults ...Fault) Option {
	return func(o *options) {
		o.require(len(faults) > 0, "Inject needs a kind of fault, such as explore.Crashes")
		for _, f := range faults {
			o.require(Delays <= f && f <= Crashes, fmt.Sprintf("Inject was given %d, which is no kind of fault", f))
			o.Inject |= 1 << f
		}
	}
}
