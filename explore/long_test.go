package explore_test

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/unravel-go/unravel/explore"
)

// These are small forms of the long executions in the benchmarks. Each is too long to record whole.

// twiceAtOnce runs a function in two goroutines, deep within an execution.
var twiceAtOnce = map[string]func(t *explore.T, f func()){
	"after 100 requests": func(t *explore.T, f func()) {
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				f()
			}
		}))
		defer server.Close()
		check := func(response *http.Response, err error) {
			if err != nil {
				t.Fatal(err)
			}
			response.Body.Close()
		}
		for range 100 {
			check(server.Client().Head(server.URL))
		}
		post := func() { check(server.Client().Post(server.URL, "", nil)) }
		both(post, post)
	},
	"among 300 goroutines": func(_ *explore.T, f func()) {
		var wg sync.WaitGroup
		for i := range 300 {
			wg.Go(func() {
				loop := counter()
				for loop.Add(1) < 200 {
					continue
				}
				if i%100 == 0 && i > 0 {
					f()
				}
			})
		}
		wg.Wait()
	},
}

func TestBugsDeepInLongExecutions(t *testing.T) {
	for name, twice := range twiceAtOnce {
		t.Run(name, func(t *testing.T) {
			lose := fails(t, explore.Func(func(t *explore.T) {
				n := counter()
				twice(t, func() { n.Store(n.Load() + 1) })
				if n.Load() != 2 {
					t.Error("lost an update")
				}
			}), explore.Assertion, says("lost an update"), explore.Scenarios(3))
			atMost(t, lose, 1, 1)
			fails(t, explore.Func(func(t *explore.T) {
				n := new(int)
				twice(t, func() { *n++ })
			}), explore.DataRace, says("long_test.go:"), explore.Scenarios(1))
			passes(t, explore.Func(func(t *explore.T) {
				n := counter()
				twice(t, func() { n.Add(1) })
			}), explore.Scenarios(2))
		})
	}
}

func TestPassCountsExecutionsThatRanOutOfSteps(t *testing.T) {
	sometimesEndless := explore.Func(func(*explore.T) {
		n := counter()
		add := func() { n.Store(n.Load() + 1) }
		both(add, add)
		for work := counter(); n.Load() != 2; {
			work.Add(1)
		}
	})
	report := passes(t, sometimesEndless, explore.Scenarios(2), explore.MaxSteps(50_000), explore.Ignore(explore.Livelock))
	if report.OutOfSteps == 0 || report.OutOfSteps == report.Executions || report.Unjudged+report.OutOfTime > 0 {
		t.Errorf("%+v", report)
	}
	contains(t, report.String(), "more showed nothing", "ran out of steps")
}

func TestPassCountsExecutionsThatWereNotJudged(t *testing.T) {
	report := passes(t, explore.Func(func(*explore.T) {
		n := counter()
		add := func() { n.Store(n.Load() + 1) }
		both(add, add)
		if n.Load() != 2 {
			panic("set aside")
		}
	}), explore.Scenarios(2), explore.Ignore(explore.Panic))
	if report.Unjudged == 0 || report.Unjudged == report.Executions || report.OutOfSteps+report.OutOfTime > 0 {
		t.Errorf("%+v", report)
	}
	contains(t, report.String(), "not judged: a panic that was set aside")
}

func TestNothingJudgedIsNoPass(t *testing.T) {
	t.Run("out of time", func(t *testing.T) {
		refused(t, explore.Func(func(*explore.T) {
			for range 100_000_000 {
				time.Sleep(time.Microsecond)
			}
		}), says("next to nothing was checked", "ran out of time"))
	})
	t.Run("out of steps", func(t *testing.T) {
		refused(t, explore.Func(func(*explore.T) {
			for work := counter(); ; {
				work.Add(1)
			}
		}), says("next to nothing was checked", "ran out of steps"),
			explore.Scenarios(1), explore.MaxSteps(50_000), explore.Ignore(explore.Livelock))
	})
}
