package e2e_test

import "testing"

// startup does before its tests what real packages do. It has a module of its own, since its
// ticker would take part in every other check.
const startup = `package bank

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

var (
	started = time.Now()
	// cachedNow is a cheap clock, as fasthttp and many caches keep.
	cachedNow atomic.Int64
	jobs      = make(chan func())
	expired   atomic.Bool
)

func init() {
	cachedNow.Store(started.UnixNano())
	go func() {
		for now := range time.Tick(time.Second) {
			cachedNow.Store(now.UnixNano())
		}
	}()
	for range 2 {
		go func() {
			for job := range jobs {
				job()
			}
		}()
	}
	time.AfterFunc(1000*time.Hour, func() { expired.Store(true) })
}

func TestMain(m *testing.M) {
	// The kernel stamps the files, so the time between them is real.
	stamp := func() time.Time {
		f, _ := os.CreateTemp("", "")
		defer os.Remove(f.Name())
		defer f.Close()
		info, _ := f.Stat()
		return info.ModTime()
	}
	before := stamp()
	time.Sleep(40 * time.Millisecond)
	if stamp().Sub(before) < 20*time.Millisecond {
		panic("TestMain did not wait for real time")
	}
	up := func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "up") }
	server := httptest.NewServer(http.HandlerFunc(up))
	response, err := (&http.Client{Timeout: time.Minute}).Get(server.URL)
	if err != nil {
		panic(err)
	}
	if body, _ := io.ReadAll(response.Body); string(body) != "up" {
		panic("the server is not up")
	}
	m.Run()
	server.Close()
}

var last = started

func TestCorrect(t *testing.T) {
	explore.Check(t, explore.Func(func(t *explore.T) {
		if time.Since(started) < 0 || time.Now().Before(last) {
			t.Error("the clock went back")
		}
		time.Sleep(time.Minute)
		last = time.Now()
		if age := time.Since(time.Unix(0, cachedNow.Load())); age < 0 || age > 2*time.Second {
			t.Error("the cached clock is off by", age)
		}
		done := make(chan bool)
		jobs <- func() { done <- expired.Load() }
		if <-done {
			t.Error("a timer went off early")
		}
	}), explore.Scenarios(3))
	explore.Check(t, explore.Methods(NewRepairedAccount), explore.Scenarios(20))
}

func TestLostInThePool(t *testing.T) {
	explore.Check(t, explore.Func(func(t *explore.T) {
		account, done := NewAccount(), make(chan bool, 2)
		for range 2 {
			jobs <- func() { account.Deposit(1); done <- true }
		}
		if <-done && <-done && account.Balance() != 2 {
			t.Error("lost a deposit")
		}
	}))
}

func TestStuckBesideTheTicker(t *testing.T) {
	explore.Check(t, explore.Func(func(*explore.T) { <-make(chan int) }))
}

func TestLeakBesideTheTicker(t *testing.T) {
	explore.Check(t, explore.Func(func(*explore.T) { go func() { <-make(chan int) }() }))
}
`

func TestWhatStartsBeforeTheTests(t *testing.T) {
	m := newModule(t, "")
	m.write("bank_test.go", startup)
	m.fails("go test -v -rapid.seed=1 -rapid.nofailfile", "--- PASS: TestCorrect",
		"lost a deposit", "deadlock: the function never returned", "leak: 1 goroutine left")
}
