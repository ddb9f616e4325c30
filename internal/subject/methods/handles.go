package methods

import (
	"context"
	"maps"
	"slices"
	"sync"
)

// handles are the contexts of an execution, and the gates that its held callbacks wait
// at. Both go by number, and are made when they are first asked for.
type handles struct {
	mu       sync.Mutex
	contexts map[int]cancellable
	gates    map[int]gate
}

type cancellable struct {
	context.Context
	cancel context.CancelFunc
}

type gate struct {
	opened <-chan struct{}
	open   func()
}

func newHandles() *handles { return &handles{contexts: map[int]cancellable{}, gates: map[int]gate{}} }

func (h *handles) context(n int) cancellable {
	h.mu.Lock()
	defer h.mu.Unlock()
	c, ok := h.contexts[n]
	if !ok {
		c.Context, c.cancel = context.WithCancel(context.Background())
		c.Done() // or the first to ask would take steps to make it
		h.contexts[n] = c
	}
	return c
}

func (h *handles) gate(n int) gate {
	h.mu.Lock()
	defer h.mu.Unlock()
	g, ok := h.gates[n]
	if !ok {
		opened := make(chan struct{})
		g = gate{opened, sync.OnceFunc(func() { close(opened) })}
		h.gates[n] = g
	}
	return g
}

// letGo opens every gate and cancels every context.
func (h *handles) letGo() {
	h.mu.Lock()
	gates, contexts := slices.Sorted(maps.Keys(h.gates)), slices.Sorted(maps.Keys(h.contexts))
	h.mu.Unlock()
	for _, n := range gates {
		h.gate(n).open()
	}
	for _, n := range contexts {
		h.context(n).cancel()
	}
}
