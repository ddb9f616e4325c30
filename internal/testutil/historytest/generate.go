// Package historytest supplies histories, and an independent verdict on them,
// to the tests and benchmarks of the packages that check histories.
package historytest

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

// A Shape says what history to generate.
type Shape struct {
	Calls, Clients int
	// TimedOut is how many of the calls that may change the state time out.
	// Half of them never happen, and the rest may land late.
	TimedOut int
	// Ticks is the number of clock ticks in an average call. Few give many
	// equal times. Zero means a million.
	Ticks float64
}

// Generate returns a linearizable history, and the order in which its calls
// took effect. Each client pauses for up to 0.2, and then calls for a time
// that is exponential with mean 1. The effect falls uniformly within the call.
func Generate[S, I, O any](
	r *rand.Rand, m model.Model[S, I, O], input func(*rand.Rand) I, shape Shape,
) (linearize.History[I, O], []int) {
	type effect struct {
		at   float64
		call int
	}
	ticks := cmp.Or(shape.Ticks, 1e6)
	h := make(linearize.History[I, O], shape.Calls)
	effects := make([]effect, shape.Calls)
	free := make([]float64, shape.Clients)
	for i := range h {
		client := slices.Index(free, slices.Min(free))
		start, length := free[client]+0.2*r.Float64(), r.ExpFloat64()
		free[client] = start + length
		h[i] = linearize.Call[I, O]{
			Client: client, Input: input(r), Start: int64(start * ticks), End: int64(free[client] * ticks),
		}
		effects[i] = effect{start + length*r.Float64(), i}
	}

	const never = -1
	for left, tries := shape.TimedOut, 0; left > 0 && tries < 20*shape.TimedOut; tries++ {
		i := r.IntN(len(h))
		if h[i].TimedOut || m.Query != nil && m.Query(h[i].Input) {
			continue
		}
		h[i].TimedOut = true
		effects[i].at += 5 * r.ExpFloat64()
		left--
		if r.IntN(2) == 0 {
			effects[i].at = never
		}
	}
	effects = slices.DeleteFunc(effects, func(e effect) bool { return e.at == never })
	slices.SortFunc(effects, func(a, b effect) int { return cmp.Compare(a.at, b.at) })

	order := make([]int, len(effects))
	states := make(map[string]S)
	for n, e := range effects {
		c := &h[e.call]
		key := partitionOf(&m, c.Input)
		s, ok := states[key]
		if !ok {
			s = m.Init()
		}
		if !c.TimedOut {
			c.Output = m.Allowed(s, c.Input)[0]
		}
		states[key], order[n] = m.Effect(s, c.Input), e.call
	}
	return h, order
}

// Inputs returns a generator of the given operations, which may repeat, on
// values below n.
func Inputs[V int | int64](n V, ops ...model.Op) func(*rand.Rand) model.Input[V] {
	return func(r *rand.Rand) model.Input[V] {
		in := model.Input[V]{Op: ops[r.IntN(len(ops))]}
		switch in.Op {
		case model.Read, model.Dequeue, model.Pop:
		case model.CAS:
			in.Old, in.Value = V(r.Int64N(int64(n))), V(r.Int64N(int64(n)))
		default:
			in.Value = V(r.Int64N(int64(n)))
		}
		return in
	}
}

// Transactions returns a generator for [model.ListAppend], of up to four steps on a few
// lists. As in Jepsen, no element is appended twice, and a list that has grown long gives
// way to a new one.
func Transactions(lists, longest int) func(*rand.Rand) []model.Input[int] {
	appends, element := make([]int, lists), 0
	return func(r *rand.Rand) []model.Input[int] {
		steps := make([]model.Input[int], 1+r.IntN(4))
		for i := range steps {
			list := r.IntN(lists)
			steps[i] = model.Input[int]{Op: model.Read, Key: strconv.Itoa(list + appends[list]/longest*lists)}
			if r.IntN(2) == 0 {
				appends[list]++
				element++
				steps[i].Op, steps[i].Value = model.Append, element
			}
		}
		return steps
	}
}

func partitionOf[S, I, O any](m *model.Model[S, I, O], in I) string {
	if m.Partition == nil {
		return ""
	}
	return m.Partition(in)
}
