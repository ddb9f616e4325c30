package explore_test

import (
	"bytes"
	crand "crypto/rand"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"iter"
	"log/slog"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	_ "unsafe" // for linkname

	"github.com/unravel-go/unravel/explore"
)

// These tests are of what the runtime does that a scheduler can get wrong.

var hashSeed = maphash.MakeSeed()

var globalMap = func() map[string]int {
	m := map[string]int{}
	for i := range 40 {
		m[fmt.Sprint(i)] = i
	}
	return m
}()

//go:linkname cheaprand runtime.cheaprand
func cheaprand() uint32

//go:linkname nanotime runtime.nanotime
func nanotime() int64

//go:linkname timeNow time.now
func timeNow() (sec int64, nsec int32, mono int64)

func TestClocksByLinknameAreVirtual(t *testing.T) {
	passes(t, explore.Func(func(t *explore.T) {
		wall, _, mono := timeNow()
		start := nanotime()
		time.Sleep(time.Hour)
		wallAfter, _, monoAfter := timeNow()
		passed := []time.Duration{
			time.Duration(wallAfter-wall) * time.Second, time.Duration(monoAfter - mono), time.Duration(nanotime() - start),
		}
		if slices.Min(passed) != time.Hour || slices.Max(passed) != time.Hour || wallAfter != time.Now().Unix() {
			t.Errorf("an hour took %v", passed)
		}
	}), explore.Scenarios(1))
}

// drawnAtInit is like the prefix that a library gives to all its identifiers.
var drawnAtInit = crand.Text()

// TestChanceIsSeeded fails with all that could differ between processes in its
// message. Each check has processes of its own.
func TestChanceIsSeeded(t *testing.T) {
	subject := explore.Func(func(t *explore.T) {
		var seen []any
		byPointer, byString := map[*int]int{}, map[string]int{}
		for i := range 30 {
			byPointer[new(int)], byString[fmt.Sprint(i)] = i, i
		}
		for _, i := range byPointer {
			seen = append(seen, i)
		}
		for _, m := range []map[string]int{byString, globalMap} {
			for _, i := range m {
				seen = append(seen, i)
			}
		}
		closed, woken := make(chan int), make(chan int, 4)
		close(closed)
		for i := range 4 {
			time.AfterFunc(time.Second, func() { woken <- i })
		}
		for range 4 {
			select {
			case <-closed:
				seen = append(seen, "a", <-woken)
			case <-closed:
				seen = append(seen, "b", <-woken)
			}
		}
		runtime.GC()
		t.Fatal(seen, rand.Int(), crand.Text(), cheaprand(), nanotime(), time.Now().UnixNano(), maphash.String(hashSeed, "x"),
			drawnAtInit, "CPUs:", runtime.NumCPU(), runtime.GOMAXPROCS(0))
	})
	first := fails(t, subject, explore.Assertion, says("CPUs: 4 4")).Message
	if again := fails(t, subject, explore.Assertion, nil).Message; again != first {
		t.Error("the same seed gave another execution")
	}
	if other := fails(t, subject, explore.Assertion, nil, explore.Seed(2)).Message; other == first {
		t.Error("another seed gave the same execution")
	}
}

var channels = sync.Pool{New: func() any { return make(chan int, 1) }}

func TestPoolIsEmptyInEachExecution(t *testing.T) {
	passes(t, explore.Func(func(t *explore.T) {
		c := channels.Get().(chan int)
		if len(c) > 0 {
			t.Fatal("got what an earlier execution put back")
		}
		c <- 1
		channels.Put(c)
	}))
}

func TestPoolMayKeepOrDropAnItem(t *testing.T) {
	for message, kept := range map[string]bool{"kept": true, "dropped": false} {
		t.Run(message, func(t *testing.T) {
			fails(t, explore.Func(func(t *explore.T) {
				c := make(chan int)
				channels.Put(c)
				if (channels.Get() == c) == kept {
					t.Error(message)
				}
			}), explore.Assertion, says(message))
		})
	}
}

func TestReportSaysThatPoolDropped(t *testing.T) {
	fails(t, explore.Func(func(t *explore.T) {
		c := make(chan int)
		channels.Put(c)
		if channels.Get() != c {
			t.Error("another channel")
		}
	}), explore.Assertion, says("a sync.Pool to have dropped an item"))
}

func TestCoroutinesAreScheduled(t *testing.T) {
	fails(t, explore.Func(func(t *explore.T) {
		var n atomic.Int32
		pull := func() {
			next, stop := iter.Pull(func(yield func(int) bool) {
				n.Store(n.Load() + 1)
				yield(0)
			})
			defer stop()
			next()
		}
		if both(pull, pull); n.Load() != 2 {
			t.Error("lost an update")
		}
	}), explore.Assertion, nil)
}

func TestCollectorThreadsAndFinalizers(t *testing.T) {
	passes(t, explore.Func(func(t *explore.T) {
		var p atomic.Pointer[[]byte]
		var finalized atomic.Int32
		work := func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			big := make([]byte, 1<<16)
			big[0] = 7
			runtime.AddCleanup(&big, func(timer *time.Timer) { timer.Stop() }, time.NewTimer(time.Hour))
			runtime.SetFinalizer(new([64]byte), func(*[64]byte) { finalized.Add(1) })
			p.Store(&big)
			runtime.GC()
			if (*p.Load())[0] != 7 {
				t.Error("the collector lost a pointer")
			}
		}
		both(work, work)
		synctest.Wait()
		if finalized.Load() != 2 {
			t.Errorf("%d finalizers ran", finalized.Load())
		}
	}), explore.Scenarios(3))
}

func TestCollectionWithinAnExecution(t *testing.T) {
	passes(t, explore.Func(func(*explore.T) {
		churn := func() {
			for range 300 {
				runtime.KeepAlive(bytes.Clone(make([]byte, 1<<20)))
			}
		}
		both(churn, churn)
	}), explore.Scenarios(1))
}

func TestManyGoroutines(t *testing.T) {
	passes(t, explore.Func(func(t *explore.T) {
		var wg sync.WaitGroup
		var n atomic.Int32
		for range 5000 {
			wg.Go(func() { n.Add(1) })
		}
		if wg.Wait(); n.Load() != 5000 {
			t.Error("some did not run")
		}
	}), explore.Scenarios(1))
}

func TestTimeMoves(t *testing.T) {
	for name, wait := range map[string]func(until time.Time, done *atomic.Bool){
		"while spinning": func(_ time.Time, done *atomic.Bool) {
			for !done.Load() {
				continue
			}
		},
		"while working": func(_ time.Time, done *atomic.Bool) {
			for n := counter(); !done.Load(); {
				n.Add(1)
			}
		},
		"while watching the clock": func(until time.Time, _ *atomic.Bool) {
			for time.Now().Before(until.Add(time.Hour)) {
				runtime.Gosched()
			}
		},
		"while waiting for a mutex": func(until time.Time, _ *atomic.Bool) {
			var mu sync.Mutex
			mu.Lock()
			time.AfterFunc(time.Until(until), mu.Unlock)
			mu.Lock()
		},
		"while waiting with a timeout": func(until time.Time, _ *atomic.Bool) {
			select {
			case <-make(chan int):
			case <-time.After(time.Until(until)):
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			passes(t, explore.Func(func(t *explore.T) {
				until, done := time.Now().Add(time.Minute), new(atomic.Bool)
				time.AfterFunc(time.Minute, func() { done.Store(true) })
				if wait(until, done); time.Now().Before(until) {
					t.Error("woke early")
				}
			}), explore.Scenarios(2))
		})
	}
}

func TestStallIsBounded(t *testing.T) {
	hurry := func(timeout time.Duration) explore.Subject {
		return explore.Func(func(t *explore.T) {
			answer := make(chan int, 1)
			go func() { answer <- 1 }()
			select {
			case <-answer:
			case <-time.After(timeout):
				t.Error("timed out")
			}
		})
	}
	fails(t, hurry(99*time.Millisecond), explore.Assertion, says("99ms passes", "explore.Stall"))
	passes(t, hurry(100*time.Millisecond))
	passes(t, hurry(time.Nanosecond), explore.Stall(0))
	fails(t, hurry(time.Minute), explore.Assertion, nil, explore.Stall(time.Hour))
}

// The standard library sets much up on first use, and caches what unravel's own use of
// it leaves. A preemption after all that must still replay.
func TestLazySetUp(t *testing.T) {
	subject := explore.Func(func(t *explore.T) {
		var n atomic.Int32
		work := func() {
			text, _ := json.Marshal(struct{ A, B map[string][]int }{A: map[string][]int{"a": {1}}})
			slog.New(slog.NewJSONHandler(new(bytes.Buffer), nil)).Info(string(text), "time", time.Now().String())
			n.Store(n.Load() + 1)
		}
		if both(work, work); n.Load() != 2 {
			t.Error("lost an update")
		}
	})
	first := fails(t, subject, explore.Assertion, nil)
	for range 5 {
		if again := fails(t, subject, explore.Assertion, nil); again.String() != first.String() {
			t.Fatal("the same seed gave another report")
		}
	}
}

var (
	sharedLock sync.Mutex
	sharedJobs = sync.OnceValue(func() chan func() {
		jobs := make(chan func())
		for range 2 {
			go func() {
				for job := range jobs {
					job()
				}
			}()
		}
		return jobs
	})
	jobsFromInit = make(chan func())
	deafFromInit = make(chan func())
)

func init() {
	go func() {
		for job := range jobsFromInit {
			job()
		}
	}()
	go func() {
		for range deafFromInit {
			continue
		}
	}()
}

func runOn(jobs chan func(), job func()) {
	done := make(chan struct{})
	jobs <- func() { job(); close(done) }
	<-done
}

// A gatedCounter can be left blocked, and so abandoned, with a package-level lock held.
type gatedCounter struct {
	tokens chan int
	n      atomic.Int32
}

func (g *gatedCounter) Give() bool { return channelQueue(g.tokens).TryPut(1) }

func (g *gatedCounter) Take() {
	sharedLock.Lock()
	defer sharedLock.Unlock()
	<-g.tokens
}

func (g *gatedCounter) Next() (n int32) {
	runOn(sharedJobs(), func() { n = g.n.Add(1) })
	return n
}

func (g *gatedCounter) Lose() (n int32) {
	runOn(sharedJobs(), func() { n = g.n.Load() + 1; g.n.Store(n) })
	return n
}

func (g *gatedCounter) Close() {}

func TestPackageLevelState(t *testing.T) {
	newCounter := func() *gatedCounter { return &gatedCounter{tokens: make(chan int, 1)} }
	t.Run("lock", func(t *testing.T) {
		if report := passes(t, explore.Methods(newCounter, "Give", "Take")); strings.Contains(report.String(), "cut short") {
			t.Error("the search was cut short")
		}
	})
	t.Run("pool", func(t *testing.T) {
		if report := passes(t, explore.Methods(newCounter, "Next", "Give", "Take")); strings.Contains(report.String(), "cut short") {
			t.Error("the search was cut short")
		}
		passes(t, explore.Func(func(*explore.T) { runOn(sharedJobs(), func() {}) }))
	})
	t.Run("a bug behind the pool", func(t *testing.T) {
		atMost(t, fails(t, explore.Methods(newCounter, "Lose"), explore.NotLinearizable, nil), 2, 1)
	})
	t.Run("a deadlock on package-level locks", func(t *testing.T) {
		atMost(t, fails(t, explore.Methods(func() *twoLocks { return &sharedLocks }), explore.Deadlock, nil), 2, 1)
	})
	t.Run("a goroutine from init", func(t *testing.T) {
		passes(t, explore.Func(func(*explore.T) { runOn(jobsFromInit, func() { time.Sleep(time.Millisecond) }) }), explore.Scenarios(4))
		fails(t, explore.Func(func(*explore.T) { runOn(deafFromInit, func() {}) }), explore.Deadlock, nil)
	})
}

var sharedLocks twoLocks

func TestRealIOIsNamed(t *testing.T) {
	refused(t, explore.Func(func(t *explore.T) {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer w.Close()
		_, _ = r.Read(make([]byte, 1))
	}), says("real I/O", "explore.Stress()", "runtime_test.go:"))
}

func TestFilesAndOutput(t *testing.T) {
	passes(t, explore.Func(func(t *explore.T) {
		read := func() {
			fmt.Print("a line with no end")
			if _, err := os.ReadFile("doc.go"); err != nil {
				t.Error(err)
			}
		}
		both(read, read)
	}), explore.Scenarios(3))
}

var (
	lazyTable atomic.Pointer[sync.Map]
	lazyNames map[int]string
)

type lazyUser struct{}

func (lazyUser) Name(n int) string {
	if lazyNames == nil {
		lazyNames = map[int]string{1: "one"}
	}
	return lazyNames[n]
}

func TestFirstUse(t *testing.T) {
	fails(t, explore.Methods(func() lazyUser { return lazyUser{} }), explore.DataRace, nil, explore.Scenarios(20))
	fails(t, explore.Func(func(t *explore.T) {
		var tables [2]*sync.Map
		get := func(i int) func() {
			return func() {
				if tables[i] = lazyTable.Load(); tables[i] == nil {
					tables[i] = new(sync.Map)
					lazyTable.Store(tables[i])
				}
			}
		}
		if both(get(0), get(1)); tables[0] != tables[1] {
			t.Error("two tables")
		}
	}), explore.Assertion, says("two tables"), explore.Scenarios(3))
}

// A loop that reads the same thing over and over looks like a spin until it ends. The scheduler takes
// stock every so often, and must not conclude a livelock from where it finds the goroutine.
func TestBoundedLoopsAreNoLivelock(t *testing.T) {
	var neverSet atomic.Bool
	var rounds atomic.Int32
	for _, reads := range []int{20, 100_000} {
		passes(t, explore.Func(func(*explore.T) {
			for range 3_000_000 / reads {
				for range reads {
					neverSet.Load()
				}
				rounds.Store(0)
			}
		}), explore.MaxSteps(8_000_000), explore.Scenarios(3))
	}
}

func TestClearOfASliceIsAWrite(t *testing.T) {
	numbers := explore.Func(func(*explore.T) {
		s := make([]int, 4)
		var seen int
		both(func() { clear(s) }, func() { seen = s[3] })
		_ = seen
	})
	fails(t, numbers, explore.DataRace, nil)
	pointers := func(cleared int) explore.Subject {
		return explore.Func(func(*explore.T) {
			s := make([]*int, 4)
			both(func() { clear(s[:cleared]) }, func() { s[3] = new(int) })
		})
	}
	fails(t, pointers(4), explore.DataRace, nil)
	passes(t, pointers(3), explore.Exhaustive(2))
}

func TestPoolForgetsWithoutARace(t *testing.T) {
	use := func() { channels.Put(channels.Get()) }
	passes(t, explore.Func(func(*explore.T) { both(use, use) }), explore.Exhaustive(2))
}
