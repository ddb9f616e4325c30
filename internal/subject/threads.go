package subject

import (
	"bytes"
	"fmt"
	"regexp"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/unravel-go/unravel/internal/sim"
)

// threads is the World of real threads and the real clock. It decides nothing,
// and can only guess that a goroutine is blocked for good.
type threads struct {
	env       *Env
	patient   bool
	impatient bool

	started sim.ID
	live    atomic.Int32
	ended   chan struct{}
	barrier *atomic.Int32
	// runner, if set, takes the first of the goroutines that start together.
	runner *hotThread
	first  bool
	stamp  atomic.Int64
	panic  atomic.Pointer[sim.Panic]
}

func newThreads(env *Env, patient bool) *threads {
	return &threads{env: env, patient: patient, ended: make(chan struct{}, 1)}
}

// together makes the next n goroutines wait for each other, as far as there are
// CPUs for them, so that their calls overlap.
func (t *threads) together(n int) {
	t.barrier = new(atomic.Int32)
	t.barrier.Store(int32(min(n, runtime.GOMAXPROCS(0))))
	t.first = t.barrier.Load() > 1
}

func (t *threads) Go(f func()) sim.ID {
	t.live.Add(1)
	if barrier := t.barrier; t.runner != nil && t.first {
		t.runner.run(func() { t.thread(f, barrier) })
	} else {
		go t.thread(f, barrier)
	}
	t.first = false
	t.started++
	return t.started
}

func (t *threads) thread(f func(), barrier *atomic.Int32) {
	defer func() {
		if value := recover(); value != nil {
			pcs := make([]uintptr, 48)
			t.panic.CompareAndSwap(nil, &sim.Panic{Value: value, Stack: pcs[:runtime.Callers(2, pcs)]})
		}
		t.live.Add(-1)
		select {
		case t.ended <- struct{}{}:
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
func (t *threads) Self() sim.ID {
	var header [32]byte
	var n int64
	_, _ = fmt.Sscanf(string(header[:runtime.Stack(header[:], false)]), "goroutine %d", &n) // a traceback starts so
	return sim.ID(n)
}

func (t *threads) Settle() { t.Await(sim.FewTicks, func() bool { return false }) }

// Await waits until no call has started or returned for the timeout, or with
// FewTicks only until the goroutines seem to be parked.
func (t *threads) Await(ticks int, done func() bool) {
	for start := time.Now(); t.runner != nil && t.live.Load() > 0 && time.Since(start) < hotWait; {
		runtime.Gosched() // this thread stays awake too
	}
	pause := t.env.Timeout
	if ticks == sim.FewTicks {
		if pause = time.Millisecond; t.patient {
			pause = 200 * time.Millisecond
		}
	}
	var timer *time.Timer
	for waited := pause; t.live.Load() > 0 && !t.Over(); {
		if done() { // they have failed, or are on their way out
			pause, waited = 10*time.Millisecond, t.env.Timeout
		}
		if timer == nil {
			timer = time.NewTimer(pause)
			defer timer.Stop()
		} else {
			timer.Reset(pause)
		}
		before := t.stamp.Load()
		select {
		case <-t.ended:
		case <-timer.C:
			if ticks != sim.FewTicks && t.stamp.Load() != before {
				continue // slow calls, one after another, are not a stuck one
			}
			if waited >= t.env.Timeout || !anyThreadBusy() {
				t.impatient = t.impatient || !t.patient
				return
			}
			pause, waited = 2*pause, waited+2*pause
		}
	}
}

var busyState = regexp.MustCompile(`^goroutine \d+ [^\n]*?\[(running|runnable|syscall|sleep|IO wait|preempted|GC )`)

func anyThreadBusy() bool {
	for stack := range bytes.SplitSeq(allStacks(), []byte("\n\n")) {
		if bytes.Contains(stack, []byte("subject.(*threads).thread")) && busyState.Match(stack) {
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

func (t *threads) Over() bool { return t.panic.Load() != nil }

func (t *threads) Stamp() int64 {
	if t.env.Unjudged {
		return 1
	}
	return t.stamp.Add(1)
}

func (t *threads) Sleep(d time.Duration) { time.Sleep(d) }

func (t *threads) Describe(id sim.ID) sim.Goroutine {
	return sim.Goroutine{ID: id, Ours: true, Reason: "blocked"}
}

func (t *threads) Working(sim.ID) bool { return false }
func (t *threads) Call(int, uint64)    {}
func (t *threads) Returned(int)        {}
func (t *threads) WaitQuiet()          {}
func (t *threads) Serial(bool)         {}
func (t *threads) SetClock(int64)      {}
func (t *threads) RunTimers(int64)     {}
func (t *threads) End()                {}
func (t *threads) FireAndHold() bool   { return false }
func (t *threads) Release()            {}
func (t *threads) ReleaseOne(int)      {}
func (t *threads) Hurry()              {}
func (t *threads) Hold(sim.ID, bool)   {}
