package search_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unravel-go/unravel/internal/instrument"
	"github.com/unravel-go/unravel/internal/sim"
	"github.com/unravel-go/unravel/internal/sim/search"
)

// inWorker reports whether this process can run executions. If not, it has run the
// test in one that can.
func inWorker(t *testing.T) bool {
	if os.Getenv(instrument.WorkerVariable) != "" {
		return true
	}
	binary, err := instrument.TestBinary()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(binary, "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=5m", fmt.Sprint("-test.short=", testing.Short()))
	cmd.Env = append(os.Environ(), instrument.WorkerVariable+"=1", "GOMAXPROCS=1")
	output, err := cmd.CombinedOutput()
	if t.Logf("\n%s", output); err != nil {
		t.Fail()
	}
	return false
}

// A program is a list of calls for each goroutine.
type program [][]call

type call struct{ op, on int }

const ops = 15

type shared struct {
	atomics [2]atomic.Int64
	plain   [2]int64
	locks   [2]sync.Mutex
	rw      sync.RWMutex
	chans   [2]chan int64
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
	}
	return 0
}

// tooMany is the number of executions at which a program is given up.
const tooMany = 10_000

// outcomes runs every schedule that a search yields. An outcome has the results and
// the final state.
func (p program) outcomes(opts search.Options) (outcomes map[string]sim.Schedule, executions int) {
	outcomes = map[string]sim.Schedule{}
	var s search.Search
	s.Reset(opts)
	for schedule, _, more := s.Next(); more && executions < tooMany; schedule, _, more = s.Next() {
		state := &shared{chans: [2]chan int64{make(chan int64), make(chan int64, 1)}}
		results := make([][]int64, len(p))
		r := sim.Begin(sim.Config{Schedule: schedule, Stall: time.Second})
		for g, calls := range p {
			r.Go(func() {
				for i, c := range calls {
					n := 10*g + i
					r.Call(n, 0)
					sim.Unmute()
					result := state.do(c, int64(n+1))
					sim.Mute()
					r.Returned(n)
					results[g] = append(results[g], result)
				}
			})
		}
		r.Settle()
		r.End()
		s.Observe(r)
		outcomes[fmt.Sprint(results, state.atomics[0].Load(), state.atomics[1].Load(), state.plain)] = slices.Clone(r.Taken)
		executions++
	}
	return outcomes, executions
}

func TestPruningLosesNoOutcome(t *testing.T) {
	if !inWorker(t) {
		return
	}
	programs := 400
	if testing.Short() {
		programs = 60
	}
	random := rand.New(rand.NewPCG(1, 2))
	pruned, all := 0, 0
	for range programs {
		p := make(program, 2+random.IntN(2))
		kinds := random.Perm(ops)[:2+random.IntN(4)]
		for g := range p {
			for range 1 + random.IntN(5-len(p)) {
				p[g] = append(p[g], call{kinds[random.IntN(len(kinds))], random.IntN(2)})
			}
		}
		opts := search.Options{Bound: random.IntN(3), Exhaustive: true}
		got, some := p.outcomes(opts)
		shared := map[string]sim.Schedule{}
		for part := range 3 {
			outcomes, _ := p.outcomes(search.Options{Bound: opts.Bound, Exhaustive: true, Part: part, Parts: 3})
			maps.Copy(shared, outcomes)
		}
		if some < tooMany && len(shared) != len(got) {
			t.Errorf("program %v: its parts find %d outcomes, and the whole search %d", p, len(shared), len(got))
		}
		opts.Unpruned = true
		want, every := p.outcomes(opts)
		if every == tooMany {
			continue
		}
		pruned, all = pruned+some, all+every
		for _, outcome := range slices.Sorted(maps.Keys(want)) {
			if _, ok := got[outcome]; !ok {
				t.Errorf("program %v with %d preemptions: pruning loses %s, of schedule %v", p, opts.Bound, outcome, want[outcome])
				break
			}
		}
		if len(got) > len(want) {
			t.Errorf("program %v: pruning finds %d outcomes, and enumeration only %d", p, len(got), len(want))
		}
	}
	if t.Logf("%d executions with pruning, %d without", pruned, all); pruned*2 > all {
		t.Error("pruning prunes little")
	}
}
