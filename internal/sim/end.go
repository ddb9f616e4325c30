package sim

import (
	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim/network"
)

// End ends the execution. The goroutines that belong to the process go on in the next. So do
// those of the subject that wait for another, since they may be package-level workers; the
// collector removes those that nothing can wake. The rest are disposed of at once, and their
// locks opened. Their deferred calls do not run, so other package-level state may be left
// broken: see [Dirty].
func (r *Run) End() {
	defer r.openLocks()
	for _, n := range r.cluster.nodes {
		r.endLife(n, false)
	}
	link.Executing = false
	network.End()
	leftovers.coroutines += len(r.coroutines)
	if r.live == 0 {
		return
	}
	r.serial = true
	link.Strays()
	anyLeft := false
	var carried []hook.G                     // lasting goroutines that can still run
	for i := 1; i < len(r.goroutines); i++ { // disposing may wake a resident
		g := r.goroutines[i]
		r.Abandoned = r.Abandoned || g.ours && g.state != exited
		switch {
		case g.state == exited:
		case g.lasting && g.state == blocked:
		case g.lasting && g.state != crashed:
			carried = append(carried, g.handle)
		case r.mayStayBlocked(g):
			leftovers.blocked++
			anyLeft = true
		default:
			link.Dispose(g.handle)
			g.state, anyLeft = exited, true
		}
	}
	leftovers.anyGoroutine = leftovers.anyGoroutine || anyLeft
	leftovers.outlived = leftovers.outlived || anyLeft && !r.Abandoned
	for _, handle := range carried {
		link.Stray(handle)
	}
}

// mayStayBlocked reports whether g is left as it is when the execution ends. One that waits for real
// I/O cannot be disposed of. One of the subject's may be a worker that waits for its next job.
func (r *Run) mayStayBlocked(g *goroutine) bool {
	if g.state != blocked {
		return false
	}
	return g.reason == hook.Outside || !g.ours && g.reason != "sleep" && !r.hasClaim(g.id)
}

// leftovers counts what executions have left in this process.
var leftovers struct {
	// anyGoroutine says that one has been left blocked, or disposed of.
	anyGoroutine bool
	// outlived says that this has happened in an execution that came to its end.
	outlived bool
	// blocked counts the goroutines that have been left blocked since the last collection.
	blocked int
	// coroutines counts those that were never stopped.
	coroutines int
	// files counts the descriptors that nodes have left, some of which nothing will ever close.
	files int
}

// Dirty reports whether an execution in this process has left goroutines behind.
func Dirty() bool { return leftovers.anyGoroutine }

// Outlived is like [Dirty], but leaves out executions that were given up midway.
func Outlived() bool { return leftovers.outlived }

// Worn reports whether this process should make way for a fresh one: it holds much that
// cannot be collected, or its clock has run on for years.
func Worn() bool {
	const maxHeap, maxCoroutines, maxFiles = 1 << 30, 10_000, 4000
	tooMuchLeft := leftovers.files > maxFiles || leftovers.coroutines > maxCoroutines
	return link.Heap() > maxHeap || tooMuchLeft || *link.Now > Epoch+20*year
}
