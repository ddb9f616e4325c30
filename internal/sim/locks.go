package sim

import (
	"slices"
	"unsafe"

	"github.com/unravel-go/unravel/internal/instrument/hook"
)

// A claim is a Mutex or RWMutex that a goroutine holds or waits for. An execution
// that ends with claims would leave a package-level lock shut for all that follow.
type claim struct {
	lock unsafe.Pointer
	size int64
	g    ID
}

// trackLock follows a step on a lock, or the success of a TryLock.
func (r *Run) trackLock(e *Event) {
	lock := *(*unsafe.Pointer)(unsafe.Pointer(&e.Addr)) // the goroutine is using it, so it is alive
	if e.Kind != hook.Unlock && e.Kind != hook.RUnlock {
		r.claims = append(r.claims, claim{lock, e.Arg, e.G})
		return
	}
	found := -1
	// From the end, since thousands may have piled up behind another lock.
	for i, c := range slices.Backward(r.claims) {
		if c.lock != lock {
			continue
		}
		found = i // any goroutine may unlock, and then it is for the one that came first
		if c.g == e.G {
			break
		}
	}
	if found >= 0 {
		r.claims = slices.Delete(r.claims, found, found+1)
	}
}

func (r *Run) hasClaim(g ID) bool {
	return r.Describe(g).OnMutex() || slices.ContainsFunc(r.claims, func(c claim) bool { return c.g == g })
}

// openLocks resets the locks that are still claimed, unless a goroutine of the process has a claim too.
func (r *Run) openLocks() {
	for _, c := range r.claims {
		stillThere := func(other claim) bool {
			g := r.goroutines[other.g]
			return other.lock == c.lock && g.lasting && g.state != exited
		}
		if r.live == r.liveStarted || !slices.ContainsFunc(r.claims, stillThere) {
			clear(unsafe.Slice((*byte)(c.lock), c.size))
		}
	}
	clear(r.claims)
}
