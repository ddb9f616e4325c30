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
	litter.coroutines += len(r.coroutines)
	if r.live == 0 {
		return
	}
	r.serial = true
	link.Strays()
	var carried []hook.G
	for i := 1; i < len(r.goroutines); i++ { // disposing may wake a resident
		g := r.goroutines[i]
		r.Abandoned = r.Abandoned || g.ours && g.state != exited
		switch {
		case g.state == exited:
		case g.lasting && g.state == blocked:
		case g.lasting && g.state != crashed:
			carried = append(carried, g.handle)
		case g.state == blocked && (g.reason == hook.Outside || !g.ours && g.reason != "sleep" && !r.hasClaim(g.id)):
			litter.kept++
			litter.any = true
		default:
			link.Dispose(g.handle)
			g.state, litter.any = exited, true
		}
	}
	for _, handle := range carried {
		link.Stray(handle)
	}
}

// litter counts what executions have left in this process.
var litter struct {
	any bool
	// kept counts the goroutines since the last collection.
	kept       int
	coroutines int
	// files counts the descriptors that nodes have left, some of which nothing will ever close.
	files int
}

// Dirty reports whether an execution in this process has left goroutines behind.
func Dirty() bool { return litter.any }

// Worn reports whether this process should make way for a fresh one: it holds much that
// cannot be collected, or its clock has run on for years.
func Worn() bool {
	const maxHeap, maxCoroutines, maxFiles = 1 << 30, 10_000, 4000
	littered := litter.files > maxFiles || litter.coroutines > maxCoroutines
	return link.Heap() > maxHeap || littered || *link.Now > Epoch+20*year
}
