package explore

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/unravel-go/unravel/internal/check/worker"
	"github.com/unravel-go/unravel/internal/sim"
)

// deadline returns when a test times out. Within synctest.Test that cannot be known.
func deadline(t testing.TB) (when time.Time, inBubble bool) {
	test, ok := t.(*testing.T)
	if !ok {
		return time.Time{}, false
	}
	defer func() { inBubble = recover() != nil }()
	when, _ = test.Deadline()
	return when, false
}

// onRealClock runs a search where time is real: outside any bubble of synctest, and outside the
// scheduler if this process is under it for a debugger's sake.
func onRealClock(t testing.TB, search func()) {
	t.Helper()
	switch _, inBubble := deadline(t); {
	case worker.Debugged():
		sim.Drive(search)
	case inBubble:
		outsideBubble(search)
	default:
		search()
	}
}

// outsideBubble runs f from a clean-up, the one place that package synctest promises is in no bubble.
// A goroutine started by init would do too, but would be a leak to each test that looks for them.
func outsideBubble(f func()) {
	var done sync.Mutex // a channel or a WaitGroup would belong to the bubble
	done.Lock()
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		go func() {
			defer done.Unlock()
			f()
		}()
	}, struct{}{})
	runtime.GC()
	done.Lock()
	defer done.Unlock()
}
