package main

import (
	"context"
	crand "crypto/rand"
	"crypto/sha256"
	"fmt"
	"math/rand"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	_ "unsafe" // for linkname

	"wrapper/hook"
)

// A probe does something that must take a step of its kind. None may block.
type probe struct {
	name string
	kind hook.Kind
	do   func()
}

// What the probes touch is kept here, since what is on a goroutine's own stack takes no steps.
var (
	number  int
	counter atomic.Int64
	pointer atomic.Pointer[int]
	value   atomic.Value
	mutex   sync.Mutex
	rwMutex sync.RWMutex
	pool    sync.Pool
	table   = map[int]int{1: 1}
	words   = map[string]int{}
	buffer  = make([]byte, 64)
	channel = make(chan int, 1)
	digest  = sha256.New()
)

func probes() []probe {
	cond := sync.NewCond(&mutex)
	ctx, cancel := context.WithCancel(context.Background())
	// Reading the variables themselves would be steps, which would hide those that are missing.
	table, words, buffer, digest := table, words, buffer, digest
	return []probe{
		{"a read", hook.Read, func() { runtime.KeepAlive(number) }},
		{"a write", hook.Write, func() { number = 1 }},
		{"a write to a map", hook.Write, func() { delete(table, 1) }},
		{"a write to a map of strings", hook.Write, func() { delete(words, "a") }},
		{"a copy", hook.Write, func() { copy(buffer, buffer[1:]) }},
		{"a clear", hook.Write, func() { clear(buffer) }},
		{"a write to a hash", hook.Write, digest.Reset},
		{"an atomic load", hook.Load, func() { counter.Load() }},
		{"an atomic add", hook.Store, func() { counter.Add(1) }},
		{"a compare-and-swap", hook.Swap, func() { counter.CompareAndSwap(1, 2) }},
		{"the success of a compare-and-swap", hook.Changed, func() { counter.CompareAndSwap(2, 3) }},
		{"an atomic store of a pointer", hook.Store, func() { pointer.Store(nil) }},
		{"the first store to an atomic.Value", hook.Store, func() { value.Store(1) }},
		{"Mutex.Lock", hook.Lock, mutex.Lock},
		{"Mutex.TryLock", hook.TryLock, func() { mutex.TryLock() }},
		{"Mutex.Unlock", hook.Unlock, mutex.Unlock},
		{"RWMutex.RLock", hook.RLock, rwMutex.RLock},
		{"RWMutex.RUnlock", hook.RUnlock, rwMutex.RUnlock},
		{"RWMutex.Lock", hook.Lock, rwMutex.Lock},
		{"RWMutex.Unlock", hook.Unlock, rwMutex.Unlock},
		{"Cond.Signal", hook.Cond, cond.Signal},
		{"Pool.Put", hook.Pool, func() { pool.Put(&number) }},
		{"a send", hook.Send, func() { channel <- 1 }},
		{"the length of a channel", hook.Len, func() { number = len(channel) }},
		{"a receive", hook.Recv, func() { <-channel }},
		{"a close", hook.Close, func() { close(channel) }},
		{"a select", hook.Select, func() {
			select {
			case <-channel:
			case <-ctx.Done():
			}
		}},
		{"Context.Done", hook.Done, func() { ctx.Done() }},
		{"the cancellation of a context", hook.Close, cancel},
		{"Gosched", hook.Yield, runtime.Gosched},
		{"the clock", hook.Clock, func() { time.Now() }},
		{"a timer", hook.Timer, func() { time.NewTimer(time.Hour) }},
		{"a file operation", hook.IO, func() { _, _ = os.Stat(".") }},
	}
}

//go:linkname onChange github.com/unravel-go/unravel/internal/instrument/hook.OnChange
var onChange func(operation, path string, follow bool) bool

//go:linkname onInput github.com/unravel-go/unravel/internal/instrument/hook.OnInput
var onInput func(operation, name string)

// missingControl tries the hooks that take no steps. Random is the state that chance is to come from.
func missingControl(random *uint64) (missing []string) {
	sources := map[string]func() any{
		"math/rand":   func() any { return rand.Uint64() },
		"crypto/rand": func() any { return crand.Text() },
		"the order of a map": func() any {
			var order []int
			for key := range map[int]int{1: 1, 2: 2, 3: 3, 4: 4, 5: 5, 6: 6, 7: 7, 8: 8, 9: 9} {
				order = append(order, key)
			}
			return order
		},
	}
	for name, draw := range sources {
		var results [2]any
		for i := range results {
			*random = 1
			watched(func() { results[i] = draw() })
		}
		if fmt.Sprint(results[0]) != fmt.Sprint(results[1]) {
			missing = append(missing, name)
		}
	}

	told := map[string]bool{}
	onInput = func(operation, _ string) { told[operation] = true }
	onChange = func(operation, _ string, _ bool) bool {
		told[operation] = true
		return false
	}
	// Each of these is announced before it fails.
	const nowhere = "no/such/file"
	_ = os.Getenv("PATH")
	_ = os.WriteFile(nowhere, nil, 0o666)
	_ = os.Mkdir(nowhere, 0o777)
	_ = os.Remove(nowhere)
	_ = os.Rename(nowhere, nowhere)
	_ = os.Chmod(nowhere, 0o666)
	_, _ = os.StartProcess(nowhere, nil, new(os.ProcAttr))
	for _, operation := range []string{"getenv", "open", "write", "create", "remove", "rename", "change", "start"} {
		if !told[operation] {
			missing = append(missing, "the operation "+operation+" of package os")
		}
	}
	return missing
}
