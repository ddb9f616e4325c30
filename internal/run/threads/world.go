package threads

import (
	"bytes"
	"fmt"
	"regexp"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/unravel-go/unravel/internal/sim"
)

// A world is the run.World of real threads and the real clock. It decides nothing,
// and can only guess that a goroutine is blocked for good.
type world struct {
	runner    *Runner
	patient   bool
	impatient bool

	started sim.ID
	live    atomic.Int32
	ended   chan struct{}
	barrier *atomic.Int32
	// spinner, if set, takes the first of the goroutines that start together.
	spinner *spinningThread
	first   bool
	stamp   atomic.Int64
	panic   atomic.Pointer[sim.Panic]
}

func (r *Runner) newWorld(patient bool) *world {
	return &world{runner: r, patient: patient, ended: make(chan struct{}, 1)}
}

// Together makes the next n goroutines wait for each other, as far as there are
// CPUs for them, so that their calls overlap.
func (w *world) Together(n int) {
	w.barrier = new(atomic.Int32)
	w.barrier.Store(int32(min(n, runtime.GOMAXPROCS(0))))
	w.first = w.barrier.Load() > 1
}

func (w *world) Go(f func()) sim.ID {
	w.live.Add(1)
	if barrier := w.barrier; w.spinner != nil && w.first {
		w.spinner.run(func() { w.thread(f, barrier) })
	} else {
		go w.thread(f, barrier)
	}
	w.first = false
	w.started++
	return w.started
}

func (w *world) thread(f func(), barrier *atomic.Int32) {
	defer func() {
		if value := recover(); value != nil {
			pcs := make([]uintptr, 48)
			w.panic.CompareAndSwap(nil, &sim.Panic{Value: value, Stack: pcs[:runtime.Callers(2, pcs)]})
		}
		w.live.Add(-1)
		select {
		case w.ended <- struct{}{}:
		default:
		}
	}()
	if barrier != nil {
		growStack(0)
		barrier.Add(-1)
		for spins := 0; barrier.Load() > 0; spins++ {
			if spins > 20_000 { // a sleep would save CPU, but the calls would seldom overlap
				runtime.Gosched()
			}
		}
	}
	f()
}

// growStack makes room for most calls. A goroutine whose stack grew after the barrier would
// come a microsecond late, when a short call of the other is over.
//
//go:noinline
func growStack(at int) byte {
	var room [6 << 10]byte
	return room[at]
}

// Self returns the runtime's number for the calling goroutine, which is not the one that Go returned.
func (w *world) Self() sim.ID {
	var header [32]byte
	var n int64
	_, _ = fmt.Sscanf(string(header[:runtime.Stack(header[:], false)]), "goroutine %d", &n) // a traceback starts so
	return sim.ID(n)
}

func (w *world) Settle() { w.Await(sim.FewTicks, func() bool { return false }) }

// Await waits until no call has started or returned for the timeout, or with
// FewTicks only until the goroutines seem to be parked.
func (w *world) Await(ticks int, done func() bool) {
	for start := time.Now(); w.spinner != nil && w.live.Load() > 0 && time.Since(start) < spinTime; {
		runtime.Gosched() // this thread stays awake too
	}
	pause := w.runner.Options.Timeout
	if ticks == sim.FewTicks {
		pause = time.Millisecond
		if w.patient {
			pause = 200 * time.Millisecond
		}
	}
	var timer *time.Timer
	for waited := pause; w.live.Load() > 0 && !w.Over(); {
		if done() { // they have failed, or are on their way out
			pause, waited = 10*time.Millisecond, w.runner.Options.Timeout
		}
		if timer == nil {
			timer = time.NewTimer(pause)
			defer timer.Stop()
		} else {
			timer.Reset(pause)
		}
		before := w.stamp.Load()
		select {
		case <-w.ended:
		case <-timer.C:
			if ticks != sim.FewTicks && w.stamp.Load() != before {
				continue // slow calls, one after another, are not a stuck one
			}
			if waited >= w.runner.Options.Timeout || !anyThreadBusy() {
				w.impatient = w.impatient || !w.patient
				return
			}
			pause, waited = 2*pause, waited+2*pause
		}
	}
}

var busyState = regexp.MustCompile(`^goroutine \d+ [^\n]*?\[(running|runnable|syscall|sleep|IO wait|preempted|GC )`)

func anyThreadBusy() bool {
	_, others, _ := bytes.Cut(allStacks(), []byte("\n\n")) // the caller's comes first
	for stack := range bytes.SplitSeq(others, []byte("\n\n")) {
		// One that has yet to start shows only what created it.
		if bytes.Contains(stack, []byte("threads.(*world).")) && busyState.Match(stack) {
			return true
		}
	}
	return false
}

func allStacks() []byte {
	for size := 64 << 10; ; size *= 4 {
		buf := make([]byte, size)
		if n := runtime.Stack(buf, true); n < size {
			return buf[:n]
		}
	}
}

func (w *world) Over() bool { return w.panic.Load() != nil }

func (w *world) Stamp() int64 {
	if w.runner.RaceDetectorOnly {
		return 1
	}
	return w.stamp.Add(1)
}

func (w *world) Sleep(d time.Duration) { time.Sleep(d) }

func (w *world) Describe(id sim.ID) sim.Goroutine {
	return sim.Goroutine{ID: id, Ours: true, Reason: "blocked"}
}

// Real threads show nothing of these, and cannot be steered.

func (w *world) Exact() bool                   { return false }
func (w *world) Left() int                     { return 0 }
func (w *world) Remaining() []sim.Goroutine    { return nil }
func (w *world) Mark() sim.Mark                { return sim.Mark{} }
func (w *world) Call(int, uint64)              {}
func (w *world) Returned(int)                  {}
func (w *world) WaitQuiet()                    {}
func (w *world) Working(sim.ID) bool           { return false }
func (w *world) Serial(bool)                   {}
func (w *world) SetClock(int64)                {}
func (w *world) RunTimers(int64)               {}
func (w *world) Hurry()                        {}
func (w *world) SuspendWhenWoken(sim.ID, bool) {}
