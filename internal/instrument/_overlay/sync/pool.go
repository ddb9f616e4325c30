package sync

import "unsafe"

// unravelItems is what a Pool holds for controlled goroutines. It lasts for one
// execution, and the collector never empties it.
type unravelItems struct {
	epoch uint64
	stack []any
}

func (p *Pool) unravelStack() *[]any {
	unravelPoint(unravelPool, uintptr(unsafe.Pointer(p)), 0)
	if p.unravel.epoch != unravel.Epoch {
		clear(p.unravel.stack)
		p.unravel = unravelItems{unravel.Epoch, p.unravel.stack[:0]}
	}
	return &p.unravel.stack
}

func (p *Pool) unravelPut(x any) {
	if stack := p.unravelStack(); x != nil {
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
	} else if p.New != nil {
		x = p.New()
	}
	return x
}
