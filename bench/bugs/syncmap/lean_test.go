//go:build measure

package syncmap_test

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/unravel-go/unravel/bench/measure"
)

// This file is the stress test that a team would write by hand. It has five methods, no calls before or after
// the goroutines, and no check for races, leaks or calls that block.

const keys, goroutines, calls = 2, 3, 3

type operation struct{ method, key, value int }

// The methods of an operation.
const (
	load = iota
	store
	swap
	loadOrStore
	loadAndDelete
	methods
)

// perform returns the value that the operation found, or 0.
func (op operation) perform(m *sync.Map) int {
	var found any
	var ok bool
	switch op.method {
	case load:
		found, ok = m.Load(op.key)
	case store:
		m.Store(op.key, op.value)
	case swap:
		found, ok = m.Swap(op.key, op.value)
	case loadOrStore:
		found, ok = m.LoadOrStore(op.key, op.value)
	case loadAndDelete:
		found, ok = m.LoadAndDelete(op.key)
	}
	if !ok {
		return 0
	}
	return found.(int)
}

var mapModel = porcupine.Model{
	Init: func() any { return [keys]int{} },
	Step: func(state, input, output any) (bool, any) {
		values, op := state.([keys]int), input.(operation)
		found := values[op.key]
		switch {
		case op.method == store, op.method == swap, op.method == loadOrStore && found == 0:
			values[op.key] = op.value
		case op.method == loadAndDelete:
			values[op.key] = 0
		}
		return op.method == store || output == found, values
	},
}

func TestLeanLoop(t *testing.T) {
	const executions = 100_000
	measure.Loop(executions, func() {
		history := make([]porcupine.Operation, goroutines*calls)
		for i := range history {
			history[i].Input = operation{method: rand.IntN(methods), key: rand.IntN(keys), value: 1 + i}
		}
		var m sync.Map
		var clock atomic.Int64
		var arrived atomic.Int32
		var running sync.WaitGroup
		for g := range goroutines {
			running.Go(func() {
				arrived.Add(1)
				for arrived.Load() < goroutines {
					runtime.Gosched()
				}
				for i := g * calls; i < (g+1)*calls; i++ {
					call := &history[i]
					call.Call = clock.Add(1)
					call.Output = call.Input.(operation).perform(&m)
					call.Return = clock.Add(1)
				}
			})
		}
		running.Wait()
		if !porcupine.CheckOperations(mapModel, history) {
			t.Fatal("not linearizable")
		}
	})
}
