package sync

import "unsafe"

// unravelItems is what a Pool holds for controlled goroutines. It lasts until the end
// of the execution or a call of runtime.GC, so that no other collection has a say.
type unravelItems struct {
	epoch uint64
	stack []any
}

//go:linkname unravelCollectorIsOn runtime.unravelCollectorIsOn
func unravelCollectorIsOn() bool

func (p *Pool) unravelStack() *[]any {
	unravelPoint(unravelPool, uintptr(unsafe.Pointer(p)), 0)
	if p.unravel.epoch != unravel.Epoch {
		p.unravel = unravelItems{epoch: unravel.Epoch} // a clear would be a step, and seem to race
	}
	return &p.unravel.stack
}

func (p *Pool) unravelPut(x any) {
	if stack := p.unravelStack(); x != nil {
		unravelPoint(unravelPublish, unravelItemAddress(x), 0)
		unravelMute(1)
		*stack = append(*stack, x)
		unravelMute(-1)
	}
}

func (p *Pool) unravelGet() (x any) {
	stack := p.unravelStack()
	if last := len(*stack) - 1; last >= 0 {
		x, (*stack)[last] = (*stack)[last], nil
		*stack = (*stack)[:last]
		// The collector may empty a Pool at any time. Without it, a Get can miss only the one
		// item that is private to another P.
		mayMiss := last == 0 || unravelCollectorIsOn()
		if !mayMiss || !unravelChooseRare() {
			unravelPoint(unravelObserve, unravelItemAddress(x), 0)
			return x
		}
	}
	if p.New == nil {
		return nil
	}
	return p.New()
}

func unravelItemAddress(x any) uintptr { return (*[2]uintptr)(unsafe.Pointer(&x))[1] }
