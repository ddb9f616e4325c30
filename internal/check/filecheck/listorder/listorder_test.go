package listorder

import (
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/unravel-go/unravel/internal/testutil/historytest"
	"github.com/unravel-go/unravel/linearize"
	"github.com/unravel-go/unravel/model"
)

var histories = flag.Uint64("histories", 4000, "random histories to compare with plain porcupine")

// spoil makes one of the mistakes that a database might.
func spoil(r *rand.Rand, h History[int]) {
	a, b := &h[r.IntN(len(h))], &h[r.IntN(len(h))]
	if r.IntN(4) == 0 {
		a.Start, a.End = b.Start, b.End
		return
	}
	if len(a.Output) == 0 {
		return
	}
	list := &a.Output[r.IntN(len(a.Output))]
	if len(*list) == 0 || r.IntN(4) == 0 {
		*list = append(*list, b.Input[0].Value)
		return
	}
	switch i, j := r.IntN(len(*list)), r.IntN(len(*list)); r.IntN(3) {
	case 0:
		*list = (*list)[:i]
	case 1:
		*list = slices.Delete(*list, i, i+1)
	default:
		(*list)[i], (*list)[j] = (*list)[j], (*list)[i]
	}
}

func replays(m model.Model[*model.Lists[int], []model.Input[int], [][]int], h History[int], order []int) bool {
	state, latest, completed := m.Init(), int64(0), 0
	for _, t := range order {
		c, legal := h[t], true
		if c.TimedOut {
			state = m.Effect(state, c.Input)
		} else {
			state, legal = m.Step(state, c.Input, c.Output)
			legal = legal && c.End >= latest
			completed++
		}
		if !legal {
			return false
		}
		latest = max(latest, c.Start)
	}
	return completed == len(slices.DeleteFunc(slices.Clone(h),
		func(c linearize.Call[[]model.Input[int], [][]int]) bool {
			return c.TimedOut
		}))
}

func TestFindingsAgreeWithPlainPorcupine(t *testing.T) {
	m, illegal := model.ListAppend[int](), uint64(0)
	for seed := range *histories {
		r := rand.New(rand.NewPCG(seed, 0))
		h, _ := historytest.Generate(r, m, historytest.Transactions(1+r.IntN(3), 100), historytest.Shape{
			Calls: 1 + r.IntN(9), Clients: 1 + r.IntN(4), TimedOut: r.IntN(3), Ticks: []float64{1, 1e6}[r.IntN(2)],
		})
		for range r.IntN(3) {
			spoil(r, h)
		}
		f := Find(h)
		if historytest.PlainVerdict(m, h) == linearize.Ok {
			if f.Part != nil || !replays(m, h, f.Order) {
				t.Fatalf("seed %d: got %+v for the legal history %+v", seed, f, h)
			}
			continue
		}
		illegal++
		if f.Part == nil || historytest.PlainVerdict(m, f.Part) != linearize.Illegal {
			t.Fatalf("seed %d: got %+v for the illegal history %+v", seed, f, h)
		}
	}
	if illegal < *histories/5 {
		t.Errorf("only %d histories were illegal", illegal)
	}
}

func TestAStaleReadAmongManyClientsNeedsFewTransactions(t *testing.T) {
	m := model.ListAppend[int]()
	shape := historytest.Shape{Calls: 10_000, Clients: 50, TimedOut: 200}
	h, _ := historytest.Generate(rand.New(rand.NewPCG(1, 0)), m, historytest.Transactions(5, 100), shape)
	if f := Find(h); !replays(m, h, f.Order) {
		t.Fatal("no order was found")
	}
	stale := slices.IndexFunc(h[9000:], func(c linearize.Call[[]model.Input[int], [][]int]) bool {
		return len(c.Input) == 1 && len(c.Output) == 1 && len(c.Output[0]) > 50
	})
	h[9000+stale].Output[0] = nil
	if f := Find(h); len(f.Part) == 0 || len(f.Part) > 8 || historytest.PlainVerdict(m, f.Part) != linearize.Illegal {
		t.Errorf("got %+v", f)
	}
}
