package shrink_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/historytest"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
	"github.com/unravel-go/unravel/shrink"
)

type registerHistory = linearize.History[model.Input[int], model.Output[int]]

func reduceHistory[S, I, O any](
	ctx context.Context, t testing.TB, m model.Model[S, I, O], h linearize.History[I, O],
) *shrink.Reduction[I, O] {
	t.Helper()
	result, v, err := linearize.Explain(t.Context(), m, h)
	if result.Verdict == linearize.Ok {
		return nil
	}
	if v == nil {
		t.Fatal(result, err)
	}
	r, err := shrink.History(ctx, m, h, v)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func withResults[I, O any](h linearize.History[I, O]) (n int) {
	for _, c := range h {
		if !c.TimedOut {
			n++
		}
	}
	return n
}

func TestBadEtcdLogsReduceToAFewResults(t *testing.T) {
	m := model.CASRegister(historytest.Unset)
	var sizes []int
	for _, log := range historytest.EtcdLogs(t) {
		r := reduceHistory(t.Context(), t, m, historytest.ReadEtcdLog(t, log.Path))
		if r == nil {
			continue
		}
		if result, err := linearize.Check(t.Context(), m, r.Calls); result.Verdict != linearize.Illegal || !r.Minimal {
			t.Errorf("%s reduced to a history that is %v, %v:\n%v", log.Path, result, err, r)
		}
		sizes = append(sizes, withResults(r.Calls))
	}
	slices.Sort(sizes)
	t.Logf("%d logs; calls with results: least %d, median %d, most %d", len(sizes), sizes[0], sizes[len(sizes)/2],
		sizes[len(sizes)-1])
	if len(sizes) != 79 || sizes[len(sizes)/2] > 6 {
		t.Errorf("want 79 logs with a median of at most 6, got %v", sizes)
	}
}

// A legal history gets one wrong result, and is reduced. With that result put
// right, the reduced history is what the same steps make of the legal one.
func TestReductionNeverMakesALegalHistoryIllegal(t *testing.T) {
	withoutEffect := model.KeyValue(0)
	withoutEffect.Effect = nil
	calls := historytest.Inputs(3, model.Read, model.Read, model.Write, model.CAS)
	keyed := func(r *rand.Rand) model.Input[int] {
		in := calls(r)
		in.Key = strconv.Itoa(r.IntN(2))
		return in
	}
	full := model.KeyValue(0)
	for name, m := range map[string]model.Model[int, model.Input[int], model.Output[int]]{
		"hints": full, "no hints": historytest.Unhinted(full), "no Effect": withoutEffect,
	} {
		reduced := 0
		for seed := range uint64(600) {
			r := rand.New(rand.NewPCG(seed, 0))
			shape := historytest.Shape{Calls: 2 + r.IntN(20), Clients: 1 + r.IntN(4), Ticks: 4}
			if m.Overwrites != nil && seed%4 == 0 { // so long that its start is cut off
				shape.Calls += 500
			}
			if m.Effect != nil {
				shape.TimedOut = r.IntN(3)
			}
			legal, _ := historytest.Generate(r, full, keyed, shape)
			h, wrong := slices.Clone(legal), r.IntN(len(legal))
			if h[wrong].Input.Op != model.Read {
				continue
			}
			h[wrong].Output.Value = r.IntN(4)
			got := reduceHistory(t.Context(), t, m, h)
			if got == nil {
				continue
			}
			reduced++
			if verdict(t, full, got.Calls) != linearize.Illegal {
				t.Fatalf("%s, seed %d: the reduced history is legal:\n%v", name, seed, got)
			}
			if k := slices.Index(got.Origins, wrong); k >= 0 {
				got.Calls[k].Output = legal[wrong].Output
			}
			if verdict(t, full, got.Calls) != linearize.Ok {
				t.Fatalf("%s, seed %d: the reduction made a fault of its own:\n%v", name, seed, got)
			}
		}
		if reduced < 100 {
			t.Errorf("%s: only %d histories were illegal", name, reduced)
		}
	}
}

// verdict is plain porcupine's, unless that would take too long.
func verdict[S, I, O any](t *testing.T, m model.Model[S, I, O], h linearize.History[I, O]) linearize.Verdict {
	if len(h)-withResults(h) <= 16 {
		return historytest.PlainVerdict(m, h)
	}
	result, err := linearize.Check(t.Context(), m, h)
	if err != nil {
		t.Fatal(err)
	}
	return result.Verdict
}

func TestAStaleReadInALongHistoryReducesToThreeResults(t *testing.T) {
	m := model.CASRegister(0)
	h, _ := historytest.Generate(rand.New(rand.NewPCG(1, 0)), m,
		historytest.Inputs(1<<30, model.Read, model.Write, model.CAS),
		historytest.Shape{Calls: 100_000, Clients: 10, TimedOut: 20})
	next := func(op model.Op, after int64) int {
		return slices.IndexFunc(h, func(c linearize.Call[model.Input[int], model.Output[int]]) bool {
			return c.Input.Op == op && c.Start > after && !c.TimedOut
		})
	}
	write := next(model.Write, h[90_000].End)
	read := next(model.Read, h[next(model.Write, h[write].End)].End)
	h[read].Output.Value = h[write].Input.Value

	r := reduceHistory(t.Context(), t, m, h)
	if !r.Minimal || withResults(r.Calls) != 3 || !slices.Contains(r.Origins, write) ||
		!strings.Contains(r.String(), fmt.Sprintf("before call %d began", write)) {
		t.Errorf("got:\n%v", r)
	}
}

func staleRead() registerHistory {
	write := func(v int) model.Input[int] { return model.Input[int]{Op: model.Write, Value: v} }
	read := model.Input[int]{Op: model.Read}
	return registerHistory{
		{Client: 0, Input: write(7), Start: 1, End: 2},
		{Client: 0, Input: write(1), Start: 3, End: 4},
		{Client: 1, Input: read, Output: model.Output[int]{Value: 1}, Start: 5, End: 6},
		{Client: 2, Input: write(3), Start: 6, TimedOut: true},
		{Client: 0, Input: write(2), Start: 7, End: 8},
		{Client: 1, Input: read, Output: model.Output[int]{Value: 1}, Start: 9, End: 10},
		{Client: 0, Input: write(4), Start: 11, End: 12},
	}
}

func TestReductionReport(t *testing.T) {
	const want = `these 3 results cannot all be right:
  call 2  client 1  5..6   read() = 1
  call 4  client 0  7..8   write(2)
  call 5  client 1  9..10  read() = 1   <- no order explains this
even if each of these took effect at any time after its start, or never:
  call 0  client 0  1..  write(7), whatever came of it
  call 1  client 0  3..  write(1), whatever came of it
  call 3  client 2  6..  write(3), timed out`
	if got := reduceHistory(t.Context(), t, model.CASRegister(0), staleRead()).String(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestReductionWithoutTimeKeepsAllAndSaysSo(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r := reduceHistory(ctx, t, model.CASRegister(0), staleRead()); r.Minimal || !slices.Equal(r.Calls, staleRead()) {
		t.Errorf("got:\n%v", r)
	}
}

func TestReductionNeedsAViolationOfItsHistory(t *testing.T) {
	for _, v := range []*linearize.Violation[model.Output[int]]{nil, {Call: 99}} {
		if r, err := shrink.History(t.Context(), model.Register(0), staleRead(), v); err == nil {
			t.Errorf("got:\n%v", r)
		}
	}
}

func BenchmarkReduceEtcdLogs(b *testing.B) {
	var logs []registerHistory
	for _, log := range historytest.EtcdLogs(b) {
		logs = append(logs, historytest.ReadEtcdLog(b, log.Path))
	}
	for b.Loop() {
		for _, h := range logs {
			reduceHistory(b.Context(), b, model.CASRegister(historytest.Unset), h)
		}
	}
}
