package linearize_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/unravel-go/unravel/internal/testutil/historytest"
	"github.com/unravel-go/unravel/internal/testutil/shortrun"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

func TestLostUpdateIsExplained(t *testing.T) {
	// An input is an amount to add, and an output the sum before it.
	m := model.Model[int, int, int]{
		Init:    func() int { return 0 },
		Step:    func(s, in, out int) (int, bool) { return s + in, out == s },
		Allowed: func(s, _ int) []int { return []int{s} },
	}
	h := linearize.History[int, int]{
		{Input: 5, Output: 2, Start: 0, End: 2},
		{Input: 2, Output: 0, Start: 1, End: 3},
		{Input: 0, Output: 7, Start: 4, End: 5},
	}
	c := linearize.NewChecker(m)
	orders := [][]int{nil, {1, 0, 2}, {0, 1, 2}}
	allocs := testing.AllocsPerRun(10, func() {
		for _, order := range orders {
			if r, err := c.CheckOrder(t.Context(), h, order); r.Verdict != linearize.Ok {
				t.Fatalf("order %v: got %v, %v", order, r, err)
			}
		}
	})
	if allocs > 0 {
		t.Errorf("an easy history took %v allocations", allocs)
	}

	h[2].Output = 5
	r, v, err := c.Explain(t.Context(), h)
	const want = "no order explains 0 = 5; the model allows 0 = 7"
	if r.Verdict != linearize.Illegal || v.Call != 2 || v.String() != want {
		t.Errorf("got %v, %v, %v; want %s", r, v, err, want)
	}
}

func TestMain(m *testing.M) {
	shortrun.Without("TestLongHistories", "TestPorcupineConfirmsLongAndRealHistories", "Test.*Clients.*", "TestHundreds.*")
	// Porcupine waits for ever for a goroutine that a model has ended.
	goleak.VerifyTestMain(m, goleak.IgnoreTopFunction("github.com/anishathalye/porcupine.checkParallel"))
}

func expect[S, I, O any](t *testing.T, want linearize.Verdict, m model.Model[S, I, O], h linearize.History[I, O]) {
	t.Helper()
	if got, err := linearize.Check(t.Context(), m, h); got.Verdict != want {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestEtcdLogsGetPorcupinesLabels(t *testing.T) {
	for _, log := range historytest.EtcdLogs(t) {
		expect(t, log.Want, model.CASRegister(historytest.Unset), historytest.ReadEtcdLog(t, log.Path))
	}
}

func TestLongHistories(t *testing.T) {
	register := model.CASRegister(0)
	for _, tc := range []struct {
		name   string
		model  model.Model[int, input, output]
		values int
		shape  shape
	}{
		{"many checkpoints", register, 5, shape{Calls: 30_000, Clients: 5}},
		{"many timed out", register, 5, shape{Calls: 3000, Clients: 5, TimedOut: 150}},
		{"many different timed out", register, 1e6, shape{Calls: 3000, Clients: 5, TimedOut: 150}},
		{"no hints", historytest.Unhinted(register), 5, shape{Calls: 10_000, Clients: 4}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			h := generate(1, tc.model, registerCalls(tc.values), tc.shape).histories[0]
			expect(t, linearize.Ok, tc.model, h)
			bad := lateRead(h)
			right := h[bad].Output.Value
			unwritten(h)
			r, v, err := linearize.Explain(t.Context(), tc.model, h)
			if v == nil || v.Call != bad {
				t.Fatalf("got %v, %v, %v; want call %d", r, v, err, bad)
			}
			if !v.Partial && !slices.ContainsFunc(v.Allowed, func(out output) bool { return out.Value == right }) {
				t.Errorf("%v; want %d among them", v, right)
			}
		})
	}
}

// The calls are all in flight at once, and are legal only in one order.
func TestHundredsOfCallsInFlight(t *testing.T) {
	const n = 200
	for _, timedOut := range []bool{false, true} {
		h := history{{Input: input{Op: model.Read}, Output: output{Value: n}, Start: 2 * n, End: 2 * n}}
		for i, from := range rand.New(rand.NewPCG(1, 1)).Perm(n) {
			h = append(h, linearize.Call[input, output]{
				Input: input{Op: model.CAS, Old: from, Value: from + 1}, Output: output{OK: true}, End: int64(1 + i),
				TimedOut: timedOut,
			})
		}
		m := model.CASRegister(0)
		for _, opts := range [][]linearize.Option{nil, {linearize.Windows(4, 100)}} {
			for read, want := range map[int]linearize.Verdict{n: linearize.Ok, n + 1: linearize.Illegal} {
				h[0].Output.Value = read
				if got, err := linearize.Check(t.Context(), m, h, opts...); got.Verdict != want {
					t.Errorf("timed out %t, read %d: got %v, %v", timedOut, read, got, err)
				}
			}
		}
	}
}

// unexplainable returns writes that can go in any order, and a read that none explains.
func unexplainable(key string) (h linearize.History[model.Input[string], model.Output[string]]) {
	h = make(linearize.History[model.Input[string], model.Output[string]], 150)
	for i := range h {
		h[i].Input, h[i].End = model.Input[string]{Op: model.Append, Key: key, Value: strconv.Itoa(i)}, 1
	}
	h[0].Input.Op, h[0].Start, h[0].End = model.Read, 2, 3
	return h
}

func TestABudgetEndsInUnknown(t *testing.T) {
	m := historytest.Unhinted(model.Strings())
	stopped := errors.New("stopped")
	for _, opts := range [][]linearize.Option{nil, {linearize.Windows(4, 100)}} {
		ctx, cancel := context.WithCancelCause(t.Context())
		for _, tc := range []struct {
			want   error
			option linearize.Option
		}{
			{linearize.ErrTimeout, linearize.Timeout(20 * time.Millisecond)},
			{linearize.ErrMemory, linearize.Memory(4 << 20)},
			{stopped, linearize.Progress(func(int, int) { cancel(stopped) })},
			{stopped, linearize.Timeout(0)}, // the context has ended before the check
		} {
			got, err := linearize.Check(ctx, m, unexplainable(""), append(opts, tc.option)...)
			if err != nil || got.Verdict != linearize.Unknown || !errors.Is(got.Cause, tc.want) {
				t.Errorf("got %v, %v; want %v", got, err, tc.want)
			}
		}
		cancel(nil)
	}
}

func TestASlowModelIsStoppedSoon(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := historytest.Unhinted(model.Strings())
		step := m.Step
		m.Step = func(s string, in model.Input[string], out model.Output[string]) (string, bool) {
			time.Sleep(10 * time.Millisecond)
			return step(s, in, out)
		}
		start := time.Now()
		r, _ := linearize.Check(t.Context(), m, unexplainable(""), linearize.Timeout(time.Second))
		if took := time.Since(start); r.Verdict != linearize.Unknown || took > 2*time.Second {
			t.Errorf("got %v after %v of virtual time", r, took)
		}
	})
}

func TestHardPartitionsDoNotHideAnEasyViolation(t *testing.T) {
	h := unexplainable("easy")[:2]
	for key := range 40 {
		h = append(unexplainable(strconv.Itoa(key)), h...)
	}
	expect(t, linearize.Illegal, historytest.Unhinted(model.Strings()), h)
}

func TestVeryManyOverlappingCallsDoNotOutlastTheBudget(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	m := model.Register(0)
	m.Query = func(input) bool { cancel(); return false }
	m.Init = func() int { t.Error("all the calls were laid out after the context had ended"); return 0 }
	if r, err := linearize.Check(ctx, m, make(history, 5000)); r.Verdict != linearize.Unknown || err != nil {
		t.Errorf("got %v, %v", r, err)
	}
}

func TestAPanicAnywhereInAModelIsAnError(t *testing.T) {
	failAnywhere(t, func() { panic("boom") }, "boom")
}

// As t.Fatal does. On the caller's goroutine it ends the caller.
func TestAGoexitAnywhereInAModelIsAnError(t *testing.T) {
	failAnywhere(t, runtime.Goexit, "runtime.Goexit")
}

// failAnywhere has each of many calls of a model fail in turn.
func failAnywhere(t *testing.T, fail func(), want string) {
	calls := registerCalls(3)
	keyed := func(r *rand.Rand) input {
		in := calls(r)
		in.Key = strconv.Itoa(r.IntN(2))
		return in
	}
	for _, hinted := range []bool{true, false} {
		plain := model.KeyValue(0)
		h := generate(1, plain, keyed, shape{Calls: 140, Clients: 4, TimedOut: 2}, unwritten).histories[0]
		var fuse atomic.Int64
		tick := func() {
			if fuse.Add(-1) == 0 {
				fail()
			}
		}
		m := model.Model[int, input, output]{
			Init:       func() int { tick(); return 0 },
			Step:       func(s int, in input, out output) (int, bool) { tick(); return plain.Step(s, in, out) },
			Effect:     func(s int, in input) int { tick(); return plain.Effect(s, in) },
			Allowed:    func(s int, in input) []output { tick(); return plain.Allowed(s, in) },
			Equal:      func(a, b int) bool { tick(); return a == b },
			Hash:       func(s int) uint64 { tick(); return uint64(s) },
			Describe:   func(input, output) string { tick(); return "" },
			Partition:  func(in input) string { tick(); return in.Key },
			Query:      func(in input) bool { tick(); return hinted && plain.Query(in) },
			Overwrites: func(in input) bool { tick(); return hinted && plain.Overwrites(in) },
		}
		panics := 0
		for n := int64(1); ; n += 1 + n/20 {
			fuse.Store(n)
			var (
				r        linearize.Result
				err      error
				returned bool
				caller   sync.WaitGroup
			)
			caller.Go(func() {
				r, _, err = linearize.Explain(t.Context(), m, h)
				returned = true
			})
			caller.Wait()
			p, ok := errors.AsType[*linearize.PanicError](err)
			if !returned || ok && strings.Contains(p.Error(), want) &&
				strings.Contains(string(p.Stack), "check_test.go") {
				panics++
			} else if err != nil || r.Verdict != linearize.Illegal {
				t.Fatalf("a panic at call %d gave %v, %v", n, r, err)
			}
			if fuse.Load() > 0 {
				break
			}
		}
		if panics < 50 {
			t.Errorf("only %d panics were reported", panics)
		}
	}
}

func TestAPartitionWhoseGoroutineEndsIsNotPassed(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	h := make(history, 200)
	for i := range h {
		h[i].Input = input{Op: model.Read, Key: strconv.Itoa(i % 2)}
	}
	m, exited := model.KeyValue(0), make(chan struct{})
	m.Init = func() int {
		if !strings.Contains(string(debug.Stack()), "testing.tRunner") {
			close(exited)
			runtime.Goexit()
		}
		<-exited // so that the other partition goes to another goroutine
		return 0
	}
	if r, err := linearize.Check(t.Context(), m, h); r.Verdict != linearize.Unknown || err == nil {
		t.Errorf("got %v, %v", r, err)
	}
}

// The log has no lock, so the race detector sees any overlap or late call.
func TestOneObjectIsCheckedTheSameWayEachTime(t *testing.T) {
	m := model.CASRegister(0)
	h := generate(1, m, registerCalls(3), shape{Calls: 500, Clients: 5, TimedOut: 5}, unwritten).histories[0]
	var log []input
	step := m.Step
	m.Step = func(s int, in input, out output) (int, bool) {
		log = append(log, in)
		return step(s, in, out)
	}
	c := linearize.NewChecker(m)
	var first []input
	for i := range 3 {
		log = nil
		if r, err := c.Check(t.Context(), h); r.Verdict != linearize.Illegal {
			t.Fatal(r, err)
		}
		if i == 0 {
			first = log
		} else if !slices.Equal(log, first) {
			t.Fatal("the steps differ")
		}
	}
}

func TestAWrongOrderProvesNothing(t *testing.T) {
	stale := history{
		{Input: input{Op: model.Write, Value: 1}, Start: 1, End: 2},
		{Input: input{Op: model.Read}, Start: 3, End: 4},
		{Input: input{Op: model.Write}, Start: 5, TimedOut: true},
	}
	c := linearize.NewChecker(model.Register(0))
	for _, order := range [][]int{{1, 0}, {0}, {0, 0}, {0, 2, 1}, {0, 9}, {-1, 0}} {
		if r, err := c.CheckOrder(t.Context(), stale, order); r.Verdict != linearize.Illegal {
			t.Errorf("order %v: got %v, %v", order, r, err)
		}
	}
}

func TestMistakesAreErrors(t *testing.T) {
	errorOf := func(_ linearize.Result, err error) error { return err }
	noEffect := model.Register(0)
	noEffect.Effect = nil
	lists := model.Model[[]int, int, int]{
		Init: func() []int { return nil },
		Step: func(s []int, _, _ int) ([]int, bool) { return s, true },
	}
	ctx := t.Context()
	for want, err := range map[string]error{
		"no Init":            errorOf(linearize.Check(ctx, model.Model[int, int, int]{}, nil)),
		"needs Equal":        errorOf(linearize.Check(ctx, lists, nil)),
		"no Effect":          errorOf(linearize.Check(ctx, noEffect, history{{TimedOut: true}})),
		"before it starts":   errorOf(linearize.Check(ctx, noEffect, history{{Start: 2, End: 1}})),
		`no operation "cas"`: errorOf(linearize.Check(ctx, noEffect, history{{Input: input{Op: model.CAS}}})),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func TestAnEmptyHistorySaysSo(t *testing.T) {
	for _, h := range []history{nil, {{Input: input{Op: model.Write}, TimedOut: true}}} {
		r, err := linearize.Check(t.Context(), model.KeyValue(0), h)
		if err != nil || r.Verdict != linearize.Ok || !strings.HasPrefix(r.String(), "nothing to check") {
			t.Errorf("got %v, %v", r, err)
		}
	}
}
