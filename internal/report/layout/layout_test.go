package layout_test

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

// line returns the place in this file of the line that ends with a comment.
func line(t *testing.T, comment string) string {
	text, err := os.ReadFile("layout_test.go")
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(text), "\n")
	at := slices.IndexFunc(lines, func(l string) bool { return strings.HasSuffix(l, "// "+comment) })
	return fmt.Sprintf("layout_test.go:%d", at+1)
}

// reportOf finds the failure of a function, whose report must be short and have the texts in this order.
func reportOf(t *testing.T, f func(*explore.T), texts []string, opts ...explore.Option) *explore.Failure {
	t.Helper()
	r := explore.Find(t, explore.Func(f), append(opts, explore.Seed(1))...)
	if r.Failure == nil {
		t.Fatal(r)
	}
	rest := r.Failure.Text
	t.Log("\n" + rest)
	if lines := strings.Count(rest, "\n") + 1; lines > 70 {
		t.Errorf("it has %d lines", lines)
	}
	for _, text := range texts {
		_, after, found := strings.Cut(rest, text)
		if !found {
			t.Fatalf("%q is missing, or out of order", text)
		}
		rest = after
	}
	return r.Failure
}

type index struct{ mu, files sync.Mutex }

func (ix *index) add() {
	ix.mu.Lock() // add takes mu
	defer ix.mu.Unlock()
	ix.files.Lock()
	defer ix.files.Unlock()
}

func (ix *index) compact() {
	ix.files.Lock() // compact takes files
	defer ix.files.Unlock()
	ix.mu.Lock()
	defer ix.mu.Unlock()
}

// tick is a bystander, which takes far more steps than a trace keeps.
func tick(t *explore.T) {
	ticks := new(atomic.Int64)
	for ticker := time.NewTicker(time.Second); ; {
		select {
		case <-ticker.C:
			ticks.Add(1)
		case <-t.Context().Done():
			return
		}
	}
}

func TestDeadlockIsItsCycle(t *testing.T) {
	f := reportOf(t, func(t *explore.T) {
		for range 2 {
			go tick(t)
		}
		ix := new(index)
		var wg sync.WaitGroup
		wg.Go(ix.add)
		wg.Go(ix.compact)
		wg.Wait()
	}, []string{
		"index.add waits in sync.Mutex.Lock on ix.files",
		"ix.files is held by index.compact, which locked it at " + line(t, "compact takes files"),
		"index.compact waits in sync.Mutex.Lock on ix.mu",
		"ix.mu is held by index.add, which locked it at " + line(t, "add takes mu"),
		"-- preempted before", "other goroutines:", "tick (2 goroutines) waits in select",
	})
	if strings.Contains(f.Text, "ticks") {
		t.Error("the bystanders have rows")
	}
}

func TestHolderThatHasEnded(t *testing.T) {
	reportOf(t, func(*explore.T) {
		state := new(sync.RWMutex)
		go func() { state.RLock() }() // never unlocks
		time.Sleep(time.Second)
		state.Lock()
	}, []string{"on state", "(now ended), which read-locked it at " + line(t, "never unlocks")})
}

// A group starts goroutines for others, as errgroup does.
type group struct{ failed atomic.Bool }

func (g *group) Go(f func() error) {
	go func() {
		g.failed.Store(f() != nil)
	}()
}

type fetcher struct{ results chan int }

func (f fetcher) fetch() error {
	time.Sleep(time.Second)
	f.results <- 1
	return nil
}

func TestLeakHasItsStartAndItsOtherEnd(t *testing.T) {
	reportOf(t, func(*explore.T) {
		f := fetcher{make(chan int)}
		for range 3 {
			new(group).Go(f.fetch) // starts the leak
		}
		select { // gives up
		case <-f.results:
		case <-time.After(time.Millisecond):
		}
	}, []string{
		"fetcher.fetch (3 goroutines) waits in chan send on f.results",
		"the last to receive from f.results was", line(t, "gives up"),
		"it was started at " + line(t, "starts the leak"),
		"1ms", "select takes <-time.After()",
	})
}

func TestLeakLeavesOutItsTicks(t *testing.T) {
	f := reportOf(t, func(*explore.T) {
		ticks := new(atomic.Int64)
		go func() { // starts the ticking
			for range time.Tick(time.Second) {
				ticks.Add(1)
			}
		}()
	}, []string{"it was started at " + line(t, "starts the ticking")})
	if strings.Contains(f.Text, "ticks: Add") {
		t.Error("the ticks have rows")
	}
}

// The assertion sees only the symptom, long after the cause.
func TestAssertionShowsWhoHasLongBeenBlocked(t *testing.T) {
	f := reportOf(t, func(t *explore.T) {
		handOver, idle, busy := make(chan int), make(chan int), new(atomic.Bool)
		go func() { <-idle }()
		go func() {
			busy.Store(true)
			handOver <- 1 // nobody takes it
			busy.Store(false)
		}()
		time.Sleep(time.Minute)
		if busy.Load() {
			t.Error("still busy")
		}
	}, []string{"still busy", "waits in chan send on handOver", line(t, "nobody takes it"), "before the failure"})
	if strings.Contains(f.Text, "on idle") {
		t.Error("a goroutine that only waits for work is blamed")
	}
}

func TestSelectSaysItsCase(t *testing.T) {
	reportOf(t, func(t *explore.T) {
		var never chan int
		data, done, full := make(chan int, 1), make(chan int), make(chan int)
		go func() {
			data <- 1
			close(done)
		}()
		select {
		case <-never:
		case <-done:
			t.Error("lost the data")
		case full <- 1:
		case <-data:
		}
	}, []string{"lost the data", "done: close", "select takes <-done, though another case is ready"})
}

func TestRaceNamesItsVariable(t *testing.T) {
	type stats struct{ hits, misses int }
	reportOf(t, func(t *explore.T) {
		s := new(stats)
		go func() { s.misses, s.hits = 0, 1 }()
		t.Log(s.hits)
	}, []string{"at the same moment, on s.hits\n"})
}

// The window is in the middle of a long execution, whose other steps are no part of the bug.
func TestOnlyTheConflictIsKept(t *testing.T) {
	f := reportOf(t, func(t *explore.T) {
		var wg sync.WaitGroup
		var mu sync.Mutex
		seats, sold := new(atomic.Int64), 0
		for range 2 {
			wg.Go(func() {
				work(300)
				if seats.Load() == 0 { // checks
					seats.Store(1) // acts
					mu.Lock()
					sold++
					mu.Unlock()
				}
				work(300)
			})
		}
		wg.Wait()
		if sold > 1 {
			t.Error("sold twice")
		}
	}, []string{
		line(t, "checks"), "preempted before " + line(t, "acts"), "seats: Load, Store", "seats: Store", "fails at",
	})
	if f.Preemptions != 1 {
		t.Errorf("it has %d preemptions", f.Preemptions)
	}
}

func work(n int) {
	own := make(chan int, 1)
	for i := range n {
		if i%7 == 0 {
			own <- i
			<-own
		}
	}
}

// The goroutine that is stalled has no timer of its own that tells how long it takes.
func TestStallIsAsShortAsWillDo(t *testing.T) {
	f := reportOf(t, func(t *explore.T) {
		done := make(chan int, 1)
		go func() {
			work(50_000)
			done <- 1
		}()
		time.Sleep(3 * time.Millisecond)
		time.Sleep(4 * time.Millisecond)
		if len(done) == 0 {
			t.Error("not done")
		}
		<-done
	}, []string{"stalled for ", "kept off the CPU"})
	stall, err := time.ParseDuration(regexp.MustCompile(`stalled for (\S+)`).FindStringSubmatch(f.Text)[1])
	if err != nil || stall > 8*time.Millisecond {
		t.Errorf("it is stalled for %v (%v), though about 7ms will do", stall, err)
	}
}

func TestSocketIsNoChannel(t *testing.T) {
	reportOf(t, func(t *explore.T) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		_, _ = listener.Accept() // nobody dials
	}, []string{"waits for the network, within net.", line(t, "nobody dials")})
}

func TestStressHasStacks(t *testing.T) {
	reportOf(t, func(*explore.T) {
		never := make(chan int)
		<-never // hangs on threads
	}, []string{"waits in chan receive on never", line(t, "hangs on threads")},
		explore.Stress(), explore.Timeout(50*time.Millisecond))
}
