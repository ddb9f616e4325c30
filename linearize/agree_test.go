package linearize_test

import (
	"flag"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/unravel-go/unravel/internal/testutil/historytest"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

var (
	histories = flag.Int("histories", 400, "random histories per model to compare with plain porcupine")
	seed      = flag.Uint64("seed", 1, "seed of those histories")
)

func TestVerdictsEqualPlainPorcupines(t *testing.T) {
	const read, write, cas = model.Read, model.Write, model.CAS
	keyed := func(input func(*rand.Rand) model.Input[int]) func(*rand.Rand) model.Input[int] {
		return func(r *rand.Rand) model.Input[int] {
			in := input(r)
			in.Key = strconv.Itoa(r.IntN(3))
			return in
		}
	}
	text := func(r *rand.Rand) model.Input[string] {
		ops := []model.Op{read, read, model.Append, model.Append, write}
		return model.Input[string]{Op: ops[r.IntN(len(ops))], Value: string(rune('a' + r.IntN(3)))}
	}
	step := keyed(historytest.Inputs(3, read, write))
	transaction := func(r *rand.Rand) []model.Input[int] { return []model.Input[int]{step(r), step(r)}[:1+r.IntN(2)] }
	lock := func(r *rand.Rand) model.Input[struct{}] {
		return model.Input[struct{}]{Op: []model.Op{model.Acquire, model.Release}[r.IntN(2)]}
	}

	agree(t, "register", 50, model.Register(0), historytest.Inputs(4, read, write))
	agree(t, "cas-register", 60, model.CASRegister(0), historytest.Inputs(3, read, read, write, cas))
	agree(t, "cas-mostly", 60, model.CASRegister(0), historytest.Inputs(3, read, write, cas, cas, cas, cas))
	agree(t, "cas-many-values", 60, model.CASRegister(0), historytest.Inputs(9, read, read, write, write, cas))
	agree(t, "unhinted", 40, historytest.Unhinted(model.CASRegister(0)), historytest.Inputs(3, read, write, cas))
	agree(t, "key-value", 170, model.KeyValue(0), keyed(historytest.Inputs(3, read, write, cas, model.Delete)))
	agree(t, "strings", 30, model.Strings(), text)
	agree(t, "multi-register", 25, model.MultiRegister[int](nil, 0), transaction)
	agree(t, "counter", 40, model.Counter(0), historytest.Inputs[int64](3, read, model.Add))
	agree(t, "set", 60, model.Set[int](), historytest.Inputs(2, model.Add, model.Remove, model.Contains))
	agree(t, "growing-set", 25, model.GrowingSet[int](), historytest.Inputs(12, model.Add, read))
	agree(t, "queue", 18, model.Queue[int](), historytest.Inputs(3, model.Enqueue, model.Dequeue))
	agree(t, "stack", 18, model.Stack[int](), historytest.Inputs(3, model.Push, model.Pop))
	agree(t, "lock", 40, model.Lock(), lock)
	agree(t, "lossy", 30, lossyRegister(), historytest.Inputs(3, read, write))
}

// Plain porcupine cannot judge these, but they are legal as generated, and illegal
// with a stale read.
func TestFiftyClients(t *testing.T) {
	m := model.CASRegister(0)
	for _, timedOut := range []int{0, 50} {
		h := generate(1, m, registerCalls(1<<30), shape{Calls: 10_000, Clients: 50, TimedOut: timedOut}).histories[0]
		if got, err := linearize.Check(t.Context(), m, h); got.Verdict != linearize.Ok {
			t.Errorf("%d timed out: got %v, %v", timedOut, got, err)
		}
		stale(h)
		if got, err := linearize.Check(t.Context(), m, h); got.Verdict != linearize.Illegal {
			t.Errorf("%d timed out, and a stale read: got %v, %v", timedOut, got, err)
		}
	}
}

func TestTwentyClientsOfACounter(t *testing.T) {
	m := model.Counter(0)
	h := generate(1, m, historytest.Inputs[int64](5, model.Read, model.Add),
		shape{Calls: 2000, Clients: 20}).histories[0]
	if got, err := linearize.Check(t.Context(), m, h); got.Verdict != linearize.Ok {
		t.Errorf("got %v, %v", got, err)
	}
}

// lossyRegister is a register that may lose a write of an odd value.
func lossyRegister() model.Model[[]int, input, output] {
	effect := func(s int, in input) []int {
		switch {
		case in.Op == model.Read:
			return []int{s}
		case in.Value%2 == 1:
			return []int{in.Value, s}
		}
		return []int{in.Value}
	}
	return model.Nondeterministic[int, input, output]{
		Init:   func() []int { return []int{0} },
		Effect: effect,
		Step: func(s int, in input, out output) []int {
			if in.Op == model.Read && out.Value != s {
				return nil
			}
			return effect(s, in)
		},
		Allowed:    func(s int, _ input) []output { return []output{{Value: s}} },
		Describe:   model.Register(0).Describe,
		Overwrites: func(in input) bool { return in.Op == model.Write && in.Value%2 == 0 },
	}.Model()
}

// agree compares verdicts and explanations on random histories, some spoiled.
func agree[S, I, O any](t *testing.T, name string, maxCalls int, m model.Model[S, I, O], input func(*rand.Rand) I) {
	t.Run(name, func(t *testing.T) {
		checkers := []*linearize.Checker[S, I, O]{
			linearize.NewChecker(m),
			linearize.NewChecker(m, linearize.Windows(1, 1000)),
			linearize.NewChecker(m, linearize.Windows(1, 1)),
			linearize.NewChecker(m, linearize.Windows(2, 8)),
		}
		if m.Query != nil || m.Overwrites != nil {
			checkers = append(checkers, linearize.NewChecker(m, linearize.ManyOverlap, linearize.Windows(2, 32)))
		}
		if m.Overwrites != nil {
			checkers = append(checkers, linearize.NewChecker(m, linearize.ManyOverlap, linearize.Windows(1, 2)))
		}
		unconfirmed := 0
		counts := make(map[linearize.Verdict]int)
		for n := range *histories {
			r := rand.New(rand.NewPCG(*seed, uint64(n)))
			shape := historytest.Shape{
				Calls: 1 + r.IntN(maxCalls), Clients: 1 + r.IntN(5), TimedOut: max(0, r.IntN(8)-2),
				Ticks: []float64{1, 3, 1e6}[r.IntN(3)],
			}
			if m.Enables != nil && n%8 == 0 {
				shape.Calls, shape.Clients, shape.TimedOut = min(shape.Calls, 20), 10, shape.TimedOut/3
			}
			h, order := historytest.Generate(r, m, input, shape)
			for range r.IntN(5) {
				spoil(r, h)
			}
			want := historytest.PlainVerdict(m, h)
			counts[want]++

			if got, err := checkers[0].CheckOrder(t.Context(), h, order); got.Verdict != want {
				t.Fatalf("history %d with an order: got %v, %v; want %v\n%+v", n, got, err, want, h)
			}
			for i, c := range checkers {
				got, v, err := c.Explain(t.Context(), h)
				if got.Verdict != want || (v != nil) != (want == linearize.Illegal) {
					t.Fatalf("history %d, checker %d: got %v, %v, %v; want %v\n%+v", n, i, got, v, err, want, h)
				}
				if v != nil && i == n%len(checkers) {
					if !v.Confirmed {
						unconfirmed++
					}
					if fault := faultOf(r, m, h, v); fault != "" {
						t.Fatalf("history %d, checker %d: call %d: %v: %s\n%+v", n, i, v.Call, v, fault, h)
					}
				}
			}
		}
		if min(counts[linearize.Ok], counts[linearize.Illegal]) < *histories/10 {
			t.Errorf("too few histories of one verdict to show much: %v", counts)
		}
		if unconfirmed > counts[linearize.Illegal]/20 {
			t.Errorf("porcupine did not confirm %d of %d violations", unconfirmed, counts[linearize.Illegal])
		}
		t.Log(counts, unconfirmed)
	})
}

// spoil gives a call the output or the times of another.
func spoil[I, O any](r *rand.Rand, h linearize.History[I, O]) {
	a, b := &h[r.IntN(len(h))], &h[r.IntN(len(h))]
	if r.IntN(4) == 0 {
		a.Start, a.End = b.Start, b.End
	} else {
		a.Output = b.Output
	}
}

// faultOf holds a violation to its definition, with plain porcupine as judge.
func faultOf[S, I, O any](
	r *rand.Rand, m model.Model[S, I, O], h linearize.History[I, O], v *linearize.Violation[O],
) string {
	end := h[v.Call].End
	if !explainable(m, h, end, v.Call-1) {
		return "an earlier call has no explanation"
	}
	if explainable(m, h, end, v.Call) {
		return "the call has an explanation"
	}
	h = slices.Clone(h)
	for _, out := range v.Allowed {
		h[v.Call].Output = out
		if !explainable(m, h, end, v.Call) {
			return "an allowed output has no explanation"
		}
	}
	// Any other output that would do must be listed, in the model's own spelling.
	other := h[r.IntN(len(h))]
	h[v.Call].Output = other.Output
	if !v.Partial && !other.TimedOut && reflect.DeepEqual(other.Input, h[v.Call].Input) &&
		explainable(m, h, end, v.Call) &&
		!slices.ContainsFunc(v.Allowed, func(out O) bool {
			return m.Format(other.Input, out) == m.Format(other.Input, other.Output)
		}) {
		return "an output with an explanation is not listed"
	}
	return ""
}

// explainable reports whether an order holds each call that returns before the
// given time, or at that time with an index of at most last.
func explainable[S, I, O any](m model.Model[S, I, O], h linearize.History[I, O], time int64, last int) bool {
	type optional struct{ out any }
	plain, all := historytest.Plain(m, h)
	var ops []porcupine.Operation
	for i, op := range all {
		if !h[i].TimedOut && (op.Return > time || op.Return == time && i > last) {
			op.Output, op.Return = optional{op.Output}, time+1
		}
		if op.Call <= time {
			ops = append(ops, op)
		}
	}
	step := plain.Step
	plain.Step = func(s, in, out any) (bool, any) {
		o, ok := out.(optional)
		if !ok {
			return step(s, in, out)
		}
		if ok, next := step(s, in, o.out); ok {
			return true, next
		}
		return true, s
	}
	return porcupine.CheckOperations(plain, ops)
}
