package order

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/historytest"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

type (
	input  = model.Input[int]
	output = model.Output[int]
)

// checkOrders spoils one result in each of many histories, and holds the order
// that is found to the definition.
func checkOrders[S any](t *testing.T, m model.Model[S, input, output], inputs func(*rand.Rand) input, shape historytest.Shape, histories int) {
	t.Helper()
	illegal := 0
	for seed := range uint64(histories) {
		r := rand.New(rand.NewPCG(seed, 0))
		h, _ := historytest.Generate(r, m, inputs, shape)
		for i := len(h)/2 + r.IntN(len(h)/2); i < len(h); i++ {
			if op := h[i].Input.Op; op == model.Read || op == model.Dequeue {
				h[i].Output.Value += 1 + 4*r.IntN(2)
				break
			}
		}
		_, v, err := linearize.Explain(t.Context(), m, h)
		if err != nil {
			t.Fatal(err)
		} else if v == nil {
			continue
		}
		illegal++
		turns, ok := Before(t.Context(), m, h, v.Call)
		if !ok {
			t.Fatalf("seed %d: no order", seed)
		}
		state, taken, latest := m.Init(), map[int]bool{}, int64(0)
		for _, turn := range turns {
			c := h[turn.Call]
			if c.TimedOut {
				state = m.Effect(state, c.Input)
			} else {
				state, ok = m.Step(state, c.Input, c.Output)
			}
			if !ok || taken[turn.Call] || !m.Same(state, turn.State) || !c.TimedOut && c.End < latest || c.Start > h[v.Call].End {
				t.Fatalf("seed %d: call %d cannot stand where it does in %v", seed, turn.Call, turns)
			}
			taken[turn.Call], latest = true, max(latest, c.Start)
		}
		for i, c := range h {
			if !c.TimedOut && c.End < h[v.Call].End && c.Input.Key == h[v.Call].Input.Key && !taken[i] {
				t.Fatalf("seed %d: call %d is missing from %v", seed, i, turns)
			}
		}
	}
	if illegal < histories/4 {
		t.Errorf("only %d of %d histories were illegal", illegal, histories)
	}
}

func TestOrdersAreLegalAndWhole(t *testing.T) {
	cas := historytest.Inputs(4, model.Read, model.Write, model.CAS)
	keyed := func(r *rand.Rand) input {
		in := cas(r)
		in.Key = string(rune('a' + r.IntN(3)))
		return in
	}
	for _, shape := range []historytest.Shape{
		{Calls: 12, Clients: 3, Ticks: 1},
		{Calls: 30, Clients: 4, TimedOut: 3, Ticks: 3},
		{Calls: 60, Clients: 12, TimedOut: 1},
	} {
		checkOrders(t, model.CASRegister(0), cas, shape, 300)
		checkOrders(t, model.KeyValue(0), keyed, shape, 300)
	}
	checkOrders(t, model.Queue[int](), historytest.Inputs(4, model.Enqueue, model.Dequeue), historytest.Shape{Calls: 14, Clients: 3, TimedOut: 1}, 200)
	checkOrders(t, model.CASRegister(0), cas, historytest.Shape{Calls: 2000, Clients: 5, TimedOut: 10}, 8)
}

func TestAccount(t *testing.T) {
	h := linearize.History[input, output]{
		{Input: input{Op: model.Enqueue, Value: 1}, Start: 1, End: 2},
		{Input: input{Op: model.Enqueue, Value: 2}, Start: 3, End: 4},
		{Input: input{Op: model.Dequeue}, Output: output{Value: 2, OK: true}, Start: 5, End: 6},
	}
	m := model.Queue[int]()
	_, v, err := linearize.Explain(t.Context(), m, h)
	if v == nil {
		t.Fatal("no violation: ", err)
	}
	a, want := Account(t.Context(), m, h, v), m.Format(h[2].Input, output{Value: 1, OK: true})
	if a.Initial != "[]" || a.Order[1].State != "[1, 2]" || a.Order[2].Call != 2 || a.Order[2].Text != want || !slices.Equal(a.Expected, []string{want}) {
		t.Errorf("got %+v", a)
	}
}

func TestOnlyReadableStatesAreShown(t *testing.T) {
	type tree struct{ kids []tree }
	for _, c := range []struct {
		state any
		want  bool
	}{
		{map[string][]int{}, true},
		{[]*model.Members[int]{}, true},
		{struct{ Set *model.Members[int] }{}, true},
		{struct{ set *model.Members[int] }{nil}, false},
		{new(int), false},
		{tree{nil}, false},
	} {
		if got := readable(reflect.TypeOf(c.state), true, 0); got != c.want {
			t.Errorf("%T: got %v", c.state, got)
		}
	}
}
