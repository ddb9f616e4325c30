package sim_test

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unravel-go/unravel/internal/instrument/hook"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/testutil/workertest"
)

// start runs each function in a goroutine, until nothing more happens. The caller is to end the execution.
func start(config sim.Config, functions ...func()) *sim.Run {
	config.Function, config.MaxSteps = true, 1_000_000
	r := sim.Begin(config)
	for _, f := range functions {
		r.Go(func() {
			sim.Unmute()
			f()
		})
	}
	r.Await(sim.ManyTicks, func() bool { return r.Left() == 0 })
	return r
}

func execute(config sim.Config, functions ...func()) *sim.Run {
	r := start(config, functions...)
	r.End()
	return r
}

// first returns the point of the first step of a kind.
func first(r *sim.Run, kind hook.Kind) sim.Point {
	at := slices.IndexFunc(r.Events, func(e sim.Event) bool { return e.Kind == kind })
	return r.PointOf(&r.Events[at])
}

func holdAt(at sim.Point) sim.Schedule {
	return sim.Schedule{{Point: at, Departure: sim.Departure{Hold: true}}}
}

var scratch [2]int

// addTwice has two goroutines take some other steps, and then add one in two steps.
func addTwice(config sim.Config, otherSteps int) (r *sim.Run, sum int32) {
	var n atomic.Int32
	add := func(g int) func() {
		return func() {
			for i := range otherSteps {
				scratch[g] = i
			}
			n.Store(n.Load() + 1)
		}
	}
	return execute(config, add(0), add(1)), n.Load()
}

func TestChoicesHoldWhateverElseChanges(t *testing.T) {
	workertest.Run(t, func() {
		r, sum := addTwice(sim.Config{}, 0)
		if sum != 2 || len(r.Taken) > 0 || r.Preemptions > 0 {
			t.Errorf("by default the sum is %d, with the choices %v", sum, r.Taken)
		}
		schedule := holdAt(first(r, hook.Store))
		for name, c := range map[string]struct {
			config     sim.Config
			otherSteps int
		}{
			"as it was":          {},
			"after other steps":  {otherSteps: 100},
			"past the recording": {sim.Config{Record: 10}, 100},
			"with no recording":  {sim.Config{Record: -1}, 100_000},
			"without accesses":   {sim.Config{SyncOnly: true}, 100_000},
			"traced":             {sim.Config{Trace: true}, 100_000},
		} {
			c.config.Schedule = schedule
			r, sum := addTwice(c.config, c.otherSteps)
			if sum != 1 || !slices.Equal(r.Taken, schedule) {
				t.Errorf("%s: the sum is %d, with the choices %v", name, sum, r.Taken)
			}
		}
	})
}

func TestChoiceThatIsNeverReachedLeavesTheRest(t *testing.T) {
	workertest.Run(t, func() {
		r, _ := addTwice(sim.Config{}, 0)
		fits := holdAt(first(r, hook.Store))[0]
		tooLate := fits
		tooLate.Visit++
		r, sum := addTwice(sim.Config{Schedule: sim.Schedule{tooLate, fits}}, 0)
		if missed, _ := r.Missed(); missed != tooLate || sum != 1 {
			t.Errorf("the sum is %d, and it missed %v", sum, missed)
		}
	})
}

func TestLongTraceKeepsItsChoiceAndItsLength(t *testing.T) {
	workertest.Run(t, func() {
		var n atomic.Int32
		work := func() {
			for range 2 * sim.DefaultRecord {
				n.Add(1)
			}
		}
		early := first(execute(sim.Config{}, work, work), hook.Store)
		r := execute(sim.Config{Schedule: holdAt(early), Trace: true}, work, work)
		if !slices.ContainsFunc(r.Events, func(e sim.Event) bool { return e.Chosen }) {
			t.Error("the choice was left out")
		}
		if len(r.Events) > sim.DefaultRecord || r.Position() < r.Steps || r.Index(r.Position()-1) != len(r.Events)-1 {
			t.Errorf("%d events stand for %d, of %d steps", len(r.Events), r.Position(), r.Steps)
		}
	})
}

func TestRaceNeedsBothAccessesAtOnce(t *testing.T) {
	workertest.Run(t, func() {
		var mu sync.Mutex
		bare := func() { scratch[0] = 1 }
		locked := func() {
			mu.Lock()
			defer mu.Unlock()
			bare()
		}
		for name, c := range map[string]struct {
			a, b func()
			race bool
		}{
			"no lock":    {bare, bare, true},
			"one lock":   {locked, bare, true},
			"both lock":  {locked, locked, false},
			"next words": {bare, func() { scratch[1] = 1 }, false},
		} {
			r := execute(sim.Config{}, c.a, c.b)
			if r.Race != nil {
				t.Errorf("%s: a race under the default schedule", name)
			}
			r = execute(sim.Config{Schedule: holdAt(first(r, hook.Write))}, c.a, c.b)
			if (r.Race != nil) != c.race || len(r.Taken) != 1 {
				t.Errorf("%s: the race is %v, with the choices %v", name, r.Race, r.Taken)
			}
		}
	})
}

func TestClockMovesOnlyAtRestAndNeverBack(t *testing.T) {
	workertest.Run(t, func() {
		var woken []time.Duration
		sleep := func(d time.Duration) func() {
			return func() {
				began := time.Now()
				time.Sleep(d)
				woken = append(woken, time.Since(began))
			}
		}
		end := execute(sim.Config{}, sleep(time.Hour), sleep(time.Nanosecond), sleep(time.Minute)).Now()
		if !slices.Equal(woken, []time.Duration{time.Nanosecond, time.Minute, time.Hour}) {
			t.Error("they woke after", woken)
		}
		if next := execute(sim.Config{}).Start; next < end {
			t.Errorf("the next execution began %v earlier", time.Duration(end-next))
		}
	})
}

func TestYearsPassQuicklyBesideATickerThatLasts(t *testing.T) {
	var ticks int
	var last time.Time
	if sim.Controlled() {
		go func() {
			for last = range time.Tick(time.Hour) {
				ticks++
			}
		}()
	}
	workertest.Run(t, func() {
		const decade = 10 * 365 * 24 * time.Hour
		r := sim.Begin(sim.Config{MaxSteps: 1_000_000, Patient: true})
		r.RunTimers(r.Now() + int64(decade))
		r.End()
		if ticks == 0 || ticks > 2000 {
			t.Errorf("it ticked %d times, last at %v", ticks, last)
		}
	})
}

func TestHowExecutionsEnd(t *testing.T) {
	workertest.Run(t, func() {
		if r := execute(sim.Config{}, func() { panic("now") }); r.Panic == nil || r.Panic.Value != "now" {
			t.Error("the panic is", r.Panic)
		}
		endless := func() {
			for {
				scratch[0]++
			}
		}
		if r := execute(sim.Config{Patient: true}, endless); !r.Livelock {
			t.Error("an endless loop is no livelock")
		}

		var mu sync.Mutex
		r := start(sim.Config{}, func() { mu.Lock(); select {} }, mu.Lock)
		remaining := r.Remaining()
		r.End()
		if len(remaining) != 2 || remaining[0].OnMutex() || !remaining[1].OnMutex() {
			t.Errorf("%+v remain", remaining)
		}
		if !mu.TryLock() {
			t.Error("the lock stayed shut for the next execution")
		}
	})
}

func TestSelectFollowsTheSchedule(t *testing.T) {
	workertest.Run(t, func() {
		taken := 0
		sendToEither := func() {
			a, b := make(chan int, 1), make(chan int, 1)
			select {
			case a <- 0:
				taken = 1
			case b <- 0:
				taken = 2
			}
		}
		at := first(execute(sim.Config{}, sendToEither), hook.Choose)
		usual := taken
		for chosen, want := range []int{usual, 1, 2, usual} { // the last is out of range
			choice := sim.Choice{Point: at, Departure: sim.Departure{Case: int32(chosen)}}
			execute(sim.Config{Schedule: sim.Schedule{choice}}, sendToEither)
			if taken != want {
				t.Errorf("a choice of case %d took case %d", chosen, taken)
			}
		}
	})
}
