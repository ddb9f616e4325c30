// These tests have never heard of unravel. The name of each says what its verdict is to be.
package existing

import (
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
)

var server *httptest.Server

func TestMain(m *testing.M) {
	server = httptest.NewServer(http.NotFoundHandler())
	code := m.Run()
	server.Close()
	os.Exit(code)
}

// lostUpdate reports whether one of two increments was lost.
func lostUpdate() bool {
	var n atomic.Int32
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() { n.Store(n.Load() + 1) })
	}
	wg.Wait()
	return n.Load() != 2
}

func TestPassSequential(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"a", "a", "b c"} {
		t.Run(name, func(t *testing.T) { t.Log(t.Name()) })
	}
}

func TestPassTesting(t *testing.T) {
	t.Setenv("EXISTING", t.Name())
	dir := t.TempDir()
	var ended atomic.Int32
	t.Cleanup(func() {
		if entries, _ := os.ReadDir(dir); ended.Load() != 2 || len(entries) != 2 || t.Context().Err() == nil {
			t.Errorf("%d subtests ended, and left %v", ended.Load(), entries)
		}
	})
	for _, name := range []string{"x", "y"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if err := os.Mkdir(dir+"/"+name, 0o777); err != nil || t.Name() != os.Getenv("EXISTING")+"/"+name {
				t.Fatal(t.Name(), err)
			}
			ended.Add(1)
		})
	}
}

func TestPassServerOfTestMain(t *testing.T) {
	response, err := server.Client().Get(server.URL)
	if err != nil || response.StatusCode != http.StatusNotFound {
		t.Fatal(response, err)
	}
	response.Body.Close()
}

func TestPassGoleak(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreAnyFunction("net/http.(*Server).Serve"))
	before := runtime.NumGoroutine()
	done := make(chan bool)
	go func() { <-done }()
	if runtime.NumGoroutine() != before+1 {
		t.Error("the goroutine is not counted")
	}
	close(done)
}

func TestPassSynctest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var woke atomic.Bool
		time.AfterFunc(time.Hour, func() { woke.Store(true) })
		time.Sleep(time.Hour)
		synctest.Wait()
		if start.Year() > 2000 || time.Since(start) != time.Hour || !woke.Load() {
			t.Error(start, time.Since(start), woke.Load())
		}
	})
}

func TestPassClockMoves(t *testing.T) {
	if start := time.Now(); time.Since(start) <= 0 {
		t.Error("no time has passed")
	}
}

// A stall within Reset leaves the ticker due before it is set.
func TestPassTickerSetLate(*testing.T) {
	ticker := time.NewTicker(time.Hour)
	defer ticker.Stop()
	ticker.Stop()
	var wg sync.WaitGroup
	for range 2 {
		wg.Go(func() { <-ticker.C })
	}
	time.Sleep(time.Millisecond)
	ticker.Reset(time.Millisecond)
	wg.Wait()
}

func TestPassPoolWithoutCollector(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	var pool sync.Pool
	for range 10 {
		pool.Put(t)
	}
	if pool.Get() == nil {
		t.Error("the pool is empty")
	}
}

func TestPassStackDump(t *testing.T) {
	done := make(chan bool)
	defer close(done)
	go func() { <-done }()
	time.Sleep(time.Second)
	dump := make([]byte, 1<<16)
	text := string(dump[:runtime.Stack(dump, true)])
	if !strings.Contains(text, " [running]:\n") || !strings.Contains(text, " [chan receive]:\n") {
		t.Error(text)
	}
}

func TestPassUsualLeak(*testing.T) {
	go func() { <-make(chan bool) }()
	lostUpdate()
}

var registered bool

func TestPassRunsOnlyOnce(t *testing.T) {
	if registered {
		panic("registered twice")
	}
	registered = true
	lostUpdate()
}

func fixedPath(t *testing.T) {
	if err := os.Mkdir("fixed", 0o777); err != nil {
		t.Fatal(err)
	}
	defer os.Remove("fixed")
	lostUpdate()
}

func TestPassFixedPath(t *testing.T)    { fixedPath(t) }
func TestPassFixedPathToo(t *testing.T) { fixedPath(t) }

func TestFailLostUpdate(t *testing.T) {
	t.Run("inner", func(t *testing.T) {
		if lostUpdate() {
			t.Fatal("lost an update")
		}
	})
}

func TestFailPrints(t *testing.T) {
	if lostUpdate() {
		log.Print("one is missing")
		t.FailNow()
	}
}

func TestFailInPlainGo(t *testing.T) { t.Error("always wrong") }

func TestFailByDefaultOnly(t *testing.T) {
	first := make(chan int, 2)
	go func() { first <- 1 }()
	go func() { first <- 2 }()
	if <-first == 1 {
		t.Error("the first came first")
	}
}

func TestFailExits(*testing.T) {
	if lostUpdate() {
		log.Fatal("giving up")
	}
}

func TestFailPanics(*testing.T) {
	if lostUpdate() {
		panic("out of step")
	}
}

func TestFailHangs(*testing.T) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for lost := lostUpdate(); lost; {
		<-ticker.C
	}
}

func TestFailRace(*testing.T) {
	var wg sync.WaitGroup
	n := 0
	wg.Go(func() { n++ })
	wg.Go(func() { n++ })
	wg.Wait()
}

func TestFailLeak(*testing.T) {
	result := make(chan bool)
	go func() { result <- true }()
	if !lostUpdate() {
		<-result
	}
}

func TestFailStalled(t *testing.T) {
	done := make(chan bool, 1)
	go func() { done <- true }()
	select {
	case <-done:
	case <-time.After(2 * time.Millisecond):
		t.Error("timed out")
	}
}

func TestSkipItself(t *testing.T) { t.Skip("not today") }

var setUp bool

func TestPassSetsUp(*testing.T) { setUp = true }

func TestSkipNeedsEarlierTest(t *testing.T) {
	if !setUp {
		t.Error("nothing was set up")
	}
}

func TestSkipNotSimulated(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		t.Fatal(err)
	}
	file.Close()
}

func TestSkipCountsAllocations(t *testing.T) {
	pool := sync.Pool{New: func() any { return new([64]byte) }}
	if n := testing.AllocsPerRun(2, func() { pool.Put(pool.Get()) }); n > 0 {
		t.Error("it allocates")
	}
}

func TestSkipOnlyInPlainGo(t *testing.T) {
	if strings.Contains(os.Getenv("TMPDIR"), "unravel-") {
		t.Error("this is a worker")
	}
}
