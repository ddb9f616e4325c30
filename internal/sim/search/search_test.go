package search_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/search"
	"github.com/unravel-go/unravel/internal/testutil/workertest"
)

// A program is a list of calls for each goroutine.
type program [][]call

type call struct{ op, on int }

const ops = 27

type shared struct {
	atomics  [2]atomic.Int64
	plain    [2]int64
	locks    [2]sync.Mutex
	rw       sync.RWMutex
	chans    [2]chan int64
	values   [2]atomic.Value
	pointers [2]atomic.Pointer[int64]
	contexts [2]context.Context
	cancels  [2]context.CancelFunc
	paths    [2]string
}

func (s *shared) do(c call, value int64) int64 {
	a, ch, lock := &s.atomics[c.on], s.chans[c.on], &s.locks[c.on]
	switch c.op {
	case 0:
		return a.Load()
	case 1:
		a.Store(value)
	case 2:
		if old := a.Load(); a.CompareAndSwap(old, old+value) {
			return 1
		}
	case 3:
		if a.Load() != 0 {
			return s.atomics[1-c.on].Add(value)
		}
	case 4:
		s.plain[c.on] += value
	case 5:
		lock.Lock()
		defer lock.Unlock()
		s.plain[c.on] = s.plain[c.on]*3 + value
		return s.plain[c.on]
	case 6:
		lock.Lock()
		defer lock.Unlock()
		s.locks[1-c.on].Lock()
		defer s.locks[1-c.on].Unlock()
	case 7:
		if lock.TryLock() {
			defer lock.Unlock()
			return 1
		}
	case 8:
		ch <- value
	case 9:
		return <-ch
	case 10:
		select {
		case v := <-ch:
			return v
		case s.chans[1-c.on] <- value:
			return -1
		default:
		}
	case 11:
		s.rw.RLock()
		defer s.rw.RUnlock()
		return a.Load()
	case 12:
		s.rw.Lock()
		defer s.rw.Unlock()
		return a.Add(value)
	case 13:
		go a.Add(value)
	case 14:
		runtime.Gosched()
	case 15:
		return s.plain[c.on]
	case 16:
		return a.Swap(value)
	case 17:
		return a.Or(1<<(value%8)) + s.atomics[1-c.on].And(^value)
	case 18:
		if s.values[c.on].Load() == nil {
			s.values[c.on].Store(value)
			return 1
		}
	case 19:
		if old, ok := s.values[c.on].Swap(value).(int64); ok && s.values[1-c.on].CompareAndSwap(nil, value) {
			return old
		}
	case 20:
		if !s.pointers[c.on].CompareAndSwap(nil, &value) {
			return *s.pointers[c.on].Swap(&value)
		}
	case 21:
		s.cancels[c.on]()
	case 22:
		return truth(s.contexts[c.on].Err() != nil)
	case 23:
		select {
		case <-s.contexts[c.on].Done():
			return 1
		default:
		}
	case 24:
		_, err := os.Stat(s.paths[c.on])
		return truth(err != nil && os.Mkdir(s.paths[c.on], 0o700) == nil)
	case 25:
		return truth(os.Remove(s.paths[c.on]) == nil)
	case 26:
		for range 6 { // it looks like a spin until it ends
			a.Load()
		}
		a.Store(a.Load() + value)
	}
	return 0
}

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

func (p program) usesFiles() bool {
	return slices.ContainsFunc(slices.Concat(p...), func(c call) bool { return c.op == 24 || c.op == 25 })
}

// firstLike returns the first goroutine that is the very same list of calls as g.
func (p program) firstLike(g int) int {
	return slices.IndexFunc(p, func(calls []call) bool { return &calls[0] == &p[g][0] })
}

func (p program) sortAmongLike(results [][]int64) {
	for g := range results {
		results[g] = slices.Insert(results[g], 0, int64(p.firstLike(g)))
	}
	slices.SortFunc(results, slices.Compare)
}

func (p program) newState(dir string) *shared {
	s := &shared{chans: [2]chan int64{make(chan int64), make(chan int64, 1)}}
	for i := range 2 {
		s.contexts[i], s.cancels[i] = context.WithCancel(context.Background())
		s.paths[i] = filepath.Join(dir, fmt.Sprint(i))
		if p.usesFiles() {
			_ = os.Remove(s.paths[i]) // the last execution may not have made it
		}
	}
	return s
}

// tooMany is the number of executions at which a program is given up.
const tooMany = 5000

// race is the outcome of an execution that has one.
const race = "data race"

// outcomes runs every schedule that a search yields. An outcome has the results and the final state.
// Unless races are ignored, only they are outcomes. Calls that are marked give the search more to go by.
func (p program) outcomes(
	dir string, opts search.Options, marked bool,
) (outcomes map[string]sim.Schedule, executions int) {
	outcomes = map[string]sim.Schedule{}
	var s search.Search
	s.Reset(opts)
	for attempt, more := s.Next(); more && executions < tooMany && outcomes[race] == nil; attempt, more = s.Next() {
		state, results := p.newState(dir), make([][]int64, len(p))
		r := sim.Begin(sim.Config{Schedule: attempt.Schedule, Stall: time.Second, IgnoreRaces: opts.IgnoreRaces})
		for g, calls := range p {
			r.Go(func() {
				for i, c := range calls {
					n := 10*g + i
					if marked {
						r.Call(n, 0)
					}
					sim.Unmute()
					result := state.do(c, int64(10*p.firstLike(g)+i+1))
					sim.Mute()
					if marked {
						r.Returned(n)
					}
					results[g] = append(results[g], result)
				}
			})
		}
		r.Settle()
		r.End()
		s.Observe(r)
		executions++
		if opts.Shallow { // it does not matter which of two like goroutines got what
			p.sortAmongLike(results)
		}
		if opts.IgnoreRaces {
			outcome := fmt.Sprint(results, state.atomics[0].Load(), state.atomics[1].Load(), state.plain)
			outcomes[outcome] = slices.Clone(r.Taken)
		} else if r.Race != nil {
			outcomes[race] = append(sim.Schedule{}, r.Taken...)
		}
	}
	return outcomes, executions
}

func randomProgram(random *rand.Rand, always ...int) program {
	p := make(program, 2+random.IntN(2))
	kinds := append(random.Perm(ops)[:2+random.IntN(4)], always...)
	for g := range p {
		for range 1 + random.IntN(5-len(p)) {
			p[g] = append(p[g], call{kinds[random.IntN(len(kinds))], random.IntN(2)})
		}
	}
	return p
}

func programs(n int) int {
	if testing.Short() {
		return n / 8
	}
	return n
}

func TestPruningLosesNoOutcome(t *testing.T) {
	workertest.Run(t, func() {
		dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
		pruned, all := 0, 0
		for i := range programs(480) {
			p, marked := randomProgram(random), i%2 == 0
			opts := search.Options{Bound: random.IntN(3), Exhaustive: true, IgnoreRaces: true}
			got, some := p.outcomes(dir, opts, marked)
			inParts := map[string]sim.Schedule{}
			for part := range 3 {
				opts := opts
				opts.Part, opts.Parts = part, 3
				outcomes, _ := p.outcomes(dir, opts, marked)
				maps.Copy(inParts, outcomes)
			}
			if some < tooMany && len(inParts) != len(got) {
				t.Errorf("program %v: its parts find %d outcomes, and the whole search %d", p, len(inParts), len(got))
			}
			opts.Unpruned = true
			want, every := p.outcomes(dir, opts, marked)
			if every == tooMany {
				continue
			}
			pruned, all = pruned+some, all+every
			for _, outcome := range slices.Sorted(maps.Keys(want)) {
				if _, ok := got[outcome]; !ok {
					t.Errorf("program %v with %d preemptions: pruning loses %s, of schedule %v",
						p, opts.Bound, outcome, want[outcome])
					break
				}
			}
			if len(got) > len(want) {
				t.Errorf("program %v: pruning finds %d outcomes, and enumeration only %d", p, len(got), len(want))
			}
		}
		t.Logf("%d executions with pruning, %d without", pruned, all)
		if pruned*2 > all {
			t.Error("pruning prunes little")
		}
	})
}

func TestPruningLosesNoRace(t *testing.T) {
	workertest.Run(t, func() {
		dir, random := t.TempDir(), rand.New(rand.NewPCG(3, 4))
		racy, total := 0, programs(400)
		for i := range total {
			p, marked := randomProgram(random, 4, 15), i%2 == 0
			opts := search.Options{Bound: 1 + random.IntN(2), Exhaustive: true}
			got, _ := p.outcomes(dir, opts, marked)
			opts.Unpruned = true
			want, _ := p.outcomes(dir, opts, marked)
			if len(got) < len(want) {
				t.Errorf("program %v with %d preemptions: pruning loses the race of schedule %v",
					p, opts.Bound, want[race])
			}
			racy += len(want)
		}
		if racy < total/10 || racy > total*9/10 {
			t.Errorf("%d of %d programs have a race, so one kind is hardly tested", racy, total)
		}
	})
}

func TestSkippingTwinsLosesNoOutcome(t *testing.T) {
	workertest.Run(t, func() {
		dir, random := t.TempDir(), rand.New(rand.NewPCG(5, 6))
		skipping, all := 0, 0
		for range programs(400) {
			p := randomProgram(random)
			p[len(p)-1] = p[0]
			opts := search.Options{Bound: 1, Shallow: true, IgnoreRaces: true}
			want, every := p.outcomes(dir, opts, true)
			for n := range 10 * len(p) {
				opts.Twins = append(opts.Twins, 10*p.firstLike(n/10)+n%10)
			}
			got, some := p.outcomes(dir, opts, true)
			skipping, all = skipping+some, all+every
			for _, outcome := range slices.Sorted(maps.Keys(want)) {
				if _, ok := got[outcome]; !ok {
					t.Errorf("program %v: skipping twins loses %s, of schedule %v", p, outcome, want[outcome])
					break
				}
			}
		}
		if skipping*4 > all*3 {
			t.Errorf("%d executions are left of %d, so little is skipped", skipping, all)
		}
	})
}

func TestDrawnPreemptionsFit(t *testing.T) {
	workertest.Run(t, func() {
		var n atomic.Int64
		add := func() {
			sim.Unmute()
			n.Store(n.Load() + 1)
			n.Store(n.Load() + 1)
			sim.Mute()
		}
		places := map[sim.Point]bool{}
		for draw := range 256 {
			var s search.Search
			s.Reset(search.Options{Bound: 2, Drawn: []search.Draw{search.Draw(draw)}})
			for range 2 {
				attempt, _ := s.Next()
				r := sim.Begin(sim.Config{Schedule: attempt.Schedule})
				r.Go(add)
				r.Go(add)
				r.Go(add)
				r.Settle()
				r.End()
				s.Observe(r)
				if !slices.Equal(r.Taken, attempt.Schedule) {
					t.Errorf("draw %d gave %v, of which %v fitted", draw, attempt.Schedule, r.Taken)
				}
				for _, choice := range r.Taken {
					places[choice.Point] = true
				}
			}
		}
		if len(places) < 3 {
			t.Errorf("the draws reach only %d points", len(places))
		}
	})
}
