package sim

import (
	"slices"
	"unsafe"
)

// Unwakeable returns those of the remaining goroutines that wait for something which no other can
// reach. It takes a collection. Only the root may call it, and the execution must then end.
func (r *Run) Unwakeable(remaining []Goroutine) []Goroutine {
	// A claim would keep its lock within reach. The goroutine that waits for the lock keeps it alive.
	hidden := map[int]uintptr{}
	for i := range r.claims {
		lock := uintptr(r.claims[i].lock)
		waits := func(g *goroutine) bool { return g.state == blocked && g.next.Addr == lock }
		if slices.ContainsFunc(r.goroutines, waits) {
			hidden[i], r.claims[i].lock = lock, nil
		}
	}
	link.FindLeaks()
	for i, lock := range hidden {
		r.claims[i].lock = *(*unsafe.Pointer)(unsafe.Pointer(&lock))
	}
	return slices.DeleteFunc(remaining, func(g Goroutine) bool {
		return int(g.ID) >= len(r.goroutines) || !link.Leaked(r.goroutines[g.ID].handle)
	})
}
