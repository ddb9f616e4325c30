package run_test

import (
	"encoding/json"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unravel-go/unravel/internal/report"
	"github.com/unravel-go/unravel/internal/run"
	"github.com/unravel-go/unravel/internal/run/function"
	"github.com/unravel-go/unravel/internal/testutil/workertest"
)

var effort = run.Effort{Executions: 200, Cost: 1 << 40, Bound: 2}

func schedulerFor(f func(*function.State)) (*run.Scheduler, run.Binder) {
	options := run.Defaults()
	options.MaxSteps = 4_000_000
	return &run.Scheduler{Options: &options, Counts: new(run.Counts)}, function.WithState(f).Binder(&options)
}

func twice(f func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	wg.Go(f)
	wg.Wait()
}

// ifLost returns a function that goes on to then only under a schedule that loses an update.
func ifLost(then func(*function.State)) func(*function.State) {
	return func(s *function.State) {
		var n atomic.Int32
		twice(func() { n.Store(n.Load() + 1) })
		if n.Load() != 2 {
			then(s)
		}
	}
}

var shared int

func TestEachKindIsFoundAndReplaysFromJSON(t *testing.T) {
	functions := map[report.Kind]func(*function.State){
		report.Assertion: ifLost(func(s *function.State) { s.Log(true, func() string { return "lost" }) }),
		report.Panic:     ifLost(func(*function.State) { panic("lost") }),
		report.Deadlock:  ifLost(func(*function.State) { select {} }),
		report.Leak:      ifLost(func(*function.State) { go func() { select {} }() }),
		report.DataRace:  func(*function.State) { twice(func() { shared++ }) },
		report.Livelock: ifLost(func(*function.State) {
			for {
				shared++
			}
		}),
	}
	workertest.Run(t, func() {
		for kind, f := range functions {
			s, bind := schedulerFor(f)
			found, err := s.Search(bind, run.Plan{Seed: 1}, effort)
			if found.Kind != kind || found.Preemptions != 1 || err != nil {
				t.Errorf("want a %s with one preemption: %+v, %v", kind, found, err)
				continue
			}
			var plan run.Plan
			text, _ := json.Marshal(found.Plan)
			if err := json.Unmarshal(text, &plan); err != nil {
				t.Error(err)
			}
			again, err := s.Replay(bind, plan)
			if again.Kind != kind || again.Failure == nil || again.Misfit != "" || err != nil {
				t.Errorf("the replay of a %s gave %+v, %v", kind, again, err)
			}
		}
	})
}

func TestPassIsCompleteOnlyIfNothingIsLeft(t *testing.T) {
	workertest.Run(t, func() {
		s, bind := schedulerFor(ifLost(func(*function.State) {}))
		for executions, complete := range map[int]bool{1: false, 10_000: true} {
			*s.Counts = run.Counts{}
			effort := run.Effort{Executions: executions, Cost: 1 << 40, Bound: 2, Exhaustive: true}
			out, err := s.Search(bind, run.Plan{}, effort)
			if out.Kind != "" || out.Complete != complete || s.Counts.Judged() != s.Counts.Executions || err != nil {
				t.Errorf("with %d executions: %+v, %+v, %v", executions, out, s.Counts, err)
			}
		}
	})
}

func TestWhatOnlySeemsStuckPasses(t *testing.T) {
	worker := sync.OnceFunc(func() { go func() { select {} }() })
	workertest.Run(t, func() {
		for name, f := range map[string]func(*function.State){
			"a worker that starts on first use": func(*function.State) { worker() },
			"a goroutine that ends later":       func(*function.State) { go time.Sleep(24 * time.Hour) },
			"more sleeps than are waited for": func(*function.State) {
				for range 150_000 {
					time.Sleep(time.Millisecond)
				}
			},
		} {
			s, bind := schedulerFor(f)
			few := run.Effort{Executions: 10, Cost: effort.Cost, Bound: effort.Bound}
			if out, err := s.Search(bind, run.Plan{}, few); out.Kind != "" || s.Counts.Judged() == 0 || err != nil {
				t.Errorf("%s: %+v, %+v, %v", name, out, s.Counts, err)
			}
		}
	})
}

func TestWorkThatATimerStopsGetsAClockThatJumps(t *testing.T) {
	workertest.Run(t, func() {
		s, bind := schedulerFor(func(*function.State) {
			var stop atomic.Bool
			time.AfterFunc(time.Microsecond, func() { stop.Store(true) })
			for !stop.Load() {
				shared++
			}
		})
		s.Options.MaxSteps = run.Defaults().MaxSteps
		out, err := s.Search(bind, run.Plan{}, run.Effort{Executions: 2, Bound: 2})
		if out.Kind != "" || !out.Plan.Pace.JumpyClock || err != nil {
			t.Errorf("%+v, %v", out, err)
		}
	})
}

func TestReplaySaysWhereAScheduleStoppedFitting(t *testing.T) {
	workertest.Run(t, func() {
		s, bind := schedulerFor(ifLost(func(*function.State) { panic("lost") }))
		found, _ := s.Search(bind, run.Plan{}, effort)
		s, bind = schedulerFor(func(*function.State) { twice(func() {}) })
		out, err := s.Replay(bind, found.Plan)
		if out.Kind != "" || out.Misfit == "" || err != nil {
			t.Errorf("%+v, %v", out, err)
		}
	})
}

func TestLongerExecutionsTakeNoMoreMemory(t *testing.T) {
	allocated := func(rounds int) uint64 {
		s, bind := schedulerFor(func(*function.State) {
			var mu sync.Mutex
			twice(func() {
				for range rounds {
					mu.Lock()
					shared++
					mu.Unlock()
				}
			})
		})
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		out, err := s.Search(bind, run.Plan{}, run.Effort{Executions: 4, Bound: 2})
		runtime.ReadMemStats(&after)
		if out.Kind != "" || s.Counts.Judged() != 4 || err != nil {
			t.Errorf("%+v, %+v, %v", out, s.Counts, err)
		}
		return after.TotalAlloc - before.TotalAlloc
	}
	workertest.Run(t, func() {
		allocated(40_000) // the recorder keeps its memory
		if short, long := allocated(40_000), allocated(400_000); long > short+1<<20 {
			t.Errorf("ten times the steps allocate %d bytes, against %d", long, short)
		}
	})
}

func TestEachExecutionIsCountedOnce(t *testing.T) {
	var counts, total run.Counts
	for _, c := range []struct {
		result run.Result
		reason string
	}{
		{reason: "too hard"},
		{},
		{result: run.Result{Livelock: true}, reason: "too hard"},
		{result: run.Result{OutOfTime: true}},
	} {
		counts.Begin()
		if c.reason != "" {
			counts.NotJudged(c.reason)
		}
		counts.Passed(&c.result)
	}
	total.Add(counts)
	total.Add(counts)
	if total.Judged() != 2 || total.Unjudged["too hard"] != 2 || total.OutOfSteps != 2 || total.OutOfTime != 2 {
		t.Errorf("%+v", total)
	}
}
