package filecheck

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/historytest"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

var histories = flag.Uint64("histories", 1500, "random histories to compare with plain porcupine")

// drained returns a legal history of a queue that grows, and that some clients then drain at once.
func drained(r *rand.Rand, shape historytest.Shape, drains int) (h queueHistory) {
	m, elements := model.Queue[value](), 0
	calls, order := historytest.Generate(r, m, func(r *rand.Rand) model.Input[value] {
		if r.IntN(3) == 0 {
			return model.Input[value]{Op: model.Dequeue}
		}
		elements++
		return model.Input[value]{Op: model.Enqueue, Value: value(rune('a' + elements))}
	}, shape)
	state, end := m.Init(), int64(0)
	for _, i := range order {
		state = m.Effect(state, calls[i].Input)
	}
	for i := range calls {
		h = append(h, retype(&calls[i], queueInput{Input: calls[i].Input}, calls[i].Output))
		end = max(end, calls[i].End)
	}
	dequeue, results := model.Input[value]{Op: model.Dequeue}, make([][]model.Output[value], drains)
	for out := m.Allowed(state, dequeue)[0]; out.OK; out = m.Allowed(state, dequeue)[0] {
		d := r.IntN(drains)
		state, results[d] = m.Effect(state, dequeue), append(results[d], out)
	}
	for d, outputs := range results {
		for nth, out := range append(outputs, model.Output[value]{}) {
			h = append(h, queueCall{
				Input: queueInput{Input: dequeue, drain: d + 1, nth: nth}, Output: out, Start: end + 1, End: end + 2,
			})
		}
	}
	return h
}

// spoilQueue swaps the elements of two calls, copies one, or loses one.
func spoilQueue(r *rand.Rand, h queueHistory) queueHistory {
	switch a, b := &h[r.IntN(len(h))], &h[r.IntN(len(h))]; {
	case a.Input.Op == model.Enqueue && !a.TimedOut:
		lost := *a
		lost.Input.Value += "lost"
		return slices.Insert(h, 0, lost)
	case !a.Output.OK || !b.Output.OK:
	case r.IntN(4) == 0:
		a.Output = b.Output
	default:
		a.Output, b.Output = b.Output, a.Output
	}
	return h
}

func TestLeadsAgreeWithPlainPorcupine(t *testing.T) {
	var illegal, undecided uint64
	for seed := range *histories {
		r := rand.New(rand.NewPCG(seed, 0))
		shape := historytest.Shape{
			Calls: 1 + r.IntN(10), Clients: 1 + r.IntN(3), TimedOut: r.IntN(3), Ticks: float64(1 + r.IntN(9)),
		}
		h, spoiled := drained(r, shape, 1+r.IntN(2)), r.IntN(3)
		for range spoiled {
			h = spoilQueue(r, h)
		}
		want := historytest.PlainVerdict(drainedQueue(), h) == linearize.Ok
		result, part := followLeads(t.Context(), h, nil)
		legal := result.Verdict == linearize.Ok
		if spoiled == 0 && !want || legal && !want || part != nil && want {
			t.Fatalf("seed %d: porcupine says %t, and the leads %t and %v, of %+v", seed, want, legal, part, h)
		}
		if !want {
			illegal++
		}
		if !legal && part == nil {
			undecided++
		}
	}
	if illegal < *histories/10 || undecided > *histories/50 {
		t.Errorf("%d histories were illegal, and %d left to the search", illegal, undecided)
	}
}

func TestLeadsDecideALongQueue(t *testing.T) {
	for seed := range uint64(6) {
		r := rand.New(rand.NewPCG(seed, 0))
		h := drained(r, historytest.Shape{Calls: 2000, Clients: 5, TimedOut: int(seed % 3 * 10)}, 3)
		if result, _ := followLeads(t.Context(), h, nil); result.Verdict != linearize.Ok {
			t.Errorf("seed %d: no order was found", seed)
		}
		last := slices.IndexFunc(h, func(c queueCall) bool { return c.Input.drain == 1 && !c.Output.OK }) - 1
		h[last].Output, h[last-50].Output = h[last-50].Output, h[last].Output
		if _, part := followLeads(t.Context(), h, nil); part == nil {
			t.Errorf("seed %d: no violation was found", seed)
		}
	}
}
